"""Adapts to a nuisance, and prints what that does later at the same site, and at other sites.

`--split` names the fires that measure recall. Nuisances come from it and the splits before it.
Every figure is from the bundle's own int8 networks and the real decider.
"""

import argparse
from contextlib import suppress
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from PIL import Image

from emberwatch.adapt import guard
from emberwatch.adapt.adapting import adapt
from emberwatch.adapt.examples import with_examples
from emberwatch.adapt.fires import inset
from emberwatch.adapt.measures import recall, wakes_per_hour
from emberwatch.adapt.site import BLOCKS, Site
from emberwatch.cli.shared import corpus_folders
from emberwatch.corpus.manifest import Corpus
from emberwatch.corpus.mixing import NOISE_LEVELS, Recordings, draw_mixture, mix
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.features import Features
from emberwatch.detect.frames import View, as_camera, as_tensor
from emberwatch.detect.network import Network
from emberwatch.detect.scores import lowest_score
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.errors import EmberwatchError
from emberwatch.evaluate.summary import Table
from emberwatch.media.pictures import read_picture

SPLITS = ("train", "validation", "test")
FIRES, WINDOWS = 300, 2  # For each recall, and of each fire's sound.
SPELL, LOOKS = 15, 30  # Windows that each recording is played for, and looks at each lamp.
LONG_S, WORST_SOUNDS, WORST_LAMPS, FOLDS = 23.9, 10, 6, 3
PIECE_S, LOOSE = 2.9, 0.2
HEAD = ["Nuisance", "Guard", "False wakes", "Left", "Sites left with a tenth"]
HEAD += ["Recall, anywhere", "Recall, in the nuisance", "Most lost at one site"]


class Trial(NamedTuple):
    """One site. Each list holds recordings, or frames."""

    sensor: str
    given: list
    later: list


