"""Finds near-duplicates by sorting their marks, so the time grows as n log n."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from emberwatch.detect.features import Samples
from emberwatch.detect.frames import Frame

Marks = NDArray[Any]
Pairs = Iterator[tuple[int, int]]

NEIGHBOURS = 4  # In sorted order. A longer run of like marks is joined link by link.

SIDE, WAVES = 32, 12
ALIKE = 0.9  # The cosine between two pictures' marks.
ORDERS = 24

FRAME, HOP = 1024, 256
BINS = slice(8, 320)  # 125 Hz to 5 kHz, which every codec keeps.
PEAK_FRAMES, PEAK_BINS = 8, 12  # A peak is the highest this far to each side.
TIME_BITS = 24
VOTES = 8  # Constellations that two sounds must share, at one offset.

_COSINES = np.cos(np.pi * np.outer(np.arange(WAVES), np.arange(SIDE) + 0.5) / SIDE)
# Broad shading is much the same in all landscapes, so finer waves count for more.
_WEIGHTS = np.hypot(*np.indices((WAVES, WAVES)))
_MIRROR = np.tile((-1) ** np.arange(WAVES), WAVES).astype(np.float32)


def picture_marks(frame: Frame) -> Marks:
    """The coarse cosine waves, as a unit vector: blind to size, brightness and contrast."""
    small = Image.fromarray(frame).convert("F").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    waves = (_COSINES @ np.asarray(small) @ _COSINES.T * _WEIGHTS).ravel()
    marks: Marks = (waves / max(np.linalg.norm(waves), 1)).astype(np.float32)
    return marks


def like_pictures(marks: Sequence[Marks]) -> Pairs:
    """Like vectors fall on the same sides of most random planes, and so sort together."""
    vectors = np.concatenate([marks, np.multiply(marks, _MIRROR)])
    random, found = np.random.default_rng(0), np.zeros(0, np.int64)
    for _ in range(ORDERS):
        planes = random.standard_normal((WAVES**2, 32), np.float32)
        order = np.packbits(vectors @ planes > 0, axis=1).view(">u4").ravel().argsort(kind="stable")
        ranked, owners = vectors[order], order % len(marks)
        for gap in range(1, NEIGHBOURS + 1):
            alike = np.einsum("ij,ij->i", ranked[:-gap], ranked[gap:]) >= ALIKE
            found = np.append(found, owners[:-gap][alike] * len(marks) + owners[gap:][alike])
    return (divmod(int(pair), len(marks)) for pair in np.unique(found))


def sound_marks(samples: Samples) -> Marks:
    """Constellations of three spectral peaks, each above its time: blind to level and cutting."""
    times, bins = _peaks(samples)
    first = np.arange(len(times) - 3)
    shapes = [
        bins[first] << 26
        | bins[first + second] << 17
        | bins[first + third] << 8
        | np.minimum((times[first + third] - times[first]) // 4, 255)
        for second, third in ((1, 2), (1, 3), (2, 3))
    ]
    # Each only once, or any two hums would match.
    unique, at = np.unique(np.stack(shapes, 1), return_index=True)
    marks: Marks = unique << TIME_BITS | times[at // 3]
    return marks


def like_sounds(marks: Sequence[Marks]) -> Pairs:
    joined = np.concatenate(marks)
    order = (joined >> TIME_BITS).argsort(kind="stable")
    owners = np.repeat(np.arange(len(marks), dtype=np.int32), list(map(len, marks)))[order]
    joined = joined[order]
    votes = []
    for gap in range(1, NEIGHBOURS + 1):
        same = np.flatnonzero((joined[:-gap] ^ joined[gap:]) >> TIME_BITS == 0)
        pairs = owners[same].astype(np.int64) * len(marks) + owners[same + gap]
        offsets = (joined[same] - joined[same + gap]) // 2 % (1 << 20)
        votes += [pairs << 20 | offsets, pairs << 20 | (offsets + 1) % (1 << 20)]
    candidates, counts = np.unique(np.concatenate(votes), return_counts=True)
    return (divmod(int(pair), len(marks)) for pair in np.unique(candidates[counts >= VOTES] >> 20))


def _peaks(samples: Samples) -> tuple[Marks, Marks]:
    frames = sliding_window_view(np.pad(samples, (0, FRAME)), FRAME)[::HOP]
    taper = np.hanning(FRAME).astype(np.float32)
    # For speed: blocks that fit the cache, and a norm, without which NumPy works in doubles.
    blocks = np.split(frames, range(32, len(frames), 32))
    spectra = (np.fft.rfft(block * taper, norm="forward") for block in blocks)
    levels = np.concatenate([np.abs(spectrum[:, BINS]) for spectrum in spectra])
    highest = _highest_near(_highest_near(levels, PEAK_FRAMES).T, PEAK_BINS).T
    times, bins = np.nonzero((levels == highest) & (levels > 1 / 8))  # Above rounding noise.
    return times, bins


def _highest_near(rows: Marks, reach: int) -> Marks:
    rows, width = np.pad(rows, ((reach, reach), (0, 0))), 1
    while step := min(width, 2 * reach + 1 - width):
        rows, width = np.maximum(rows[:-step], rows[step:]), width + step
    return rows
