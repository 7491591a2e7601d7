"""A quiet forest, rain, and then a fire."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from emberwatch.demo import pictures, sounds
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import Frame
from emberwatch.detect.sensors import as_samples

Kind = Literal["quiet", "rain", "fire"]


class Act(NamedTuple):
    kind: Kind
    seconds: int


ACTS = (Act("quiet", 20), Act("rain", 20), Act("fire", 40))


def sound(kind: Kind, seconds: int, seed: int = 0) -> Samples:
    make = {"quiet": sounds.quiet, "rain": sounds.rain, "fire": sounds.fire}[kind]
    return as_samples(make(seconds, np.random.default_rng(seed)))


def picture(kind: Kind, seed: int = 0) -> Frame:
    """The same trees for every seed, with other flames, drops and sensor noise."""
    make = {"quiet": pictures.quiet, "rain": pictures.rain, "fire": pictures.fire}[kind]
    return make(np.random.default_rng(seed))


class Scene:
    """Give a detector `camera`, and feed it the sound of `play`."""

    def __init__(self, acts: Sequence[Act] = ACTS, seed: int = 0) -> None:
        self._acts, self._seed = acts, seed

    def play(self) -> Iterator[tuple[Act, Samples]]:
        for number, act in enumerate(self._acts):
            yield act, sound(*act, self._seed + number)

    def camera(self, time_s: float) -> Frame:
        """The frame at a time. The last act goes on."""
        ends = np.cumsum([act.seconds for act in self._acts[:-1]])
        act = self._acts[int(np.searchsorted(ends, time_s))]
        return picture(act.kind, self._seed + int(time_s))
