"""Tries rules on the validation films, many times over."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from emberwatch.detect.events import Alarm, Suspected
from emberwatch.detect.rule import NO_EVIDENCE, Rule
from emberwatch.detect.settings import RuleSettings, SensorRule
from emberwatch.evaluate.budget import allowed
from emberwatch.evaluate.material import SECTION_S
from emberwatch.evaluate.playback import Playback, Reel, Sensors
from emberwatch.evaluate.scoring import FILMS, Film, Scores

FIRE_TAKES = 2
Shares = dict[Film, float]


@dataclass(frozen=True, slots=True)
class Catch:
    """What a rule makes of the fire sections."""

    recall: Shares
    latency_s: float | None  # On the slideshow.


class Trials:
    """Sound is costly to score and pictures are not, so each sound is set to several takes."""

    def __init__(self, scores: Scores, takes: int) -> None:
        self.scores = scores
        self.fires = self._reels(True, True, min(takes, FIRE_TAKES))
        self.quiet = self._reels(False, False, takes)
        self._one_take = self.quiet["slideshow"][: scores.size.quiet]
        self._brightest = {
            reel: max(still.score for still in reel.stills)
            for film in FILMS
            for reel in self.fires[film] + self.quiet[film]
        }
        self._peaks: dict[object, dict[int, int]] = {}

    def quiet_peaks(self, rule: RuleSettings) -> list[int]:
        """The highest that the sound's evidence gets in each quiet section."""
        peaks = self._sound_peaks(rule.sound)
        return [peaks[id(reel.steps)] for reel in self._one_take]

    def catch(self, rule: RuleSettings) -> Catch:
        alarm_s = self._alarm_time(rule)
        found = {
            film: [time for time in map(alarm_s, reels) if time is not None]
            for film, reels in self.fires.items()
        }
        recall = {film: len(found[film]) / len(self.fires[film]) for film in FILMS}
        return Catch(recall, fmean(found["slideshow"]) if found["slideshow"] else None)

    def looks_per_hour(self, rule: RuleSettings) -> float:
        looks = fmean(Playback(reel, rule).outcome().looks for reel in self._one_take)
        return looks * 3600 / SECTION_S

    def false_shares(self, rule: RuleSettings) -> Shares:
        return {film: _alarming(rule, reels) for film, reels in self.quiet.items()}

    def one_sided_shares(self, rule: RuleSettings) -> dict[str, float]:
        """How often the fixed film alarms when only one of sound and picture is of a fire."""
        return {
            "sound": _alarming(rule, self._reels(True, False, 1)["fixed"]),
            "picture": _alarming(rule, self._reels(False, True, 1)["fixed"]),
        }

    def within_alarms(self, ladder: Sequence[RuleSettings], shares: Shares) -> int:
        """The first of ever stricter rules that keeps to the shares; else `len(ladder)`."""

        def test(rule: RuleSettings) -> Callable[[Reel], bool]:
            alarm_s = self._alarm_time(rule)
            return lambda reel: alarm_s(reel) is not None

        return self._climb([test(rule) for rule in ladder], shares)

    def within_suspicions(
        self, ladder: Sequence[RuleSettings], share: float, sensors: Sensors
    ) -> int:
        def test(rule: RuleSettings) -> Callable[[Reel], bool]:
            return lambda reel: Playback(reel, rule, sensors).first(Suspected) is not None

        # The slideshow shows more pictures than the fixed film, so it is the harder one here.
        return self._climb([test(rule) for rule in ladder], {"slideshow": share})

    def _climb(self, offends: Sequence[Callable[[Reel], bool]], shares: Shares) -> int:
        """One pass: a section that a lenient rule passes is taken to pass the stricter ones."""
        rung = 0
        for film, share in shares.items():
            most = allowed(share, len(self.quiet[film]))
            offenders: list[Reel] = []
            for reel in self.quiet[film]:
                if offends[rung](reel):
                    offenders.append(reel)
                while len(offenders) > most:
                    if (rung := rung + 1) == len(offends):
                        return rung
                    offenders = list(filter(offends[rung], offenders))
        return rung

    def _alarm_time(self, settings: RuleSettings) -> Callable[[Reel], int | None]:
        """Skips the reels whose best moments fall short, which is most of the quiet ones."""
        rule, peaks = Rule(settings), self._sound_peaks(settings.sound)
        least_heard, least_seen = rule.sound.threshold, rule.picture.threshold

        def alarm_s(reel: Reel) -> int | None:
            heard, seen = peaks[id(reel.steps)], self._brightest[reel]
            if heard < least_heard or seen < least_seen or heard + seen < rule.joint:
                return None
            return Playback(reel, settings).first(Alarm)

        return alarm_s

    def _sound_peaks(self, sound: SensorRule) -> dict[int, int]:
        if (key := (sound.count, sound.combine)) not in self._peaks:
            rule = self.scores.bundle.rule().but(sound=sound, duty=None)
            reels = self.fires["fixed"][: self.scores.size.fire] + self._one_take
            self._peaks[key] = {
                id(reel.steps): _peak(Playback(reel, rule, "sound")) for reel in reels
            }
        return self._peaks[key]

    def _reels(self, heard: bool, seen: bool, takes: int) -> dict[Film, list[Reel]]:
        scores = self.scores
        drawn = [
            (section, scores.material.slides(seen, section.index, take))
            for take in range(takes)
            for section in scores.sections
            if section.fire == heard
        ]
        return {film: [scores.reel(film, *pair) for pair in drawn] for film in FILMS}


def _peak(playback: Playback) -> int:
    level = playback.decider.rule.sound.level
    return max((level() for _ in playback.events()), default=NO_EVIDENCE)


def _alarming(rule: RuleSettings, reels: Iterable[Reel]) -> float:
    return fmean(Playback(reel, rule).first(Alarm) is not None for reel in reels)
