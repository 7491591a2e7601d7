"""What a detector is tried on: one split's sound and pictures, drawn into seeded sections."""

import math
from collections import defaultdict
from copy import copy
from dataclasses import dataclass

import numpy as np

from emberwatch.corpus.manifest import Corpus, Item, Split
from emberwatch.corpus.mixing import LOUDNESS_DBFS, NOISE_LEVELS, Recordings, mix
from emberwatch.detect.features import Samples
from emberwatch.detect.settings import SAMPLE_RATE

SECTION_S, SLIDE_S = 120, 30
SECTIONS_PER_DAY = 86_400 // SECTION_S
PAPER_SECTIONS = 13  # Of each label, in its film.


@dataclass(frozen=True, slots=True)
class Size:
    fire: int = 300  # Sections.
    quiet: int = 1000
    windows: int = 4000
    hours: int = 720  # Of the continuous film.


@dataclass(frozen=True, slots=True)
class Section:
    """One pair of recordings, looped. The same index and seed give it in a film of any size."""

    fire: bool
    index: int
    noise: str
    item: Item
    added: Item


class _Loops(Recordings):
    """Cut to whole hundredths of a second, so that clips of 5 s repeat exactly and score once."""

    def samples(self, item: Item) -> Samples:
        samples = super().samples(item)
        return samples[: len(samples) - len(samples) % (SAMPLE_RATE // 100) or None]


class Material:
    def __init__(self, corpus: Corpus, split: Split, seed: int = 0) -> None:
        self.split, self.seed = split, seed
        self.sounds = corpus.select("sound", split)
        self.pictures = corpus.select("picture", split)
        self.recordings = _Loops(self.sounds)
        self._pictures = Recordings(self.pictures)  # Only to draw from, by group.

    def showing(self, pictures: list[Item]) -> "Material":
        """The same sections, for when only these pictures need a score."""
        narrowed = copy(self)
        narrowed.pictures = pictures
        return narrowed

    def sections(self, fire: int, quiet: int) -> list[Section]:
        return [
            self._section(label, index)
            for label, count in ((True, fire), (False, quiet))
            for index in range(count)
        ]

    def sound(self, section: Section) -> Samples:
        random = self._random("sound", section.fire, section.index)
        pair = (section.item, section.added)
        length = SECTION_S * SAMPLE_RATE
        loop = math.lcm(*(len(self.recordings.samples(item)) for item in pair))
        first, added = (
            self.recordings.excerpt(item, length if length % loop else loop, random)
            for item in pair
        )
        mixed = mix(first, added, NOISE_LEVELS[section.noise], random.uniform(*LOUDNESS_DBFS))
        return np.resize(mixed, length)

    def slides(self, fire: bool, index: int, take: int = 0) -> list[Item]:
        """A section's pictures. Each take sets other pictures to the same sound."""
        random = self._random("slides", fire, index, take)
        return [self._pictures.draw(fire, random) for _ in range(SECTION_S // SLIDE_S)]

    def graded_slides(self, section: Section) -> list[Item]:
        """As in the paper's film: the more noise, the smaller the flames, where sizes are known."""
        sized = [item for item in self.pictures if item.fire and item.flame_area]
        if not section.fire or len(sized) < len(NOISE_LEVELS):
            return self.slides(section.fire, section.index)
        grades: dict[str, list[Item]] = defaultdict(list)
        for rank, item in enumerate(sorted(sized, key=lambda item: -(item.flame_area or 0))):
            grades[list(NOISE_LEVELS)[rank * len(NOISE_LEVELS) // len(sized)]].append(item)
        grade = grades[section.noise]
        order = self._random("slides", True, section.index).permutation(len(grade))
        return [grade[index] for index in np.resize(order, SECTION_S // SLIDE_S)]

    def _section(self, fire: bool, index: int) -> Section:
        random = self._random("pair", fire, index)
        noise = list(NOISE_LEVELS)[index % len(NOISE_LEVELS)]
        draw = self.recordings.draw
        return Section(fire, index, noise, draw(fire, random), draw(False, random))

    def _random(self, purpose: str, *numbers: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose.encode(), *numbers])


def paper_order(sections: list[Section], each: int = PAPER_SECTIONS) -> list[Section]:
    """A film of the paper's size: the first sections of each label in turn, noise rising."""
    fires, quiet = (
        sorted(
            (s for s in sections if s.fire == label and s.index < each),
            key=lambda section: list(NOISE_LEVELS).index(section.noise),
        )
        for label in (True, False)
    )
    return [section for pair in zip(quiet, fires, strict=False) for section in pair]
