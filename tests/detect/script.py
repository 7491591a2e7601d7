"""Drives the decider with scripted senses."""

import numpy as np

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.decider import Decider
from emberwatch.detect.events import Heard, Looked
from emberwatch.detect.frames import View
from emberwatch.detect.scores import lowest_score

_PAPER = Bundle.load("paper")
FEATURES, PAPER = _PAPER.settings.features, _PAPER.rule()
FIRE, CALM = 0.95, 0.05
_THUMBNAILS = np.random.default_rng(0).integers(256, size=(7, 12, 12), dtype=np.uint8)


def view(darkest=10, brightest=200, checksum=0, scene=0):
    return View(_THUMBNAILS[0], _THUMBNAILS[scene % 7], darkest, brightest, checksum)


def flickering(now):
    return view(checksum=now, scene=now)


def during(start, end, inside=FIRE, outside=CALM):
    return lambda now: inside if start <= now < end else outside


class Script:
    """Each sense is a constant, or a function of time."""

    def __init__(self, sound=CALM, picture=CALM, symptom=None, camera=flickering):
        self._sound, self._picture, self._symptom, self._camera = (
            sense if callable(sense) else lambda _, sense=sense: sense
            for sense in (sound, picture, symptom, camera)
        )
        self.listened, self.viewed = [], []

    def listen(self, now):
        self.listened.append(now)
        return self._symptom(now)

    def sound_score(self, now):
        return lowest_score(self._sound(now))

    def view(self, now):
        self.viewed.append(now)
        return self._camera(now)

    def picture_score(self, _view):
        return lowest_score(self._picture(self.viewed[-1]))

    def run(self, seconds, rule=PAPER, **options):
        decider = Decider(FEATURES, rule, self, **options)
        return [event for _ in range(seconds // FEATURES.step_s + 1) for event in decider.tick()]


def news(events):
    return [(type(e), e.time_s) for e in events if not isinstance(e, Heard | Looked)]


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def times(kind, events):
    return [event.time_s for event in only(kind, events)]
