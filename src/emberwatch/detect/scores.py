"""Scores: what every network gives and the rule works in. An int8, in sixteenths of a logit."""

import math
from typing import Literal, get_args

Sensor = Literal["sound", "picture"]
SENSORS: tuple[Sensor, ...] = get_args(Sensor)

STEPS_PER_LOGIT = 16
LOWEST, HIGHEST = -128, 127
CERTAIN = 10_000  # The integer form of probability 1.


def probability(score: float) -> float:
    """The probability of fire that a score stands for."""
    return 1 / (1 + math.exp(-score / STEPS_PER_LOGIT))


def lowest_score(at_least: float) -> int:
    """The lowest score whose probability is `at_least` or more. It may lie beyond int8."""
    # The margin keeps `lowest_score(probability(s)) == s` in spite of rounding.
    return math.ceil(STEPS_PER_LOGIT * math.log(at_least / (1 - at_least)) - 1e-6)


def verdict(chance: float) -> Literal["fire", "uncertain", "no fire"]:
    """The paper's reading of one probability."""
    return "fire" if chance > 0.6 else "no fire" if chance < 0.4 else "uncertain"


# Indexed by score - LOWEST, so that mean probabilities need no floating point.
PROBABILITIES = tuple(round(CERTAIN * probability(s)) for s in range(LOWEST, HIGHEST + 1))
