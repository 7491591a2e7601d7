"""Figures with 95% intervals. Windows of one recording are not independent, so groups are drawn."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, gammaincinv

RESAMPLES = 500
Weights = NDArray[np.float64]


class Estimate(TypedDict):
    value: float
    low: float
    high: float


def resampled(groups: Sequence[str], fire: Sequence[bool] | None = None) -> Weights:
    """How often each case counts: once in row 0, then in each draw of groups, label by label."""
    labels = np.zeros(len(groups), bool) if fire is None else np.array(fire)
    weights = np.ones((RESAMPLES + 1, len(groups)))
    for label in np.unique(labels):
        names, member = np.unique(np.array(groups)[labels == label], return_inverse=True)
        random = np.random.default_rng(0)
        draws = random.multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
        weights[1:, labels == label] = draws[:, member]
    return weights


def estimate(values: NDArray[Any]) -> Estimate:
    """From a statistic of each row of `resampled`."""
    low, high = np.quantile(values[1:], (0.025, 0.975))
    return _rounded(values[0], low, high)


def mean(values: Sequence[float], groups: Sequence[str]) -> Estimate | None:
    if not values:
        return None
    weights = resampled(groups)
    return estimate(weights @ np.array(values, float) / weights.sum(axis=1))


def rate(hits: Sequence[bool], groups: Sequence[str]) -> Estimate | None:
    """Never narrower than the exact binomial interval: resampling cannot see events not drawn."""
    if not (share := mean(hits, groups)):
        return None
    yes, no = sum(hits), len(hits) - sum(hits)
    low = betaincinv(yes, no + 1, 0.025) if yes else 0
    high = betaincinv(yes + 1, no, 0.975) if no else 1
    return _rounded(share["value"], min(share["low"], low), max(share["high"], high))


def count_per(events: int, span: float) -> Estimate:
    """With the exact Poisson interval."""
    low = gammaincinv(events, 0.025) if events else 0
    return _rounded(events / span, low / span, gammaincinv(events + 1, 0.975) / span)


def mapped(share: Estimate | None, function: Callable[[float], float]) -> Estimate | None:
    return share and _rounded(*map(function, (share["value"], share["low"], share["high"])))


def _rounded(value: float, low: float, high: float) -> Estimate:
    return {
        "value": round(float(value), 4),
        "low": round(float(low), 4),
        "high": round(float(high), 4),
    }
