"""Runs a bundle's int8 networks over the material, once."""

import hashlib
import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from emberwatch.corpus import mixing
from emberwatch.corpus.manifest import Item
from emberwatch.detect import features, frames
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.features import Samples
from emberwatch.detect.health import sound_symptom
from emberwatch.detect.sensors import Ear, Eye, Steps, as_view
from emberwatch.evaluate.cache import cached
from emberwatch.evaluate.material import SECTION_S, SLIDE_S, Material, Section, Size
from emberwatch.evaluate.playback import Reel, Step, Still
from emberwatch.media.pictures import read_picture

Film = Literal["slideshow", "fixed"]
FILMS: tuple[Film, ...] = ("slideshow", "fixed")
Tell = Callable[[str], object]  # Is told what is under way.
METHOD = 2  # Raise it when stored scores go out of date for a reason that `_key` cannot see.

T = TypeVar("T")


class Window(NamedTuple):
    item: Item
    added: Item | None
    noise: str
    score: float  # The mean, for a network that has several windows in it.


@dataclass(frozen=True)
class Scores:
    """One bundle's scores, each kind computed or fetched when it is first needed."""

    bundle: Bundle
    material: Material
    size: Size
    tell: Tell = lambda _: None

    @cached_property
    def sections(self) -> list[Section]:
        return self.material.sections(self.size.fire, self.size.quiet)

    @cached_property
    def steps(self) -> dict[Section, list[Step]]:
        def compute() -> list[Any]:
            self.tell(f"{self.bundle.name}: listening to {len(self.sections):,} sections")
            sound = self.material.sound
            return _in_parallel(lambda s: score_steps(self.bundle, sound(s)), self.sections)

        stored = cached(self._sound_key("sections", self.size.fire, self.size.quiet), compute)
        return dict(zip(self.sections, stored, strict=True))

    @cached_property
    def windows(self) -> list[Window]:
        sounds, settings = self.material.sounds, self.bundle.settings.features

        def compute() -> list[Any]:
            self.tell(f"{self.bundle.name}: listening to {self.size.windows:,} windows")
            number = {item: index for index, item in enumerate(sounds)}
            drawn = mixing.draw_windows(
                self.material.recordings, self.size.windows, self.material.seed
            )
            ear, rows = Ear(self.bundle), []
            for window in drawn:
                steps = listen(ear, self.bundle, [window.samples])
                whole = [score for _, score in steps[settings.window_s // settings.step_s - 1 :]]
                added = window.added and number[window.added]
                rows.append((number[window.item], added, window.noise, sum(whole) / len(whole)))
            return rows

        stored = cached(self._sound_key("windows", self.size.windows), compute)
        return [
            Window(sounds[item], None if added is None else sounds[added], noise, score)
            for item, added, noise, score in stored
        ]

    @cached_property
    def stills(self) -> dict[Item, Still]:
        pictures = self.material.pictures

        def compute() -> list[Any]:
            self.tell(f"{self.bundle.name}: looking at {len(pictures):,} pictures")
            stills = _in_parallel(lambda item: score_still(self.bundle, item), pictures)
            return [(s.thumbnail.tolist(), *astuple(s)[2:]) for s in stills]

        stored = cached(_key(self.bundle.picture_model, pictures, (frames, Still)), compute)
        return {
            item: Still(np.empty((0, 0), np.uint8), np.array(thumbnail, np.uint8), *rest)
            for item, (thumbnail, *rest) in zip(pictures, stored, strict=True)
        }

    def reel(self, film: Film, section: Section, slides: Sequence[Item]) -> Reel:
        stills = [self.stills[item] for item in (slides if film == "slideshow" else slides[:1])]
        slide_s = SLIDE_S if film == "slideshow" else SECTION_S
        return Reel(self.bundle.settings.features, self.steps[section], stills, slide_s)

    def _sound_key(self, *what: object) -> object:
        bundle, material = self.bundle, self.material
        code = (features, Ear, sound_symptom, mixing, Material)
        return _key(
            bundle.sound_model,
            material.sounds,
            code,
            bundle.settings.features,
            material.seed,
            *what,
        )


def score_still(bundle: Bundle, item: Item) -> Still:
    view = as_view(read_picture(item.path))
    return Still(*astuple(view), Eye(bundle).score(view))  # type: ignore[call-arg]


def score_steps(bundle: Bundle, samples: Samples) -> list[Step]:
    """Sound that repeats exactly is scored for one round only."""
    settings = bundle.settings.features
    size, count = settings.step_samples, len(samples) // settings.step_samples
    period = next((n for n in range(1, count) if _repeats(samples, n * size)), count)
    needed = period + settings.window_s // settings.step_s - 1
    steps = listen(Ear(bundle), bundle, [samples[: needed * size]])
    while len(steps) < count:
        steps.append(steps[-period])
    return steps


def listen(ear: Ear, bundle: Bundle, chunks: Iterable[Samples]) -> list[Step]:
    """Until a whole window has been heard the score is 0, and nothing asks for it."""
    settings = bundle.settings.features
    cutter, steps = Steps(settings.step_samples), []
    for number, step in enumerate((step for chunk in chunks for step in cutter.cut(chunk)), 1):
        ear.take(step)
        whole = number * settings.step_s >= settings.window_s
        steps.append((sound_symptom(step), ear.score() if whole else 0))
    return steps


def _repeats(samples: Samples, period: int) -> bool:
    glance = 1000  # Every thousandth sample settles most cases.
    return all(np.array_equal(samples[period::n], samples[:-period:n]) for n in (glance, 1))


def _in_parallel(work: Callable[[T], Any], items: Iterable[T]) -> list[Any]:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(work, items))


def _key(model: bytes, items: list[Item], code: Iterable[Any], *more: object) -> object:
    """Changes with the network, the files and the code that prepares the network's input."""
    files = [
        (item.file, item.fire, item.group, (stat := item.path.stat()).st_size, stat.st_mtime_ns)
        for item in items
    ]
    return METHOD, hashlib.sha256(model).hexdigest(), files, [*map(inspect.getsource, code)], more
