"""Chooses a bundle's rule on the validation split."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any

from emberwatch.corpus.manifest import Corpus
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.scores import HIGHEST, SENSORS, STEPS_PER_LOGIT, Sensor, lowest_score
from emberwatch.detect.settings import RuleSettings, SensorRule
from emberwatch.errors import EmberwatchError
from emberwatch.evaluate.budget import Budget
from emberwatch.evaluate.families import RUNG, Family, Place, as_threshold, family_of, grid
from emberwatch.evaluate.material import PAPER_SECTIONS, Material, Size
from emberwatch.evaluate.playback import Sensors
from emberwatch.evaluate.runs import Runs
from emberwatch.evaluate.scoring import FILMS, Scores, Tell
from emberwatch.evaluate.sections import paper_log
from emberwatch.evaluate.trials import Catch, Shares, Trials

TAKES = 4
# One point of recall is worth five seconds of latency, or a hundred looks an hour.
COST_PER_SECOND, COST_PER_LOOK = 0.01 / 5, 0.01 / 100
SENSITIVITY_FACTOR = 3  # `high` has this many times the budget, and `low` this many times less.


@dataclass(frozen=True, slots=True)
class Candidate:
    rule: RuleSettings
    catch: Catch
    looks: float

    @property
    def worth(self) -> float:
        costs = COST_PER_SECOND * (self.catch.latency_s or 0) + COST_PER_LOOK * self.looks
        return fmean(self.catch.recall.values()) - costs


def calibrate(
    bundle: Bundle,
    corpus: Corpus,
    budget: Budget = Budget(),  # noqa: B008 (frozen)
    *,
    family: Family | None = None,
    compare: bool = False,
    size: Size = Size(),  # noqa: B008
    takes: int = TAKES,
    seed: int = 0,
    tell: Tell = lambda _: None,
) -> Bundle:
    """The same networks, with the rule of the best recall within the budget.

    Its figures are in `provenance["calibration"]`; with `compare`, so are the other family's.
    """
    material = Material(corpus, "validation", seed)
    budget.check(material, size.quiet * takes)
    trials = Trials(Scores(bundle, material, size, tell), takes)
    family = family or family_of(bundle.rule())
    best: dict[Family, RuleSettings | None] = {}
    for tried in (family, "row" if family == "fused" else "fused")[: 1 + compare]:
        tell(f"{bundle.name}: trying {tried} rules")
        best[tried] = _search(trials, tried, budget)
    if (rule := best[family]) is None:
        raise EmberwatchError(
            f"{bundle.name}: no {family} rule finds a fire within the budget: "
            "allow more false alarms or looks, or train better networks"
        )
    tell(f"{bundle.name}: setting suspicions and sensitivities")
    rule = _with_suspicions(trials, rule, budget.suspected)
    rules = {
        "normal": rule,
        "low": _shifted(trials, rule, budget, 1 / SENSITIVITY_FACTOR),
        "high": _shifted(trials, rule, budget, SENSITIVITY_FACTOR),
    }
    record = {
        "method": "budget",
        "family": family,
        "split": material.split,
        "seed": seed,
        "fire_sections": trials.fires.count,
        "quiet_sections": trials.quiet.count,
        "budget": asdict(budget),
        "figures": {name: _figures(trials, each) for name, each in rules.items()},
        "other_families": {
            name: other and {"rule": other.model_dump(exclude_none=True), **_figures(trials, other)}
            for name, other in best.items()
            if name != family
        },
    }
    # Fresh sections always begin awake, so they cannot judge a duty cycle: it is only kept.
    rules = {name: each.but(duty=bundle.rule().duty) for name, each in rules.items()}
    return bundle.but(
        rule=rules.pop("normal"),
        sensitivities=rules,
        provenance={**bundle.settings.provenance, "calibration": record},
    )


def paper_runs(
    bundle: Bundle, corpus: Corpus, seed: int = 0, tell: Tell = lambda _: None
) -> dict[Sensor, Runs]:
    """Each network's runs, on a validation film of the paper's size."""
    size = Size(PAPER_SECTIONS, PAPER_SECTIONS)
    scores = Scores(bundle, Material(corpus, "validation", seed), size, tell)
    return {sensor: Runs(paper_log(scores, sensor)) for sensor in SENSORS}


def with_runs(bundle: Bundle, runs: dict[Sensor, Runs], source: dict[str, str]) -> Bundle:
    """The bundle with n in a row for these sensors, as the paper's method gives it."""
    rule = bundle.rule().but(joint=None)
    if len(runs) < len(SENSORS) and family_of(bundle.rule()) == "fused":
        raise EmberwatchError(
            f"{bundle.name} sums both sensors' evidence, so one sensor's log cannot set its rule: "
            "start from an n-in-a-row bundle (calibrate --family row)"
        )
    for sensor, own in runs.items():
        if (found := own.solution()) is None:
            raise EmberwatchError(
                f"the paper's method has no solution for the {sensor}, so no bundle was written"
            )
        rule = rule.but(**{sensor: SensorRule(threshold=found.threshold, count=found.count)})
    record = {"method": "paper", "sensors": list(runs), **source}
    return bundle.but(
        rule=rule,
        sensitivities={},  # They were steps from the old rule.
        provenance={**bundle.settings.provenance, "calibration": record},
    )


