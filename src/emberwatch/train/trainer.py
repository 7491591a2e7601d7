"""Follows recipes, from a corpus to bundles."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, partial
from importlib.metadata import version

import keras
import numpy as np
from scipy.special import expit
from sklearn.metrics import balanced_accuracy_score

from emberwatch.adapt.examples import with_examples
from emberwatch.corpus.manifest import Corpus
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.network import Network
from emberwatch.detect.settings import BundleSettings, RuleSettings, SensorRule
from emberwatch.evaluate.calibration import calibrate
from emberwatch.train import recipes
from emberwatch.train.fitting import Examples, Model, Schedule, Vary, fit, level_odds, logits
from emberwatch.train.picture_examples import mirror, plain_pictures, varied_pictures
from emberwatch.train.quantising import quantise
from emberwatch.train.recipes import Listener, PictureRecipe, SoundRecipe
from emberwatch.train.sound_examples import plain_sounds, roll, varied_sounds

VALIDATION_WINDOWS = 4000
# A student's target is mostly its teacher's opinion, softened, and partly the label.
LABEL_SHARE, TEMPERATURE = 0.3, 2


class Stream(IntEnum):
    """Each stage has its own random numbers, so that it comes out the same in any company."""

    PICTURES, TEACHER, STUDENT, SOUNDS, LISTENER = range(1, 6)


@dataclass(frozen=True)
class Trained:
    model: bytes
    balanced_accuracy: dict[str, float]  # On validation, before and after quantising.


class Trainer:
    """Work that recipes have in common is done once. `effort` scales examples and steps."""

    def __init__(self, corpus: Corpus, seed: int = 0, effort: float = 1) -> None:
        self.corpus, self.seed, self.effort = corpus, seed, effort
        # Selecting now finds a lacking corpus before the long work begins.
        self._sounds = corpus.select("sound", "train")
        self._pictures = corpus.select("picture", "train")
        self._held_sounds = corpus.select("sound", "validation")
        self._held_pictures = corpus.select("picture", "validation")
        self._picture_networks: dict[PictureRecipe, Trained] = {}

    def networks(self, name: str) -> Bundle:
        """A recipe's networks, under its printed rule or else one that waits for `finish`."""
        recipe = recipes.RECIPES[name]
        if recipe.picture not in self._picture_networks:
            self._picture_networks[recipe.picture] = self.picture(recipe.picture)
        picture, sound = self._picture_networks[recipe.picture], self.sound(recipe.sound)
        even = SensorRule(threshold=0.5, count=1)
        settings = BundleSettings(
            description=recipe.description,
            features=recipe.sound.features,
            rule=recipe.printed_rule or RuleSettings(sound=even, picture=even),
            provenance={
                "training": {
                    "recipe": name,
                    "version": version("emberwatch"),
                    "seed": self.seed,
                    "effort": self.effort,
                    "pretrained": sorted(
                        {recipes.TEACHER.network.weights, recipe.picture.network.weights}
                    ),
                    "files": Counter(item.sensor for item in self._sounds + self._pictures),
                    "validation_balanced_accuracy": {
                        "sound": sound.balanced_accuracy,
                        "picture": picture.balanced_accuracy,
                    },
                }
            },
        )
        return Bundle(name, settings, sound.model, picture.model)

    def finish(self, bundle: Bundle, tell: Callable[[str], None]) -> Bundle:
        """Calibrates the rule, and adds the examples that adapting to a site needs."""
        if recipes.RECIPES[bundle.name].printed_rule is None:
            bundle = calibrate(bundle, self.corpus, family="fused", seed=self.seed, tell=tell)
        return with_examples(bundle, self.corpus, self.seed)

    def sound(self, recipe: SoundRecipe) -> Trained:
        features, random = recipe.features, self._random(Stream.SOUNDS)
        count = self._scaled(recipe.windows)
        examples = varied_sounds(self._sounds, features, count, random, recipe.narrow)
        held = plain_sounds(self._held_sounds, features, VALIDATION_WINDOWS, self.seed)

        def fitted(listener: Listener, lessons: Examples) -> Model:
            build = partial(listener.network, features)
            return self._fit(build, lessons, listener.schedule, Stream.LISTENER, roll)

        if recipe.teacher:
            examples = _taught(examples, fitted(recipe.teacher, examples))
        return _as_int8(fitted(recipe.listener, examples), examples, held)

    def picture(self, recipe: PictureRecipe) -> Trained:
        lessons = self.picture_lessons
        model = self._fit(recipe.network.build, lessons, recipe.schedule, Stream.STUDENT, mirror)
        return _as_int8(model, lessons, plain_pictures(self._held_pictures))

    @cached_property
    def picture_lessons(self) -> Examples:
        """Varied pictures, with what a network too large for the board makes of them."""
        count, random = self._scaled(recipes.PICTURES), self._random(Stream.PICTURES)
        examples, recipe = varied_pictures(self._pictures, count, random), recipes.TEACHER
        teacher = self._fit(recipe.network.build, examples, recipe.schedule, Stream.TEACHER, None)
        lessons = _taught(examples, teacher)
        # Most pictures are easy, so dwell on those that the teacher doubts.
        return replace(lessons, weights=0.1 + 4 * lessons.targets * (1 - lessons.targets))

    def _fit(
        self,
        build: Callable[[], Model],
        examples: Examples,
        schedule: Schedule,
        stream: Stream,
        vary: Vary | None,
    ) -> Model:
        keras.utils.set_random_seed(self.seed)
        model, schedule = build(), replace(schedule, steps=self._scaled(schedule.steps))
        fit(model, examples, schedule, self._random(stream), vary)
        return model

    def _random(self, stream: Stream) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])

    def _scaled(self, count: int) -> int:
        return max(round(count * self.effort), 20)


def _taught(examples: Examples, teacher: Model) -> Examples:
    opinions = expit(logits(teacher, examples.tensors) / TEMPERATURE)
    return replace(examples, targets=LABEL_SHARE * examples.targets + (1 - LABEL_SHARE) * opinions)


def _as_int8(model: Model, examples: Examples, validation: Examples) -> Trained:
    level_odds(model, validation)
    quantised = quantise(model, examples.tensors)
    network = Network(quantised)
    found = {
        "float": logits(model, validation.tensors),
        "int8": np.array([network(tensor) for tensor in validation.tensors]),
    }
    accuracy = {
        kind: round(balanced_accuracy_score(validation.targets > 0.5, scores >= 0), 4)
        for kind, scores in found.items()
    }
    return Trained(quantised, accuracy)
