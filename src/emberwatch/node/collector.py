"""A detector that remembers what it has just heard and seen, for a node that collects."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.detector import Camera, Detector
from emberwatch.detect.events import Alarm, Event, Heard, Looked, Suspected
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import Frame, as_camera
from emberwatch.detect.rule import Evidence
from emberwatch.detect.scores import lowest_score
from emberwatch.detect.sensors import as_samples
from emberwatch.detect.settings import LONGEST_RUN, SAMPLE_RATE, Sensitivity

BEFORE_S = 16  # Or more, if the rule needs more.
PAUSE_S = 60  # Between moments that raise nothing: an hour of rain teaches no more than this.
MOST_FRAMES = 8


@dataclass(frozen=True, slots=True, eq=False)
class Moment:
    sound: Samples  # Empty, if there was none.
    frames: list[Frame]
    episode: int | None


class Collector(Detector):
    """Hand each batch of its events to `collect`."""

    def __init__(self, bundle: Bundle, camera: Camera | None = None, **options: Any) -> None:
        def look(time_s: float) -> Frame | None:
            if camera and (frame := camera(time_s)) is not None:
                self._taken[time_s] = as_camera(frame)
                return frame
            return None

        super().__init__(bundle, camera and look, **options)
        self._taken: dict[float, Frame] = {}  # Some only to check the camera's health.
        self._looks: deque[tuple[int, Frame]] = deque(maxlen=MOST_FRAMES)
        self._sound: Samples = np.zeros(0, np.int16)
        self._heard_s = 0.0
        self._scores: deque[int] = deque(maxlen=LONGEST_RUN)
        self._woken: tuple[int, Samples] | None = None  # When, and by what.
        self._rest_until = 0

    @property
    def _before_s(self) -> int:
        return max(BEFORE_S, self.needed_s)

    def hear(self, sound: ArrayLike) -> list[Event]:
        samples = as_samples(sound)
        recent = np.concatenate([self._recent_sound(), samples])
        events = super().hear(samples)
        self._sound, self._heard_s = recent[-self._before_s * SAMPLE_RATE :], self.seconds
        return events

    def collect(self, events: Iterable[Event], sensitivity: Sensitivity) -> Iterator[Moment]:
        """The moments that these events complete. A patrol that finds nothing is none."""
        rule = self.bundle.rule(sensitivity)
        for event in events:
            if isinstance(event, Looked) and event.time_s in self._taken:
                self._looks.append((event.time_s, self._taken[event.time_s]))
            elif isinstance(event, Alarm | Suspected):
                yield self._moment(event.time_s, event.episode)
            elif isinstance(event, Heard):
                self._scores.append(lowest_score(event.score))
                sound = Evidence(rule.sound)
                sound.scores.extend(self._scores)
                idle = self._woken is None and event.time_s >= self._rest_until
                if idle and sound.level() >= sound.threshold:
                    self._woken = event.time_s, self._recent_sound()
        self._taken.clear()
        looking_s = (rule.picture.count - 1) * self.look_every_s
        if self._woken and self.seconds >= self._woken[0] + looking_s:
            yield self._moment(int(self.seconds), self.episode)

    def _moment(self, now: int, episode: int | None) -> Moment:
        start, sound = self._woken or (now, self._recent_sound())
        frames = [frame for time_s, frame in self._looks if time_s >= start - self._before_s]
        self._looks.clear()
        self._woken, self._rest_until = None, now + PAUSE_S
        return Moment(sound, frames, episode)

    def _recent_sound(self) -> Samples:
        """None from before a stall."""
        return self._sound if self.seconds <= self._heard_s else self._sound[:0]
