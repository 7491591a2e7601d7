import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch import Alarm, Heard, Looked, Report, Suspected
from emberwatch.detect.scores import HIGHEST, LOWEST, lowest_score, probability, verdict
from emberwatch.detect.settings import DutyCycle
from tests.detect.script import CALM, FIRE, PAPER, Script, during, news, only, times, view

chances = st.lists(st.sampled_from([CALM, 0.7, FIRE, 0.99]), min_size=41, max_size=41)


def test_it_looks_at_once_then_every_four_seconds_and_alarms_with_both_means():
    events = Script(lambda now: 0.9 if now == 4 else 0.98, FIRE).run(18)
    assert times(Looked, events) == [6, 10, 14, 18]
    (alarm,) = only(Report, events)
    assert (type(alarm), alarm.time_s, alarm.episode) == (Alarm, 18, 1)
    assert (alarm.sound, alarm.picture) == pytest.approx((0.94, FIRE), abs=0.005)


def test_broken_runs_of_sound_wake_nothing():
    events = Script(lambda now: FIRE if now % 4 else CALM, FIRE).run(100)
    assert only(Looked | Report, events) == []


def test_a_failed_look_sends_it_back_to_listening():
    events = Script(FIRE, during(10, 11, CALM, FIRE)).run(26)
    assert times(Looked, events) == [6, 10, 14, 18, 22, 26]
    assert news(events) == [(Alarm, 26)]


def test_a_run_of_looks_finishes_though_the_sound_stops():
    assert news(Script(during(0, 7), FIRE).run(30)) == [(Alarm, 18)]


@pytest.mark.parametrize("senses", [{"sound": FIRE}, {"picture": FIRE}])
def test_with_the_papers_rule_one_sensor_of_two_is_not_enough(senses):
    assert news(Script(**senses).run(600)) == []


def test_a_lone_sensor_suspects_and_the_other_has_no_say():
    (heard,) = only(Report, Script(FIRE).run(30, camera=False))
    (seen,) = only(Report, Script(picture=FIRE).run(30, microphone=False))
    assert (type(heard), heard.time_s, heard.picture) == (Suspected, 6, None)
    assert (type(seen), seen.time_s, seen.sound) == (Suspected, 12, None)


def test_a_lone_sensor_may_have_a_higher_threshold():
    rule = PAPER.but(sound=PAPER.sound.but(alone=0.98))
    assert news(Script(FIRE).run(30, rule, camera=False)) == []
    assert news(Script(0.99).run(30, rule, camera=False)) == [(Suspected, 6)]


def test_strong_evidence_suspects_against_the_other_sensor():
    loud = PAPER.but(sound=PAPER.sound.but(strong=0.98))
    assert news(Script(0.99).run(30, loud)) == [(Suspected, 6)]
    patrol = PAPER.but(picture=PAPER.picture.but(strong=0.98, count=1), patrol_s=60)
    events = Script(picture=during(70, 999, 0.99, FIRE)).run(130, patrol)
    assert (times(Looked, events), news(events)) == ([0, 60, 120], [(Suspected, 120)])


def test_a_mean_forgives_one_weak_window():
    script = Script(lambda now: 0.999 if now % 4 else 0.6, FIRE)
    assert times(Alarm, script.run(30, PAPER.but(sound=PAPER.sound.but(combine="mean")))) == [18]
    assert times(Alarm, script.run(30)) == []


def test_quiet_sound_confirms_no_picture_while_a_mean_is_still_filling():
    rule = PAPER.but(
        sound=PAPER.sound.but(combine="mean", count=6, threshold=0.4),
        picture=PAPER.picture.but(count=1),
    )
    assert news(Script(0.15, FIRE).run(60, rule)) == []
    assert news(Script(0.45, FIRE).run(60, rule)) == [(Alarm, 4)]


def test_the_camera_rests_after_a_look_in_vain_unless_the_sound_grows_enough():
    rule = PAPER.but(
        sound=PAPER.sound.but(combine="mean", count=1),
        picture=PAPER.picture.but(count=1),
        joint=0.99,
        rest_s=30,
    )
    assert times(Looked, Script(FIRE, CALM).run(70, rule)) == [4, 34, 64]
    events = Script(during(20, 99, 0.99, 0.85), 0.85).run(22, rule)
    assert (times(Looked, events), news(events)) == ([4, 20], [(Alarm, 20)])


def test_the_quiet_before_a_fire_does_not_lower_its_reported_probability():
    rule = PAPER.but(sound=PAPER.sound.but(combine="mean", count=4, threshold=0.5))
    (alarm,) = only(Alarm, Script(during(20, 99, 0.999, 0.2), FIRE).run(40, rule))
    assert alarm.sound == pytest.approx(0.999, abs=0.001)


def test_two_weak_findings_fall_short_of_the_joint_threshold():
    rule = PAPER.but(joint=0.99)
    assert news(Script(0.85, 0.85).run(60, rule)) == []
    assert news(Script(0.85, 0.99).run(60, rule)) == [(Alarm, 18)]


def test_a_lamp_goes_stale_and_a_fire_beside_it_does_not():
    rule = PAPER.but(stale_s=60, patrol_s=30)
    rain = during(200, 9999)
    assert news(Script(rain, FIRE, camera=view()).run(3600, rule)) == []

    def then_fire(now):
        return view(scene=now if now >= 1000 else 0)

    (alarm_s,) = times(Alarm, Script(rain, FIRE, camera=then_fire).run(1100, rule))
    assert 1000 < alarm_s <= 1020


def test_a_duty_cycle_sleeps_in_quiet_and_stays_awake_for_a_fire():
    rule = PAPER.but(duty=DutyCycle(listen_s=4, period_s=60))
    quiet = Script()
    assert times(Heard, quiet.run(130, rule)) == [4, 64, 124]
    assert quiet.listened == [2, 4, 62, 64, 122, 124]
    assert news(Script(during(30, 999), FIRE).run(130, rule)) == [(Alarm, 78)]


@given(chances, chances)
def test_an_alarm_always_follows_two_good_windows_and_four_good_looks(sound, picture):
    events = Script(lambda now: sound[now // 2], lambda now: picture[now // 2]).run(80)
    for now in times(Alarm, events):
        assert all(picture[at // 2] >= 0.823 for at in range(now - 12, now + 1, 4))
        assert all(sound[at // 2] >= 0.808 for at in (now - 14, now - 12))


@given(chances, chances, st.integers(0, 28))
def test_a_lasting_fire_is_found_whatever_came_before(sound, picture, start):
    def then_fire(scores):
        return lambda now: FIRE if now >= 2 * start else scores[now // 2]

    assert only(Alarm, Script(then_fire(sound), then_fire(picture)).run(2 * start + 20))


def test_scores_and_probabilities_agree():
    assert all(lowest_score(probability(s)) == s for s in range(LOWEST, HIGHEST + 1))
    assert [verdict(p) for p in (0.39, 0.4, 0.6, 0.61)] == [
        *("no fire", "uncertain", "uncertain", "fire")
    ]
