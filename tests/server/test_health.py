from emberwatch.server.duty import fleet, health
from emberwatch.server.store.schema import Node
from tests.server.forest import HEARS


def test_silent_faulty_and_flat_nodes_make_one_notice(forest):
    for number in range(30):
        forest.send(f"silent{number}", "heartbeat", next_s=60)
    forest.wait(120)
    forest.send("blind", "heartbeat", picture_fault="blank")
    forest.send("flat", "heartbeat", battery=10)
    forest.send("one-sensor", "heartbeat", picture_fault="absent", battery=90)
    forest.wait(7000, step=200)
    [notice] = forest.notices()
    assert notice.title == "Emberwatch: 32 nodes in trouble"
    assert notice.body.startswith("blind: camera blank\nflat: battery low\nsilent0: silent")
    assert "Of 33 nodes: 1 working" in notice.body


def test_a_flapping_node_is_told_hourly_at_most(forest):
    for _ in range(12):
        forest.send("oak", "heartbeat", next_s=60)
        forest.wait(900, step=150)
    assert 2 <= len(forest.notices()) <= 3


def test_a_retired_node_is_not_missed_until_it_speaks_again(forest):
    forest.send("oak", "heartbeat", next_s=60)
    with forest.desk.shift() as shift:
        fleet.retire(shift.db.get(Node, "oak"))
    forest.wait(900)
    assert forest.notices() == []
    forest.send("oak", "heartbeat", next_s=60)
    forest.wait(900)
    assert len(forest.notices("health")) == 1


def test_lost_intake_is_told_and_not_blamed_on_the_nodes(forest):
    forest.send("oak", "suspected", next_s=300, **HEARS)
    forest.wait(3000, problem="connection lost")
    forest.desk.patrol(resumed=True)
    forest.wait(900)
    titles = ["Emberwatch is NOT listening", "Emberwatch is listening again"]
    assert [notice.title for notice in forest.notices()] == titles
    forest.wait(240)
    assert [incident["cause"] for incident in forest.items("incidents")] == ["silence"]


def test_an_outage_is_not_added_to_the_patience_with_a_node_heard_since(forest):
    forest.clock.now += 7200
    forest.send("oak", "suspected", next_s=120, **HEARS)
    forest.desk.patrol(resumed=True)
    forest.wait(480)
    assert len(forest.notices("incident")) == 1


def test_a_filling_disk_is_told_once_a_day(forest, monkeypatch):
    forest.wait(60)
    assert forest.notices() == []
    monkeypatch.setattr(health, "LOW_DISK_MB", 10**12)
    forest.wait(30 * 3600, step=3600)
    first, second = forest.notices("health")
    assert (first.title, second.at - first.at) == ("Emberwatch: the disk is nearly full", 86400)
    assert "--keep-heartbeats" in first.body


def test_a_daily_digest_says_whether_it_still_watches(forest):
    forest.send("oak", "heartbeat", next_s=40_000)
    forest.wait(48 * 3600, step=3600)
    first, second = forest.notices("digest")
    assert (first.title, second.title) == (
        "Emberwatch is still watching",
        "Emberwatch hears no node",
    )
    assert second.at - first.at == 86400
