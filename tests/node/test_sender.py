import random
from itertools import pairwise

import pytest

from emberwatch.detect.events import Alarm, Ended, Reminder, Suspected
from emberwatch.node.sender import Status
from emberwatch.radio.message import Downlink
from tests.node.world import FIRMWARES, World, network

DAY = 86_400
both = pytest.mark.parametrize("firmware", FIRMWARES[1:])


def alarm(episode=1):
    return Alarm(0, episode, 0.9, 0.8)


@pytest.mark.parametrize("firmware", FIRMWARES)
def test_an_alarm_goes_at_once_and_its_retry_fetches_the_receipt(firmware):
    world = World(firmware, data_rate=5).run(600)
    world.post(alarm())
    world.run(60)
    (sent_at, first), (_, retry) = world.heard[1:]
    assert sent_at <= 603
    assert (first.kind, first.sound, first.picture, first.battery) == ("alarm", 0.9, 0.8, 80)
    assert (retry.sequence, retry.episode, retry.sound) == (first.sequence, 1, 0.9)
    assert first.age_s <= 1
    assert 15 <= retry.age_s <= 25
    assert world.sender.settled


@both
def test_the_network_taking_an_alarm_is_not_delivery(firmware):
    world = World(firmware).run(600)
    world.server_up = False
    world.post(alarm())
    assert not world.run(1200).sender.settled
    world.server_up = True
    world.run(DAY, until=lambda: world.sender.settled)
    assert world.sender.settled
    assert world.of("alarm")[0].age_s < 2 * 1200


def test_a_receipt_for_another_sequence_or_a_foreign_downlink_changes_nothing():
    world = World(data_rate=5).run(60)
    world.server_up = False
    world.post(alarm())
    for payload in (Downlink("receipt", world.outbox.ledger.sequence + 1).encode(), b"+OK\r", b""):
        world.air.queue_downlink(payload)
    assert not world.run(300).sender.settled
    assert world.commands == []


def test_receipts_work_across_the_wrap_of_the_sequence():
    world = World(data_rate=5).run(60)
    world.outbox.ledger.sequence = 0xFFFF
    world.post(alarm(256))
    assert world.run(60).sender.settled
    assert (world.of("alarm")[0].sequence, world.of("alarm")[0].episode) == (0, 0)


@both
def test_after_an_outage_the_newest_alarm_goes_first_and_all_arrive(firmware):
    world = World(firmware, data_rate=5).run(60)
    world.server_up = False
    for episode in (1, 2, 3):
        world.post(alarm(episode))
        world.run(DAY / 4, step=5)
    world.server_up = True
    world.run(DAY, step=2, until=lambda: world.sender.settled)
    assert list(dict.fromkeys(each.episode for each in world.of("alarm"))) == [3, 2, 1]
    assert world.of("alarm")[0].age_s == pytest.approx(DAY / 4, rel=0.1)


@both
def test_an_alarm_that_mac_answers_displace_goes_next(firmware):
    world = World(firmware, data_rate=5).run(600)
    world.air.displace = 1
    world.post(alarm())
    world.run(30)
    assert world.heard[1][1].kind == "alarm"


@both
@pytest.mark.parametrize("rate", [0, 3, 5])
def test_a_windy_day_keeps_fair_use_and_every_promise(firmware, rate):
    world = World(firmware, data_rate=rate)
    for episode in range(100):
        world.post(Suspected(0, episode, 0.9, 0.1))
        world.run(300, step=3)
        world.post(Reminder(0, episode, 0.9, 0.1, alarmed=False))
        world.run(300, step=3)
        world.post(Ended(0, episode, None, None))
        world.run(360, step=3)
    assert world.most_airtime_s(DAY) <= 30
    assert world.broken_promises() == []
    assert len(world.of("suspected")) >= 6
    world.post(alarm(101))
    assert world.run(160).of("alarm")


def test_a_flapping_sensor_keeps_fair_use():
    world = World()
    for turn in range(150):
        world.status = Status(picture_fault=[None, "stalled", "blank"][turn % 3])
        world.run(600, step=5)
    assert world.most_airtime_s(DAY) <= 30


def drained(world):
    world.outbox.ledger.budget.fair_us = 0
    return world


