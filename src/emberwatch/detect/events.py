"""What a detector tells. Times are seconds from the start of its input."""

from dataclasses import dataclass
from typing import Literal

from emberwatch.detect.scores import Sensor

FaultReason = Literal["stalled", "dead", "blank", "frozen", "dark"]


@dataclass(frozen=True, slots=True)
class Heard:
    """The sound window that ends at `time_s` was scored."""

    time_s: int
    score: float


@dataclass(frozen=True, slots=True)
class Looked:
    """A frame was scored."""

    time_s: int
    score: float
    stale: bool  # The scene has stood unchanged for so long that the rule ignores it.


@dataclass(frozen=True, slots=True)
class Report:
    """News of an episode, with each sensor's mean probability: None where it has no say."""

    time_s: int
    episode: int
    sound: float | None
    picture: float | None


@dataclass(frozen=True, slots=True)
class Alarm(Report):
    """Both sensors agree on a fire."""


@dataclass(frozen=True, slots=True)
class Suspected(Report):
    """One sensor finds a fire, and the other does not or cannot confirm it."""


@dataclass(frozen=True, slots=True)
class Reminder(Report):
    """The episode goes on."""

    alarmed: bool  # False while it is only suspected.


@dataclass(frozen=True, slots=True)
class Ended(Report):
    """The episode is over."""


@dataclass(frozen=True, slots=True)
class Fault:
    """A sensor has no say until it recovers."""

    time_s: int
    sensor: Sensor
    reason: FaultReason


@dataclass(frozen=True, slots=True)
class Recovered:
    time_s: int
    sensor: Sensor


@dataclass(frozen=True, slots=True)
class Summary:
    """The input so far. `notes` say why silence may not mean "no fire"."""

    seconds: float
    windows: int
    looks: int
    missing: tuple[Sensor, ...]
    too_short: bool
    notes: tuple[str, ...]


Event = Heard | Looked | Report | Fault | Recovered
