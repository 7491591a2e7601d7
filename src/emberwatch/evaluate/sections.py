"""The slideshow and fixed films: sections of two minutes, each started afresh."""

from statistics import fmean
from typing import Any, NamedTuple

from emberwatch.corpus.manifest import Item
from emberwatch.corpus.mixing import NOISE_LEVELS
from emberwatch.detect.events import Heard, Looked
from emberwatch.detect.scores import Sensor
from emberwatch.evaluate import rates
from emberwatch.evaluate.logs import LoggedSection
from emberwatch.evaluate.material import SECTION_S, SECTIONS_PER_DAY, Section, paper_order
from emberwatch.evaluate.networks import WORST, is_dark
from emberwatch.evaluate.playback import Outcome, Playback, Reel, Sensors
from emberwatch.evaluate.scoring import Film, Scores


class Played(NamedTuple):
    section: Section
    slides: list[Item]
    reel: Reel
    outcome: Outcome


def play(scores: Scores, film: Film, sensors: Sensors = "both") -> list[Played]:
    played = []
    for section in scores.sections:
        slides = scores.material.slides(section.fire, section.index)
        reel = scores.reel(film, section, slides)
        outcome = Playback(reel, scores.bundle.rule(), sensors).outcome()
        played.append(Played(section, slides[: len(reel.stills)], reel, outcome))
    return played


def film_figures(scores: Scores, film: Film) -> dict[str, Any]:
    played = play(scores, film)
    fires, quiet = ([p for p in played if p.section.fire == label] for label in (True, False))
    found = [(p.outcome.alarm_s, p.section) for p in fires if p.outcome.alarm_s is not None]
    false = _alarmed(quiet)
    conditions = {level: [p for p in played if p.section.noise == level] for level in NOISE_LEVELS}
    if film == "fixed":
        for name, dark in (("dark", True), ("light", False)):
            conditions[name] = [p for p in played if is_dark(p.reel.stills[0]) == dark]
    return {
        "fire_sections": len(fires),
        "quiet_sections": len(quiet),
        "recall": _alarmed(fires),
        "false": false,
        "alarms_per_day": rates.mapped(false, lambda share: share * SECTIONS_PER_DAY),
        "latency_s": rates.mean([time for time, _ in found], [s.item.group for _, s in found]),
        "alarmed_or_suspected": _share(fires, [p.outcome[:2] != (None, None) for p in fires]),
        "false_suspected": _share(quiet, [p.outcome.suspected_s is not None for p in quiet]),
        "looks_per_quiet_hour": round(fmean(p.outcome.looks for p in quiet) * 3600 / SECTION_S, 1),
        "sensors": {
            "sound": _classified(play(scores, film, "sound"), alone=True),
            "picture": _classified(play(scores, film, "picture"), alone=True),
            "both": _classified(played, alone=False),
        },
        "by_condition": {
            condition: {
                name: _alarmed([p for p in own if p.section.fire == label])
                for name, label in (("recall", True), ("false", False))
            }
            for condition, own in conditions.items()
        },
        "detail": {
            "latencies_s": sorted(time for time, _ in found),
            "mistakes": [
                {
                    "fire": p.section.fire,
                    "sound": [p.section.item.file, p.section.added.file],
                    "pictures": [slide.file for slide in p.slides],
                    "noise": p.section.noise,
                }
                for own in (fires, quiet)
                for p in [p for p in own if (p.outcome.alarm_s is None) == p.section.fire][:WORST]
            ],
        },
    }


def paper_reels(scores: Scores) -> list[tuple[Section, Reel]]:
    return [
        (s, scores.reel("slideshow", s, scores.material.slides(s.fire, s.index)))
        for s in paper_order(scores.sections)
    ]


def paper_log(scores: Scores, sensor: Sensor) -> list[LoggedSection]:
    """What a device running only that network would log during a film of the paper's size."""
    logged = []
    for section, reel in paper_reels(scores):
        events = Playback(reel, scores.bundle.rule().but(duty=None), sensor).events()
        scored = [event for event in events if isinstance(event, Heard | Looked)]
        logged.append(
            LoggedSection(section.fire, [e.time_s for e in scored], [e.score for e in scored])
        )
    return logged


def _share(played: list[Played], hits: list[bool]) -> rates.Estimate | None:
    return rates.rate(hits, [p.section.item.group for p in played])


def _alarmed(played: list[Played]) -> rates.Estimate | None:
    return _share(played, [p.outcome.alarm_s is not None for p in played])


def _classified(played: list[Played], alone: bool) -> dict[str, rates.Estimate | None]:
    """The paper's four figures. Its film has as many fires as not, so the labels weigh the same."""
    fire = [p.section.fire for p in played]
    fires = [p for p in played if p.section.fire]
    hit = [(p.outcome.suspected_s if alone else p.outcome.alarm_s) is not None for p in played]
    weights = rates.resampled([p.section.item.group for p in played], fire)
    found, false = (
        (weights * own) @ hit / (weights * own).sum(axis=1) for own in (fire, [not f for f in fire])
    )
    return {
        "accuracy": rates.estimate((found + 1 - false) / 2),
        "precision": rates.estimate(found / (found + false).clip(1e-9)) if any(hit) else None,
        "recall": _share(fires, [h for h, f in zip(hit, fire, strict=True) if f]),
        "f1": rates.estimate(2 * found / (1 + found + false)),
    }
