"""What a layout's reader gives."""

from dataclasses import dataclass
from pathlib import Path

from emberwatch.detect.scores import Sensor

UNSTATED = "unstated"
SHORTEST_S = 0.25  # Training loops a short sound, and a sliver would be a buzz.


@dataclass(frozen=True, slots=True)
class Found:
    """A labelled file, or a stretch of one."""

    sensor: Sensor
    path: Path
    fire: bool
    kind: str = ""
    family: str = ""  # Files of one family belong together, however unlike they are.
    stretch_s: tuple[float, float] | None = None
    flame_area: float | None = None
    dataset: str = ""
    source: str = ""
    licence: str = ""
    credit: str = ""


@dataclass(frozen=True, slots=True)
class LeftOut:
    """On purpose. These are counted, not named."""

    reason: str


@dataclass(frozen=True, slots=True)
class Unusable:
    problem: str  # Names the file.

    @classmethod
    def of(cls, error: Exception) -> "Unusable":
        return cls(
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)
        )


Entry = Found | LeftOut | Unusable
