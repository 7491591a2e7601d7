"""Scores that a device logged, and the labelled sections that they fall in."""

from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from emberwatch.errors import EmberwatchError
from emberwatch.tables import Row, read_plain_numbers, read_table

LOG_COLUMNS = ("time_s", "score")


@dataclass(frozen=True, slots=True)
class LoggedSection:
    fire: bool
    times_s: list[float]  # From the section's start.
    scores: list[float]

    def latency_s(self, threshold: float, consecutive: int) -> float | None:
        """When `consecutive` scores in a row first reach `threshold`."""
        run = 0
        for time_s, score in zip(self.times_s, self.scores, strict=True):
            run = run + 1 if score >= threshold else 0
            if run == consecutive:
                return time_s
        return None


@dataclass(frozen=True, slots=True)
class Tally:
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    mean_latency_s: float | None


def tally(sections: list[LoggedSection], threshold: float, consecutive: int) -> Tally:
    """Applies the rule afresh in each section."""
    fires = [s.latency_s(threshold, consecutive) for s in sections if s.fire]
    quiet = [s.latency_s(threshold, consecutive) for s in sections if not s.fire]
    found = [latency for latency in fires if latency is not None]
    return Tally(
        len(found),
        len(quiet) - quiet.count(None),
        fires.count(None),
        quiet.count(None),
        fmean(found) if found else None,
    )


def read_logged_sections(log: Path, sections: Path) -> list[LoggedSection]:
    """Each section, with the log's scores from its start until just before its end."""
    times, scores = _read_log(log)
    cut = []
    for start, end, fire in _read_sections(sections):
        within = slice(*times.searchsorted((start, end)))
        cut.append(LoggedSection(fire, (times[within] - start).tolist(), scores[within].tolist()))
    if not any(section.scores for section in cut):
        raise EmberwatchError(
            f"{log}: its times, {times[0]:g} to {times[-1]:g} s, lie in no section of {sections}"
        )
    return cut


def _read_log(path: Path) -> NDArray[np.float64]:
    """Its times and its scores, oldest first."""
    table = read_plain_numbers(path, LOG_COLUMNS)
    if table is None:
        pairs = (_time_and_score(row) for row in read_table(path, LOG_COLUMNS))
        table = np.fromiter(pairs, (float, 2)).T
    times, scores = table
    if not len(times):
        raise EmberwatchError(f"{path}: no scores under the header")

    def row_at(index: int) -> Row:
        return next(islice(read_table(path, LOG_COLUMNS), index, None))

    for index in np.flatnonzero((scores < 0) | (scores > 1)).tolist():
        row = row_at(index)
        raise row.error(f"score is {row['score']!r}, not a probability from 0 to 1")
    # Sorting would silently interleave the two halves of a log whose clock restarted.
    for index in np.flatnonzero(np.sign(np.diff(times)) * (times[:-1] - times[0]) < 0).tolist():
        row = row_at(index + 1)
        raise row.error(
            f"time_s goes from {times[index]:g} to {row['time_s']}: sort the rows by time or, "
            "if the device restarted, split the log there"
        )
    return np.ascontiguousarray(table if times[0] <= times[-1] else table[:, ::-1])


def _time_and_score(row: Row) -> tuple[float, float]:
    certain = row["score"] == "1,000"  # It cannot be a thousand.
    return row.number("time_s"), 1.0 if certain else row.number("score")


def _read_sections(path: Path) -> list[tuple[float, float, bool]]:
    rows = read_table(path, ("start_s", "end_s", "label"))
    spans = sorted(
        ((row.number("start_s"), row.number("end_s"), row) for row in rows), key=lambda s: s[0]
    )
    if not spans:
        raise EmberwatchError(f"{path}: no sections under the header")
    for start, end, row in spans:
        if end <= start:
            raise row.error(f"end_s {row['end_s']} is not after start_s {row['start_s']}")
    for (_, end, earlier), (start, _, row) in pairwise(spans):
        if start < end:
            raise row.error(f"this section overlaps the one on line {earlier.line}")
    labels = ("fire", "no_fire")
    return [(start, end, row.word("label", labels) == "fire") for start, end, row in spans]
