import pytest

from emberwatch.errors import EmberwatchError
from emberwatch.server.desk import Desk
from emberwatch.server.duty import fleet
from emberwatch.server.outlets.courier import Courier, couriers
from emberwatch.server.service import running
from tests.server import parts
from tests.server.forest import Clock, Forest
from tests.server.parts import until


@pytest.fixture
def forest(settings, sink):
    return Forest(Desk(settings(notify=[sink.url], public_url="https://fire.test"), Clock()))


def drain(forest, sink):
    while Courier(sink.url, 1).deliver(forest.desk):
        pass


def test_a_notice_says_what_where_and_when(forest, sink):
    with forest.desk.shift() as shift:
        fleet.enlist(shift, {"oak": (fleet.read_name("Old\r\noak\0"), (43.3, 11.2))})
    forest.send("oak", "alarm")
    drain(forest, sink)
    [notice] = sink.notices
    assert (notice["title"], notice["type"]) == ("Fire alarm at Old oak", "failure")
    for part in ("43.30000, 11.20000", "sound 90%, picture 80%", "2027-07-01 09:00:00"):
        assert part in notice["message"]
    assert notice["message"].endswith("https://fire.test/incidents/1")


def test_a_name_stays_text_for_a_service_that_takes_html(sink):
    assert Courier(f"{sink.url}?format=html", 1).send("incident", "Fire", "<a href=x>oak</a>")
    assert "&lt;a" in sink.notices[0]["message"]


def test_a_destination_that_comes_back_gets_the_alarm_first_and_no_pile_of_repeats(forest, sink):
    sink.up = False
    forest.send("flat", "heartbeat", battery=2)
    forest.wait(600)
    forest.send("oak", "alarm")
    for _ in range(5):
        forest.wait(600, step=600)
        drain(forest, sink)
    sink.up = True
    forest.desk = Desk(forest.desk.settings, forest.clock)  # As after a restart.
    forest.wait(120)
    drain(forest, sink)
    assert [notice["title"] for notice in sink.notices] == [
        "Fire alarm at oak",
        "Not acknowledged: Fire alarm at oak",
        "Emberwatch: 1 node in trouble",
    ]


def test_a_hung_destination_holds_up_no_other(settings, mosquitto, sink):
    with parts.sink() as hung:
        hung.held = True
        notify = [f"{hung.url}?rto=120", sink.url]
        with running(settings(mqtt=mosquitto.url, notify=notify)) as server:
            for device in ("oak", "elm"):
                Forest(server.desk).send(device, "alarm")
            until(lambda: len(sink.notices) == 2)
            assert hung.notices == []
            hung.held = False
            until(lambda: len(hung.notices) == 2)


def test_a_bad_destination_is_refused_without_showing_it():
    with pytest.raises(EmberwatchError, match="destination 1 is not") as error:
        couriers(["nosuch://hunter2"])
    assert "hunter2" not in str(error.value)


def test_a_test_notice_from_the_command_line(emberwatch, sink):
    with parts.sink() as dead:
        dead.up = False
        result = emberwatch("admin", "test-notice", "--notify", dead.url, "--notify", sink.url)
    assert (result.returncode, len(sink.notices)) == (1, 1)
    assert "1: JSON did not take" in result.stderr
    assert "2: JSON took" in result.stdout
    assert "secret-path" not in result.stdout + result.stderr
