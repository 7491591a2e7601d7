import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.detect.events import Alarm
from emberwatch.node import at
from emberwatch.node.field import open_serial
from emberwatch.node.modem import Modem
from tests.node.world import FIRMWARES, KEY, World, network

every = pytest.mark.parametrize("firmware", FIRMWARES)
ALARM = Alarm(0, 1, 0.9, 0.8)

# As the firmwares' sources print them.
SPOKEN = {
    b"+OK\r": at.Answer(),
    b"+OK\r\n\r\n": at.Answer(),
    b"+OK=ARD-078\r": at.Answer(value="ARD-078"),
    b"+DR=5\r": at.Answer(value="5"),
    b"+OK=5\r\n\n": at.Answer(value="5"),
    b"+ERR\r": at.Answer("ERR"),
    b"+ERR_NO_NETWORK\r": at.Answer("ERR_NO_NETWORK"),
    b"+ERR=-18\r\n\r\n": at.Answer("ERR=-18"),
    b"+EVENT=0,0": at.BOOTED,
    b"+EVENT=1,1\r": at.JOINED,
    b"+NOACK\r\n\r\n": at.NOACK,
    b"+RECV=17,3\r\n\n\r\n+\r": at.Received(17, b"\r\n+"),
    b"+RECV=2,4\r\n\r\n+OK\r": at.Received(2, b"+OK\r"),
    b"\x00\xff\xfe": None,
}


@given(st.lists(st.sampled_from(list(SPOKEN))), st.integers(1, 40))
def test_both_dialects_parse_in_any_chunking(spoken, size):
    data, parser = b"".join(spoken), at.Parser()
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    tokens = [token for chunk in chunks for token in parser.feed(chunk)]
    assert tokens == [SPOKEN[each] for each in spoken if SPOKEN[each]]


@every
@pytest.mark.parametrize("trouble", ["delay", "refusals", "reset", "hang"])
def test_an_alarm_outlasts(firmware, trouble):
    world = World(firmware, data_rate=5, delay_s=3 if trouble == "delay" else 0).run(300)
    world.post(ALARM)
    if trouble == "refusals":
        world.air.refuse = 5
    elif trouble == "hang":
        world.air.hung = True
        assert "did not answer" in world.run(60).modem.problem
        world.air.reset()
    elif trouble == "reset":
        world.run(1).air.reset()
    assert world.run(600).sender.settled
    assert world.modem.problem is None


def test_refusals_cost_no_airtime():
    world = World().run(600)
    before = world.outbox.ledger.budget.fair_us
    world.air.refuse = 99
    world.post(ALARM)
    world.run(100)
    world.air.refuse = 0
    world.run(20, until=lambda: world.of("alarm"))
    assert world.outbox.ledger.budget.fair_us == pytest.approx(before - 1_482_752, abs=50_000)


@every
def test_a_restart_keeps_the_session_unless_the_key_changed(firmware, tmp_path):
    world = World(firmware, tmp_path / "outbox", data_rate=5).run(600)
    frames = len(world.air.frames)
    world.start()
    assert len(world.run(100).air.frames) == frames + 1
    world.air.app_key, world.air.session_known = "ab" * 16, False
    world.network = network(key="ab" * 16)
    world.start()
    assert world.run(100).air.session_known


@every
def test_a_wrong_key_is_a_named_problem_and_no_key_is_logged(firmware, caplog):
    caplog.set_level(logging.DEBUG)
    world = World(firmware, to=network(key="ab" * 16)).run(86_400, step=5)
    assert world.modem.problem == "not joined to the network"
    assert world.most_airtime_s(3600) <= 37.6  # Arduino's own join back-off is 1% plus a frame.
    short = World(firmware, to=network(key=KEY[:30])).run(30)
    assert "refused AT+APPKEY" in short.modem.problem
    assert KEY[:8] not in caplog.text + repr(short.network)


@every
def test_an_alarm_does_not_wait_for_a_long_join_back_off(firmware):
    world = World(firmware, loss=1).run(2 * 86_400, step=20)
    world.air.loss = 0
    world.post(ALARM)
    assert world.run(240).of("alarm")


@pytest.mark.parametrize(
    ("firmware", "name", "mask"),
    [
        ("hardwario", "CHMASK", "00FF00000000000002"),
        ("arduino-1.2.4", "CHANMASK", "ff0000000000000000020000"),
    ],
)
def test_us915_uses_the_gateways_sub_band(firmware, name, mask):
    world = World(firmware, to=network("US915", sub_band=2)).run(60)
    assert world.air.settings[name] == mask
    assert world.of("heartbeat")


@pytest.mark.parametrize("loss", [0, 1])
def test_a_confirmed_uplink(loss):
    world = World().run(300)
    world.air.loss, world.server_up = loss, False
    world.modem.send(b"123456789", confirmed=True)
    world.modem.poll(world.now)
    world.now += 10
    world.modem.poll(world.now)
    assert world.modem.acknowledged is (not loss)


def test_a_missing_port_is_tried_again(tmp_path):
    world = World()
    ports = iter([lambda: open_serial(str(tmp_path / "ttyUSB9")), lambda: world.air])
    modem = Modem(lambda: next(ports)(), network())
    modem.poll(0)
    assert "ttyUSB9" in modem.problem
    for second in range(10):
        modem.poll(second)
    assert modem.device_eui == "70b3d57ed0000001"
