"""The two kinds of rule, each as a coarse grid of ladders that run from lenient to strict."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Literal

import numpy as np

from emberwatch.detect.scores import HIGHEST, LOWEST, lowest_score, probability
from emberwatch.detect.settings import RuleSettings, SensorRule
from emberwatch.evaluate.trials import Trials

Family = Literal["row", "fused"]
Place = tuple[int, ...]
Grid = Iterator[tuple[Place, list[RuleSettings]]]

RUNG = 4  # A quarter of a logit.
HEARD_S = (4, 8, 12, 16, 24)  # How much sound the rule weighs.
# Thresholds are placed by the share of quiet material that passes them, so that they suit any
# network. The first of each is the floor that keeps the other sensor from alarming alone.
FUSED_SOUND_PASSES = (0.25, 0.17, 0.11, 0.07, 0.04, 0.02)
FUSED_PICTURE_PASSES = (0.08, 0.05, 0.03, 0.015, 0.007, 0.003)
ROW_SOUND_PASSES = (0.45, 0.35, 0.25, 0.17, 0.11, 0.07, 0.04, 0.02, 0.01)
ROW_PICTURE_PASS = 0.3
ROW_LOOKS = (1, 2, 4)
REST_S, PATROL_S, STALE_S = 32, 180, 600


def family_of(rule: RuleSettings) -> Family:
    return "fused" if rule.sound.combine == "mean" or rule.joint else "row"


@cache
def as_threshold(score: int) -> float:
    """The shortest probability that stands for this score, as people will read it."""
    rounded = (round(probability(score - 0.5), digits) for digits in range(1, 17))
    fitting = (chance for chance in rounded if 0 < chance < 1 and lowest_score(chance) == score)
    return next(fitting, probability(score))


def grid(family: Family, trials: Trials) -> Grid:
    return _fused(trials) if family == "fused" else _row(trials)


def _fused(trials: Trials) -> Grid:
    """Mean sound evidence wakes the camera, and one look's logit is added to it."""
    own = trials.scores.bundle.rule()
    base = own.but(
        rest_s=REST_S, patrol_s=own.patrol_s or PATROL_S, stale_s=own.stale_s or STALE_S, duty=None
    )
    for (place, sound, heard), (index, passing) in product(
        _sound_rules(trials, "mean", FUSED_SOUND_PASSES), enumerate(FUSED_PICTURE_PASSES)
    ):
        # To confirm a fire, a picture must at least be more like one than not.
        seen = max(_passed_by(_quiet_pictures(trials), passing), 0)
        rule = base.but(sound=sound, picture=SensorRule(threshold=as_threshold(seen), count=1))
        sums = range(heard + seen, 2 * HIGHEST + 2 * RUNG, RUNG)
        yield (*place, index), [rule.but(joint=as_threshold(total)) for total in sums]


def _row(trials: Trials) -> Grid:
    """The paper's: n sound windows in a row, then n looks in a row."""
    base = trials.scores.bundle.rule().but(joint=None, rest_s=None, duty=None)
    lowest = _passed_by(_quiet_pictures(trials), ROW_PICTURE_PASS)
    for (place, sound, _), (index, looks) in product(
        _sound_rules(trials, "every", ROW_SOUND_PASSES), enumerate(ROW_LOOKS)
    ):
        pictures = (
            SensorRule(threshold=as_threshold(seen), count=looks)
            for seen in range(lowest, HIGHEST + RUNG, RUNG // 2)
        )
        yield (*place, index), [base.but(sound=sound, picture=picture) for picture in pictures]


def _sound_rules(
    trials: Trials, combine: Literal["every", "mean"], passes: Sequence[float]
) -> Iterator[tuple[Place, SensorRule, int]]:
    bundle = trials.scores.bundle
    for row, seconds in enumerate(HEARD_S):
        count = max(seconds // bundle.settings.features.step_s, 1)
        sound = SensorRule(threshold=0.5, count=count, combine=combine)
        peaks = trials.quiet_peaks(sound).tolist()
        for column, passing in enumerate(passes):
            heard = _passed_by(peaks, passing)
            yield (row, column), sound.but(threshold=as_threshold(heard)), heard


def _quiet_pictures(trials: Trials) -> list[int]:
    return [still.score for item, still in trials.scores.stills.items() if not item.fire]


def _passed_by(scores: Sequence[int], share: float) -> int:
    """The lowest threshold that at most this share of the scores reach."""
    return max(int(np.quantile(scores, 1 - share, method="higher")), LOWEST) + 1
