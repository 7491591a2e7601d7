"""Uplinks and downlinks, to and from bytes."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from emberwatch.detect.events import Alarm, Ended, Reminder, Report
from emberwatch.errors import EmberwatchError
from emberwatch.radio.layout import DOWNLINK, UPLINK, VERSION, Field, Value

Kind = Literal["heartbeat", "alarm", "suspected", "reminder", "end"]


class MessageError(EmberwatchError):
    """These bytes are not one of our messages."""


@dataclass(frozen=True, slots=True)
class Uplink:
    """A `reminder` is of an alarm; an episode that is only suspected repeats `suspected`."""

    kind: Kind
    sequence: int
    episode: int = 0
    sound: float | None = None
    picture: float | None = None
    age_s: float | None = 0
    battery: float | None = None
    sound_fault: str | None = None
    picture_fault: str | None = None
    sensitivity: str = "normal"
    next_s: float | None = None

    @classmethod
    def of(cls, report: Report, sequence: int, **status: Any) -> "Uplink":
        """The message for a detector's report. `status` fills the fields after `picture`."""
        kind: Kind
        match report:
            case Alarm():
                kind = "alarm"
            case Reminder(alarmed=True):
                kind = "reminder"
            case Ended():
                kind = "end"
            case _:
                kind = "suspected"
        return cls(kind, sequence, report.episode, report.sound, report.picture, **status)

    def encode(self) -> bytes:
        return _pack(UPLINK, self)

    @classmethod
    def decode(cls, payload: bytes) -> "Uplink":
        return cls(**_unpack(UPLINK, payload))


@dataclass(frozen=True, slots=True)
class Downlink:
    command: Literal["receipt", "close", "sensitivity", "dismiss"]
    value: int

    def encode(self) -> bytes:
        return _pack(DOWNLINK, self)

    @classmethod
    def decode(cls, payload: bytes) -> "Downlink":
        return cls(**_unpack(DOWNLINK, payload))


def size(layout: tuple[Field, ...]) -> int:
    """A message's length in bytes."""
    return sum(field.bits for field in layout) // 8


def code(field: Field, value: Value) -> int:
    """The bits that stand for `value`. A number beyond its table takes the table's end."""
    if value is None or isinstance(value, str):
        return field.values.index(value)
    if not field.values:
        return int(value) % (1 << field.bits)
    numbers = _numbers(field)
    above = min(bisect_left(numbers, value), len(numbers) - 1)
    if field.round_up or above == 0:
        return above
    # Halves go up; the margin makes that hold for decimal fractions too.
    return above - (numbers[above] - value > value - numbers[above - 1] + 1e-9)


@cache
def _numbers(field: Field) -> list[float]:
    return [value for value in field.values if isinstance(value, int | float)]


def _pack(layout: tuple[Field, ...], message: object) -> bytes:
    packed = VERSION
    for field in layout[1:]:
        packed = packed << field.bits | code(field, getattr(message, field.name))
    return packed.to_bytes(size(layout))


def _unpack(layout: tuple[Field, ...], payload: bytes) -> dict[str, Any]:
    if len(payload) != size(layout):
        raise MessageError(f"{len(payload)} bytes, not {size(layout)}")
    packed, left = int.from_bytes(payload), 8 * len(payload)
    found: dict[str, Any] = {}
    for field in layout:
        left -= field.bits
        bits = packed >> left & (1 << field.bits) - 1
        if field.name == "version" and bits != VERSION:
            raise MessageError(f"version {bits}, not {VERSION}")
        if field.values and bits >= len(field.values):
            raise MessageError(f"{bits} is no {field.name}")
        found[field.name] = field.values[bits] if field.values else bits
    del found["version"]
    return found
