"""The decision loop, one tick per sound step. Live input and stored scores both drive this."""

from typing import Protocol

from emberwatch.detect.episodes import Episodes
from emberwatch.detect.events import Event, FaultReason, Heard, Looked
from emberwatch.detect.frames import View
from emberwatch.detect.health import CameraHealth, Health
from emberwatch.detect.rule import NO_EVIDENCE, Finding, Rule
from emberwatch.detect.scene import Scene
from emberwatch.detect.scores import probability
from emberwatch.detect.settings import FeatureSettings, RuleSettings


class Senses(Protocol):
    """What a tick may ask for. It asks for no more than it needs."""

    def listen(self, now: int) -> FaultReason | None:
        """Take in the step of sound that ends now, and say what is wrong with it, if anything."""

    def sound_score(self, now: int) -> int:
        """The score of the window that ends now."""

    def view(self, now: int) -> View | None:
        """A fresh frame, or None if the camera gives none."""

    def picture_score(self, view: View) -> int: ...


class Decider:
    def __init__(
        self,
        features: FeatureSettings,
        rule: RuleSettings,
        senses: Senses,
        *,
        microphone: bool = True,
        camera: bool = True,
        live: bool = False,
        last_episode: int = 0,
    ) -> None:
        self.rule = Rule(rule)
        self.episodes = Episodes(last_episode)
        self.microphone = Health("sound") if microphone else None
        self.camera = CameraHealth(live) if camera else None
        self.next_s = 0  # The time of the next tick. The first has no sound behind it.
        self.windows = self.looks = 0
        self._step_s, self._window_s = features.step_s, features.window_s
        self._senses = senses
        self._scene = Scene()
        self._unbroken_s = 0

    def tick(self) -> list[Event]:
        now = self.next_s
        self.next_s += self._step_s
        events: list[Event] = []
        heard = self._listen(now, self.microphone, events) if self.microphone and now else None
        seen = self._look(now, self.camera, events) if self.camera else None
        events += self.episodes.update(now, seen or heard)
        return events

    def _listen(self, now: int, health: Health, events: list[Event]) -> Finding | None:
        duty = self.rule.settings.duty
        awake = (
            duty is None
            or (now - self._step_s) % duty.period_s < duty.listen_s
            or self.rule.interested
            or self.episodes.open
            or (health.symptom and not health.fault)
        )
        if awake and (change := health.note(now, self._senses.listen(now))):
            events.append(change)
        self._unbroken_s = self._unbroken_s + self._step_s if awake and not health.symptom else 0
        if self._unbroken_s < self._window_s:
            self.rule.hear_nothing()
            return None
        score = self._senses.sound_score(now)
        self.windows += 1
        events.append(Heard(now, probability(score)))
        return self.rule.hear(score, blind=self.camera is None or self.camera.fault is not None)

    def _look(self, now: int, health: CameraHealth, events: list[Event]) -> Finding | None:
        deaf = self.microphone is None or self.microphone.fault is not None
        wanted = self.rule.wants_look(now, deaf)
        if not (wanted and not health.fault) and not health.wants_frame(now):
            return None
        view = self._senses.view(now)
        if change := health.inspect(now, view):
            events.append(change)
        if health.fault:
            self.rule.stop_looking()
            return None
        if view is None or not wanted:  # A lost frame is taken again, and does not end a run.
            return None
        score = self._senses.picture_score(view)
        stale_s = self.rule.settings.stale_s
        stale = stale_s is not None and self._scene.age(now, view.thumbnail, score) >= stale_s
        self.looks += 1
        events.append(Looked(now, probability(score), stale))
        return self.rule.see(now, NO_EVIDENCE if stale else score, deaf)
