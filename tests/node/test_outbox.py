import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from emberwatch.detect.events import Alarm
from emberwatch.errors import EmberwatchError
from emberwatch.node.outbox import Outbox
from tests.node.world import World

FORMAT_1 = """
CREATE TABLE ledger (id INTEGER PRIMARY KEY, json BLOB NOT NULL);
CREATE TABLE waiting (sequence INTEGER PRIMARY KEY, json BLOB NOT NULL);
INSERT INTO ledger VALUES (1, '{"boot":"a","sequence":70000,"episode":300,"budget":{"at_s":5,
 "legal_us":1,"fair_us":2},"promised_s":9,"fire_s":5,"configured":"normal","sensitivity":"high"}');
INSERT INTO waiting VALUES (70000, '{"uplink":{"kind":"alarm","sequence":70000,"episode":300,
 "sound":0.9,"picture":0.8},"made_s":5,"due_s":20,"tries":1,"new":true}');
PRAGMA user_version = 1;
"""


def write(file, script):
    with closing(sqlite3.connect(file)) as db:
        db.executescript(script)
    return file


def test_every_alarm_survives_100_kills_and_30_percent_loss(tmp_path, request):
    command = [sys.executable, "-m", "tests.node.killing", tmp_path, "hardwario", "100"]
    subprocess.run(command, cwd=request.config.rootpath, check=True)
    posted, heard = ((tmp_path / name).read_text().splitlines() for name in ("posted", "heard"))
    assert len(posted) == len(set(posted)) >= 10
    assert set(posted) <= set(heard)
    assert not list(tmp_path.glob("*damaged*"))


def test_the_first_format_opens(tmp_path):
    with closing(Outbox(write(tmp_path / "outbox", FORMAT_1), boot="a")) as outbox:
        assert (outbox.next_sequence(), outbox.ledger.budget.fair_us) == (70_001, 2)
        assert (outbox.waiting[70_000].made_s, outbox.waiting[70_000].uplink.sound) == (5, 0.9)


def test_a_later_format_is_refused_and_kept(tmp_path):
    file = write(tmp_path / "outbox", "PRAGMA user_version = 2")
    before = file.read_bytes()
    with pytest.raises(EmberwatchError, match="later release"):
        Outbox(file)
    assert file.read_bytes() == before


def test_two_nodes_cannot_share_one(tmp_path):
    with closing(Outbox(tmp_path / "outbox")), pytest.raises(EmberwatchError, match="running node"):
        Outbox(tmp_path / "outbox")


def test_a_damaged_one_is_kept_aside_and_the_node_carries_on(tmp_path):
    for number in (1, 2):
        (tmp_path / "outbox").write_bytes(b"junk%d" % number * 999)
        Outbox(tmp_path / "outbox").close()
        assert (tmp_path / f"outbox.damaged-{number}").read_bytes() == b"junk%d" % number * 999


def test_a_wiped_one_does_not_count_from_the_same_start():
    ledgers = [Outbox(None).ledger for _ in range(20)]
    assert len({each.sequence for each in ledgers}) > 15
    assert len({each.episode for each in ledgers}) > 10


def test_an_alarm_goes_though_the_card_takes_no_writes(tmp_path, caplog):
    world = World(file=tmp_path / "outbox", data_rate=5).run(600)
    world.outbox._db.execute("PRAGMA query_only = 1")
    world.post(Alarm(0, 1, 0.9, 0.8))
    assert world.run(60).sender.settled
    assert world.of("alarm")
    assert "a power cut would now lose" in caplog.text