class Bench:
    def __init__(self, bundle, corpus, split):
        self.bundle, self.corpus, self.random = bundle, corpus, np.random.default_rng(1)
        self.splits = SPLITS[: SPLITS.index(split) + 1]
        self.features = Features(bundle.settings.features)
        self.size = bundle.settings.features.window_samples
        self.recordings = Recordings(corpus.select("sound", split))
        fires = [item for item in corpus.select("picture", split) if item.fire][:FIRES]
        self.flames = [as_camera(read_picture(item.path)) for item in fires]
        noises = np.resize(["none", *NOISE_LEVELS], FIRES)
        mixed = (
            draw_mixture(self.recordings, True, noise, WINDOWS * self.size, self.random).samples
            for noise in noises
        )
        self.anywhere = {
            "sound": self.tensors("sound", mixed),
            "picture": self.tensors("picture", self.flames),
        }
        self.original = {s: scores(bundle, s, each) for s, each in self.anywhere.items()}

    def tensors(self, sensor, inputs):
        if sensor == "picture":
            return np.array([[as_tensor(View.of(frame).pixels)] for frame in inputs])
        return np.array([list(map(self.features, x.reshape(-1, self.size))) for x in inputs])

    def quiet(self, sensor):
        return [i for s in self.splits for i in self.corpus.select(sensor, s) if not i.fire]

    def spell(self, sound, windows=SPELL):
        """Windows from random places in a recording, which may be short."""
        starts = self.random.integers(len(sound), size=(windows, 1))
        return sound.take(starts + np.arange(self.size), mode="wrap").ravel()

    def look(self, frame):
        """The scene on another night: the camera sways, and the exposure and the noise differ."""
        size = np.array(frame.shape[::-1])
        corner = self.random.uniform(0, 0.04, 2) * size
        box = (*corner, *(corner + 0.96 * size))
        moved = np.asarray(Image.fromarray(frame).resize(tuple(size), box=box))
        lit = moved * 2 ** self.random.uniform(-0.4, 0.4) + self.random.normal(0, 4, moved.shape)
        return lit.clip(0, 255).astype(np.uint8)

    def worst_first(self, sensor, material):
        inputs = material if sensor == "picture" else (self.spell(x, WINDOWS) for x in material)
        return np.argsort(-scores(self.bundle, sensor, self.tensors(sensor, inputs)).mean(axis=1))

    def same_sounds(self, cut):
        """The long recordings, of any kind, whose given parts are most like fire."""
        sounds = {item.group: self.recordings.samples(item) for item in self.quiet("sound")}
        parts = [cut(sound) for sound in sounds.values() if len(sound) >= LONG_S * SAMPLE_RATE]
        for index in self.worst_first("sound", [given for given, _ in parts])[:WORST_SOUNDS]:
            given, later = parts[index]
            yield Trial("sound", [self.spell(given, 8) for _ in range(BLOCKS)], [later] * 4)

    def same_lamps(self):
        frames = self.of_a_kind("picture", "night")
        for frame in (frames[index] for index in self.worst_first("picture", frames)[:WORST_LAMPS]):
            yield Trial("picture", *([self.look(frame) for _ in range(LOOKS)] for _ in range(2)))

    def others(self, sensor, kind):
        """Each recording measures once, and the worst are dealt evenly among the folds."""
        material = self.of_a_kind(sensor, kind)
        material = [material[index] for index in self.worst_first(sensor, material)]
        for fold in range(FOLDS):
            given = [each for index, each in enumerate(material) if index % FOLDS != fold]
            later = material[fold::FOLDS]
            if sensor == "picture":
                later = list(map(self.look, later * 3))
            yield Trial(sensor, given, later)

    def of_a_kind(self, sensor, kind):
        items = {item.group: item for item in self.quiet(sensor) if item.kind == kind}.values()
        if sensor == "picture":
            return [as_camera(read_picture(item.path)) for item in items]
        return list(map(self.recordings.samples, items))

    def fire_in(self, sensor, nuisance):
        if sensor == "picture":
            return inset(self.flames[self.random.integers(len(self.flames))], nuisance, self.random)
        item = self.recordings.draw(True, self.random)
        fire = self.recordings.excerpt(item, WINDOWS * self.size, self.random)
        ratio_db = self.random.choice(list(NOISE_LEVELS.values()))
        return mix(fire, self.spell(nuisance, WINDOWS).astype(np.float32), ratio_db, -28)

    def figures(self, trial, guards):
        """Wakes and two recalls: at first, and then adapted under each guard."""
        sensor, features, rule = trial.sensor, self.features.settings, self.bundle.rule()
        quiet = self.tensors(
            sensor, map(self.spell, trial.later) if sensor == "sound" else trial.later
        )
        nuisances = (trial.later[i] for i in self.random.integers(len(trial.later), size=FIRES))
        here = self.tensors(sensor, (self.fire_in(sensor, each) for each in nuisances))
        site = Site(self.bundle)
        for each in trial.given:
            (site.hear if sensor == "sound" else site.see)([each])
        for bundle in (self.bundle, *(self.adapted(site, *each) for each in guards)):
            found = scores(bundle, sensor, quiet)
            if sensor == "sound":
                wakes = np.mean([wakes_per_hour(features, rule, x) for x in np.tile(found, 10)])
            else:
                wakes = 100 * np.mean(found >= lowest_score(rule.picture.threshold))
            anywhere = self.original[sensor]
            if bundle is not self.bundle:
                anywhere = scores(bundle, sensor, self.anywhere[sensor])
            places = anywhere, scores(bundle, sensor, here)
            fires = (self.original | {sensor: place} for place in places)
            yield wakes, *(100 * recall(features, rule, "both", each) for each in fires)

    def adapted(self, site, corpus, most_lost):
        # A refusal leaves the owner with the original.
        with suppress(EmberwatchError), patch.object(guard, "MOST_LOST", most_lost):
            return adapt(self.bundle, site, corpus)
        return self.bundle

    def rows(self, name, trials, more):
        trials, guards = list(trials), {"stored": (None, guard.MOST_LOST)} | more
        figures = [list(self.figures(trial, guards.values())) for trial in trials]
        before, *afters = np.swapaxes(figures, 0, 1)
        woken = before[:, 0] > 0
        for source, after in zip(guards, afters, strict=True):
            means = zip(before.mean(axis=0), after.mean(axis=0), strict=True)
            wakes, *recalls = (f"{first:.1f} → {then:.1f}" for first, then in means)
            yield [
                name,
                source,
                wakes + (" an hour" if trials[0].sensor == "sound" else "% of looks"),
                f"{after[:, 0].sum() / before[:, 0].sum():.0%}" if woken.any() else "none before",
                f"{np.sum(after[woken, 0] <= before[woken, 0] / 10)} of {woken.sum()}",
                *(f"{each}%" for each in recalls),
                f"{np.max(before[:, 1:] - after[:, 1:]):.1f} points",
            ]


def halves(sound):
    return np.array_split(sound, 2)


def alternate_pieces(sound):
    pieces = np.array_split(sound, len(sound) // (2 * PIECE_S * SAMPLE_RATE) * 2)
    return np.concatenate(pieces[::2]), np.concatenate(pieces[1::2])


def scores(bundle, sensor, tensors):
    network = Network(bundle.model(sensor))
    return np.array([list(map(network, row)) for row in tensors])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", default="default")
    parser.add_argument("--split", choices=SPLITS[1:], default="validation")
    options = parser.parse_args()
    corpus = Corpus.load(corpus_folders(None))
    bench = Bench(with_examples(Bundle.load(options.bundle), corpus), corpus, options.split)
    recorded = {"`--corpus`": (corpus, guard.MOST_LOST)}
    loose = {f"loosened to {LOOSE * 100:g} points": (None, LOOSE)}
    table = [
        *bench.rows("The same sound, in between", bench.same_sounds(alternate_pieces), recorded),
        *bench.rows("The same sound, later", bench.same_sounds(halves), {}),
        *bench.rows("The same lamps, later", bench.same_lamps(), {}),
        *bench.rows("Other rain", bench.others("sound", "rain"), recorded | loose),
        *bench.rows("Other streams", bench.others("sound", "stream"), loose),
        *bench.rows("Other night lights", bench.others("picture", "night"), recorded | loose),
    ]
    print(Table("", HEAD, table).markdown(), end="")


if __name__ == "__main__":
    main()
