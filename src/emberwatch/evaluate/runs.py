"""The paper's calibration: the shortest true run against the longest false run."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from emberwatch.detect.settings import LONGEST_RUN
from emberwatch.errors import EmberwatchError
from emberwatch.evaluate.logs import LoggedSection

THRESHOLDS = np.arange(600, 1001) / 1000


@dataclass(frozen=True, slots=True)
class Choice:
    threshold: float
    count: int
    missed: int  # Sections.
    false: int


class Runs:
    """Each section's longest run of scores at each of the paper's thresholds."""

    def __init__(self, sections: list[LoggedSection]) -> None:
        if len({section.fire for section in sections}) < 2:
            raise EmberwatchError("the paper's method needs both fire and no_fire sections")
        self._true = np.array([_longest(s.scores) for s in sections if s.fire])
        self._false = np.array([_longest(s.scores) for s in sections if not s.fire])
        self.shortest_true = self._true.min(axis=0)
        self.longest_false = self._false.max(axis=0)

    def solution(self) -> Choice | None:
        """The highest threshold that parts the two, with the shortest run that does."""
        best = self.trade_offs()[0]
        return None if best.missed or best.false else best

    def trade_offs(self) -> list[Choice]:
        """The rules that no other beats in both misses and false sections, fewest errors first."""
        longest = int(max(self._true.max(), self._false.max()))
        best: dict[tuple[int, int], Choice] = {}
        for count in range(min(longest + 1, LONGEST_RUN), 0, -1):
            missed, false = (self._true < count).sum(axis=0), (self._false >= count).sum(axis=0)
            errors = zip(missed.tolist(), false.tolist(), strict=True)
            # No bundle can hold the last threshold, 1. Of equals, the highest threshold stays.
            for pair, threshold in dict(zip(errors, THRESHOLDS[:-1], strict=False)).items():
                if pair not in best or threshold >= best[pair].threshold:
                    best[pair] = Choice(float(threshold), count, *pair)
        front: list[Choice] = []
        for _, choice in sorted(best.items()):
            if not front or choice.false < front[-1].false:
                front.append(choice)
        return sorted(front, key=lambda choice: choice.missed + choice.false)


def _longest(scores: list[float]) -> NDArray[np.int64]:
    run = longest = np.zeros(len(THRESHOLDS), np.int64)
    for score in scores:
        run = (run + 1) * (score >= THRESHOLDS)
        longest = np.maximum(longest, run)
    return longest
