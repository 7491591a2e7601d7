"""Renews the table of copies that `data` finds, in docs/data.md: python -m benchmarks.copies

Copies are made of the corpus's validation split, and looked for among all of that split.
"""

import io
import tempfile
from pathlib import Path

import av
import numpy as np
from PIL import Image

from benchmarks import pages
from emberwatch.cli.shared import corpus_folders
from emberwatch.corpus import likeness
from emberwatch.corpus.manifest import Corpus
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import Frame
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.media.pictures import read_picture
from emberwatch.media.sound import read_sound

HEAD = ["Copy of each validation file", "Found", "Pairs of originals joined across groups"]


def small_jpeg(frame: Frame) -> Frame:
    picture = Image.fromarray(frame)
    picture.resize((picture.width // 2, picture.height // 3)).save(
        file := io.BytesIO(), "JPEG", quality=30
    )
    return np.asarray(Image.open(file))


def mp3_excerpt(samples: Samples, file: Path) -> Samples:
    frame = av.AudioFrame.from_ndarray(samples[None, 3333:83_333] // 2, "s16", "mono")
    frame.sample_rate = SAMPLE_RATE
    with av.open(file, "w") as container:
        track = container.add_stream("libmp3lame", 22_050, layout="mono", bit_rate=64_000)
        container.mux(track.encode(frame) + track.encode(None))
    return read_sound(file)


def row(name, items, marks, alike):
    """`marks` are the items', and then their copies'."""
    count, pairs = len(items), {(min(pair), max(pair)) for pair in alike(marks)}
    found = sum((index, count + index) in pairs for index in range(count))
    across = sum(b < count and items[a].group != items[b].group for a, b in pairs)
    return [name, f"{found:,} of {count:,}", str(across)]


def rows(corpus, folder):
    items = corpus.select("picture", "validation")
    frames = [read_picture(item.path) for item in items]
    changes = {
        "squeezed to a sixth of its pixels, at JPEG quality 30": small_jpeg,
        "less 3 pixels on each side": lambda frame: frame[3:-3, 3:-3],
        "less a tenth on one side": lambda frame: frame[:, frame.shape[1] // 10 :],
    }
    marks = list(map(likeness.picture_marks, frames))
    for name, change in changes.items():
        copies = [likeness.picture_marks(change(frame)) for frame in frames]
        yield row(f"Picture {name}", items, marks + copies, likeness.like_pictures)
    items = corpus.select("sound", "validation")
    sounds = [read_sound(item.path) for item in items]
    sounds += [mp3_excerpt(sound, folder / "copy.mp3") for sound in sounds]
    name = "Up to 5 s of a sound, at half the level, as 22 kHz MP3"
    yield row(name, items, list(map(likeness.sound_marks, sounds)), likeness.like_sounds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        table = pages.table(HEAD, rows(Corpus.load(corpus_folders(None)), Path(scratch)))
    print(table, end="")
    pages.write_part("data.md", "copies", table)
