"""Decoded sound of any rate, depth and channel count to 16 kHz mono."""

from collections.abc import Iterator

import av
import numpy as np
from numpy.typing import NDArray

from emberwatch.detect.features import Samples
from emberwatch.detect.sensors import as_samples
from emberwatch.detect.settings import SAMPLE_RATE

RATES = range(4_000, 768_001)
UNPLUGGED = 1e-3  # A channel 30 dB under the loudest has no microphone on it.
FADE = np.linspace(0, 1, SAMPLE_RATE // 20, dtype=np.float32)
# FFmpeg's default filter dulls the highest bands, where crackles are.
_FILTER = {"filter_size": "96", "cutoff": "0.99"}


class Mono:
    """Frames in, blocks of at most a second out. The format may change from frame to frame."""

    def __init__(self) -> None:
        self._format: tuple[str, str, int] | None = None
        self._resampler: av.AudioResampler | None = None
        self._weights: NDArray[np.float32] | None = None

    def take(self, frame: av.AudioFrame) -> Iterator[Samples]:
        found = (frame.format.name, frame.layout.name, frame.sample_rate)
        if self._resampler is None or found != self._format:
            yield from self.flush()
            self._format, self._weights = found, None
            self._resampler = av.AudioResampler("flt", None, SAMPLE_RATE, SAMPLE_RATE, _FILTER)
        frame.pts = None  # The resampler is not to reason about time.
        yield from map(self._mix, self._resampler.resample(frame))

    def flush(self) -> Iterator[Samples]:
        resampler, self._resampler = self._resampler, None
        if resampler:
            yield from map(self._mix, resampler.resample(None))

    def _mix(self, block: av.AudioFrame) -> Samples:
        channels = np.asarray(block.to_ndarray(), np.float32).reshape(block.samples, -1)
        if channels.shape[1] == 1:
            return as_samples(channels[:, 0])
        rows = np.ascontiguousarray(channels.T).clip(-1, 1)
        rows[np.isnan(rows)] = 0
        before, self._weights = self._weights, _weights(rows)
        mixed = self._weights @ rows
        if before is not None:  # A sudden change of weights would click, like a crackle.
            fade = FADE[: block.samples]
            mixed[: len(fade)] += (1 - fade) * ((before - self._weights) @ rows[:, : len(fade)])
        return as_samples(mixed)


def _weights(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """For the channels' mean, but with silent ones left out and inverted ones turned back."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    power = np.einsum("ct,ct->c", centred, centred)
    loudest = power.argmax()
    live = power >= UNPLUGGED * power[loudest]
    inverted = centred @ centred[loudest] < -0.5 * np.sqrt(power * power[loudest])
    if inverted[live.argmax()]:  # Keep the first channel's sign, whichever is loudest.
        inverted = ~inverted
    return np.asarray(np.where(inverted, -1, 1) * live / live.sum(), np.float32)
