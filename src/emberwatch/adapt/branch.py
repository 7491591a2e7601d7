"""What a site's branch does to a score, in the arithmetic of the layers that `grafting` adds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from emberwatch.detect.scores import HIGHEST, LOWEST

Embeddings = NDArray[np.int8]  # Along the last axis: what a branch sees, and then the score.
Scores = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Branch:
    """Takes max(0, step × (weights · embedding + bias)) off the score."""

    weights: NDArray[np.int8]
    bias: int
    step: float

    @classmethod
    def nearest(cls, slopes: Floats, offset: float, usual: Floats) -> "Branch":
        """To slopes · (embedding − usual) + offset."""
        step = max(float(np.abs(slopes).max()), 1e-4) / HIGHEST
        weights = np.rint(slopes / step)
        return cls(weights.astype(np.int8), round(offset / step - float(weights @ usual)), step)

    def before_relu(self, embeddings: Embeddings) -> Floats:
        sums = np.einsum("...i,i", embeddings[..., :-1], self.weights, dtype=np.int32)
        return np.asarray((sums + self.bias) * self.step)

    def stronger(self, by: float) -> "Branch":
        return replace(self, bias=self.bias + round(by / self.step))


def scores_of(embeddings: Embeddings, branch: Branch | None = None) -> Scores:
    scores = embeddings[..., -1].astype(np.int64)
    if branch:
        scores -= np.rint(branch.before_relu(embeddings)).clip(0, HIGHEST - LOWEST).astype(np.int64)
    return scores.clip(LOWEST)
