"""Tells a lamp, which stays as it is, from a fire, which flickers and grows."""

import numpy as np

from emberwatch.detect.frames import Frame
from emberwatch.detect.scores import STEPS_PER_LOGIT

CHANGED_GREYS = 12  # In any one cell of the thumbnail, so that a small flame counts.
CHANGED_SCORE = 2 * STEPS_PER_LOGIT


class Scene:
    """Compares each look with the first of its scene, so that slow growth adds up to a change."""

    def __init__(self) -> None:
        self._thumbnail: Frame | None = None
        self._score = 0
        self._since = 0

    def age(self, now: int, thumbnail: Frame, score: int) -> int:
        """For how many seconds the scene has looked like this."""
        if score - self._score >= CHANGED_SCORE or self._differs(thumbnail):
            self._thumbnail, self._score, self._since = thumbnail, score, now
        return now - self._since

    def _differs(self, thumbnail: Frame) -> bool:
        if thumbnail is self._thumbnail:
            return False
        if self._thumbnail is None:
            return True
        # The spread of the change, since exposure moves all cells together.
        change = np.subtract(thumbnail, self._thumbnail, dtype=np.int16)
        return int(change.max() - change.min()) > CHANGED_GREYS
