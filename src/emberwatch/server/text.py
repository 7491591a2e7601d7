"""Names, times and probabilities as people read them."""

import unicodedata
from datetime import UTC, datetime

LONGEST_NAME = 80
_HIDDEN = ("Cc", "Cs", "Cn")  # Controls, surrogates and non-characters: XML forbids them.
_REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def one_line(text: str) -> str:
    """`text` without what could break a header, a notice's layout, XML or the database."""
    kept = (
        " "
        if unicodedata.category(letter) in _HIDDEN
        or unicodedata.bidirectional(letter) in _REORDERING
        else letter
        for letter in text
    )
    return " ".join("".join(kept).split())


def local(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC).astimezone()


def moment(at: float) -> str:
    return f"{local(at):%Y-%m-%d %H:%M:%S %Z}"


def iso(at: float | None) -> str | None:
    """With a numeric offset and no fraction, as CAP demands."""
    return None if at is None else datetime.fromtimestamp(int(at), UTC).isoformat()


def span(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def percent(probability: float | None) -> str:
    return "–" if probability is None else f"{probability:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: list[str], most: int, separator: str = ", ") -> str:
    more = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return separator.join(items[:most] + more)
