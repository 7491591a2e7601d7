"""Measures the shipped bundles, and writes docs/results.json, results.png and results.md.

It also records each bundle's cost in its provenance, where `emberwatch power` finds it.

    EMBERWATCH_SHARED=... python benchmarks/results.py

The page's prose is in results.md.jinja beside this file. After editing only that, `--page-only`
writes the page again from the stored figures.
"""

import argparse
import json
import math
from functools import reduce
from operator import getitem
from pathlib import Path

import jinja2

from emberwatch.cli.shared import complain, corpus_folders
from emberwatch.corpus.manifest import Corpus
from emberwatch.detect.bundle import SHIPPED, Bundle, shipped_names
from emberwatch.evaluate import evaluation, plots, summary
from emberwatch.evaluate.logs import read_logged_sections, tally
from emberwatch.evaluate.material import Material, Size
from emberwatch.evaluate.runs import Runs
from emberwatch.evaluate.scoring import Scores
from emberwatch.evaluate.sections import play
from emberwatch.firmware.profile import profile

DOCS = Path(__file__).parents[1] / "docs"
ORDER = ["paper", "paper recalibrated", "default"]  # These are plotted; the rest follow.
LOGS = {"sound1": (0.808, 2), "sound2": (0.940, 2), "picture": (0.823, 4)}  # The printed rules.
SAMPLE = Size(fire=6, quiet=6, windows=24)


def measure(shared, split, size):
    corpus = Corpus.load([shared / "corpus"])
    shipped = [Bundle.load(name) for name in shipped_names()]
    again = evaluation.recalibrated(Bundle.load("paper"), corpus, size, 0, complain)
    bundles = sorted([*shipped, again], key=lambda b: [*ORDER, b.name].index(b.name))
    results = evaluation.evaluate(bundles, corpus, split, size, 0, complain)
    material = Material(corpus, split)
    return {
        "bundles": [evaluation.without_detail(figures) for figures in results],
        "samples": {bundle.name: sample(bundle, material) for bundle in shipped},
        "logs": replay_logs(shared / "paper"),
        "costs": {
            bundle.name: cost(bundle, figures)
            for bundle, figures in zip(bundles, results, strict=True)
        },
    }


def cost(bundle, figures):
    m4 = profile(bundle)["m4"]
    return {
        "instructions_per_second": round(m4["sound"].instructions),
        "instructions_per_look": round(m4["picture"].instructions),
        "looks_per_quiet_hour": figures["continuous"]["looks_per_quiet_hour"],
    }


def record_costs(costs):
    for name in shipped_names():
        bundle = Bundle.load(name)
        provenance = {**bundle.settings.provenance, "cost": costs[name]}
        bundle.but(provenance=provenance).save(SHIPPED / name)


def targets(named, costs):
    """What `default` set out to do: each figure, its bound, and whether it keeps to it."""

    def figure(bundle, path):
        cost = costs[bundle]
        hour = 3600 * cost["instructions_per_second"]
        hour += cost["looks_per_quiet_hour"] * cost["instructions_per_look"]
        millions = {name: value / 1e6 for name, value in {**cost, "hour": hour}.items()}
        found = reduce(getitem, path.split("."), {**named[bundle], "millions": millions})
        return found["value"] if isinstance(found, dict) else found

    def row(label, path, style, *, least=None, most=math.inf, share=None, of="paper"):
        ours, theirs = figure("default", path), figure(of, path)
        if least is not None:
            bound, met = f"≥ {least:{style}}", ours >= least
        else:
            most = min(most, share * theirs if share else math.inf)
            bound, met = f"≤ {most:{style}}", ours <= most
        cells = (format(figure(name, path), style) for name in ORDER)
        return [label, *cells, bound, "met" if met else "**missed**"]

    again = "paper recalibrated"
    found = "continuous.found"
    rows = [
        row("Sound: misses at 5%", "sound.misses", ".1%", most=0.12, share=0.5),
        row("Pictures: misses at 1%", "picture.misses", ".1%", most=0.15, share=0.5),
        row("Sound: balanced accuracy", "sound.balanced_accuracy", ".1%", least=0.93),
        row("Pictures: balanced accuracy", "picture.balanced_accuracy", ".1%", least=0.95),
        row("Slideshow: recall", "slideshow.recall", ".1%", least=0.97),
        row("Slideshow: false sections", "slideshow.false", ".1%", most=0.005),
        row("Slideshow: mean latency, s", "slideshow.latency_s", ".1f", most=18, share=0.5),
        row("Fixed: recall", "fixed.recall", ".1%", least=0.9),
        row("Fixed: false sections", "fixed.false", ".1%", most=0.01),
        row("Continuous: fires found", found, ".1%", least=figure(again, found)),
        row(
            "Continuous: false episodes a day",
            "continuous.false_episodes_per_day",
            ".2f",
            share=0.5,
            of=again,
        ),
        row("Million instructions a second", "millions.instructions_per_second", ".3f", share=0.5),
        row("Million instructions a look", "millions.instructions_per_look", ".1f", share=0.5),
        row("Million instructions a quiet hour", "millions.hour", ",.0f", share=0.5),
    ]
    return summary.Table("Targets", ["", *ORDER, "Target", ""], rows)


def sample(bundle, material):
    """The first windows and sections of the full evaluation: few enough for a test to repeat."""

    sections = material.sections(SAMPLE.fire, SAMPLE.quiet)
    slides = [item for s in sections for item in material.slides(s.fire, s.index)]
    scores = Scores(bundle, material.showing(slides), SAMPLE)
    return {
        "windows": [window.score for window in scores.windows],
        "pictures": [scores.stills[item].score for item in slides],
        "alarms_s": [played.outcome.alarm_s for played in play(scores, "slideshow")],
    }


def replay_logs(folder):
    rows = []
    for name, rule in LOGS.items():
        sections = read_logged_sections(folder / f"{name}.csv", folder / "sections.csv")
        result = tally(sections, *rule)
        rows.append(
            {
                "log": name,
                "threshold": rule[0],
                "consecutive": rule[1],
                "found": result.true_positives,
                "false": result.false_positives,
                "latency_s": round(result.mean_latency_s, 2),
                "solvable": Runs(sections).solution() is not None,
            }
        )
    return rows


def page(published):
    results = published["bundles"]
    template = jinja2.Template(
        Path(__file__).with_name("results.md.jinja").read_text("utf-8"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    named = {figures["bundle"]: figures for figures in results}
    return template.render(
        named=named,
        targets=targets(named, published["costs"]),
        tables=summary.headline(results) | summary.breakdowns(results),
        logs=published["logs"],
        shown=summary.shown,
        caution=summary.CAUTION,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page-only", action="store_true", help="measure nothing")
    parser.add_argument("--split", default="test", choices=["test", "validation"])
    parser.add_argument("--docs", type=Path, default=DOCS, help="the folder to write to")
    options = parser.parse_args()
    stored = options.docs / "results.json"
    if not options.page_only:
        measured = measure(corpus_folders(None)[0].parent, options.split, Size())
        stored.write_text(json.dumps(measured, allow_nan=False) + "\n", "utf-8")
        if options.docs == DOCS:
            record_costs(measured["costs"])
    published = json.loads(stored.read_text("utf-8"))
    plots.comparison(published["bundles"][: len(ORDER)]).savefig(options.docs / "results.png")
    (options.docs / "results.md").write_text(page(published), "utf-8")


if __name__ == "__main__":
    main()
