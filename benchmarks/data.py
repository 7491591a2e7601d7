"""How fast `data` is, and which copies it finds: python benchmarks/data.py [CORPUS]

Speed is on made-up files, beside decoding them alone. Copies are made of a corpus's validation
split, and looked for among all of that split.
"""

import io
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import av
import numpy as np
from PIL import Image

from emberwatch.cli.shared import corpus_folders
from emberwatch.corpus import likeness
from emberwatch.corpus.adding import add
from emberwatch.corpus.files import as_wav
from emberwatch.corpus.manifest import Corpus, Item
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import Frame
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.media.pictures import read_picture
from emberwatch.media.sound import read_sound


def speed(folder: Path, suffix: str, count: int) -> None:
    random, raw = np.random.default_rng(0), folder / "fire"
    raw.mkdir(parents=True)
    files = [raw / f"{index}{suffix}" for index in range(count)]
    for file in files:
        if suffix == ".wav":
            file.write_bytes(as_wav(random.normal(0, 2000, 5 * SAMPLE_RATE).astype(np.int16)))
        else:
            Image.fromarray(random.integers(0, 256, (12, 16), np.uint8)).resize((320, 240)).save(
                file
            )
    start = time.process_time()
    for file in files:
        (read_sound if suffix == ".wav" else read_picture)(file)
    decoded = time.process_time()
    groups = sum(share.groups for share in add(folder / "corpus", [raw]).balance)
    print(
        f"{count} {suffix} files in {groups} groups: {time.process_time() - decoded:.1f} s of CPU; "
        f"decoding alone {decoded - start:.1f} s"
    )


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


def tell(
    name: str,
    items: Sequence[Item],
    marks: list[likeness.Marks],
    alike: Callable[[Sequence[likeness.Marks]], likeness.Pairs],
) -> None:
    """`marks` are the items', and then their copies'."""
    count, pairs = len(items), {(min(pair), max(pair)) for pair in alike(marks)}
    found = sum((index, count + index) in pairs for index in range(count))
    across = sum(b < count and items[a].group != items[b].group for a, b in pairs)
    print(f"{name}: {found} of {count} found; {across} pairs of originals joined across groups")


def main(folder: Path) -> None:
    for suffix, count in ((".jpg", 500), (".jpg", 5000), (".wav", 100), (".wav", 1000)):
        speed(folder / f"{count}", suffix, count)
    corpus = Corpus.load(corpus_folders([Path(name) for name in sys.argv[1:]]))
    items = corpus.select("picture", "validation")
    frames = [read_picture(item.path) for item in items]
    changes: dict[str, Callable[[Frame], Frame]] = {
        "squeezed to a sixth, JPEG quality 30": small_jpeg,
        "3 pixels off each side": lambda frame: frame[3:-3, 3:-3],
        "a tenth off one side": lambda frame: frame[:, frame.shape[1] // 10 :],
    }
    marks = list(map(likeness.picture_marks, frames))
    for name, change in changes.items():
        copies = [likeness.picture_marks(change(frame)) for frame in frames]
        tell(name, items, marks + copies, likeness.like_pictures)
    items = corpus.select("sound", "validation")
    sounds = [read_sound(item.path) for item in items]
    sounds += [mp3_excerpt(sound, folder / "copy.mp3") for sound in sounds]
    tell("5 s as MP3", items, list(map(likeness.sound_marks, sounds)), likeness.like_sounds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
