"""A board's currents, each with where it comes from."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from emberwatch.detect.settings import Settings
from emberwatch.errors import EmberwatchError
from emberwatch.toml_files import read_toml

SHIPPED = Path(__file__).parent / "boards"


class Sourced(Settings):
    source: str = "given without a source"


class Supply(Sourced):
    volts: float = Field(ge=0.5, le=100)


class Draw(Sourced):
    ma: float = Field(ge=1e-6, le=1e5)  # Of the whole board.


class Listening(Draw):
    seconds: float | None = Field(None, gt=0, le=3600)  # Before a fire wakes the camera.


class Phase(Draw):
    seconds: float = Field(gt=0, le=3600)


class Looking(Phase):
    looks: int = Field(1, ge=1)  # Within `seconds`.


class Computing(Draw):
    instructions_per_second: float = Field(ge=1)


class Board(Settings):
    """Without `computing`, the phases include the networks' work, whatever the bundle."""

    format: Literal[1] = 1
    description: str = ""
    supply: Supply
    asleep: Draw | None = None
    set_up: Phase | None = None
    listening: Listening
    looking: Looking | None = None
    transmitting: Phase | None = None
    computing: Computing | None = None

    @classmethod
    def load(cls, name: str) -> "Board":
        """A shipped board by its name, or else the one in a TOML file."""
        shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.toml"))}
        file = shipped.get(name.lower(), Path(name))
        if not file.exists():
            raise EmberwatchError(
                f"{name}: neither a file nor a shipped board ({', '.join(shipped)})"
            )
        return read_toml(file, cls)

    @property
    def inputs(self) -> dict[str, Sourced]:
        return {name: part for name, part in self if isinstance(part, Sourced)}

    @property
    def alarm_cycle(self) -> tuple[float, float] | None:
        """Seconds and mean mA from power-on to a sent alarm, if all four phases are timed."""
        phases = (self.set_up, self.listening, self.looking, self.transmitting)
        timed = [(each.seconds, each.ma) for each in phases if each and each.seconds]
        if len(timed) < len(phases):
            return None
        total_s = sum(seconds for seconds, _ in timed)
        return total_s, sum(seconds * ma for seconds, ma in timed) / total_s
