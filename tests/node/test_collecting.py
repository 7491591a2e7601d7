import os
import shutil
import stat
import time
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from emberwatch.corpus.adding import add
from emberwatch.corpus.files import MOMENT
from emberwatch.corpus.manifest import Corpus
from emberwatch.media.sound import read_sound
from emberwatch.node import moments as module
from emberwatch.node.collector import Collector, Moment
from emberwatch.node.config import CollectConfig
from emberwatch.node.moments import DAY_S, TIDY_EVERY_S, Moments
from emberwatch.node.node import Node
from emberwatch.radio.message import Downlink
from tests.media.files import bundle_with, noise
from tests.node.world import World

FRAME = np.random.default_rng(0).integers(0, 256, (96, 96), np.uint8)
GMTIME = time.gmtime
ON = CollectConfig(on=True)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "collected"


def burn(folder, config=ON, command=None, at=40, seconds=100):
    """A node that takes everything for fire, in episode 256, which goes by 0."""
    world = World(data_rate=5)
    world.outbox.ledger.episode = 255
    with closing(Moments(folder, config)) as moments:
        node = Node(bundle_with(1e-9), world.outbox, world.modem, lambda _: FRAME, moments=moments)
        for second in range(seconds):
            if command and second == at:
                world.air.queue_downlink(command.encode())
            world.now += 1
            node.step(world.now, node.detector.hear(noise(1, second)))
    return world


def keep(folder, numbers, config=ON):
    with closing(Moments(folder, config)) as moments:
        for episode in numbers:
            moments.keep(Moment(noise(10), [], episode))


def episodes(folder):
    """Oldest first, by their episodes."""
    files = sorted(folder.rglob("*.wav"), key=lambda file: file.name)
    return [MOMENT.fullmatch(file.name)["episode"] for file in files]


def test_nothing_is_kept_by_default(folder):
    assert burn(folder, CollectConfig()).of("alarm")
    assert not folder.exists()


def test_an_alarms_sound_and_frames_are_kept_for_the_owner_alone(folder):
    burn(folder, seconds=30)
    assert episodes(folder) == ["256"]
    sound = read_sound(next(folder.rglob("*.wav")))
    assert np.array_equal(sound, np.concatenate([noise(1, s) for s in range(len(sound) // 16_000)]))
    assert len(list(folder.rglob("*.png"))) == 4
    for path in (folder, *folder.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)


@pytest.mark.parametrize(("threshold", "expected"), [(1e-9, 2), (1 - 1e-9, 0)])
def test_wakes_are_kept_once_a_minute_and_patrols_are_not(threshold, expected):
    rule = bundle_with(1 - 1e-9).rule().but(sound=bundle_with(threshold).rule().sound, patrol_s=20)
    collector = Collector(bundle_with(0.5).but(rule=rule), lambda _: FRAME)
    kept = [m for s in range(120) for m in collector.collect(collector.hear(noise(1, s)), "normal")]
    assert [(m.episode, bool(m.frames)) for m in kept] == [(None, True)] * expected


def test_a_stalled_microphones_old_sound_is_not_kept():
    collector = Collector(bundle_with(1e-9), lambda _: FRAME)
    collector.hear(noise(1))
    kept = [m for s in range(2, 200) for m in collector.collect(collector.wait(s), "normal")]
    assert [(len(m.sound), len(m.frames)) for m in kept] == [(0, 4)]


@pytest.mark.parametrize("command", [Downlink("close", 0), Downlink("dismiss", 255)])
def test_only_that_episodes_dismissal_labels_it(folder, command):
    burn(folder, command=command, seconds=400)
    assert [path.name for path in folder.iterdir()] == ["unlabelled"]


def test_a_false_alarm_becomes_private_no_fire_data(folder, tmp_path):
    burn(folder, command=Downlink("dismiss", 0), seconds=400)
    assert episodes(folder / "no_fire")[:2] == ["256", "256"]
    assert episodes(folder / "unlabelled"), "nobody has judged what came after"
    assert not add(tmp_path / "corpus", [folder]).problems
    items = Corpus.load([tmp_path / "corpus"]).items
    assert {(item.sensor, item.fire) for item in items} == {("sound", False), ("picture", False)}
    assert len({item.group for item in items}) == 2
    assert {stat.S_IMODE(item.path.stat().st_mode) for item in items} == {0o600}


def test_an_earlier_outboxs_episode_of_that_number_is_not_labelled(folder):
    keep(folder, [7, 9, None, 7, 8])
    with closing(Moments(folder, CollectConfig())) as moments:
        moments.dismiss(7)
    assert episodes(folder / "no_fire") == ["7"]
    assert episodes(folder / "unlabelled") == ["7", "9", None, "8"]


def test_moments_of_0_1_0_are_still_labelled_and_no_name_is_used_again(folder, monkeypatch):
    (folder / "unlabelled").mkdir(parents=True)
    (folder / "unlabelled/moment-000001-episode-7.wav").write_bytes(b"old")
    with closing(Moments(folder, CollectConfig())) as moments:
        moments.dismiss(7)
    assert (folder / "no_fire/moment-000001-episode-7.wav").read_bytes() == b"old"
    for day, expected in [(1, "moment-19700102000000.wav"), (2, "moment-19700103000000.wav")]:
        shutil.rmtree(folder)
        monkeypatch.setattr(time, "gmtime", partial(GMTIME, day * DAY_S))
        keep(folder, [None])
        assert [file.name for file in folder.rglob("*.wav")] == [expected]


def test_a_dismissal_from_before_the_alarm_labels_nothing_and_mutes_nothing(folder):
    world = burn(folder, command=Downlink("dismiss", 0), at=0, seconds=400)
    assert world.of("reminder")
    assert not (folder / "no_fire").exists()


def test_the_quota_drops_mere_wakes_first_and_never_the_owners_files(folder):
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    keep(folder, [1, 2, None, None, 3, 4], ON.but(quota_mb=1))
    assert episodes(folder) == ["2", "3", "4"]
    assert (folder / "notes.txt").exists()


@pytest.mark.parametrize("age_days", [31, -2])
def test_old_moments_go_while_idle_and_off(folder, age_days):
    keep(folder, [1, 2])
    with closing(Moments(folder, CollectConfig())) as moments:
        moments.tidy(0)
        then = time.time() - age_days * DAY_S
        os.utime(min(folder.rglob("*.wav")), (then, then))
        moments.tidy(TIDY_EVERY_S)
    assert episodes(folder) == ["2"]


def test_a_nearly_full_disk_is_left_to_the_outbox(folder, monkeypatch, caplog):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    assert burn(folder).of("alarm")
    assert not episodes(folder)
    assert caplog.text.count("nearly full") == 1


def test_a_write_that_fails_leaves_nothing_and_costs_no_alarm(folder, monkeypatch, caplog):
    def fill_up(path, flags):
        if path.endswith("-2.png"):
            raise OSError(28, "No space left on device")
        return os.open(path, flags)

    monkeypatch.setattr(module, "_for_the_owner", fill_up)
    assert burn(folder).of("alarm")
    assert not list(folder.rglob("moment-*"))
    assert "No space left" in caplog.text


def test_the_command_collects_once_told_to(settings, terminal, emberwatch, tmp_path):
    modem = terminal("arduino-1.2.4", data_rate=5)
    done = emberwatch(
        "node", "run", settings(modem.table, more="[collect]\non = true"), timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert len(episodes(tmp_path / "state/collected/unlabelled")) == 1
