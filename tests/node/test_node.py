import numpy as np
import pytest

from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.node.node import Node
from emberwatch.radio.message import Downlink
from tests.media.files import bundle_with, noise
from tests.node.world import World

FRAME = np.random.default_rng(0).integers(0, 256, (96, 96), np.uint8)
SECOND, SILENCE = noise(1), np.zeros(SAMPLE_RATE, np.int16)


@pytest.fixture(scope="module")
def bundle():
    """It finds no fire, unless its sensitivity is high: then it always does."""
    return bundle_with(1 - 1e-9).but(sensitivities={"high": bundle_with(1e-9).rule()})


def run(world, node, seconds, sound=SECOND):
    for _ in range(seconds):
        world.now += 1
        node.step(world.now, node.detector.hear(sound))


def test_a_sensitivity_from_the_server_holds_until_the_settings_change(bundle, tmp_path):
    world = World(file=tmp_path / "outbox", data_rate=5)
    world.air.queue_downlink(Downlink("sensitivity", 2).encode())
    run(world, Node(bundle, world.outbox, world.modem, lambda _: FRAME), 200)
    assert world.of("alarm")[0].sensitivity == "high"
    for configured, expected in [("normal", "high"), ("high", "high"), ("normal", "normal")]:
        world.start()
        node = Node(bundle, world.outbox, world.modem, sensitivity=configured)
        assert node.status.sensitivity == expected
        world.outbox.save()


@pytest.mark.parametrize("index", [1, 3, 999])
def test_an_uncalibrated_sensitivity_is_ignored(bundle, index, caplog):
    world = World()
    world.air.queue_downlink(Downlink("sensitivity", index).encode())
    run(world, node := Node(bundle, world.outbox, world.modem), 200)
    assert node.status.sensitivity == "normal"
    assert f"no sensitivity number {index}" in caplog.text


@pytest.mark.parametrize("command", ["close", "dismiss"])
@pytest.mark.parametrize(("closed", "reminders"), [(0, 0), (255, 1)])
def test_closing_stops_the_reminders_of_that_episode_only(bundle, command, closed, reminders):
    world = World(data_rate=5)
    world.outbox.ledger.episode = 255
    node = Node(bundle, world.outbox, world.modem, lambda _: FRAME, sensitivity="high")
    run(world, node, 30)
    world.air.queue_downlink(Downlink(command, closed).encode())
    run(world, node, 330)
    assert len(world.of("reminder")) == reminders


def test_a_dead_microphone_and_its_return_are_told(bundle):
    world = World(data_rate=5)
    node = Node(bundle, world.outbox, world.modem, battery=lambda: 41.9)
    run(world, node, 200)
    run(world, node, 30, SILENCE)
    run(world, node, 10)
    told = [(up.sound_fault, up.picture_fault, up.battery) for up in world.of("heartbeat")]
    assert told == [(None, "absent", 42), ("dead", "absent", 42), (None, "absent", 42)]
