from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from emberwatch import Alarm, Ended, Reminder, Report, Suspected
from emberwatch.detect.episodes import CLOSED_S, LAPSE_S, LONGEST_REMINDER_S, Episodes
from emberwatch.detect.rule import Finding
from tests.detect.script import CALM, FIRE, Script, news, only

CONFIRMED, HEARD = Finding(True, 9000, 9000), Finding(False, 9000, None)


def told(episodes, finding, start, end):
    return [r for now in range(start, end, 10) for r in episodes.update(now, finding)]


def test_a_long_fire_is_one_episode_with_ever_rarer_reminders():
    reports = only(Report, Script(FIRE, FIRE).run(4 * 3600))
    assert [type(report) for report in reports] == [Alarm] + [Reminder] * (len(reports) - 1)
    assert {report.episode for report in reports} == {1}
    pauses = [b.time_s - a.time_s for a, b in pairwise(reports)]
    assert pauses == sorted(pauses)
    assert pauses[0] < 330
    assert LONGEST_REMINDER_S <= pauses[-1] < LONGEST_REMINDER_S + 30


def test_an_episode_ends_and_a_later_fire_is_a_new_one():
    def twice(now):
        return FIRE if now < 20 or now >= 1000 else CALM

    events = Script(twice, twice).run(1030, last_episode=41)
    assert news(events) == [(Alarm, 18), (Ended, 18 + LAPSE_S), (Alarm, 1014)]
    assert [report.episode for report in only(Report, events)] == [42, 42, 43]


def test_a_suspicion_that_is_confirmed_alarms_within_its_episode():
    episodes = Episodes()
    reports = told(episodes, HEARD, 0, 100) + told(episodes, CONFIRMED, 100, 200)
    assert [(type(r), r.episode) for r in reports] == [(Suspected, 1), (Alarm, 1)]


def test_rain_that_holds_an_episode_open_cannot_hide_a_new_fire():
    episodes = Episodes()
    told(episodes, CONFIRMED, 0, 10)
    told(episodes, HEARD, 10, 5000)
    assert news(told(episodes, CONFIRMED, 5000, 5100)) == [(Ended, 5000), (Alarm, 5000)]


def test_a_closed_episode_is_quiet_for_an_hour_at_most():
    episodes = Episodes()
    told(episodes, CONFIRMED, 0, 10)
    episodes.close(10)
    again = 10 + CLOSED_S
    assert news(told(episodes, CONFIRMED, 10, again + 10)) == [(Ended, again), (Alarm, again)]


def test_closing_a_suspicion_does_not_mute_an_alarm():
    episodes = Episodes()
    told(episodes, HEARD, 0, 10)
    episodes.close(10)
    assert news(told(episodes, CONFIRMED, 20, 30)) == [(Ended, 20), (Alarm, 20)]


@given(st.lists(st.tuples(st.integers(1, 400), st.sampled_from([None, HEARD, CONFIRMED]))))
def test_episodes_open_before_they_go_on_and_alarm_at_most_once(steps):
    episodes, now, reports = Episodes(), 0, []
    for pause, finding in steps:
        now += pause
        reports += episodes.update(now, finding)
    assert {report.episode for report in reports} == set(range(1, episodes.number + 1))
    assert bool(only(Alarm, reports)) == any(finding == CONFIRMED for _, finding in steps)
    for number in range(1, episodes.number + 1):
        kinds = [type(report) for report in reports if report.episode == number]
        assert kinds[0] in (Alarm, Suspected)
        assert kinds.count(Alarm) <= 1
        assert Ended not in kinds[:-1]
