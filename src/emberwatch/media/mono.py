"""Decoded sound of any rate, depth and channel count to 16 kHz mono."""

from collections.abc import Iterator

import av
import numpy as np
from numpy.typing import NDArray

from emberwatch.detect.features import Samples
from emberwatch.detect.settings import SAMPLE_RATE

Floats = NDArray[np.float32]

RATES = range(4_000, 768_001)
UNPLUGGED = 1e-3  # A channel 30 dB under the loudest has no microphone on it.
SURVEYED = 7  # One sample in so many tells enough about the channels.
FADE_S = 0.05
# FFmpeg's default filter dulls the highest bands, where crackles are.
FILTER = {"filter_size": "96", "cutoff": "0.99", "internal_sample_fmt": "fltp"}
LEAD_S = 0.02  # More than that filter holds back, so that no live second waits for the next.


class Mono:
    """Frames in, blocks of at most a second out. The format may change from frame to frame.

    If the sound lacks what the networks learnt to hear, it says so in `notes`.
    """

    def __init__(self, notes: set[str] | None = None) -> None:
        self._notes = set() if notes is None else notes
        self._format: tuple[str, str, int] | None = None
        self._due = 0  # The samples that the next block takes.

    def take(self, frame: av.AudioFrame) -> Iterator[Samples]:
        found = (frame.format.name, frame.layout.name, frame.sample_rate)
        if found != self._format:
            yield from self.flush()
            self._start(found)
        frame.pts = None  # Nothing here is to reason about time.
        self._waiting.write(frame)
        while second := self._waiting.read(self._due):
            self._due = frame.sample_rate
            yield from self._resample(self._mixed(second))

    def flush(self) -> Iterator[Samples]:
        if self._format:
            self._format = None
            if rest := self._waiting.read():
                yield from self._resample(self._mixed(rest))
            yield from self._resample(None)

    def _start(self, found: tuple[str, str, int]) -> None:
        self._format, rate = found, found[2]
        if rate < SAMPLE_RATE:
            self._notes.add(
                f"sound sampled at {rate} Hz has no high crackles, so fires may go unheard: "
                f"record at {SAMPLE_RATE} Hz or more"
            )
        self._waiting = av.AudioFifo()  # Each step below costs far less on a second at a time.
        self._due = round(rate * (1 + LEAD_S))
        self._to_floats = av.AudioResampler("flt")
        self._weights: Floats | None = None
        self._resampler = av.AudioResampler("s16", None, SAMPLE_RATE, SAMPLE_RATE, FILTER)

    def _mixed(self, frame: av.AudioFrame) -> av.AudioFrame:
        """One channel within ±1. It comes before resampling, which is the costly step."""
        if frame.layout.nb_channels == 1 and frame.format.name == "s16":
            return frame
        (floats,) = self._to_floats.resample(frame)
        columns = np.asarray(floats.to_ndarray(), np.float32).reshape(floats.samples, -1)
        if not np.abs(columns).max() <= 1:
            columns = np.nan_to_num(columns).clip(-1, 1)
        mixed = self._mix(columns, round(FADE_S * frame.sample_rate))
        mono = av.AudioFrame.from_ndarray(mixed[None], "flt", "mono")
        mono.sample_rate = frame.sample_rate
        return mono

    def _mix(self, columns: Floats, fading: int) -> Floats:
        if columns.shape[1] == 1:
            return columns[:, 0]
        before, self._weights = self._weights, _weights(columns[::SURVEYED].T.copy())
        mixed = columns @ self._weights
        if before is not None and (change := before - self._weights).any():
            # A sudden change of weights would click, like a crackle.
            fade = np.linspace(1, 0, fading, dtype=np.float32)[: len(mixed)]
            mixed[:fading] += fade * (columns[:fading] @ change)
        return mixed

    def _resample(self, mono: av.AudioFrame | None) -> Iterator[Samples]:
        for block in self._resampler.resample(mono):
            yield np.asarray(block.to_ndarray()[0], np.int16)


def _weights(rows: Floats) -> Floats:
    """For the channels' mean, but with silent ones left out and inverted ones turned back."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    power = np.einsum("ct,ct->c", centred, centred)
    loudest = power.argmax()
    live = power >= UNPLUGGED * power[loudest]
    inverted = centred @ centred[loudest] < -0.5 * np.sqrt(power * power[loudest])
    if inverted[live.argmax()]:  # Keep the first channel's sign, whichever is loudest.
        inverted = ~inverted
    return np.asarray(np.where(inverted, -1, 1) * live / live.sum(), np.float32)
