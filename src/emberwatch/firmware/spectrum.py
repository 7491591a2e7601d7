"""The tables and the order of work for one frame of sound, all derived from `Features`."""

from dataclasses import dataclass

import numpy as np

from emberwatch.detect.features import Features
from emberwatch.firmware.fft import Writer

LARGEST_WRITTEN_FFT = 256  # Larger ones are tens of kilobytes of code that no cache holds.
LOG_TABLE_BITS = 7  # Keeps the logarithm within 0.006 dB.
OCTAVE = 2**23  # What a float's bits grow by when it doubles.


@dataclass(frozen=True)
class Share:
    """What one FFT bin gives to one band."""

    band: int
    weight: float
    first: bool
    last: bool


@dataclass(frozen=True)
class Mirror:
    """Bins k and half − k of the real FFT, which come from the same two complex points."""

    points: tuple[int, int]  # Where the complex FFT leaves them.
    cosine: float
    sine: float
    low: list[Share]
    high: list[Share]


@dataclass(frozen=True)
class Bin:
    """One bin of an FFT that is written out."""

    assignments: list[str]
    power: str
    shares: list[Share]


class Spectrum:
    def __init__(self, features: Features) -> None:
        # Gain is left to the logarithm's table, so the taper's flat top needs no multiplying.
        gain = float(features.taper.max())
        taper = features.taper / features.taper.max()
        self.rise = taper[: np.argmax(taper)]

        self.bins: list[Bin] = []
        if features.settings.fft <= LARGEST_WRITTEN_FFT:
            self._write_out(features)
        else:
            self._split(features)
            gain /= 2  # Splitting leaves amplitudes doubled.

        # A float's bits are its log2, straightened between powers of two. The table bends that
        # back, takes the floor off and adds half a level for rounding.
        mantissas = (np.arange(2**LOG_TABLE_BITS) + 0.5) / 2**LOG_TABLE_BITS
        floor = np.log2(float(features.floor) / gain**2) + 127
        octaves = np.log2(1 + mantissas) - mantissas - floor + 0.5 / features.levels_per_octave
        self.log_table = np.rint(octaves * OCTAVE).astype(np.int32)
        self.log_table_bits = LOG_TABLE_BITS
        self.log_scale = round(float(features.levels_per_octave) * 2**32 / OCTAVE)

    def _write_out(self, features: Features) -> None:
        frame = features.settings.frame
        edges = [min(i, frame - 1 - i) for i in range(frame)]
        samples = [
            f"rise[{edge}] * samples[{i}]" if edge < len(self.rise) else f"samples[{i}]"
            for i, edge in enumerate(edges)
        ]
        powers = list(Writer().powers(samples, features.settings.fft))
        shares = _shares(features, [bin for bin, _, _ in powers])
        self.bins = [Bin(assignments, power, shares[bin]) for bin, assignments, power in powers]

    def _split(self, features: Features) -> None:
        """Prepares for a complex FFT of half the length, whose points are split into real bins."""
        half = features.settings.fft // 2
        angles = 2 * np.pi * np.arange(half) / half
        self.twiddles = np.stack([np.cos(angles), np.sin(angles)], 1).astype(np.float32).ravel()
        order = list(dict.fromkeys(bin for k in range(half // 2 + 1) for bin in (k, half - k)))
        shares = _shares(features, order)
        self.mirrors = [
            Mirror(
                (_position(k, half), _position(-k % half, half)),
                np.cos(np.pi * k / half),
                np.sin(np.pi * k / half),
                shares[k],
                shares[half - k] if 2 * k < half else [],
            )
            for k in range(half // 2 + 1)
            if shares[k] or shares[half - k]
        ]


def _shares(features: Features, order: list[int]) -> dict[int, list[Share]]:
    """Each bin's shares, if bins are computed in this order."""
    shares: dict[int, list[Share]] = {bin: [] for bin in order}
    for band, weights in enumerate(features.filters.T):
        bins = [bin for bin in order if weights[bin]]
        for bin in bins:
            shares[bin].append(Share(band, weights[bin], bin == bins[0], bin == bins[-1]))
    return shares


def _position(point: int, length: int) -> int:
    """Where CMSIS-DSP leaves a point unsorted: after a radix of 2 or 4 if need be, then of 8."""
    if length == 1:
        return 0
    radix = 1 << ((length.bit_length() - 1) % 3 or 3)
    return point % radix * length // radix + _position(point // radix, length // radix)
