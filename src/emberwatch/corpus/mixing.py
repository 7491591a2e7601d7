"""Draws and mixes labelled sound, the same way for training and for measuring."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from emberwatch.corpus.manifest import Item
from emberwatch.detect.features import Samples
from emberwatch.detect.sensors import as_samples
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.media.sound import read_sound

Signal = NDArray[np.float32]

NOISE_LEVELS = {"low": 6.0, "mild": 0.0, "extreme": -6.0}  # The first sound against the added one.
LOUDNESS_DBFS = (-36.0, -22.0)
WINDOW_SAMPLES = 4 * SAMPLE_RATE


class Recordings:
    """Sound items by label and group, each decoded when it is first needed."""

    def __init__(self, items: Iterable[Item]) -> None:
        groups: dict[tuple[bool, str], list[Item]] = defaultdict(list)
        for item in items:
            groups[item.fire, item.group].append(item)
        self._groups = {
            fire: [files for (label, _), files in groups.items() if label == fire]
            for fire in (False, True)
        }
        self._decoded: dict[Item, Samples] = {}

    def draw(self, fire: bool, random: np.random.Generator) -> Item:
        """A group uniformly, then one of its files."""
        groups = self._groups[fire]
        files = groups[random.integers(len(groups))]
        return files[random.integers(len(files))]

    def samples(self, item: Item) -> Samples:
        if item not in self._decoded:
            self._decoded[item] = read_sound(item.path)
        return self._decoded[item]

    def excerpt(self, item: Item, length: int, random: np.random.Generator) -> Signal:
        """`length` samples from a random place. A shorter recording goes round again."""
        samples = self.samples(item)
        if len(samples) >= length:
            start = int(random.integers(len(samples) - length + 1))
            return samples[start : start + length].astype(np.float32)
        return np.resize(np.roll(samples, random.integers(len(samples))), length).astype(np.float32)


def at_level(signal: Signal, db: float) -> Signal:
    """The signal with an RMS of `db` against full scale. Silence stays silent."""
    rms = float(np.sqrt(np.mean(np.square(signal))))
    return signal * np.float32(10 ** (db / 20) / rms) if rms else signal


def mix(first: Signal, added: Signal | None, ratio_db: float, loudness_db: float) -> Samples:
    """`first`, standing `ratio_db` above `added` by RMS, with the sum at `loudness_db`."""
    total = first if added is None else at_level(first, ratio_db) + at_level(added, 0)
    return as_samples(at_level(total, loudness_db))


@dataclass(frozen=True, slots=True, eq=False)
class Mixture:
    item: Item
    added: Item | None
    noise: str  # "none", or a key of NOISE_LEVELS.
    samples: Samples


def draw_mixture(
    recordings: Recordings, fire: bool, noise: str, length: int, random: np.random.Generator
) -> Mixture:
    """No-fire sound is mixed just as fire is, so that mixing is no cue."""
    item = recordings.draw(fire, random)
    added = None if noise == "none" else recordings.draw(False, random)
    samples = mix(
        recordings.excerpt(item, length, random),
        recordings.excerpt(added, length, random) if added else None,
        NOISE_LEVELS.get(noise, 0),
        random.uniform(*LOUDNESS_DBFS),
    )
    return Mixture(item, added, noise, samples)


def draw_windows(recordings: Recordings, count: int, seed: int) -> Iterator[Mixture]:
    """Windows of 4 s: half of them fire, and a quarter at each noise level or none."""
    random = np.random.default_rng(seed)
    noises = ("none", *NOISE_LEVELS)
    for index in range(count):
        noise = noises[index // 2 % len(noises)]
        yield draw_mixture(recordings, index % 2 == 0, noise, WINDOW_SAMPLES, random)
