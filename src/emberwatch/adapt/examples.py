"""Fires as a bundle's networks see them. Training stores them, so adapting needs no corpus."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from emberwatch.adapt.head import Embeddings, Head
from emberwatch.adapt.sketches import Sketch, sketch
from emberwatch.corpus.manifest import Corpus, Item, Split
from emberwatch.corpus.mixing import NOISE_LEVELS, WINDOW_SAMPLES, Recordings, draw_mixture
from emberwatch.detect.bundle import EXAMPLES, Bundle
from emberwatch.detect.features import Features, Samples
from emberwatch.detect.frames import Frame, View, as_tensor
from emberwatch.detect.scores import Sensor
from emberwatch.errors import EmberwatchError
from emberwatch.media.pictures import read_picture

FORMAT = 1
SENSORS: tuple[Sensor, ...] = ("sound", "picture")
SPLITS: tuple[Split, ...] = ("train", "validation")  # The first fits, the second guards.
SOUNDS, WINDOWS = 400, 4  # Fires in each split, and windows of each.
SKETCHES = 36  # In each split.
PICTURE_BYTES = 200_000  # In each split, which limits how many pictures a wide embedding gets.
MOST_BYTES = 64 * 2**20


class Fires(NamedTuple):
    """Of one split."""

    embeddings: dict[Sensor, Embeddings]  # Fires × windows or looks × width.
    sketches: Sketch


def with_examples(bundle: Bundle, corpus: Corpus, seed: int = 0) -> Bundle:
    """The bundle, with embeddings and sketches of the corpus's fires."""
    arrays: dict[str, Any] = {"format": FORMAT, "networks": _fingerprint(bundle)}
    for split in SPLITS:
        fires = draw_fires(bundle, corpus, split, np.random.default_rng([seed, *split.encode()]))
        arrays |= {f"{sensor}_{split}": fires.embeddings[sensor] for sensor in SENSORS}
        arrays[f"sketches_{split}"] = fires.sketches
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return replace(bundle, examples=file.getvalue())


def draw_fires(bundle: Bundle, corpus: Corpus, split: Split, random: np.random.Generator) -> Fires:
    sound = heard(bundle, _sounds(bundle, corpus, split, random))
    picture = seen(bundle, fire_pictures(bundle, corpus, split, random))
    return Fires({"sound": sound, "picture": picture}, _sketches(corpus, split, random))


def stored_fires(bundle: Bundle) -> dict[Split, Fires]:
    def refusal(cause: str) -> EmberwatchError:
        return EmberwatchError(f"{bundle.name}: {EXAMPLES} {cause}; give --corpus instead")

    if bundle.examples is None:
        raise refusal("is missing, so there are no fires to check recall on")
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(bundle.examples)) as file:
            if file.zip and sum(entry.file_size for entry in file.zip.infolist()) > MOST_BYTES:
                raise refusal(f"holds over {MOST_BYTES >> 20} MB")
            if file["format"] != FORMAT:
                raise refusal("is from a later release")
            if file["networks"] != _fingerprint(bundle):
                raise refusal("was made for other networks or features")
            return {
                split: Fires({s: file[f"{s}_{split}"] for s in SENSORS}, file[f"sketches_{split}"])
                for split in SPLITS
            }
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError) as error:
        raise refusal("is damaged") from error


def heard(bundle: Bundle, sounds: Iterable[Samples]) -> Embeddings:
    """Each sound is a whole number of windows."""
    head, features = Head(bundle, "sound"), Features(bundle.settings.features)
    size = features.settings.window_samples
    return np.array([[head.embed(features(w))[0] for w in s.reshape(-1, size)] for s in sounds])


def seen(bundle: Bundle, frames: Iterable[Frame]) -> Embeddings:
    head = Head(bundle, "picture")
    return np.array([[head.embed(as_tensor(View.of(frame).pixels))[0]] for frame in frames])


def fire_pictures(
    bundle: Bundle, corpus: Corpus, split: Split, random: np.random.Generator
) -> Iterable[Frame]:
    most = PICTURE_BYTES // Head(bundle, "picture").width
    fires = _one_of_each_group(corpus, "picture", split, random)[:most]
    return (read_picture(item.path) for item in fires)


def _sounds(
    bundle: Bundle, corpus: Corpus, split: Split, random: np.random.Generator
) -> Iterable[Samples]:
    recordings, noises = Recordings(corpus.select("sound", split)), ("none", *NOISE_LEVELS)
    length = WINDOWS * bundle.settings.features.window_samples
    for index in range(SOUNDS):
        yield draw_mixture(recordings, True, noises[index % len(noises)], length, random).samples


def _sketches(corpus: Corpus, split: Split, random: np.random.Generator) -> Sketch:
    """Of as many different recordings as there are."""
    fires = _one_of_each_group(corpus, "sound", split, random)
    recordings = Recordings(fires)
    chosen = islice(cycle(fires), SKETCHES)
    return np.array([sketch(recordings.excerpt(item, WINDOW_SAMPLES, random)) for item in chosen])


def _one_of_each_group(
    corpus: Corpus, sensor: Sensor, split: Split, random: np.random.Generator
) -> list[Item]:
    fires = list({item.group: item for item in corpus.select(sensor, split) if item.fire}.values())
    return [fires[index] for index in random.permutation(len(fires))]


def _fingerprint(bundle: Bundle) -> str:
    """Of all that an embedding depends on. A branch does not change it."""
    networks = b"".join(Head(bundle, sensor).original for sensor in SENSORS)
    features = repr([*dict(bundle.settings.features).values()])
    return hashlib.sha256(networks + features.encode()).hexdigest()
