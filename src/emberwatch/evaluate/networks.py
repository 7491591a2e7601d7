"""How well each network scores single windows and pictures, before any rule."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from emberwatch.corpus.manifest import Item
from emberwatch.corpus.mixing import NOISE_LEVELS
from emberwatch.detect.scores import probability, verdict
from emberwatch.evaluate import rates
from emberwatch.evaluate.playback import Still
from emberwatch.evaluate.scoring import Scores

SOUND_PASSES, PICTURE_PASSES = 0.05, 0.01
DARK_MEAN = 80  # Grey level.
WORST = 8


class Case(NamedTuple):
    item: Item
    score: float
    condition: str
    added: Item | None = None


def is_dark(still: Still) -> bool:
    return bool(still.thumbnail.mean() < DARK_MEAN)


def sound_figures(scores: Scores) -> dict[str, Any]:
    cases = [Case(w.item, w.score, w.noise, w.added) for w in scores.windows]
    return _figures(cases, SOUND_PASSES, ("none", *NOISE_LEVELS))


def picture_figures(scores: Scores) -> dict[str, Any]:
    cases = [
        Case(item, still.score, "dark" if is_dark(still) else "light")
        for item, still in scores.stills.items()
    ]
    return _figures(cases, PICTURE_PASSES, ("dark", "light"))


def _figures(cases: list[Case], passes: float, conditions: Sequence[str]) -> dict[str, Any]:
    fire = np.array([case.item.fire for case in cases])
    levels, rank = np.unique([-case.score for case in cases], return_inverse=True)
    weights = rates.resampled([case.item.group for case in cases], fire.tolist())
    # The ROC of every draw at once: the share of each label at or over each score, from the top.
    found, false = (
        np.array([np.bincount(rank[label] + 1, row[label], len(levels) + 1) for row in weights])
        for label in (fire, ~fire)
    )
    found, false = (
        each.cumsum(axis=1) / each.sum(axis=1, keepdims=True) for each in (found, false)
    )
    half = int((levels <= 0).sum())
    kinds: dict[tuple[bool, str], list[Case]] = defaultdict(list)
    for case in cases:
        kinds[case.item.fire, case.item.kind or "unstated"].append(case)
    return {
        "count": len(cases),
        "balanced_accuracy": rates.estimate((found[:, half] + 1 - false[:, half]) / 2),
        "auc": rates.estimate(np.trapezoid(found, false)),
        "passes": passes,
        "misses": rates.estimate(1 - (found * (false <= passes + 1e-9)).max(axis=1)),
        "by_condition": {
            condition: {
                name: _called_fire([c for c in cases if c[2] == condition and c.item.fire == label])
                for name, label in (("recall", True), ("false", False))
            }
            for condition in conditions
        },
        "detail": {
            "confusion": {"fire": _verdicts(cases, True), "no fire": _verdicts(cases, False)},
            "roc": [false[0].round(4).tolist(), found[0].round(4).tolist()],
            "by_kind": [
                {"fire": label, "kind": kind, "count": len(own), "called_fire": _called_fire(own)}
                for (label, kind), own in sorted(kinds.items())
            ],
            "mistakes": _worst(cases, True) + _worst(cases, False),
        },
    }


def _called_fire(cases: list[Case]) -> rates.Estimate | None:
    return rates.rate([case.score >= 0 for case in cases], [case.item.group for case in cases])


def _verdicts(cases: list[Case], fire: bool) -> dict[str, float]:
    counts = Counter(verdict(probability(c.score)) for c in cases if c.item.fire == fire)
    return {
        name: round(counts[name] / counts.total(), 4) for name in ("fire", "uncertain", "no fire")
    }


def _worst(cases: list[Case], fire: bool) -> list[dict[str, Any]]:
    """Each file at its most wrong."""
    wrong = [case for case in cases if case.item.fire == fire and (case.score >= 0) != fire]
    files: dict[Item, Case] = {}
    for case in sorted(wrong, key=lambda case: -abs(case.score)):
        files.setdefault(case.item, case)
    return [
        {
            "file": item.file,
            "added": case.added and case.added.file,
            "fire": fire,
            "condition": case.condition,
            "score": round(probability(case.score), 4),
        }
        for item, case in list(files.items())[:WORST]
    ]
