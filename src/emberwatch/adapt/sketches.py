"""Fire sound in 3 kB: the loudness of eight bands every 4 ms, from which a likeness can be made.

Embeddings cannot be mixed with a site's noise, and a likeness can.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from emberwatch.corpus.mixing import WINDOW_SAMPLES, Signal

Sketch = NDArray[np.int8]  # Bands × moments. The first column is the level that the rest are from.

MOMENTS, STEP_DB = 1000, 3
EDGES = (0, 1, 2, 4, 7, 11, 16, 23, 32)  # In units of 250 Hz, which are MOMENTS bins each.


def sketch(sound: Signal) -> Sketch:
    """Of WINDOW_SAMPLES of sound."""
    spectrum = np.fft.rfft(sound)
    bands = (np.fft.ifft(spectrum[low * MOMENTS : high * MOMENTS]) for low, high in pairwise(EDGES))
    power = np.array([np.mean(np.abs(band.reshape(MOMENTS, -1)) ** 2, axis=1) for band in bands])
    levels = np.rint(10 * np.log10(power + 1e-3) / STEP_DB)
    usual = np.rint(np.median(levels, axis=1, keepdims=True))  # So that bands compress alike.
    return np.hstack([usual, levels - usual]).astype(np.int8)


def likeness(sketched: Sketch, random: np.random.Generator) -> Signal:
    """Noise with the sketch's loudness in each band and moment, begun at a random moment."""
    levels = np.roll(sketched[:, 1:] + sketched[:, :1].astype(float), random.integers(MOMENTS), 1)
    bands = [
        np.repeat(10 ** (row * STEP_DB / 20), width)
        * np.exp(2j * np.pi * random.random(width * MOMENTS, np.float32))
        for row, width in zip(levels, np.diff(EDGES), strict=True)
    ]
    spectrum = np.concatenate([np.fft.fft(band) for band in bands])
    return np.fft.irfft(spectrum, WINDOW_SAMPLES).astype(np.float32)
