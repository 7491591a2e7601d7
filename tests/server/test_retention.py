from emberwatch.server.duty import retention

DAY = 86400


def ten_days(forest):
    for day in range(10):
        forest.send("oak", "heartbeat")
        if day < 2:
            forest.send("oak", "alarm", episode=day + 1)
            forest.send("oak", "end", episode=day + 1)
        forest.clock.now += DAY


def kinds(forest):
    return [message["kind"] for message in reversed(forest.items("messages"))]


def test_nothing_is_deleted_unless_asked(forest):
    ten_days(forest)
    forest.wait(3650 * DAY, step=365 * DAY)
    assert len(kinds(forest)) == 14


def test_only_old_heartbeats_go_a_few_at_a_time(forest, monkeypatch):
    monkeypatch.setattr(retention, "AT_ONCE", 3)
    forest.desk.settings.keep_heartbeats = 3.5
    ten_days(forest)
    forest.wait(1)
    assert len(kinds(forest)) == 13
    forest.wait(10, step=1)
    assert kinds(forest) == ["alarm", "end"] * 2 + ["heartbeat"] * 3
    assert len(forest.items("incidents")) == 2


def test_a_messages_number_is_never_used_twice(forest):
    forest.desk.settings.keep_heartbeats = 1
    for number in (1, 2, 3):
        forest.send("oak", "heartbeat")
        forest.wait(4 * DAY, step=DAY)
        assert [message["id"] for message in forest.items("messages")] == [number]
