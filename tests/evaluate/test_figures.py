import numpy as np
import pytest
from sklearn import metrics

from emberwatch.detect.settings import DutyCycle
from emberwatch.evaluate import rates
from emberwatch.evaluate.continuous import Continuous
from emberwatch.evaluate.material import Material, Size
from emberwatch.evaluate.networks import sound_figures
from emberwatch.evaluate.sections import film_figures
from tests.evaluate import made


def scores(apart, spread, rule=made.ROW):
    material = Material(made.corpus(), "validation")
    return made.scores_class(apart, spread)(made.bundle(rule), material, Size(30, 60, hours=24))


def test_network_figures_agree_with_scikit_learn():
    own = scores(20, 30)
    fire, score = np.array([(w.item.fire, w.score) for w in own.windows]).T
    false, found, _ = metrics.roc_curve(fire, score, drop_intermediate=False)
    figures = sound_figures(own)
    for name, value in {
        "auc": metrics.roc_auc_score(fire, score),
        "balanced_accuracy": metrics.balanced_accuracy_score(fire, score >= 0),
        "misses": 1 - found[false <= 0.05].max(),
    }.items():
        assert figures[name]["value"] == pytest.approx(value, abs=1e-4)
        assert figures[name]["low"] < value < figures[name]["high"]


def test_more_windows_of_the_same_recordings_do_not_narrow_an_interval():
    hits, groups = [True, False] * 10, [str(number) for number in range(20)]
    many = rates.rate(hits * 50, groups * 50)
    assert many == rates.mean(hits, groups)
    assert many["high"] - many["low"] > 0.35


def test_no_event_is_not_certainty():
    assert rates.rate([False] * 100, list(map(str, range(100))))["high"] == pytest.approx(
        0.036, abs=1e-3
    )
    assert rates.count_per(0, 1)["high"] == pytest.approx(3.69, abs=0.01)


def test_perfect_networks_alarm_as_soon_as_the_rule_can():
    figures = film_figures(scores(100, 0), "slideshow")
    assert (figures["recall"]["value"], figures["false"]["value"]) == (1, 0)
    assert figures["latency_s"]["value"] == 4 + 2 + 4  # Two windows, then a second look.
    assert figures["looks_per_quiet_hour"] == 0


def test_inverted_networks_alarm_in_every_quiet_section():
    figures = film_figures(scores(-100, 0), "fixed")
    assert figures["alarms_per_day"]["value"] == 720
    assert figures["latency_s"] is None
    assert figures["sensors"]["both"]["accuracy"]["value"] == 0


def test_the_continuous_film_times_fires_from_their_onset():
    film = Continuous(scores(100, 0))
    figures = film.figures(made.ROW)
    assert figures["fires"] > 10
    assert (figures["found"]["value"], figures["delay_s"]["value"]) == (1, 10)
    assert figures["false_episodes"] == figures["repeated_alarms"] == 0

    sleepy = film.figures(made.ROW.but(duty=DutyCycle(listen_s=12, period_s=120)))
    assert sleepy["found"]["value"] == 1
    assert 30 < sleepy["delay_s"]["value"] < 90
    assert 0.1 < sleepy["listening"] < 0.35


def test_the_continuous_film_counts_a_latched_alarm_once_and_shows_its_reminders():
    figures = Continuous(scores(-100, 0)).figures(made.ROW)
    assert figures["found"]["value"] == 0
    assert figures["false_episodes"] <= figures["fires"] + 1
    assert figures["false_reminders_per_day"]["value"] > figures["false_episodes_per_day"]["value"]
