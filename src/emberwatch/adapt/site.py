"""Reads a site's quiet recordings once, keeping embeddings and a few samples of the rest."""

import heapq
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberwatch.adapt.branch import Embeddings
from emberwatch.adapt.examples import stored_examples
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import Frame, as_camera
from emberwatch.detect.health import sound_symptom
from emberwatch.detect.scores import Sensor, lowest_score, probability
from emberwatch.detect.sensors import Steps
from emberwatch.errors import EmberwatchError
from emberwatch.media.pictures import is_picture, read_picture
from emberwatch.media.sound import stream_sound
from emberwatch.media.sources import tracks_of
from emberwatch.media.suffixes import PICTURE, SOUND, VIDEO
from emberwatch.media.video import frames_every

BLOCK_S, BLOCKS = 32, 3  # Material is cut into blocks, and the last of every three is held out.
LOOK_S = 8  # Between a video's frames.
MOST = {"sound": 400_000, "picture": 50_000}  # Windows and looks.
SAMPLES = 60  # Windows, and frames, that are kept whole from each part, for each mood.

Mood = Literal["site", "calm"]  # The site at its most fire-like, and at its least.


class TooMuchError(EmberwatchError):
    """No one file is to blame for this."""


class Sample(NamedTuple):
    rank: float
    score: int
    number: int  # Settles ties.
    whole: NDArray[Any]


class Track:
    """What one sensor made of the site, in order."""

    def __init__(self, bundle: Bundle, sensor: Sensor, random: np.random.Generator) -> None:
        self.sensor = sensor
        self.threshold = lowest_score(getattr(bundle.rule(), sensor).threshold)
        self.blocks = 0
        self._random = random
        self._embeddings, self._held = bytearray(), list[bool]()
        self._samples = defaultdict[tuple[Mood, bool], list[Sample]](list)

    def __len__(self) -> int:
        return len(self._held)

    def take(self, embedding: Embeddings, whole: NDArray[Any], begins_block: bool) -> None:
        if len(self) == MOST[self.sensor]:
            raise TooMuchError(f"over the limit of {len(self):,} {self.sensor} scores; give less")
        self.blocks += begins_block
        held = self.blocks % BLOCKS == 0
        score = int(embedding[-1])
        # Weighted reservoirs: ten minutes of rain must not drown in ten hours of calm.
        excess: dict[Mood, int] = {"site": score - self.threshold, "calm": self.threshold - score}
        for mood, steps in excess.items():
            kept, rank = self._samples[mood, held], -self._random.exponential() / probability(steps)
            keep = heapq.heappush if len(kept) < SAMPLES else heapq.heappushpop
            keep(kept, Sample(rank, score, len(self), whole))
        self._embeddings += embedding.tobytes()
        self._held.append(held)

    def part(self, held: bool) -> Embeddings:
        embeddings = np.frombuffer(self._embeddings, np.int8).reshape(len(self), -1)
        return np.compress(np.equal(self._held, held), embeddings, axis=0)

    def samples(self, mood: Mood, held_too: bool) -> list[NDArray[Any]]:
        """Whole windows or frames."""
        kept = self._samples[mood, False] + (self._samples[mood, True] if held_too else [])
        if mood == "calm":  # Where the nuisance never stops, that is when it eases.
            kept = heapq.nsmallest(len(kept) // 3 + 1, kept, key=lambda sample: sample.score)
        return [sample.whole for sample in heapq.nlargest(SAMPLES, kept)]


class Site:
    def __init__(self, bundle: Bundle, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        self.sound, self.picture = Track(bundle, "sound", random), Track(bundle, "picture", random)
        self.examples = stored_examples(bundle)
        self._embedder = self.examples.embedder

    def read(self, path: Path) -> None:
        if is_picture(path):
            return self.see([read_picture(path)])
        has_sound, has_video = tracks_of(path)
        if has_sound:
            self.hear(stream_sound(path))
        return self.see((frame for _, frame in frames_every(path, LOOK_S))) if has_video else None

    def hear(self, chunks: Iterable[Samples]) -> None:
        """One recording. Steps from a dead microphone are left out, as the detector does."""
        settings = self._embedder.features.settings
        steps, window, number = Steps(settings.step_samples), np.zeros(0, np.int16), count()
        for step in (step for chunk in chunks for step in steps.cut(chunk)):
            window = np.concatenate([window, step])[-settings.window_samples :]
            if sound_symptom(step):
                window = window[:0]
            elif len(window) == settings.window_samples:
                begins = next(number) % (BLOCK_S // settings.step_s) == 0
                self.sound.take(self._embedder.window(window), window, begins)

    def see(self, frames: Iterable[Frame]) -> None:
        """One recording, or one picture."""
        for number, frame in enumerate(map(as_camera, frames)):
            begins = number % (BLOCK_S // LOOK_S) == 0
            self.picture.take(self._embedder.look(frame), frame, begins)


def files_in(paths: Iterable[Path], tell: Callable[[str], object]) -> list[Path]:
    """Each file once. Of a folder, the media in it and below it, in order of name."""
    found: dict[Path, Path] = {}
    for path in paths:
        files = [path]
        if path.is_dir():
            visible = sorted(_below(path))
            files = [file for file in visible if _is_media(file)]
            if not files:
                raise EmberwatchError(f"{path}: no sound, video or pictures in this folder")
            if others := sorted(set(visible) - set(files)):
                tell(f"{path}: passed over {len(others)} of its files, such as {others[0].name}")
        found |= {Path(os.path.realpath(file)): file for file in files}
    return list(found.values())


def _below(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_dir() and path.name.lower() in ("fire", "unlabelled"):
            # As in a corpus or a node's collection: learning these as quiet would hide fires.
            raise EmberwatchError(f"{path}: may hold fires; name only the folders that hold none")
        yield from _below(path) if path.is_dir() and not path.is_symlink() else [path]


def _is_media(file: Path) -> bool:
    return any(kind.fullmatch(file.suffix) for kind in (SOUND, VIDEO, PICTURE))
