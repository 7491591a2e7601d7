from dataclasses import replace

import pytest

from emberwatch.radio.message import Downlink
from emberwatch.server.text import iso
from tests.server.events import ALARM, EUI, chirpstack, eui, things_stack

both_dialects = pytest.mark.parametrize("wrap", [chirpstack, things_stack])


def over_ip(uplink=ALARM, **_):
    return "emberwatch/oak/up", uplink.encode()


@both_dialects
@pytest.mark.parametrize("closed", [False, True])
def test_one_uplink_again_48_s_later_is_one_message_and_one_notice(forest, wrap, closed):
    forest.publish(wrap(at=forest.clock()))
    if closed:
        forest.close()
    forest.wait(48)
    forest.publish(wrap(at=forest.clock()))
    assert [m["repeats"] for m in forest.items("messages")] == [1]
    assert len(forest.notices()) == 1


@pytest.mark.parametrize(("wrap", "receipts"), [(chirpstack, 4), (things_stack, 4), (over_ip, 7)])
def test_retries_count_once_and_a_lost_receipt_is_sent_again(forest, wrap, receipts):
    start, ages = forest.clock(), [0, 20, 95, 700, 5000, 90_000, None]
    for counter, age in enumerate(ages):
        forest.clock.now = start + (100_000 if age is None else age)
        forest.publish(wrap(replace(ALARM, age_s=age), counter=counter, at=forest.clock()))
    assert len(forest.items("messages")) == len(forest.items("incidents")) == 1
    assert [downlink for _, downlink in forest.downlinks()] == [Downlink("receipt", 1)] * receipts


@both_dialects
@pytest.mark.parametrize("tries", [[[0], [20]], [[0, 20, 50, 110, 230]]], ids=["live", "backlog"])
def test_only_one_receipt_is_ahead_of_a_close(forest, wrap, tries):
    start = forest.clock() - 300
    for ages in tries:
        forest.publish(*(wrap(replace(ALARM, age_s=a), counter=a, at=start + a) for a in ages))
    forest.close()
    assert [downlink.command for _, downlink in forest.downlinks()] == ["receipt", "dismiss"]


def test_only_alarms_get_receipts(forest):
    for kind in ("heartbeat", "suspected", "reminder", "end"):
        forest.send("oak", kind)
    assert forest.downlinks() == []


@both_dialects
def test_a_retry_after_a_reboot_is_a_repeat(forest, wrap):
    forest.publish(wrap(counter=40, at=forest.clock()))
    forest.wait(200)
    for session, age in enumerate([200, None, None]):
        forest.publish(wrap(replace(ALARM, age_s=age), at=forest.clock(), session=str(session)))
    assert len(forest.items("messages")) == 1


@both_dialects
def test_a_retry_may_overtake_its_original(forest, wrap):
    forest.publish(wrap(replace(ALARM, age_s=40), counter=6, at=forest.clock()))
    forest.publish(wrap(counter=5, at=forest.clock() - 40))
    assert len(forest.items("messages")) == 1


@pytest.mark.parametrize(
    ("wrap", "pause", "again"),
    [
        (chirpstack, 5, {"counter": 0}),
        (things_stack, 5, {"counter": 0}),
        (chirpstack, 5, {"counter": 9, "session": "new"}),
        (things_stack, 5, {"counter": 9, "session": "new"}),
        (chirpstack, 90, {"counter": 10}),
        (chirpstack, 900, {"counter": 9}),
        (over_ip, 90, {}),
    ],
)
def test_the_same_bytes_from_a_node_that_began_again_wake_people(forest, wrap, pause, again):
    forest.publish(wrap(counter=9, at=forest.clock()))
    forest.close()
    forest.wait(pause)
    forest.publish(wrap(at=forest.clock(), **again))
    assert len(forest.items("messages")) == len(forest.notices("incident")) == 2


def test_what_the_broker_delivers_again_after_a_long_outage_is_a_repeat(forest):
    forest.publish(over_ip())
    forest.clock.now += 7200
    forest.publish(over_ip(), redelivered=True)
    assert len(forest.items("messages")) == 1


def test_the_same_bytes_from_other_devices_are_other_alarms(forest):
    forest.publish(chirpstack(device=eui(1)), things_stack(device=eui(2)), chirpstack(device=EUI))
    assert [i["devices"] for i in forest.items("incidents")] == [[eui(2)], [eui(1)]]


@pytest.mark.parametrize(
    ("network_s", "age_s", "event_s", "late"),
    [(-2, 10, -12, False), (-1e8, 10, -1e8 - 10, True), (9999, 0, 0, False), (0, None, 0, True)],
)
def test_time_is_the_networks_less_the_age(forest, network_s, age_s, event_s, late):
    forest.publish(chirpstack(replace(ALARM, age_s=age_s), at=forest.clock() + network_s))
    [message], [incident] = forest.items("messages"), forest.items("incidents")
    assert message["event_at"] == incident["started_at"] == iso(forest.clock() + event_s)
    assert message["late"] == incident["late"] == late == ("late" in forest.notices()[0].body)


def test_a_retry_shows_how_long_an_undated_alarm_waited(forest):
    forest.publish(over_ip(), over_ip(replace(ALARM, age_s=1800)))
    assert [m["late"] for m in forest.items("messages")] == [True]
    assert "Reported late, 30 min after" in forest.notices()[0].body
