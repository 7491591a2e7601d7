"""Days without a restart: spells of rain, a lamp at night, and fires that begin at any time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from emberwatch.corpus.manifest import Item
from emberwatch.detect.events import Alarm, Looked, Reminder, Suspected
from emberwatch.detect.settings import DutyCycle, RuleSettings
from emberwatch.evaluate import rates
from emberwatch.evaluate.material import SECTION_S, Section
from emberwatch.evaluate.networks import is_dark
from emberwatch.evaluate.playback import Playback, Reel, Step
from emberwatch.evaluate.scoring import Scores

BEAT_S = 12  # Everything changes on a beat, which any bundle's step divides.
MINUTE = 60 // BEAT_S
# The shortest and longest of each spell, in minutes.
BETWEEN_FIRES, FIRE = (20, 120), (8, 15)
DRY, RAIN = (120, 600), (30, 120)
SCENE = (5, 30)
LAMP_FROM_H, LAMP_H = 2, 8  # Each day.
LAMP_GREY = 240
EMBERS = 5  # Beats after a fire, in which an alarm is neither in time nor false.
DUTY_CYCLES = [DutyCycle(listen_s=BEAT_S, period_s=period) for period in (24, 60, 120, 300)]

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Beat:
    section: Section  # Whose sound plays, in a loop,
    into: int  # for how many beats now.
    picture: Item
    rain: bool
    lamp: bool


class Continuous:
    """Spliced from the sections' stored scores, the same for every bundle."""

    def __init__(self, scores: Scores) -> None:
        self._beats = beats = _plan(scores)
        stills = [scores.stills[beat.picture] for beat in beats]
        self.reel = Reel(scores.bundle.settings.features, _splice(scores, beats), stills, BEAT_S)
        self._onsets = [n for n, beat in enumerate(beats) if beat.section.fire and not beat.into]
        self._quiet = np.ones(len(beats) + 1, bool)
        for number in np.flatnonzero([beat.section.fire for beat in beats]):
            self._quiet[number : number + 1 + EMBERS] = False

    def figures(self, rule: RuleSettings) -> dict[str, Any]:
        playback = Playback(self.reel, rule)
        delays: dict[int, int] = {}
        counts: Counter[object] = Counter()
        for event in playback.events():
            if not isinstance(event, Alarm | Suspected | Reminder | Looked):
                continue
            number = event.time_s // BEAT_S
            beat = self._beats[min(number, len(self._beats) - 1)]
            if self._quiet[number]:
                counts[type(event)] += 1
                if isinstance(event, Alarm):
                    counts.update(rain=beat.rain, lamp=beat.lamp)
            elif beat.section.fire and isinstance(event, Alarm):
                onset = min(number, len(self._beats) - 1) - beat.into
                counts["repeated"] += onset in delays
                delays.setdefault(onset, event.time_s - onset * BEAT_S)
        group = {onset: self._beats[onset].section.item.group for onset in self._onsets}
        quiet_days = float(self._quiet.sum()) * BEAT_S / 86_400
        return {
            "hours": self.reel.seconds // 3600,
            "fires": len(group),
            "found": rates.rate([onset in delays for onset in group], list(group.values())),
            "delay_s": rates.mean(list(delays.values()), [group[onset] for onset in delays]),
            "repeated_alarms": counts["repeated"],
            "false_episodes": counts[Alarm],
            "false_in_rain": int(counts["rain"]),
            "false_by_the_lamp": int(counts["lamp"]),
            "false_episodes_per_day": rates.count_per(counts[Alarm], quiet_days),
            "false_suspected_per_day": rates.count_per(counts[Suspected], quiet_days),
            "false_reminders_per_day": rates.count_per(counts[Reminder], quiet_days),
            "looks_per_quiet_hour": round(counts[Looked] / quiet_days / 24, 1),
            "listening": round(playback.listened_s / self.reel.seconds, 4),
        }


def _plan(scores: Scores) -> list[Beat]:
    random = np.random.default_rng([scores.material.seed, *b"continuous"])

    def pick(options: Sequence[T]) -> T:
        return options[int(random.integers(len(options)))]

    def spell(minutes: tuple[int, int]) -> int:
        return int(random.integers(minutes[0] * MINUTE, minutes[1] * MINUTE))

    fires, quiet = ([s for s in scores.sections if s.fire == label] for label in (True, False))
    rains = [section for section in quiet if "rain" in section.item.kind.split("_")] or quiet
    flames, scenes = ([i for i in scores.stills if i.fire == label] for label in (True, False))
    stills = scores.stills
    lamps = [i for i in scenes if is_dark(stills[i]) and stills[i].brightest >= LAMP_GREY] or scenes
    total, day = scores.size.hours * 60 * MINUTE, 24 * 60 * MINUTE
    nightly = [pick(lamps) for _ in range(total // day + 1)]

    beats: list[Beat] = []
    section, scene, into, rain = pick(quiet), pick(scenes), 0, False
    fire_at, weather_at, scene_at = spell(BETWEEN_FIRES), spell(DRY), spell(SCENE)
    while (now := len(beats)) < total:
        if now >= fire_at and now + FIRE[1] * MINUTE < total:
            fire, flame = pick(fires), pick(flames)
            beats += [Beat(fire, n, flame, False, False) for n in range(spell(FIRE))]
            fire_at, into = len(beats) + spell(BETWEEN_FIRES), 0
            continue
        if now >= weather_at:
            rain = not rain
            weather_at = now + spell(RAIN if rain else DRY)
        if now >= scene_at:
            scene, scene_at = pick(scenes), now + spell(SCENE)
        if not into:
            section = pick(rains if rain else quiet)
        lamp = 0 <= now % day / (60 * MINUTE) - LAMP_FROM_H < LAMP_H
        beats.append(Beat(section, into, nightly[now // day] if lamp else scene, rain, lamp))
        into = (into + 1) % (SECTION_S // BEAT_S)
    return beats


def _splice(scores: Scores, beats: list[Beat]) -> list[Step]:
    """A window that would straddle a cut was never scored: it keeps the score before the cut."""
    features = scores.bundle.settings.features
    each, straddling = BEAT_S // features.step_s, features.window_s // features.step_s - 1
    steps: list[Step] = []
    for beat in beats:
        start = beat.into * BEAT_S % SECTION_S // features.step_s
        part = scores.steps[beat.section][start : start + each]
        if steps and not start:
            part[:straddling] = [steps[-1]] * straddling
        steps += part
    return steps
