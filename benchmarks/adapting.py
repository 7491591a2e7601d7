"""Adapts to some recordings of a nuisance, and prints what that does on other recordings of it.

`--split` names the recordings and fires that measure. The splits before it are the site.
In the last rows, the site is the first half of one recording, and its second half measures.
"""

import argparse
from contextlib import suppress

import numpy as np

from emberwatch.adapt.adapting import adapt
from emberwatch.adapt.examples import with_examples
from emberwatch.adapt.fires import SENSORS, draw_fires
from emberwatch.adapt.head import Scorer
from emberwatch.adapt.measures import recall, wakes_per_hour
from emberwatch.adapt.site import BLOCKS, Site
from emberwatch.adapt.staging import Stage
from emberwatch.cli.shared import corpus_folders
from emberwatch.corpus.manifest import Corpus
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.errors import EmberwatchError
from emberwatch.evaluate.summary import Table
from emberwatch.media.sound import read_sound

NUISANCES = {"rain": "sound", "stream": "sound", "night": "picture"}
SITES = {"validation": ("train",), "test": ("train", "validation")}
HALF, WORST = 24 * SAMPLE_RATE, 3
HEAD = ["Nuisance", "Guard's fires", "Measured on", "False wakes", "Left"]
HEAD += ["Alarm recall, anywhere", "Alarm recall, in the nuisance"]


class Trial:
    def __init__(self, bundle, corpus, split):
        self.bundle, self.corpus, self.split = bundle, corpus, split
        self.fires = draw_fires(bundle, corpus, split, np.random.default_rng(1))

    def of_a_kind(self, kind):
        site, others = Site(self.bundle), Site(self.bundle)
        for split in (*SITES[self.split], self.split):
            for item in self.corpus.select(NUISANCES[kind], split):
                if item.kind == kind:
                    (others if split == self.split else site).read(item.path)
        return [(site, others)]

    def worst_recordings(self):
        """The long recordings without fire, of any kind, whose first halves score highest."""
        pairs = []
        for item in self.corpus.select("sound", self.split):
            if not item.fire and len(sound := read_sound(item.path)) >= 2 * HALF:
                pairs.append((site := Site(self.bundle), sound[HALF:]))
                for piece in np.split(sound[:HALF], BLOCKS):
                    site.hear([piece])
        pairs.sort(key=lambda pair: -pair[0].sound.part(held=False)[1].sum())
        for site, rest in pairs[:WORST]:
            (others := Site(self.bundle)).hear([rest])
            yield site, others

    def figures(self, sensor, site, others):
        """Wakes and two recalls: at first, adapted with stored fires, and with the corpus."""
        bundle, track = self.bundle, getattr(others, sensor)
        features, rule = bundle.settings.features, bundle.rule()
        quiet = np.concatenate([track.part(held)[0] for held in (False, True)])
        stage = Stage(bundle, self.fires, self.corpus, self.split, np.random.default_rng(1))
        anywhere = self.fires.embeddings
        places = anywhere, anywhere | {sensor: stage.fires_at(getattr(site, sensor))}
        for candidate in (bundle, self.adapted(site, None), self.adapted(site, self.corpus)):
            scorers = {each: Scorer(candidate.model(each)) for each in SENSORS}
            found = scorers[sensor].each(quiet)
            wakes = 100 * np.mean(found >= track.threshold)
            if sensor == "sound":
                wakes = wakes_per_hour(features, rule, found)
            scored = [{s: scorers[s].each(place[s]) for s in SENSORS} for place in places]
            yield wakes, *(100 * recall(features, rule, "both", place) for place in scored)

    def adapted(self, site, corpus):
        with suppress(EmberwatchError):  # A refusal leaves the owner with the original.
            return adapt(self.bundle, site, corpus)
        return self.bundle

    def rows(self, name, sensor, pairs):
        before, *afters = np.mean([list(self.figures(sensor, *pair)) for pair in pairs], axis=0)
        count = sum(len(getattr(others, sensor)) for _, others in pairs)
        seconds = count * self.bundle.settings.features.step_s
        amount = f"{seconds:,} s" if sensor == "sound" else f"{count} pictures"
        for source, after in zip(("stored", "`--corpus`"), afters, strict=True):
            wakes, *recalls = (f"{a:.1f} → {b:.1f}" for a, b in zip(before, after, strict=True))
            wakes += " an hour" if sensor == "sound" else "% of looks"
            left = f"{after[0] / before[0]:.0%}" if before[0] else "none before"
            yield [name, source, amount, wakes, left, *(f"{each}%" for each in recalls)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", default="default")
    parser.add_argument("--split", choices=SITES, default="validation")
    options = parser.parse_args()
    corpus, bundle = Corpus.load(corpus_folders(None)), Bundle.load(options.bundle)
    trial = Trial(
        bundle if bundle.examples else with_examples(bundle, corpus), corpus, options.split
    )
    table = []
    for kind, sensor in NUISANCES.items():
        table += trial.rows(f"Other {kind}", sensor, trial.of_a_kind(kind))
    table += trial.rows("The same recording", "sound", list(trial.worst_recordings()))
    print(Table("", HEAD, table).markdown(), end="")


if __name__ == "__main__":
    main()
