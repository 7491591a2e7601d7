import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.radio import policy
from emberwatch.radio.airtime import OVERHEAD_BYTES, REGIONS, airtime_us
from emberwatch.radio.policy import Budget, Urgency

SF12 = REGIONS["EU868"].uplink_us(0)
AIRTIMES = st.sampled_from([REGIONS["EU868"].uplink_us(rate) for rate in range(6)])


@pytest.mark.parametrize(
    ("payload", "expected"),
    [(7, [56_576, 185_344, 370_688, 1_318_912]), (11, [61_696, 205_824, 370_688, 1_482_752])],
)
def test_airtime_is_the_published_one(payload, expected):
    assert [airtime_us(payload + OVERHEAD_BYTES, sf) for sf in (7, 9, 10, 12)] == expected


def test_no_frame_outlasts_the_dwell_time():
    region = REGIONS["US915"]
    assert max(region.join_us, *map(region.uplink_us, range(16))) <= region.dwell_us


def most_in_any(window_s, sent):
    return max(sum(us for t, us in sent if start <= t <= start + window_s) for start, _ in sent)


def send_as_soon_as_allowed(wishes):
    budget, now, sent = Budget(), 0, []
    for idle_s, airtime, urgency in wishes:
        budget.refill(now := now + idle_s)
        budget.refill(now := now + budget.wait_s(airtime, urgency))
        assert budget.wait_s(airtime, urgency) == 0
        budget.spend(airtime)
        sent.append((now, airtime))
    return sent


def wishes(urgencies):
    wish = st.tuples(st.sampled_from([0, 0, 5, 4000]), AIRTIMES, st.sampled_from(urgencies))
    return st.lists(wish, min_size=1, max_size=4).map(lambda few: few * 40)


@given(wishes(list(Urgency)))
def test_no_hour_exceeds_one_percent(wishes):
    assert most_in_any(3600, send_as_soon_as_allowed(wishes)) <= 33_000_000


@given(wishes([Urgency.SUSPECTED, Urgency.PROMPT, Urgency.FAULT, Urgency.ROUTINE]))
def test_no_day_exceeds_fair_use_without_alarms(wishes):
    assert most_in_any(86_400, send_as_soon_as_allowed(wishes)) <= 30_000_000


@pytest.mark.parametrize("urgency", list(Urgency)[1:])
def test_each_urgency_leaves_room_for_more_pressing_news(urgency):
    budget = Budget()
    while not budget.wait_s(SF12, urgency):
        budget.spend(SF12)
    assert budget.wait_s(SF12, Urgency.ALARM) == 0
    budget.legal_us = policy.LEGAL_BURST_US
    while not budget.wait_s(SF12, max(urgency, Urgency.SUSPECTED)):
        budget.spend(SF12)
        budget.legal_us = policy.LEGAL_BURST_US
    above = {Urgency.ROUTINE: Urgency.FAULT, Urgency.FAULT: Urgency.SUSPECTED}
    assert budget.wait_s(SF12, above.get(urgency, Urgency(urgency - 1))) == 0


def test_the_heartbeat_follows_the_data_rate():
    intervals = [policy.heartbeat_s(REGIONS["EU868"].uplink_us(rate)) for rate in range(6)]
    assert intervals == [10_745, 5_373, 2_687, 1_492, 900, 900]


def test_retries_back_off_to_the_heartbeat():
    pauses = [policy.retry_s(tries, 0, sequence=0) for tries in (1, 2, 3, 6, 7, 10_000)]
    assert pauses == [15, 30, 60, 480, 900, 900]


def test_the_promise_after_a_fire_is_short_though_fair_use_is_spent():
    assert policy.pause_s(Budget(fair_us=0), SF12, Urgency.ALARM, 0) == 149
    assert policy.pause_s(Budget(fair_us=0), SF12, Urgency.OWED, 149) == policy.heartbeat_s(SF12)
    assert policy.pause_s(Budget(), 0, Urgency.OWED, 240) == 240
