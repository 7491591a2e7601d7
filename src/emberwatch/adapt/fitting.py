"""Fits the line that parts a site's nuisances from fire."""

import numpy as np

from emberwatch.adapt.branch import Branch, Embeddings, Floats, scores_of
from emberwatch.detect.scores import STEPS_PER_LOGIT

MOST_ROWS = 4000
SHRINKAGE = 0.002
STEEPNESS = 3 * STEPS_PER_LOGIT  # Score taken off for each logit that says "the site".
FIRE_WEIGHT = 8  # Against the site's. The few fires nearest to the line are those that count.


def fit_branch(
    site: Embeddings, threshold: int, fires: Embeddings, random: np.random.Generator
) -> Branch:
    """A logistic regression of what wakes the node, or nearly does, against fire."""
    weights = 1 / (1 + np.exp((threshold - scores_of(site)) / STEPS_PER_LOGIT))
    drawn = random.choice(len(site), MOST_ROWS, p=weights / weights.sum())
    rows, counts = np.unique(drawn, return_counts=True)
    nuisances, flames = site[rows, :-1], fires[:, :-1]
    middle, spread = flames.mean(axis=0), flames.std(axis=0)
    spread += spread.mean() / 2 + 1
    line = _separate((nuisances - middle) / spread, counts / MOST_ROWS, (flames - middle) / spread)
    return Branch.nearest(STEEPNESS * line[:-1] / spread, STEEPNESS * line[-1], middle)


def _separate(site: Floats, shares: Floats, fires: Floats) -> Floats:
    """By Newton's method: the weights, then the bias."""
    points = np.column_stack([np.vstack([site, fires]), np.ones(len(site) + len(fires))])
    is_site = np.arange(len(points)) < len(site)
    shares = np.concatenate([shares, np.full(len(fires), FIRE_WEIGHT / len(fires))])
    line = np.zeros(points.shape[1])
    for _ in range(10):
        chance = (1 + np.tanh(points @ line / 2)) / 2
        slope = points.T @ (shares * (chance - is_site)) + SHRINKAGE * line
        scaled = points * np.sqrt(shares * chance * (1 - chance))[:, None]
        line -= np.linalg.solve(scaled.T @ scaled + SHRINKAGE * np.eye(len(line)), slope)
    return line
