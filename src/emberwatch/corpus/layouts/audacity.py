"""A long recording, with the label track that Audacity exports: start, end and text, by tabs."""

import csv
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from emberwatch.corpus.layouts.found import SHORTEST_S, Entry, Found, LeftOut
from emberwatch.corpus.layouts.names import hints_at_fire, label_of, plain
from emberwatch.tables import Row, read_text

LONGEST_LINE = 10_000

_TIME = re.compile(r"[+-]?(\d+([.,]\d+)?|[.,]\d+)([eE][+-]?\d+)?")
_REGION = re.compile(r'^[ \t"]*\d[\d.,eE+-]*"?[ \t;,]+"?\d', re.MULTILINE)


def is_track(file: Path) -> bool:
    """Other text beside a recording may be its licence, or notes."""
    with file.open(encoding="utf-8-sig", errors="ignore") as text:
        return bool(_REGION.search(text.read(4096).replace("\0", "")))


def read_track(recording: Path, track: Path) -> Iterator[Entry]:
    """Only what is labelled. Where fire and something else overlap, it is fire."""
    regions: dict[tuple[float, float, bool], str] = {}
    for row in _rows(track):
        start, end = row.number("start"), row.number("end")
        if not 0 <= start <= end < 10**9:
            raise row.error("a region must start at 0 or later, and end after its start")
        if start == end:
            yield LeftOut("point labels, which mark no stretch of sound")
        else:
            fire, kind = _label(row)
            regions[start, end, fire] = kind
    fires = sorted((start, end) for start, end, fire in regions if fire)
    burnt_until = list(accumulate((end for _, end in fires), max))
    for (start, end, fire), kind in sorted(regions.items()):
        holes = [] if fire else fires[bisect_left(burnt_until, start) : bisect_left(fires, (end,))]
        found = Found("sound", recording, fire, kind, family=str(recording))
        for opens, closes in _outside(start, end, holes):
            if round(closes - opens, 6) >= SHORTEST_S:
                yield replace(found, stretch_s=(opens, closes))
            else:
                yield LeftOut(f"stretches of under {SHORTEST_S} s")


def _rows(track: Path) -> Iterator[Row]:
    """As Audacity writes them, or as a spreadsheet saves them again, under any title."""
    begun = False
    for number, line in enumerate(read_text(track).splitlines(), 1):
        if not line.strip(' \t;,"') or line.startswith("\\"):  # The last label's frequencies.
            continue
        splits = [_cells(line, separator) for separator in "\t; ,"]
        cells = next(filter(_is_region, splits), splits[0])
        if begun := begun or _REGION.match(line) is not None or any(map(_TIME.fullmatch, cells)):
            yield Row(str(track), number, dict(zip(("start", "end", "label"), cells, strict=False)))


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[:LONGEST_LINE]], delimiter=separator, skipinitialspace=True))
    if separator == "," and len(cells) > 3 and cells[2].isdigit():  # Unquoted decimal commas.
        return [line]
    label = separator.join(cells[2:]).strip(separator)
    return [cell.strip() for cell in (*cells[:2], label)]


def _is_region(cells: list[str]) -> bool:
    return len(cells) == 3 and all(map(_TIME.fullmatch, cells[:2]))


def _label(row: Row) -> tuple[bool, str]:
    text = row["label"]
    name, _, kind = text.partition(":")
    if (fire := label_of(name)) is not None and "?" not in name:
        return fire, kind.strip().lower()
    # It may say fire in a language that we do not know.
    if not (plain(text) and text.isascii()) or "?" in text or hints_at_fire(text):
        raise row.error(f"is {text!r} a fire? Start it with 'fire:' or 'no fire:'")
    return False, text.lower()


def _outside(
    start: float, end: float, holes: list[tuple[float, float]]
) -> Iterator[tuple[float, float]]:
    for opens, closes in holes:
        if start < min(opens, end):
            yield start, min(opens, end)
        start = max(start, closes)
    if start < end:
        yield start, end
