"""False wakes and recall, from scores played to the real decider."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import cycle, islice

import numpy as np

from emberwatch.adapt.branch import Scores
from emberwatch.detect.events import Alarm, Looked, Suspected
from emberwatch.detect.scores import LOWEST, Sensor
from emberwatch.detect.settings import FeatureSettings, RuleSettings
from emberwatch.evaluate.playback import Playback, Reel, Sensors, Still

FIRE_S = 60  # Beyond what the rule needs. A fire that is not reported by then is missed.


def wakes_per_hour(features: FeatureSettings, rule: RuleSettings, scores: Scores) -> float:
    """How often sound wakes a camera that then sees nothing."""
    unheard = [LOWEST] * (features.window_s // features.step_s - 1)  # Before the first window.
    reel = _reel(features, unheard + scores.tolist(), LOWEST)
    events = Playback(reel, rule.but(patrol_s=None)).events()
    return sum(type(event) is Looked for event in events) * 3600 / len(scores) / features.step_s


def recall(
    features: FeatureSettings, rule: RuleSettings, sensors: Sensors, fires: Mapping[Sensor, Scores]
) -> float:
    """The share of fires that raise an alarm or, with one sensor, are suspected."""
    heard = [tuple(windows) for windows in fires["sound"].tolist()]
    seen = fires["picture"][:, 0].tolist()
    pairs = {
        "both": list(islice(zip(cycle(heard), cycle(seen)), max(len(heard), len(seen)))),
        "sound": [(windows, LOWEST) for windows in heard],
        "picture": [((LOWEST,), look) for look in seen],
    }[sensors]
    return sum(_reported(features, rule, sensors, *pair) for pair in pairs) / len(pairs)


@lru_cache(50_000)  # A branch leaves most fires' scores as they were.
def _reported(
    features: FeatureSettings, rule: RuleSettings, sensors: Sensors, heard: tuple[int], seen: int
) -> bool:
    seconds = FIRE_S + (rule.duty.period_s if rule.duty else 0) + features.step_s * rule.sound.count
    reel = _reel(features, list(islice(cycle(heard), seconds // features.step_s)), seen)
    wanted = Alarm if sensors == "both" else Suspected
    return Playback(reel, rule, sensors).first(wanted) is not None


def _reel(features: FeatureSettings, heard: list[int], seen: int) -> Reel:
    blank = np.zeros((1, 1), np.uint8)
    still = Still(blank, blank, darkest=0, brightest=255, checksum=0, score=seen)
    return Reel(features, [(None, score) for score in heard], [still], slide_s=1)
