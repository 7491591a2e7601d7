"""Adapts to some recordings of a nuisance, and prints what that does on other recordings of it.

`--split` names the recordings and fires that measure. The splits before it are the site.
"""

import argparse

import numpy as np

from emberwatch.adapt.adapting import adapt
from emberwatch.adapt.examples import SENSORS, draw_fires, with_examples
from emberwatch.adapt.head import Scorer
from emberwatch.adapt.measures import recall, wakes_per_hour
from emberwatch.adapt.site import Site
from emberwatch.adapt.staging import Stage
from emberwatch.cli.shared import corpus_folders
from emberwatch.corpus.manifest import Corpus
from emberwatch.detect.bundle import Bundle
from emberwatch.errors import EmberwatchError
from emberwatch.evaluate.summary import Table

NUISANCES = {"rain": "sound", "stream": "sound", "night": "picture"}
SITES = {"validation": ("train",), "test": ("train", "validation")}
HEAD = [
    "Nuisance",
    "Guard's fires",
    "Files: site, others",
    "False wakes, others",
    "Left",
    "Alarm recall, anywhere",
    "Alarm recall, in the nuisance",
]


def read(bundle, corpus, kind, splits):
    site = Site(bundle)
    items = [i for split in splits for i in corpus.select(NUISANCES[kind], split) if i.kind == kind]
    for item in items:
        site.read(item.path)
    return site, len(items)


def scores(bundle, sensor, embeddings):
    return Scorer(bundle.model(sensor)).each(embeddings)


def rows(bundle, corpus, kind, split, fires):
    sensor, features, rule = NUISANCES[kind], bundle.settings.features, bundle.rule()
    site, site_files = read(bundle, corpus, kind, SITES[split])
    others, other_files = read(bundle, corpus, kind, [split])
    track = getattr(others, sensor)
    quiet = np.concatenate([track.part(held)[0] for held in (False, True)])
    stage = Stage(bundle, fires, corpus, split, np.random.default_rng(1))
    places = fires.embeddings, fires.embeddings | {sensor: stage.fires_at(getattr(site, sensor))}

    def figures(candidate):
        found = scores(candidate, sensor, quiet)
        if sensor == "sound":
            wakes = wakes_per_hour(features, rule, found)
        else:
            wakes = 100 * np.mean(found >= track.threshold)
        scored = [{s: scores(candidate, s, place[s]) for s in SENSORS} for place in places]
        return wakes, *(100 * recall(features, rule, "both", place) for place in scored)

    before = figures(bundle)
    for source, name in ((None, "stored"), (corpus, "`--corpus`")):
        start = [kind, name, f"{site_files}, {other_files}"]
        try:
            after = figures(adapt(bundle, site, source))
        except EmberwatchError as error:
            yield [*start, str(error), "", "", ""]
            continue
        wakes, *recalls = (f"{a:.1f} → {b:.1f}" for a, b in zip(before, after, strict=True))
        left = f"{after[0] / before[0]:.0%}" if before[0] else "none before"
        unit = " an hour" if sensor == "sound" else "% of looks"
        yield [*start, wakes + unit, left, *(f"{each}%" for each in recalls)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", default="default")
    parser.add_argument("--split", choices=SITES, default="validation")
    parser.add_argument("--only", choices=NUISANCES)
    options = parser.parse_args()
    corpus, bundle = Corpus.load(corpus_folders(None)), Bundle.load(options.bundle)
    if bundle.examples is None:
        bundle = with_examples(bundle, corpus)
    fires = draw_fires(bundle, corpus, options.split, np.random.default_rng(1))
    kinds = [options.only] if options.only else NUISANCES
    table = [row for kind in kinds for row in rows(bundle, corpus, kind, options.split, fires)]
    print(Table("", HEAD, table).markdown(), end="")


if __name__ == "__main__":
    main()
