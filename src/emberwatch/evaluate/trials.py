"""Tries rules on the validation films, many times over.

The real decider gives every verdict. Time is saved by not asking it about a section whose best
sound and best picture fall short of the rule, which is most of the quiet ones.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from emberwatch.detect.events import Alarm, Suspected
from emberwatch.detect.rule import NO_EVIDENCE, Rule
from emberwatch.detect.settings import RuleSettings, SensorRule
from emberwatch.evaluate.budget import allowed
from emberwatch.evaluate.material import SECTION_S, SLIDE_S
from emberwatch.evaluate.playback import Playback, Reel, Sensors
from emberwatch.evaluate.scoring import FILMS, Film, Scores

FIRE_TAKES = 2
Shares = dict[Film, float]
Levels = NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class Catch:
    """What a rule makes of the fire sections."""

    recall: Shares
    latency_s: float | None  # On the slideshow.


class Takes:
    """Sound is costly to score and pictures are not, so each sound is set to several takes."""

    def __init__(self, scores: Scores, heard: bool, seen: bool, takes: int) -> None:
        sections = [section for section in scores.sections if section.fire == heard]
        drawn = [
            (section, scores.material.slides(seen, section.index, take))
            for take in range(takes)
            for section in sections
        ]
        self.count = len(drawn)
        self.reels = {film: [scores.reel(film, *pair) for pair in drawn] for film in FILMS}
        self.first_take = self.reels["slideshow"][: len(sections)]
        self._brightest = {
            film: np.array([max(still.score for still in reel.stills) for reel in reels])
            for film, reels in self.reels.items()
        }
        self._rule = scores.bundle.rule().but(duty=None)
        self._peaks: dict[object, Levels] = {}

    def peaks(self, sound: SensorRule) -> Levels:
        """The highest that the sound's evidence gets in each section."""
        if (key := (sound.count, sound.combine)) not in self._peaks:
            rule = self._rule.but(sound=sound)
            peaks = [_peak(Playback(reel, rule, "sound")) for reel in self.first_take]
            self._peaks[key] = np.resize(peaks, self.count)
        return self._peaks[key]

    def may_alarm(self, film: Film, settings: RuleSettings) -> list[int]:
        """The numbers of the sections that might, the likeliest first."""
        rule, heard, seen = Rule(settings), self.peaks(settings.sound), self._brightest[film]
        each = (heard >= rule.sound.threshold) & (seen >= rule.picture.threshold)
        return _ranked(each & (heard + seen >= rule.joint), heard + seen)

    def may_suspect(self, film: Film, settings: RuleSettings, sensors: Sensors) -> list[int]:
        rule = Rule(settings)
        over = {
            "sound": self.peaks(settings.sound) - min(rule.sound.alone, rule.sound.strong),
            "picture": self._brightest[film] - min(rule.picture.alone, rule.picture.strong),
        }
        most = np.maximum(*over.values()) if sensors == "both" else over[sensors]
        return _ranked(most >= 0, most)

    def alarms_s(self, rule: RuleSettings) -> dict[Film, dict[int, int]]:
        """When each section that alarms first does so."""
        found: dict[Film, dict[int, int]] = {film: {} for film in FILMS}
        for film in FILMS:
            for number in self.may_alarm(film, rule):
                time_s = found["slideshow"].get(number)
                if time_s is None or time_s >= SLIDE_S:  # Until then, the two films are one.
                    time_s = Playback(self.reels[film][number], rule).first(Alarm)
                if time_s is not None:
                    found[film][number] = time_s
        return found


class Trials:
    def __init__(self, scores: Scores, takes: int) -> None:
        self.scores = scores
        self.fires = Takes(scores, True, True, min(takes, FIRE_TAKES))
        self.quiet = Takes(scores, False, False, takes)
        self._one_sided = {
            "sound": Takes(scores, True, False, 1),
            "picture": Takes(scores, False, True, 1),
        }
        self._unwoken_looks: dict[str, dict[Reel, int]] = {}

    def quiet_peaks(self, sound: SensorRule) -> Levels:
        return self.quiet.peaks(sound)[: len(self.quiet.first_take)]

    def catch(self, rule: RuleSettings) -> Catch:
        found = self.fires.alarms_s(rule)
        recall = {film: len(found[film]) / self.fires.count for film in FILMS}
        return Catch(recall, fmean(found["slideshow"].values()) if found["slideshow"] else None)

    def catch_at_best(self, rule: RuleSettings) -> Catch:
        """What `catch` cannot beat, without playing anything."""
        fires = self.fires
        return Catch({film: len(fires.may_alarm(film, rule)) / fires.count for film in FILMS}, 0)

    def looks_per_hour(self, rule: RuleSettings) -> float:
        """Where sound never wakes the camera, all rules for sound give the same looks."""
        woken = self.quiet_peaks(rule.sound) >= Rule(rule).sound.threshold
        watching = rule.model_dump_json(exclude={"sound", "joint"})
        unwoken = self._unwoken_looks.setdefault(watching, {})

        def looks(reel: Reel, wakes: bool) -> int:
            known = {} if wakes else unwoken
            if reel not in known:
                known[reel] = Playback(reel, rule).outcome().looks
            return known[reel]

        return fmean(map(looks, self.quiet.first_take, woken)) * 3600 / SECTION_S

    def false_shares(self, rule: RuleSettings) -> Shares:
        found = self.quiet.alarms_s(rule)
        return {film: len(found[film]) / self.quiet.count for film in FILMS}

    def one_sided_shares(self, rule: RuleSettings) -> dict[str, float]:
        """How often the fixed film alarms when only one of sound and picture is of a fire."""
        return {
            sensor: len(takes.alarms_s(rule)["fixed"]) / takes.count
            for sensor, takes in self._one_sided.items()
        }

    def within_alarms(self, ladder: Sequence[RuleSettings], shares: Shares) -> int:
        """The first of ever stricter rules that keeps to the shares; else `len(ladder)`."""
        most = {film: allowed(share, self.quiet.count) for film, share in shares.items()}

        def keeps(rule: RuleSettings, film: Film) -> bool:
            reels = [self.quiet.reels[film][n] for n in self.quiet.may_alarm(film, rule)]
            return _at_most(most[film], len(reels), (Playback(r, rule).first(Alarm) for r in reels))

        return bisect_left(ladder, True, key=lambda rule: all(keeps(rule, film) for film in most))

    def within_suspicions(
        self, ladder: Sequence[RuleSettings], share: float, sensors: Sensors
    ) -> int:
        # The slideshow shows more pictures than the fixed film, so it is the harder one here.
        reels, most = self.quiet.reels["slideshow"], allowed(share, self.quiet.count)

        def keeps(rule: RuleSettings) -> bool:
            numbers = self.quiet.may_suspect("slideshow", rule, sensors)
            times = (Playback(reels[n], rule, sensors).first(Suspected) for n in numbers)
            return _at_most(most, len(numbers), times)

        return bisect_left(ladder, True, key=keeps)


def _at_most(most: int, count: int, times: Iterable[int | None]) -> bool:
    """Whether at most so many of `count` sections have a time. It stops as soon as it knows."""
    found, left = 0, iter(times)
    while found <= most < found + count:
        found += next(left) is not None
        count -= 1
    return found <= most


def _ranked(chosen: NDArray[np.bool_], levels: Levels) -> list[int]:
    numbers = np.flatnonzero(chosen)
    return list(numbers[np.argsort(-levels[numbers])].tolist())


def _peak(playback: Playback) -> int:
    level = playback.decider.rule.sound.level
    return max((level() for _ in playback.events()), default=NO_EVIDENCE)
