"""Plays stored scores to the real decider."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast

from emberwatch.detect.decider import Decider
from emberwatch.detect.events import Alarm, Event, FaultReason, Suspected
from emberwatch.detect.frames import View
from emberwatch.detect.settings import FeatureSettings, RuleSettings

Sensors = Literal["sound", "picture", "both"]
Step = tuple[FaultReason | None, int]  # Its symptom, and the score of the window that it ends.


@dataclass(frozen=True, slots=True, eq=False)
class Still(View):
    """A view with its score. Only the network needs the pixels, so they are not kept."""

    score: int


@dataclass(frozen=True, slots=True, eq=False)
class Reel:
    """A scored film."""

    features: FeatureSettings
    steps: Sequence[Step]
    stills: Sequence[Still]
    slide_s: int  # How long each still is shown. The last one stays.

    @property
    def seconds(self) -> int:
        return len(self.steps) * self.features.step_s


class Outcome(NamedTuple):
    alarm_s: int | None
    suspected_s: int | None
    looks: int


class Playback:
    """A fresh decider, with a reel for its senses."""

    def __init__(self, reel: Reel, rule: RuleSettings, sensors: Sensors = "both") -> None:
        self._reel, self._step_s = reel, reel.features.step_s
        self.listened_s = 0
        self.decider = Decider(
            reel.features, rule, self, microphone=sensors != "picture", camera=sensors != "sound"
        )

    def events(self) -> Iterator[Event]:
        for _ in range(len(self._reel.steps) + 1):
            yield from self.decider.tick()

    def first(self, kind: type[Alarm | Suspected]) -> int | None:
        """Plays no further than the first such event, and gives its time."""
        return next((event.time_s for event in self.events() if type(event) is kind), None)

    def outcome(self) -> Outcome:
        first: dict[type, int] = {}
        for event in self.events():
            first.setdefault(type(event), event.time_s)
        return Outcome(first.get(Alarm), first.get(Suspected), self.decider.looks)

    def listen(self, now: int) -> FaultReason | None:
        self.listened_s += self._step_s
        return self._reel.steps[now // self._step_s - 1][0]

    def sound_score(self, now: int) -> int:
        return self._reel.steps[now // self._step_s - 1][1]

    def view(self, now: int) -> View:
        stills = self._reel.stills
        return stills[min(now // self._reel.slide_s, len(stills) - 1)]

    def picture_score(self, view: View) -> int:
        return cast(Still, view).score