@pytest.mark.parametrize(("minutes", "repeated"), [(15, 0), (45, 0), (300, 3)])
def test_at_sf12_a_long_suspicion_leaves_room_for_its_end(minutes, repeated):
    world = World().run(600)
    world.post(Suspected(0, 1, 0.9, None))
    for _ in range(minutes // 5):
        world.run(300, step=3)
        world.post(Reminder(0, 1, 0.9, None, alarmed=False))
    world.run(300, step=3).post(Ended(0, 1, None, None))
    assert world.run(5).of("end")
    first, again, *repeats = [each.sequence for each in world.of("suspected")]
    assert first == again
    assert len(set(repeats)) == len(repeats) == repeated


@both
@pytest.mark.parametrize("joined", [True, False])
@pytest.mark.parametrize(("fault", "sent"), [(None, 0), ("absent", 2), ("blank", 2)])
def test_suspected_exceeds_fair_use_if_nothing_can_confirm_it(firmware, joined, fault, sent):
    world = World(firmware)
    world.status = Status(picture_fault=fault)
    drained(world.run(600 * joined)).post(Suspected(0, 1, 0.9, None))
    assert len(world.run(600).of("suspected")) == sent


def test_at_sf12_six_suspicions_a_day_each_go_at_once_within_fair_use():
    world = World().run(600)
    for episode in range(18):
        world.post(Suspected(0, episode, 0.9, None))
        assert world.run(20).of("suspected")[-1].episode == episode
        world.run(400, step=4).post(Ended(0, episode, None, None))
        world.run(DAY / 6 - 420, step=10)
    assert world.most_airtime_s(DAY) <= 30
    assert world.broken_promises() == []


def test_a_windy_night_on_one_sensor_tells_each_suspicion_at_once_within_the_law():
    world = World()
    world.status = Status(picture_fault="absent")
    for episode in range(60):
        world.run(310, step=2).post(Suspected(0, episode, 0.9, None))
        assert world.run(20).of("suspected")[-1].episode == episode
    assert world.most_airtime_s(3600) <= 36


def test_a_sensor_lost_during_a_suspicion_is_told_though_fair_use_is_spent():
    world = World().run(600)
    world.post(Suspected(0, 1, 0.9, None))
    drained(drained(world.run(10)).run(600)).status = Status(picture_fault="stalled")
    assert world.run(5).heard[-1][1].picture_fault == "stalled"


@both
def test_a_power_cut_keeps_a_short_promise_though_fair_use_is_spent(firmware, tmp_path):
    world = World(firmware, tmp_path / "outbox").run(600)
    world.post(Suspected(0, 1, 0.9, None))
    drained(world.run(10)).outbox.save()
    promised_at, promise = world.heard[-1]
    world.air.reset()
    world.start(boot="second")
    assert world.run(promise.next_s).heard[-1][0] > promised_at
    assert promise.next_s < 180


def test_brown_outs_spend_no_more_than_fair_use_and_a_long_promise_outlives_them(tmp_path):
    world = drained(World("arduino-1.2.4", tmp_path / "outbox").run(600))
    world.outbox.save()
    for boot in range(20):
        world.air.reset()
        world.start(boot=str(boot))
        world.run(60)
    [(_, promise)] = world.heard
    assert len(world.run(promise.next_s, step=5).heard) == 2


@pytest.mark.parametrize(("rate", "heartbeats"), [(0, 8), (5, 95)])
def test_a_quiet_day(rate, heartbeats):
    world = World(data_rate=rate).run(2 * DAY, step=5)
    assert sum(t > DAY for t, _ in world.heard) == pytest.approx(heartbeats, abs=1)
    assert world.broken_promises() == []


@both
def test_a_storm_of_alarms_never_breaks_the_law(firmware):
    world = World(firmware)
    world.server_up = False
    for episode in range(60):
        world.post(alarm(episode))
        world.run(180, step=2)
    assert 25 < world.most_airtime_s(3600) <= 36


def test_us915_keeps_the_dwell_time():
    world = World(to=network("US915"))
    world.post(alarm())
    assert world.run(300).sender.settled
    assert max(us for _, us in world.air.frames) <= 400_000


@pytest.mark.parametrize(("rate", "soon"), [(0, 180), (5, 140)])
def test_suspected_promises_a_message_soon_and_goes_twice(rate, soon):
    world = World(data_rate=rate).run(DAY / 4, step=5)
    world.post(Suspected(0, 1, 0.9, None))
    world.run(3600)
    first, second = world.of("suspected")
    assert first.next_s <= soon
    assert first.sequence == second.sequence
    assert world.broken_promises() == []


def test_the_end_follows_its_alarm_and_the_pauses_grow_back():
    world = World(data_rate=5).run(60)
    world.post(Suspected(0, 1, 0.9, 0.1))
    world.post(alarm())
    world.run(4000)
    promises = [uplink.next_s for uplink in world.of("heartbeat")[1:]]
    assert all(first <= second for first, second in pairwise(promises))
    assert promises[0] < 200 < 900 < promises[-1]
    world.post(alarm(2))
    world.post(Reminder(0, 2, 0.9, 0.8, alarmed=True))
    world.post(Ended(0, 2, None, None))
    assert [uplink.kind for _, uplink in world.run(60).heard[-3:]] == ["alarm", "alarm", "end"]
    assert not world.of("suspected")


def test_a_new_fault_is_told_promptly_even_at_sf12():
    world = World().run(600)
    world.status = Status(sound_fault="dead")
    assert world.run(5).heard[-1][1].sound_fault == "dead"


@both
def test_a_network_that_has_forgotten_the_node_is_joined_again(firmware):
    world = World(firmware, data_rate=5).run(600)
    world.air.session_known = False
    world.post(alarm())
    assert world.run(1800).of("alarm")


def test_a_power_cut_keeps_the_alarm_the_numbers_and_the_airtime_but_not_the_age(tmp_path):
    world = World(file=tmp_path / "outbox").run(600)
    world.server_up = False
    world.post(alarm(7))
    world.run(60)
    sequence, spent = world.outbox.ledger.sequence, world.outbox.ledger.budget.fair_us
    world.now = 1e6
    world.air.read(4096)  # A retry may be in the air. It lands while the server is still down.
    world.server_up = True
    world.start(boot="second")
    assert world.outbox.ledger.budget.fair_us <= spent
    assert world.outbox.ledger.episode == 7
    first = world.run(600).of("alarm")[0]
    assert (first.sequence, first.age_s) == (sequence % 65536, None)
    world.post(alarm(8))
    assert world.run(600).of("alarm")[-1].sequence != first.sequence


@both
def test_no_alarm_is_lost_to_restarts_resets_and_30_percent_loss(firmware, tmp_path):
    world, chance = World(firmware, tmp_path / "outbox", data_rate=2, loss=0.3), random.Random(1)
    boot = 0
    for episode in range(30):
        world.post(alarm(episode))
        world.run(chance.expovariate(1 / 200))
        if chance.random() < 0.3:
            boot += 1
            world.air.reset()
        world.start(boot=str(boot))
    world.run(10 * DAY, step=5, until=lambda: world.sender.settled)
    assert {each.episode for each in world.of("alarm")} == set(range(30))
    assert world.sender.settled
    assert world.most_airtime_s(3600) <= 36