def _search(trials: Trials, family: Family, budget: Budget) -> RuleSettings | None:
    candidates: dict[Place, Candidate] = {}
    looks: dict[object, float] = {}
    for place, ladder in grid(family, trials):
        # Looks depend on what wakes the camera, and hardly on what it must see.
        rule = ladder[len(ladder) // 2]
        if (waking := (rule.sound, rule.picture.count)) not in looks:
            looks[waking] = trials.looks_per_hour(rule)
        if looks[waking] > budget.looks:
            continue
        for rule in ladder[trials.within_alarms(ladder, _shares(budget)) :][:1]:
            candidates[place] = Candidate(rule, trials.catch_at_best(rule), looks[waking])
    for found in _best_first(trials, candidates):
        if found.catch.latency_s is not None and _holds(trials, found.rule, budget):
            return _with_best_rest(trials, found.rule, budget) if family == "fused" else found.rule
    return None


def _best_first(trials: Trials, hopes: dict[Place, Candidate]) -> Iterator[Candidate]:
    """Few fires are recorded, so a rule is trusted only as far as its neighbours agree.

    Each is taken at its best until it or a neighbour leads, so the hopeless are never played.
    """
    near = {place: [other for other in hopes if math.dist(place, other) <= 1] for place in hopes}
    worth = {place: hope.worth for place, hope in hopes.items()}
    played: dict[Place, Candidate] = {}
    while near:
        leader = max(near, key=lambda place: worth[place] + fmean([worth[n] for n in near[place]]))
        if unplayed := [place for place in near[leader] if place not in played]:
            place = max(unplayed, key=worth.__getitem__)
            played[place] = replace(hopes[place], catch=trials.catch(hopes[place].rule))
            worth[place] = played[place].worth
        else:
            del near[leader]
            yield played[leader]


def _holds(trials: Trials, rule: RuleSettings, budget: Budget) -> bool:
    """The search takes stricter rules to be quieter, and one rule's looks for several."""
    false, most = trials.false_shares(rule), _shares(budget)
    within = all(false[film] <= most[film] for film in FILMS)
    return within and trials.looks_per_hour(rule) <= budget.looks


def _with_best_rest(trials: Trials, rule: RuleSettings, budget: Budget) -> RuleSettings:
    rules = [rule, *(rule.but(rest_s=s) for s in (8, 16))]
    fit = (r for r in rules if r is rule or _holds(trials, r, budget))
    return max(fit, key=lambda r: Candidate(r, trials.catch(r), trials.looks_per_hour(r)).worth)


def _with_suspicions(trials: Trials, rule: RuleSettings, share: float) -> RuleSettings:
    """Sets what a lone sensor needs and, for a rule that patrols, what overrules the other."""

    def raised(sensor: Sensor, field: str, least: float, most: float, on: Sensors) -> RuleSettings:
        ladder = [
            rule.but(**{sensor: getattr(rule, sensor).but(**{field: as_threshold(score)})})
            for score in range(lowest_score(least), max(lowest_score(least), HIGHEST) + 3, 2)
        ]
        return ladder[min(trials.within_suspicions(ladder, most, on), len(ladder) - 1)]

    for sensor in SENSORS:
        rule = raised(sensor, "alone", 0.5, share, sensor)
    if rule.patrol_s:
        for sensor, part in zip(SENSORS, (share / 2, share), strict=True):
            own = getattr(rule, sensor)
            rule = raised(sensor, "strong", max(own.alone, own.threshold), part, "both")
    return rule


def _shifted(trials: Trials, rule: RuleSettings, budget: Budget, factor: float) -> RuleSettings:
    """Moves all thresholds together, so that the sensitivities are in order on any input."""

    def by(steps: int) -> RuleSettings:
        def moved(chance: float, times: int = 1) -> float:
            return as_threshold(lowest_score(chance) + times * steps)

        return rule.but(
            sound=rule.sound.but(threshold=moved(rule.sound.threshold)),
            picture=rule.picture.but(threshold=moved(rule.picture.threshold)),
            joint=rule.joint and moved(rule.joint, 2),
        )

    # At most one logit down, so that each sensor keeps a say.
    shifts = range(-STEPS_PER_LOGIT, 1) if factor > 1 else range(0, HIGHEST, RUNG // 2)
    ladder = [by(steps) for steps in shifts]
    return ladder[min(trials.within_alarms(ladder, _shares(budget, factor)), len(ladder) - 1)]


def _shares(budget: Budget, factor: float = 1) -> Shares:
    return {"slideshow": budget.slideshow * factor, "fixed": budget.fixed * factor}


def _figures(trials: Trials, rule: RuleSettings) -> dict[str, Any]:
    catch = trials.catch(rule)
    shares: dict[str, Any] = {
        "recall": catch.recall,
        "false": trials.false_shares(rule),
        "one_sided": trials.one_sided_shares(rule),
    }
    return {
        **{name: {k: round(v, 4) for k, v in each.items()} for name, each in shares.items()},
        "latency_s": catch.latency_s and round(catch.latency_s, 1),
        "looks_per_hour": round(trials.looks_per_hour(rule)),
    }
