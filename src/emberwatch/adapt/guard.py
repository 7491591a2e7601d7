"""Holds an adapted bundle's recall to the original's, in every way that a node may run."""

from collections.abc import Mapping
from itertools import product
from typing import Literal, NamedTuple, get_args

from emberwatch.adapt.fires import SENSORS
from emberwatch.adapt.head import Branch, Embeddings, Head, Scorer, Scores
from emberwatch.adapt.measures import recall
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.scores import Sensor
from emberwatch.detect.settings import Sensitivity
from emberwatch.evaluate.playback import Sensors

MOST_LOST = 0.02
MOST_LOST_MODELLED = 0.01  # Modelled fires at the site understate the loss.

Place = Literal["anywhere", "site"]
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
        self._heads = {sensor: Head(bundle, sensor) for sensor in SENSORS}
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
            most = MOST_LOST_MODELLED if self._modelled and case.place == "site" else MOST_LOST
            most *= alarm_share if case.sensors == "both" else 1
            return self.original[case] - self._recall(case, scores) <= most + 1e-9

        return all(map(holds, reversed(self._cases)))  # The site's cases fail first.

    def _recall(self, case: Case, scores: Mapping[Place, Mapping[Sensor, Scores]]) -> float:
        rule = self._bundle.rule(case.sensitivity)
        return recall(self._bundle.settings.features, rule, case.sensors, scores[case.place])

    def _scores(self, branches: Branches) -> dict[Place, dict[Sensor, Scores]]:
        scorers = {s: Scorer(head.grafted(branches.get(s))) for s, head in self._heads.items()}
        return {
            place: {sensor: scorers[sensor].each(fires[sensor]) for sensor in SENSORS}
            for place, fires in self._fires.items()
        }
