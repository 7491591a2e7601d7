"""The detector that users feed."""

import math
from collections.abc import Callable

from numpy.typing import ArrayLike

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.decider import Decider
from emberwatch.detect.events import Event, FaultReason, Summary
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import Frame, View
from emberwatch.detect.health import sound_symptom
from emberwatch.detect.rule import Rule
from emberwatch.detect.scores import HIGHEST, Sensor
from emberwatch.detect.sensors import Ear, Eye, Steps, as_samples, as_view
from emberwatch.detect.settings import SAMPLE_RATE, Sensitivity
from emberwatch.errors import EmberwatchError

Camera = Callable[[float], Frame | None]
"""Gives the grey frame at a time, or None if it has none. Times only rise."""


class Detector:
    """Feed it sound with `hear`; it calls `camera` when it wants to look.

    Sound is its clock. Without a microphone, or while one gives nothing, call `wait`.
    """

    def __init__(
        self,
        bundle: Bundle,
        camera: Camera | None = None,
        *,
        microphone: bool = True,
        live: bool = False,
        sensitivity: Sensitivity = "normal",
        last_episode: int = 0,
    ) -> None:
        if camera is None and not microphone:
            raise EmberwatchError("a detector needs a microphone or a camera")
        self.bundle = bundle
        self._features = bundle.settings.features
        self._steps = Steps(self._features.step_samples)
        self._senses = _Senses(bundle, camera)
        self._decider = Decider(
            self._features,
            bundle.rule(sensitivity),
            self._senses,
            microphone=microphone,
            camera=camera is not None,
            live=live,
            last_episode=last_episode,
        )
        self._first_episode = last_episode + 1
        self._waited_s = 0.0

    @property
    def seconds(self) -> float:
        """How far the input has come."""
        ticked = max(self._decider.next_s - self._features.step_s, 0)
        return max(ticked + self._steps.filled / SAMPLE_RATE, self._waited_s)

    @property
    def episode(self) -> int | None:
        """The number of the open episode."""
        episodes = self._decider.episodes
        return episodes.number if episodes.open else None

    @property
    def faults(self) -> dict[Sensor, FaultReason]:
        sensors = (self._decider.microphone, self._decider.camera)
        return {health.sensor: health.fault for health in sensors if health and health.fault}

    @property
    def missing(self) -> tuple[Sensor, ...]:
        if self._decider.microphone is None:
            return ("sound",)
        return ("picture",) if self._decider.camera is None else ()

    @property
    def look_every_s(self) -> int:
        """The time between looks in a run, which fall on whole steps."""
        step_s = self._features.step_s
        return math.ceil(self._decider.rule.settings.look_every_s / step_s) * step_s

    @property
    def needed_s(self) -> int:
        """How much input the rule weighs in full, with the sensors that there are."""
        return self._length_s(self._decider.rule.sound.count)

    @property
    def least_s(self) -> int:
        """The least input that can give a verdict: a mean may be met before it is full."""
        rule = self._decider.rule
        sound = rule.sound
        if not sound.averages:
            return self.needed_s
        goal = max(sound.threshold, rule.joint - HIGHEST) if self._decider.camera else sound.alone
        return self._length_s(min(max(math.ceil(goal * sound.count / HIGHEST), 1), sound.count))

    def _length_s(self, windows: int) -> int:
        features, decider = self._features, self._decider
        listening_s = features.window_s + (windows - 1) * features.step_s
        looking_s = (decider.rule.picture.count - 1) * self.look_every_s
        return listening_s * bool(decider.microphone) + looking_s * bool(decider.camera)

    def hear(self, sound: ArrayLike) -> list[Event]:
        """Take any amount of 16 kHz mono sound, as int16 or as floats in ±1."""
        samples = as_samples(sound)
        events = self.wait(0)
        for step in self._steps.cut(samples):
            self._senses.step = step
            events += self._decider.tick()
        return events

    def wait(self, until_s: float) -> list[Event]:
        """Let time pass, with no sound, until `until_s` from the start."""
        events: list[Event] = []
        self._senses.step = None
        self._waited_s = max(self._waited_s, until_s)
        while self._decider.next_s <= until_s:
            self._steps.filled = 0
            events += self._decider.tick()
        return events

    def close_episode(self) -> None:
        """Send no more reminders of the open episode. Evidence an hour later opens a new one."""
        self._decider.episodes.close(int(self.seconds))

    def set_sensitivity(self, sensitivity: Sensitivity) -> None:
        rule = self.bundle.rule(sensitivity)
        if rule != self._decider.rule.settings:  # A repeated order must not wipe the evidence.
            self._decider.rule = Rule(rule)

    def summary(self) -> Summary:
        decider = self._decider
        quiet = decider.episodes.number < self._first_episode
        too_short = quiet and self.seconds < self.least_s
        notes = [
            f"no {sensor}: judged on the other sensor alone, so at most suspected"
            for sensor in self.missing
        ]
        if too_short:
            notes.append(f"too short for the rule, which needs at least {self.least_s} s")
        elif quiet and self.seconds < self.needed_s:
            notes.append(f"in under {self.needed_s} s, the rule finds only a very clear fire")
        notes += [
            f"the {health.sensor} was {health.symptom} at the end"
            for health in (decider.microphone, decider.camera)
            if health and health.symptom
        ]
        return Summary(
            self.seconds, decider.windows, decider.looks, self.missing, too_short, tuple(notes)
        )


class _Senses:
    """The decider's senses, on real samples and frames."""

    def __init__(self, bundle: Bundle, camera: Camera | None) -> None:
        self.step: Samples | None = None
        self._ear, self._eye, self._camera = Ear(bundle), Eye(bundle), camera

    def listen(self, now: int) -> FaultReason | None:
        if self.step is None:
            return "stalled"
        self._ear.take(self.step)
        return sound_symptom(self.step)

    def sound_score(self, now: int) -> int:
        return self._ear.score()

    def view(self, now: int) -> View | None:
        frame = self._camera(now) if self._camera else None
        return None if frame is None else as_view(frame)

    def picture_score(self, view: View) -> int:
        return self._eye.score(view)
