"""Holds an adapted bundle's recall to the original's, in every way that a node may run."""

from collections.abc import Mapping
from itertools import product
from typing import Literal, NamedTuple, get_args

from emberwatch.adapt.branch import Branch, Embeddings, Scores, scores_of
from emberwatch.adapt.measures import recall
from emberwatch.adapt.site import Mood
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.scores import Sensor
from emberwatch.detect.settings import Sensitivity
from emberwatch.evaluate.playback import Sensors

MOST_LOST = 0.02
MODELLED_SHARE = 0.5  # Of that, at the site: modelled fires understate the loss.

Place = Literal["anywhere"] | Mood
Branches = Mapping[Sensor, Branch]


class Case(NamedTuple):
    place: Place
    sensors: Sensors
    sensitivity: Sensitivity


class Guard:
    def __init__(
        self, bundle: Bundle, fires: Mapping[Place, Mapping[Sensor, Embeddings]], modelled: bool
    ) -> None:
        self._bundle, self._fires, self._modelled = bundle, fires, modelled
        sensitivities = ("normal", *bundle.settings.sensitivities)
        self._cases = [Case(*case) for case in product(fires, get_args(Sensors), sensitivities)]
        self.original = self.recalls({})

    def recalls(self, branches: Branches) -> dict[Case, float]:
        scores = self._scores(branches)
        return {case: self._recall(case, scores) for case in self._cases}

    def passes(self, branches: Branches, alarm_share: float = 1) -> bool:
        """An alarm needs both sensors, so the first to be adapted gets only a share of its loss."""
        scores = self._scores(branches)

        def holds(case: Case) -> bool:
            most = MOST_LOST * (alarm_share if case.sensors == "both" else 1)
            most *= MODELLED_SHARE if self._modelled and case.place != "anywhere" else 1
            return self.original[case] - self._recall(case, scores) <= most + 1e-9

        return all(map(holds, reversed(self._cases)))  # The site's cases fail first.

    def _recall(self, case: Case, scores: Mapping[Place, Mapping[Sensor, Scores]]) -> float:
        rule = self._bundle.rule(case.sensitivity)
        return recall(self._bundle.settings.features, rule, case.sensors, scores[case.place])

    def _scores(self, branches: Branches) -> dict[Place, dict[Sensor, Scores]]:
        return {
            place: {sensor: scores_of(each, branches.get(sensor)) for sensor, each in fires.items()}
            for place, fires in self._fires.items()
        }
