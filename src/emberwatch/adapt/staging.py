"""Fires at the site itself: a branch that has learnt the rain must still hear a fire in it."""

from collections.abc import Iterator, Sequence
from itertools import count, cycle, repeat
from typing import TypeVar

import numpy as np

from emberwatch.adapt.fires import SOUNDS, WINDOWS, Fires, Random, fire_pictures, heard, inset, seen
from emberwatch.adapt.head import Embeddings
from emberwatch.adapt.site import Track
from emberwatch.adapt.sketches import likeness
from emberwatch.corpus.manifest import Corpus, Split
from emberwatch.corpus.mixing import NOISE_LEVELS, Recordings, Signal, mix
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import Frame

T = TypeVar("T")

LOUDEST_DBFS = -15
FIRE_SHARE, SWAPPED = (0.3, 0.7), (0.6, 1.0)  # Blends then lose about what real insets lose.


class Stage:
    """Takes one split's fires from the corpus if there is one, and else models them."""

    def __init__(
        self, bundle: Bundle, fires: Fires, corpus: Corpus | None, split: Split, random: Random
    ) -> None:
        self._bundle, self._fires, self._random = bundle, fires, random
        self._corpus, self._split = corpus, split

    def fires_at(self, track: Track) -> Embeddings:
        """Only the guard's fires are set in held-out material."""
        site = track.samples(held_too=self._split != "train")
        return (self._heard if track.sensor == "sound" else self._seen)(site)

    def _heard(self, site: Sequence[Samples]) -> Embeddings:
        ratios = self._random.choice(list(NOISE_LEVELS.values()), SOUNDS).tolist()
        mixed = map(self._over, ratios, self._fire_sounds(site[0].size), self._draw(site))
        return heard(self._bundle, mixed)

    def _fire_sounds(self, window: int) -> Iterator[Signal]:
        random, length = self._random, WINDOWS * window
        if self._corpus:
            recordings = Recordings(self._corpus.select("sound", self._split))
            return (
                recordings.excerpt(recordings.draw(True, random), length, random) for _ in count()
            )
        return cycle(np.resize(likeness(each, random), length) for each in self._fires.sketches)

    def _over(self, ratio_db: float, fire: Signal, window: Samples) -> Samples:
        """The site's sound keeps its level."""
        shifts = self._random.integers(len(window), size=WINDOWS)
        noise = np.concatenate([np.roll(window, shift) for shift in shifts]).astype(np.float32)
        power = np.mean(np.square(window / 32768)) * (1 + 10 ** (ratio_db / 10))
        return mix(fire, noise, ratio_db, min(10 * np.log10(power), LOUDEST_DBFS))

    def _seen(self, site: Sequence[Frame]) -> Embeddings:
        bundle, random = self._bundle, self._random
        if self._corpus:
            fires = fire_pictures(bundle, self._corpus, self._split, random)
            return seen(bundle, map(inset, fires, self._draw(site), repeat(random)))
        return self._blended(seen(bundle, site))

    def _blended(self, scenes: Embeddings) -> Embeddings:
        """The network averages over the frame, so a part of it gives a part of the embedding."""
        insets, random = self._fires.insets, self._random
        behind = scenes[random.integers(len(scenes), size=len(insets))]
        share, swapped = (random.uniform(*r, (len(insets), 1, 1)) for r in (FIRE_SHARE, SWAPPED))
        # The first kind is the harder one in bright scenes, and the second in dim ones.
        blends = (
            share * insets + (1 - share) * behind,
            insets + swapped * (behind - self._fires.scene),
        )
        return np.asarray(np.rint(np.concatenate(blends)).clip(-128, 127), np.int8)

    def _draw(self, samples: Sequence[T]) -> Iterator[T]:
        return (samples[int(self._random.integers(len(samples)))] for _ in count())
