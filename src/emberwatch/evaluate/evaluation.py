"""Every figure of one bundle, as plain JSON values."""

import hashlib
from dataclasses import asdict, replace
from typing import Any

from emberwatch.corpus.manifest import Corpus, Split
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.events import Alarm, Looked
from emberwatch.detect.scores import SENSORS
from emberwatch.evaluate.calibration import calibrate
from emberwatch.evaluate.continuous import DUTY_CYCLES, Continuous
from emberwatch.evaluate.material import Material, Size
from emberwatch.evaluate.networks import picture_figures, sound_figures
from emberwatch.evaluate.playback import Playback
from emberwatch.evaluate.runs import Runs
from emberwatch.evaluate.scoring import FILMS, Scores, Tell
from emberwatch.evaluate.sections import film_figures, paper_log, paper_reels

Figures = dict[str, Any]


def evaluate(
    bundles: list[Bundle],
    corpus: Corpus,
    split: Split,
    size: Size,
    seed: int = 0,
    tell: Tell = lambda _: None,
) -> list[Figures]:
    """All bundles meet the very same material. Keys named `detail` hold what only plots need."""
    material = Material(corpus, split, seed)
    return [_figures(Scores(bundle, material, size, tell)) for bundle in bundles]


def recalibrated(bundle: Bundle, corpus: Corpus, size: Size, seed: int, tell: Tell) -> Bundle:
    """The bundle's networks under the best rule of its own family, at the default budget."""
    calibrated = calibrate(bundle, corpus, size=size, seed=seed, tell=tell)
    return replace(calibrated, name=f"{bundle.name} recalibrated")


def fingerprint(bundle: Bundle) -> dict[str, str]:
    """Hashes of all that the figures depend on; the description and provenance may change."""
    settings = bundle.settings.model_dump_json(include={"features", "rule"}, exclude_none=True)
    parts = (settings.encode(), bundle.sound_model, bundle.picture_model)
    return {
        name: hashlib.sha256(part).hexdigest()
        for name, part in zip(("settings", *SENSORS), parts, strict=True)
    }


def without_detail(figures: Figures) -> Figures:
    return {
        key: without_detail(value) if isinstance(value, dict) else value
        for key, value in figures.items()
        if key != "detail"
    }


def _figures(scores: Scores) -> Figures:
    bundle, rule = scores.bundle, scores.bundle.rule()
    networks = {"sound": sound_figures(scores), "picture": picture_figures(scores)}
    continuous = Continuous(scores)
    scores.tell(f"{bundle.name}: playing the films")
    return {
        "bundle": bundle.name,
        "sha256": fingerprint(bundle),
        "rule": rule.model_dump(exclude_none=True),
        "split": scores.material.split,
        "seed": scores.material.seed,
        "size": asdict(scores.size),
        **networks,
        **{film: film_figures(scores, film) for film in FILMS},
        "continuous": continuous.figures(rule),
        "duty_cycles": [
            {**duty.model_dump(), **continuous.figures(rule.but(duty=duty))} for duty in DUTY_CYCLES
        ],
        "detail": _paper_film(scores),
    }


def _paper_film(scores: Scores) -> Figures:
    """What the paper's figures 5 to 9 show, on a film of its size."""
    detail: Figures = {"sections": []}
    for sensor in SENSORS:
        logged = paper_log(scores, sensor)
        runs = Runs(logged)
        detail[sensor] = {
            "log": [[section.times_s, [round(s, 3) for s in section.scores]] for section in logged],
            "shortest_true": runs.shortest_true.tolist(),
            "longest_false": runs.longest_false.tolist(),
        }
    for section, reel in paper_reels(scores):
        events = list(Playback(reel, scores.bundle.rule()).events())
        detail["sections"].append(
            {
                "fire": section.fire,
                "noise": section.noise,
                "looks": [[e.time_s, round(e.score, 3)] for e in events if isinstance(e, Looked)],
                "alarms": [e.time_s for e in events if isinstance(e, Alarm)],
            }
        )
    return detail
