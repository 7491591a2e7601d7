"""Draws a corpus's fires, and passes them through a bundle's networks."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from PIL import Image

from emberwatch.adapt.branch import Embeddings, Floats
from emberwatch.adapt.embedding import Embedder
from emberwatch.adapt.sketches import Sketch, sketch
from emberwatch.corpus.manifest import Corpus, Item, Split
from emberwatch.corpus.mixing import NOISE_LEVELS, WINDOW_SAMPLES, Recordings, draw_mixture
from emberwatch.detect.frames import Frame, as_camera
from emberwatch.detect.scores import Sensor
from emberwatch.media.pictures import read_picture

Random = np.random.Generator

# Fires, and windows of each. The fit needs variety, and the guard needs runs for the rule.
SOUNDS: dict[Split, tuple[int, int]] = {"train": (600, 1), "validation": (400, 4)}
SKETCHES, PICTURES = 54, 320
INSET_SIDE = (0.5, 0.9)  # Of a fire's picture, as a share of the frame's.


class Fires(NamedTuple):
    """Of one split. Embeddings are fires × windows or looks × width."""

    sound: Embeddings  # Alone, and under other sounds.
    picture: Embeddings
    sketches: Sketch
    insets: Embeddings  # The same pictures, set into other scenes.
    scene: Floats  # The mean embedding of such scenes.

    @property
    def embeddings(self) -> dict[Sensor, Embeddings]:
        return {"sound": self.sound, "picture": self.picture}


def draw_fires(embedder: Embedder, corpus: Corpus, split: Split, random: Random) -> Fires:
    recordings = Recordings(corpus.select("sound", split))
    count, windows = SOUNDS[split]
    length = windows * embedder.features.settings.window_samples
    noises = islice(cycle(("none", *NOISE_LEVELS)), count)
    mixed = (draw_mixture(recordings, True, noise, length, random).samples for noise in noises)
    sketched = islice(cycle(_one_of_each_group(corpus, "sound", split, True, random)), SKETCHES)
    pictures = [as_camera(frame) for frame in fire_pictures(corpus, split, random)]
    others = cycle(_one_of_each_group(corpus, "picture", split, False, random))
    scenes = (as_camera(read_picture(item.path)) for item in others)
    return Fires(
        embedder.heard(mixed),
        embedder.seen(pictures),
        np.array([sketch(recordings.excerpt(item, WINDOW_SAMPLES, random)) for item in sketched]),
        embedder.seen(inset(fire, next(scenes), random) for fire in pictures),
        embedder.seen(islice(scenes, len(pictures) // 3 + 1)).mean(axis=0),
    )


def fire_pictures(corpus: Corpus, split: Split, random: Random) -> Iterator[Frame]:
    fires = _one_of_each_group(corpus, "picture", split, True, random)[:PICTURES]
    return (read_picture(item.path) for item in fires)


def inset(fire: Frame, scene: Frame, random: Random) -> Frame:
    """The fire's picture, smaller and with soft edges, somewhere in the scene."""
    height, width = (np.array(scene.shape) * random.uniform(*INSET_SIDE)).astype(int).tolist()
    rows, columns = (np.minimum(np.hanning(side) * 3, 1) for side in (height, width))
    mask = Image.fromarray((255 * np.outer(rows, columns)).astype(np.uint8))
    top, left = random.integers(np.subtract(scene.shape, (height, width))).tolist()
    picture = Image.fromarray(scene).copy()
    picture.paste(Image.fromarray(fire).resize((width, height)), (left, top), mask)
    return np.asarray(picture)


def _one_of_each_group(
    corpus: Corpus, sensor: Sensor, split: Split, fire: bool, random: Random
) -> list[Item]:
    groups = {item.group: item for item in corpus.select(sensor, split) if item.fire == fire}
    items = list(groups.values())
    return [items[index] for index in random.permutation(len(items))]
