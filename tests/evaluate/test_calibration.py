from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from emberwatch.detect.events import Alarm, Suspected
from emberwatch.detect.scores import lowest_score
from emberwatch.detect.settings import DutyCycle, SensorRule
from emberwatch.errors import EmberwatchError
from emberwatch.evaluate import calibration
from emberwatch.evaluate.budget import Budget, allowed
from emberwatch.evaluate.families import as_threshold, family_of
from emberwatch.evaluate.material import Material, Size
from emberwatch.evaluate.playback import Playback
from emberwatch.evaluate.sections import film_figures
from emberwatch.evaluate.trials import Trials
from tests.evaluate import made

SIZE, BUDGET = Size(30, 150), Budget(0.02, 0.02, 0.05)
Made = made.scores_class(35, 25)


@pytest.fixture(scope="module", params=["row", "fused"])
def calibrated(request):
    bundle = made.bundle(made.ROW.but(duty=DutyCycle(listen_s=12, period_s=12)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(calibration, "Scores", Made)
        return calibration.calibrate(bundle, made.corpus(), BUDGET, family=request.param, size=SIZE)


def test_the_rule_keeps_to_the_budget_on_sections_that_did_not_choose_it(calibrated):
    scores = Made(calibrated, Material(made.corpus(), "validation", seed=5), Size(60, 400))
    for film in ("slideshow", "fixed"):
        figures = film_figures(scores, film)
        assert figures["false"]["value"] <= 0.02
        assert figures["false_suspected"]["value"] <= 0.05 * 1.5
        assert figures["recall"]["value"] > 0.6
        assert figures["looks_per_quiet_hour"] <= BUDGET.looks * 1.2


def test_it_records_how_the_rule_was_chosen(calibrated):
    record, rule = calibrated.settings.provenance["calibration"], calibrated.rule()
    assert (record["split"], record["family"]) == ("validation", family_of(rule))
    assert max(record["figures"]["normal"]["one_sided"].values()) < 0.3
    assert rule.duty == DutyCycle(listen_s=12, period_s=12)
    assert rule.sound.alone and rule.picture.alone  # noqa: PT018
    assert (rule.sound.strong is not None) == (record["family"] == "fused")


def test_sensitivities_are_in_order(calibrated):
    figures = calibrated.settings.provenance["calibration"]["figures"]
    for kind in ("recall", "false"):
        low, normal, high = (figures[name][kind]["slideshow"] for name in ("low", "normal", "high"))
        assert low <= normal <= high
        assert low < high


@pytest.fixture(scope="module")
def trials():
    material = Material(made.corpus(), "validation")
    return Trials(made.scores_class(0, 30)(made.bundle(), material, Size(20, 20)), 2)


thresholds = st.integers(-40, 60).map(as_threshold)
evidence = {
    "threshold": thresholds,
    "alone": st.none() | thresholds,
    "strong": st.none() | thresholds,
}
rules = st.builds(
    made.ROW.but,
    sound=st.builds(
        SensorRule, count=st.integers(1, 6), combine=st.sampled_from(["every", "mean"]), **evidence
    ),
    picture=st.builds(SensorRule, count=st.integers(1, 3), **evidence),
    joint=st.none() | thresholds,
    patrol_s=st.just(60),
)


@settings(max_examples=40)
@given(rules, st.sampled_from(["sound", "picture", "both"]))
def test_short_cuts_give_what_playing_every_section_gives(trials, rule, sensors):
    for film, reels in trials.fires.reels.items():
        times = {n: Playback(reel, rule).first(Alarm) for n, reel in enumerate(reels)}
        assert trials.fires.alarms_s(rule)[film] == {n: t for n, t in times.items() if t}
        suspects = {
            n
            for n, reel in enumerate(reels)
            if Playback(reel, rule, sensors).first(Suspected) is not None
        }
        assert suspects <= set(trials.fires.may_suspect(film, rule, sensors))
    for each in (rule, rule.but(sound=rule.sound.but(threshold=0.999))):
        looks = [Playback(reel, each).outcome().looks for reel in trials.quiet.first_take]
        assert trials.looks_per_hour(each) == pytest.approx(30 * fmean(looks))


@pytest.mark.parametrize("share", [0.1, 0.3, 0.6])
def test_the_first_rule_within_a_share_is_found(trials, share):
    sound = SensorRule(threshold=0.3, count=1)
    pictures = (SensorRule(threshold=as_threshold(seen), count=1) for seen in range(-60, 130, 5))
    ladder = [made.ROW.but(sound=sound, picture=picture) for picture in pictures]
    false = [round(trials.false_shares(rule)["fixed"] * 40) for rule in ladder]
    first = trials.within_alarms(ladder, {"fixed": share})
    assert false[first - 1] > allowed(share, 40) >= false[first]


def test_short_thresholds_stand_for_their_scores():
    assert all(lowest_score(as_threshold(score)) == score for score in range(-280, 300))


@pytest.mark.parametrize(("share", "sections"), [(0.005, 600), (0.005, 4000), (0.02, 4000)])
def test_the_margin_is_a_95_percent_bound(share, sections):
    most = allowed(share, sections)
    within, over = (binomtest(k, sections, share, alternative="less") for k in (most, most + 1))
    assert within.pvalue < 0.05 <= over.pvalue


@pytest.mark.parametrize(
    ("budget", "quiet", "cause"),
    [
        (Budget(), 20, "has 20 no-fire sound groups and 20 picture groups, and needs about 43"),
        (Budget.per_day(0.5), 200, r"that takes 4,314 \(144 h\), not 4,000"),
    ],
)
def test_too_little_material_says_how_much_is_needed(budget, quiet, cause):
    with pytest.raises(EmberwatchError, match=cause):
        calibration.calibrate(made.bundle(), made.corpus(quiet=quiet), budget)


def test_networks_that_find_nothing_are_refused(monkeypatch):
    monkeypatch.setattr(calibration, "Scores", made.scores_class(-100, 5))
    with pytest.raises(EmberwatchError, match="no row rule finds a fire"):
        calibration.calibrate(made.bundle(), made.corpus(), Budget(0.1, 0.1), size=Size(3, 10))


def test_the_papers_method_on_a_film(monkeypatch):
    monkeypatch.setattr(calibration, "Scores", made.scores_class(32, 0))
    runs = calibration.paper_runs(made.bundle(), made.corpus())
    rule = calibration.with_runs(made.bundle(), runs, {}).rule()
    assert rule.sound == rule.picture == SensorRule(threshold=0.88, count=1)
