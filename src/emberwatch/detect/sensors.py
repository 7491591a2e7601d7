"""Samples and frames to scores."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.events import Heard
from emberwatch.detect.features import Features, Samples
from emberwatch.detect.frames import Frame, View, as_tensor
from emberwatch.detect.network import Network
from emberwatch.detect.scores import probability
from emberwatch.errors import EmberwatchError

# glibc keeps freed memory in proportion to the largest block that it has seen freed. Without this
# one, it gives each step's and each frame's temporaries back to the kernel, which is slow.
np.empty(24 * 2**20, np.uint8)


def as_samples(sound: ArrayLike) -> Samples:
    """Mono sound as int16, from int16 or from floats in ±1."""
    array = np.asarray(sound)
    if array.ndim != 1 or not (array.dtype == np.int16 or array.dtype.kind == "f"):
        raise EmberwatchError(
            f"sound must be one channel of int16 or floats, not {array.dtype} {array.shape}"
        )
    if array.dtype == np.int16:
        return array
    scaled = np.multiply(array.clip(-1, 1), 32768, dtype=np.float32)
    scaled[np.isnan(scaled)] = 0
    samples: Samples = np.rint(np.minimum(scaled, 32767)).astype(np.int16)
    return samples


def as_view(picture: ArrayLike) -> View:
    frame = np.asarray(picture)
    if frame.ndim != 2 or frame.dtype != np.uint8 or not frame.size:
        raise EmberwatchError(
            f"a frame must be rows of uint8 grey levels, not {frame.dtype} {frame.shape}"
        )
    return View.of(frame)


class Steps:
    """Cuts chunks of any size into equal steps. Equal arithmetic gives identical scores."""

    def __init__(self, size: int) -> None:
        self._step = np.zeros(size, np.int16)
        self.filled = 0

    def cut(self, chunk: Samples) -> Iterator[Samples]:
        """Each step that `chunk` completes. It is overwritten by the next."""
        while len(chunk):
            taken = min(len(self._step) - self.filled, len(chunk))
            self._step[self.filled : self.filled + taken] = chunk[:taken]
            self.filled, chunk = (self.filled + taken) % len(self._step), chunk[taken:]
            if not self.filled:
                yield self._step


class Ear:
    """Keeps the last window's levels, so that no frame is computed twice."""

    def __init__(self, bundle: Bundle) -> None:
        settings = bundle.settings.features
        self._features = Features(settings)
        self._network = Network(bundle.sound_model)
        self._overlap = np.zeros(settings.frame - settings.hop, np.int16)
        self._levels = np.zeros((settings.window_frames, settings.bands), np.int16)

    def take(self, step: Samples) -> None:
        samples = np.concatenate([self._overlap, step])
        self._overlap = samples[len(step) :]
        levels = np.concatenate([self._levels, self._features.levels(samples)])
        self._levels = levels[-len(self._levels) :]

    def score(self) -> int:
        return self._network(self._features.tensor(self._levels))


class Eye:
    def __init__(self, bundle: Bundle) -> None:
        self._network = Network(bundle.picture_model)
        self._last: tuple[bytes, int] = (b"", 0)

    def score(self, view: View) -> int:
        pixels = view.pixels.tobytes()
        if pixels != self._last[0]:  # A still picture is looked at again and again.
            self._last = (pixels, self._network(as_tensor(view.pixels)))
        return self._last[1]


def score_sound(bundle: Bundle, chunks: Iterable[ArrayLike]) -> Iterator[Heard]:
    """The probability of fire in each window of 16 kHz mono sound: one array, or its chunks."""
    if isinstance(chunks, np.ndarray) and chunks.ndim == 1:
        chunks = [chunks]
    settings = bundle.settings.features
    ear, steps, now = Ear(bundle), Steps(settings.step_samples), 0
    for chunk in chunks:
        for step in steps.cut(as_samples(chunk)):
            ear.take(step)
            now += settings.step_s
            if now >= settings.window_s:
                yield Heard(now, probability(ear.score()))


def score_picture(bundle: Bundle, frame: Frame) -> float:
    """The probability of fire in a grey picture of any size."""
    return probability(Eye(bundle).score(as_view(frame)))
