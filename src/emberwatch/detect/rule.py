"""When to look, and what the scores amount to. Integers only, as the device mirrors it."""

from collections import deque
from typing import NamedTuple

from emberwatch.detect.scores import HIGHEST, LOWEST, PROBABILITIES, lowest_score
from emberwatch.detect.settings import RuleSettings, SensorRule

NO_EVIDENCE = 4 * LOWEST  # Under any threshold, alone or in a sum.
NEVER = 4 * HIGHEST  # Over any evidence.


class Finding(NamedTuple):
    """The rule is met. Mean probabilities are out of `scores.CERTAIN`."""

    confirmed: bool
    sound: int | None
    picture: int | None


class Evidence:
    """One sensor's latest scores, and its thresholds as scores."""

    def __init__(self, rule: SensorRule) -> None:
        self.count = rule.count
        self.averages = rule.combine == "mean"
        self.threshold = _as_score(rule.threshold)
        self.alone = _as_score(rule.alone or rule.threshold)
        self.strong = _as_score(rule.strong) if rule.strong else NEVER
        self.scores: deque[int] = deque(maxlen=rule.count)

    def level(self) -> int:
        if self.averages and self.scores:
            # Scores still to come weaken evidence for a fire, but not evidence against one:
            # or else, after each start, any sound would be taken for even odds.
            total = sum(self.scores)
            return total // (self.count if total > 0 else len(self.scores))
        return min(self.scores) if len(self.scores) == self.count else NO_EVIDENCE

    def mean_probability(self) -> int:
        """Of the scores that carry the evidence: the quiet before a fire says nothing of it."""
        least = min(self.level(), self.threshold)
        chances = [PROBABILITIES[score - LOWEST] for score in self.scores if score >= least]
        return sum(chances) // len(chances)


class Rule:
    """Sound wakes the camera; a run of good looks confirms; a failed look ends the run."""

    def __init__(self, settings: RuleSettings) -> None:
        self.settings = settings
        self.sound = Evidence(settings.sound)
        self.picture = Evidence(settings.picture)
        self.joint = _as_score(settings.joint) if settings.joint else NO_EVIDENCE
        self._woken: tuple[int, int] | None = None  # The sound's level and mean probability.
        self._looked_at: int | None = None
        self._seen = NO_EVIDENCE  # The last look that sound asked for,
        self._rested_at = 0  # and until when it stands for the scene.

    @property
    def interested(self) -> bool:
        """Whether a duty-cycled microphone should stay awake."""
        scores = self.sound.scores
        return bool(self.picture.scores or (scores and scores[-1] >= self.sound.threshold))

    def hear(self, score: int, blind: bool) -> Finding | None:
        sound = self.sound
        sound.scores.append(score)
        level = sound.level()
        if blind or not self.picture.scores:
            self._woken = None  # Only a run of looks under way holds on to what woke it.
        if level >= sound.threshold and self._woken is None:
            self._woken = (level, sound.mean_probability())
        if level >= (sound.alone if blind else sound.strong):
            return Finding(False, sound.mean_probability(), None)
        return None

    def hear_nothing(self) -> None:
        """A gap in the sound breaks its run."""
        self.sound.scores.clear()
        if not self.picture.scores:
            self._woken = None

    def wants_look(self, now: int, deaf: bool) -> bool:
        worth_it = self._woken and (now >= self._rested_at or self._confirms(self._seen))
        eager = deaf or worth_it or self.picture.scores
        pause = self.settings.look_every_s if eager else self.settings.patrol_s
        return pause is not None and (self._looked_at is None or now - self._looked_at >= pause)

    def see(self, now: int, score: int, deaf: bool) -> Finding | None:
        picture, woken = self.picture, self._woken
        self._looked_at = now
        if woken:
            self._seen, self._rested_at = score, now + (self.settings.rest_s or 0)
        suspicious = picture.alone if deaf else picture.strong
        if score < (min(picture.threshold, suspicious) if woken else suspicious):
            if woken and not self.sound.averages:
                self.sound.scores.clear()
            self.stop_looking()
            return None
        picture.scores.append(score)
        if len(picture.scores) < picture.count:
            return None
        seen, chance = picture.level(), picture.mean_probability()
        confirmed = self._confirms(seen)
        self.stop_looking()
        if woken and confirmed:
            return Finding(True, woken[1], chance)
        return Finding(False, None, chance) if seen >= suspicious else None

    def _confirms(self, seen: int) -> bool:
        woken = self._woken
        return bool(woken and seen >= self.picture.threshold and woken[0] + seen >= self.joint)

    def stop_looking(self) -> None:
        self.picture.scores.clear()
        self._woken = None


def _as_score(chance: float) -> int:
    return min(max(lowest_score(chance), 2 * LOWEST), NEVER)
