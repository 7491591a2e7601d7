"""Sound features, for training, the host and the device's tables alike."""

import numpy as np
from numpy.typing import NDArray

from emberwatch.detect.settings import SAMPLE_RATE, FeatureSettings

Samples = NDArray[np.int16]

FINE = 16  # Levels keep sixteenths of an input step, so that only the last step rounds coarsely.


class Features:
    """Samples → `levels`, one row per frame → `tensor`, the network's input."""

    def __init__(self, settings: FeatureSettings) -> None:
        self.settings = settings
        # The taper also scales samples to ±1 and power to one FFT point.
        scale = 1 / (32768 * np.sqrt(settings.fft))
        self.taper = (_tukey(settings.frame, settings.taper) * scale).astype(np.float32)
        self.filters = _mel_filters(settings)
        self.floor = np.float32(10 ** (settings.floor_db / 10))
        self.levels_per_octave = np.float32(FINE * 10 * np.log10(2) / settings.step_db)

    def levels(self, samples: Samples) -> NDArray[np.int16]:
        """Each band's level above the floor, in each whole frame of `samples`."""
        settings = self.settings
        frames = np.lib.stride_tricks.sliding_window_view(samples, settings.frame)[:: settings.hop]
        # With its default norm NumPy works in float64, at half the speed. So we scale the floor.
        spectrum = np.fft.rfft(frames * self.taper, settings.fft, norm="forward")
        power = (spectrum.real**2 + spectrum.imag**2) @ self.filters
        octaves = np.log2(np.maximum(power / (self.floor / settings.fft**2), 1))
        levels: NDArray[np.int16] = (octaves * self.levels_per_octave + 0.5).astype(np.int16)
        return levels

    def tensor(self, levels: NDArray[np.int16]) -> NDArray[np.int8]:
        """One window's levels as int8. Zero is their mean or, uncentred, 128 steps up."""
        zero: NDArray[np.int32] | int
        match self.settings.centre:
            case "none":
                zero = 128 * FINE
            case "window":
                zero = int(levels.sum()) // levels.size
            case "band":
                zero = levels.sum(axis=0, dtype=np.int32) // len(levels)
        steps = (levels - zero + FINE // 2) // FINE
        return np.asarray(steps.clip(-128, 127), np.int8)

    def __call__(self, window: Samples) -> NDArray[np.int8]:
        return self.tensor(self.levels(window))


def _tukey(length: int, tapered: float) -> NDArray[np.float64]:
    position = (np.arange(length) + 0.5) / length
    rise = np.minimum(position, 1 - position) / max(tapered / 2, 1e-9)
    return np.asarray(np.sin(np.pi / 2 * np.minimum(rise, 1)) ** 2)


def _mel_filters(settings: FeatureSettings) -> NDArray[np.float32]:
    """Triangles of height 1, evenly spaced in mels: bins × bands."""
    low, high = np.log1p(np.array([settings.low_hz, settings.high_hz]) / 700)
    edges = 700 * np.expm1(np.linspace(low, high, settings.bands + 2))
    bins = np.fft.rfftfreq(settings.fft, 1 / SAMPLE_RATE)
    triangles = [np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(settings.bands)]
    return np.stack(triangles, axis=1).astype(np.float32)
