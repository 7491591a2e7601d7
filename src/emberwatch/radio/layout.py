"""The messages' one layout. The Python, JavaScript and C codecs all come from it.

Fields are packed from the most significant bit of the first byte. A field with `values` carries an
index into that table; any other carries its number, modulo its size.
"""

from dataclasses import dataclass

PORT = 17
VERSION = 1

SEQUENCE_BITS, EPISODE_BITS = 16, 8
SEQUENCES, EPISODES = 1 << SEQUENCE_BITS, 1 << EPISODE_BITS  # After which the numbers wrap.
SENSITIVITIES = ("normal", "low", "high")

Value = str | float | None


@dataclass(frozen=True)
class Field:
    name: str
    bits: int
    values: tuple[Value, ...] = ()
    round_up: bool = False  # Between two values, take the greater instead of the nearer.


def _logarithmic(count: int, first: int, growth: float) -> tuple[int, ...]:
    """Whole numbers that rise by `growth`, and by 1 at least."""
    values = [first]
    while len(values) < count:
        values.append(max(values[-1] + 1, round(values[-1] * growth)))
    return tuple(values)


_PROBABILITIES = (*(percent / 100 for percent in range(101)), None)

UPLINK = (
    Field("version", 3),
    Field("kind", 3, ("heartbeat", "alarm", "suspected", "reminder", "end")),
    Field("sound", 7, _PROBABILITIES),
    Field("picture", 7, _PROBABILITIES),
    Field("sequence", SEQUENCE_BITS),
    Field("episode", EPISODE_BITS),
    Field("age_s", 8, (*_logarithmic(255, 0, 1.045), None)),
    Field("battery", 6, (*range(0, 101, 2), None)),  # Percent.
    Field("sound_fault", 2, (None, "absent", "stalled", "dead")),
    Field("picture_fault", 3, (None, "absent", "stalled", "blank", "frozen", "dark")),
    Field("sensitivity", 2, SENSITIVITIES),
    # Rounded up, so that the server never takes a punctual node for a silent one.
    Field("next_s", 7, (*_logarithmic(127, 10, 1.08), None), round_up=True),
)

DOWNLINK = (
    Field("version", 3),
    Field("command", 5, ("receipt", "close", "sensitivity", "dismiss")),
    # The sequence received, the episode to close or dismiss, or an index into SENSITIVITIES.
    Field("value", 16),
)
