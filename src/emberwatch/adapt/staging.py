"""Fires at the site itself: a branch that has learnt the rain must still hear a fire in it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, cycle, repeat
from typing import TypeVar

import numpy as np

from emberwatch.adapt.branch import Embeddings
from emberwatch.adapt.examples import Examples
from emberwatch.adapt.fires import Random, fire_pictures, inset
from emberwatch.adapt.site import Mood, Track
from emberwatch.adapt.sketches import likeness
from emberwatch.corpus.manifest import Corpus, Split
from emberwatch.corpus.mixing import NOISE_LEVELS, Recordings, Signal, mix
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import Frame

T = TypeVar("T")

SOUNDS, LOUDEST_DBFS = 400, -15
# Measured on real insets: another scene moves the embedding by this share of the scenes'
# difference, and the score, which minds little but the fire, by far less of it.
SCENE_SHARE, SCORE_SHARE = (0.5, 0.85), 0.2


class Stage:
    """Takes one split's fires from the corpus if there is one, and else models them."""

    def __init__(
        self, examples: Examples, corpus: Corpus | None, split: Split, random: Random
    ) -> None:
        self._embedder, self._fires, self._random = examples.embedder, examples.fires[split], random
        self._windows = 1 if split == "train" else 2  # Of each fire.
        self._corpus, self._split = corpus, split

    def fires_at(self, track: Track, mood: Mood) -> Embeddings:
        """Only the guard's fires are set in held-out material."""
        site = track.samples(mood, held_too=self._split != "train")
        return (self._heard if track.sensor == "sound" else self._seen)(site)

    def _heard(self, site: Sequence[Samples]) -> Embeddings:
        ratios = self._random.choice(list(NOISE_LEVELS.values()), SOUNDS).tolist()
        mixed = map(self._over, ratios, self._sounds, self._draw(site))
        return self._embedder.heard(mixed)

    @cached_property
    def _sounds(self) -> Iterator[Signal]:
        random = self._random
        length = self._windows * self._embedder.features.settings.window_samples
        if self._corpus:
            recordings = Recordings(self._corpus.select("sound", self._split))
            return (
                recordings.excerpt(recordings.draw(True, random), length, random) for _ in count()
            )
        return cycle(np.resize(likeness(each, random), length) for each in self._fires.sketches)

    @cached_property
    def _pictures(self) -> list[Frame]:
        return list(fire_pictures(self._corpus, self._split, self._random)) if self._corpus else []

    def _over(self, ratio_db: float, fire: Signal, window: Samples) -> Samples:
        """The site's sound keeps its level."""
        shifts = self._random.integers(len(window), size=self._windows)
        noise = np.concatenate([np.roll(window, shift) for shift in shifts]).astype(np.float32)
        power = np.mean(np.square(window / 32768)) * (1 + 10 ** (ratio_db / 10))
        return mix(fire, noise, ratio_db, min(10 * np.log10(power), LOUDEST_DBFS))

    def _seen(self, site: Sequence[Frame]) -> Embeddings:
        if self._pictures:
            insets = map(inset, self._pictures, self._draw(site), repeat(self._random))
            return self._embedder.seen(insets)
        return self._blended(self._embedder.seen(site))

    def _blended(self, scenes: Embeddings) -> Embeddings:
        """The network averages over the frame, so a part of it gives a part of the embedding."""
        insets, random = np.tile(self._fires.insets, (2, 1, 1)), self._random
        change = scenes[random.integers(len(scenes), size=len(insets))] - self._fires.scene
        change[..., :-1] *= random.uniform(*SCENE_SHARE, (len(insets), 1, 1))
        change[..., -1] *= SCORE_SHARE
        return np.asarray(np.rint(insets + change).clip(-128, 127), np.int8)

    def _draw(self, samples: Sequence[T]) -> Iterator[T]:
        return (samples[int(self._random.integers(len(samples)))] for _ in count())
