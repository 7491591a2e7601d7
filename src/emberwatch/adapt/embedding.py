"""From sounds and frames to embeddings."""

from collections.abc import Iterable

import numpy as np

from emberwatch.adapt.branch import Embeddings
from emberwatch.adapt.head import Head
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.features import Features, Samples
from emberwatch.detect.frames import Frame, View, as_tensor
from emberwatch.detect.scores import SENSORS


class Embedder:
    def __init__(self, bundle: Bundle, shallow: bool = False) -> None:
        self.shallow, self.features = shallow, Features(bundle.settings.features)
        self.heads = {sensor: Head(bundle, sensor, shallow) for sensor in SENSORS}

    def window(self, window: Samples) -> Embeddings:
        return self.heads["sound"].embed(self.features(window))

    def look(self, frame: Frame) -> Embeddings:
        return self.heads["picture"].embed(as_tensor(View.of(frame).pixels))

    def heard(self, sounds: Iterable[Samples]) -> Embeddings:
        """Sounds × windows × width. Each sound is the same whole number of windows."""
        size = self.features.settings.window_samples
        return np.array([list(map(self.window, sound.reshape(-1, size))) for sound in sounds])

    def seen(self, frames: Iterable[Frame]) -> Embeddings:
        """Frames × 1 × width."""
        return np.array([[self.look(frame)] for frame in frames])
