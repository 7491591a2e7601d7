"""Scores that are made up, so that a test knows the right answer and needs no network."""

from functools import cached_property
from pathlib import Path

import numpy as np

from emberwatch.corpus.manifest import Corpus, Item
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.settings import RuleSettings, SensorRule
from emberwatch.evaluate.material import SECTION_S
from emberwatch.evaluate.playback import Still
from emberwatch.evaluate.scoring import Scores, Window

ROW = RuleSettings(
    sound=SensorRule(threshold=0.8, count=2), picture=SensorRule(threshold=0.8, count=2)
)


def bundle(rule=ROW):
    return Bundle.load("paper").but(rule=rule, sensitivities={})


def corpus(fires=30, quiet=200):
    return Corpus(
        tuple(
            Item(sensor, Path(name), name, fire, kind, name, "validation", None, "", "")
            for sensor in ("sound", "picture")
            for fire, count in ((True, fires), (False, quiet))
            for number in range(count)
            for name, kind in [(f"{sensor}-{fire}-{number}", "birds" if number % 9 else "rain")]
        )
    )


def scores_class(apart, spread):
    """Each file has a typical score of its own, around ±`apart` by its label."""

    def typical(item):
        random = np.random.default_rng(list(item.file.encode()))
        return (apart if item.fire else -apart) + spread * random.normal()

    def score(level):
        return int(np.clip(round(level), -128, 127))

    class Made(Scores):
        @cached_property
        def steps(self):
            random = np.random.default_rng(0)
            count = SECTION_S // self.bundle.settings.features.step_s
            return {
                s: [(None, score(v)) for v in random.normal(typical(s.item), spread / 3, count)]
                for s in self.sections
            }

        @cached_property
        def windows(self):
            return [Window(i, None, "none", score(typical(i))) for i in self.material.sounds]

        @cached_property
        def stills(self):
            random = np.random.default_rng(0)
            return {
                item: Still(None, random.integers(0, 160, (12, 12), np.uint8), 0, 255, 0, value)
                for item in self.material.pictures
                for value in [score(typical(item))]
            }

    return Made
