import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from emberwatch.radio.message import Downlink, Uplink
from emberwatch.server.duty import fleet
from emberwatch.server.duty.places import centre, distance_m
from emberwatch.server.store.schema import Incident
from tests.server.events import chirpstack
from tests.server.forest import HEARS, SEES


def causes(forest):
    return [incident["cause"] for incident in forest.items("incidents")]


def test_one_fire_is_one_incident_between_its_nodes(forest):
    forest.place(oak=0, elm=800, ash=1600, far=9000)
    for device in ("oak", "elm", "ash", "far", "unplaced", "adrift"):
        forest.send(device, "alarm")
        forest.send(device, "reminder")
    *others, fire = forest.items("incidents")
    assert fire["devices"] == ["oak", "elm", "ash"]
    assert distance_m((fire["latitude"], fire["longitude"]), (43 + 800 / 111_195, 11)) < 1
    assert fire["radius_m"] == 900
    assert [i["devices"] for i in others] == [["adrift"], ["unplaced"], ["far"]]
    assert len(forest.notices()) == 4


@pytest.mark.parametrize("together", [False, True])
def test_one_fire_is_one_incident_in_whatever_order_its_nodes_report(forest, together):
    metres = {"a": 0, "b": 1600, "c": 3200, "d": 2400, "e": 800}
    forest.place(**metres)
    alarms = [(f"emberwatch/{d}/up", Uplink("alarm", 1, 1, 0.9, 0.9).encode()) for d in metres]
    for batch in [alarms] if together else [[alarm] for alarm in alarms]:
        forest.publish(*batch)
    [fire] = forest.items("incidents")
    assert (fire["id"], fire["devices"], fire["radius_m"]) == (1, list(metres), 1700)
    assert [incident.merged_into for incident in forest.rows(Incident)] == [None, 1, 1]
    forest.wait(900)
    kinds = ["incident"] * (1 if together else 3) + ["repeat"]
    assert [(n.kind, n.incident_id) for n in forest.notices()] == [(kind, 1) for kind in kinds]
    forest.close(outcome="fire")
    assert {d for d, downlink in forest.downlinks() if downlink.command == "close"} == set(metres)


@pytest.mark.parametrize(
    ("acknowledged", "kept", "state"),
    [([1], 2, "open"), ([2], 1, "open"), ([1, 2], 1, "acknowledged")],
)
def test_a_merge_loses_no_alarm_and_acknowledges_nothing(forest, acknowledged, kept, state):
    forest.place(oak=0, elm=800, ash=1600)
    forest.send("oak", "suspected", picture_fault="blank", **HEARS)
    forest.wait(60)
    forest.send("ash", "alarm")
    began = forest.items("incidents")[-1]["started_at"]
    for number in acknowledged:
        forest.acknowledge(number)
    forest.send("elm", "suspected", picture_fault="blank", **HEARS)
    forest.wait(600)
    [fire] = forest.items("incidents")
    assert (fire["id"], fire["state"], fire["cause"]) == (kept, state, "alarm")
    assert fire["started_at"] == began
    assert (
        f"New: Incident {3 - kept} grew together with this one"
        in forest.notices("repeat", "update")[0].body
    )


def test_a_closed_incident_is_never_merged(forest):
    forest.place(oak=0, elm=800, ash=1600)
    forest.send("oak", "alarm")
    forest.send("ash", "alarm")
    forest.close(1)
    forest.send("elm", "alarm")
    assert [i["devices"] for i in forest.items("incidents")] == [["ash", "elm"], ["oak"]]


def test_neighbours_across_the_date_line_share_an_incident(forest):
    with forest.desk.shift() as shift:
        fleet.enlist(shift, {"west": ("", (-16.8, 179.999)), "east": ("", (-16.8, -179.999))})
    forest.send("west", "alarm")
    forest.send("east", "alarm")
    assert [abs(i["longitude"]) for i in forest.items("incidents")] == [180]


@given(st.floats(-85, 85), st.floats(-180, 180), st.floats(0.01, 2))
def test_the_centre_lies_between_its_places(north, east, weight):
    one, other = (north, east), (north + 0.01, east + 0.01)
    middle = centre([(one, 1), (other, weight)])
    way = distance_m(one, middle) + distance_m(middle, other)
    assert way == pytest.approx(distance_m(one, other), abs=0.1)


@pytest.mark.parametrize(("pause_h", "count"), [(2, 1), (4, 2)])
@pytest.mark.parametrize("second", ["oak", "elm"])
def test_a_forgotten_incident_does_not_swallow_the_next_fire(forest, pause_h, count, second):
    forest.place(oak=0, elm=100)
    forest.send("oak", "alarm")
    forest.acknowledge()
    forest.clock.now += pause_h * 3600
    forest.send(second, "alarm", episode=2)
    forest.wait(1)
    assert len(forest.items("incidents")) == count
    assert forest.notices("incident", "update")[1].at >= forest.clock() - 1


def test_a_notice_repeats_until_acknowledged(forest):
    forest.send("oak", "alarm")
    forest.wait(1500)
    forest.acknowledge()
    forest.wait(1500)
    assert [n.kind for n in forest.notices()] == ["incident", "repeat", "repeat"]


def test_an_acknowledged_incident_tells_of_growth_and_silence_without_a_flood(forest):
    forest.place(**{f"n{number}": 50 * number for number in range(30)})
    forest.send("n0", "alarm", next_s=300)
    forest.acknowledge()
    for number in range(1, 30):
        forest.send(f"n{number}", "alarm")
        forest.wait(10)
    forest.wait(1200)
    grown, silent = forest.notices("update", "repeat")
    assert "New: n1: fire both heard and seen" in grown.body
    assert "and 19 more" in grown.body
    assert "n0 fell silent" in silent.body


def test_a_reminder_stands_in_for_a_lost_alarm(forest):
    forest.send("oak", "reminder", sequence=2)
    forest.close()
    forest.send("oak", "alarm", sequence=1, age_s=400)
    assert causes(forest) == ["alarm"]


def test_a_night_of_rain_wakes_nobody(forest):
    forest.place(oak=0, elm=100, ash=200)
    for _ in range(8):
        for device in ("oak", "elm", "ash"):
            forest.send(device, "suspected", **HEARS)
        forest.wait(3600, step=900)
    assert forest.notices() == []


def test_an_old_timestamp_does_not_make_a_suspicion_look_silent(forest):
    forest.publish(chirpstack(Uplink("suspected", 1, 1, 0.9, next_s=300), at=1.6e9))
    forest.wait(60)
    assert causes(forest) == []


@pytest.mark.parametrize(
    "fields",
    [
        HEARS | {"picture_fault": "absent"},
        HEARS | {"picture_fault": "blank"},
        SEES | {"sound_fault": "dead"},
    ],
)
def test_a_suspicion_that_cannot_be_confirmed_wakes(forest, fields):
    forest.send("oak", "suspected", **fields)
    forest.send("oak", "suspected", **fields)
    assert causes(forest) == ["unconfirmable"]
    assert [n.title for n in forest.notices()] == ["Possible fire at oak"]


def test_a_suspicion_then_silence_wakes_but_one_lost_message_does_not(forest):
    forest.send("oak", "suspected", next_s=300, **HEARS)
    forest.wait(960)
    assert causes(forest) == []
    forest.wait(120)
    assert causes(forest) == ["silence"]


def test_silence_after_the_end_of_a_suspicion_is_only_trouble(forest):
    forest.send("oak", "suspected", **HEARS)
    forest.send("oak", "end", next_s=300)
    forest.wait(1500)
    assert [notice.kind for notice in forest.notices()] == ["health"]


@pytest.mark.parametrize("kind", ["heartbeat", "end"])
def test_a_suspicion_then_a_new_fault_wakes(forest, kind):
    forest.send("oak", "suspected", **HEARS)
    forest.send("oak", kind, sound_fault="dead")
    assert causes(forest) == ["fault"]


def test_a_suspicion_that_waited_while_its_own_sensor_failed_wakes(forest):
    forest.send("oak", "suspected", age_s=200, sound_fault="dead", **HEARS)
    assert causes(forest) == ["fault"]


@pytest.mark.parametrize(("metres", "expected"), [(900, ["neighbours"]), (1100, [])])
@pytest.mark.parametrize("order", [(HEARS, SEES), (SEES, HEARS)])
def test_one_hears_and_a_neighbour_sees(forest, metres, expected, order):
    forest.place(oak=0, elm=metres)
    forest.send("oak", "suspected", **order[0])
    forest.wait(120)
    forest.send("elm", "suspected", **order[1])
    assert causes(forest) == expected
    assert all(i["devices"] == ["oak", "elm"] for i in forest.items("incidents"))


def test_neighbours_wake_people_however_often_they_were_wrong(forest):
    forest.place(oak=0, elm=100)
    for episode in range(1, 6):
        forest.wait(1800, step=1800)
        forest.send("oak", "suspected", episode, **SEES)
        forest.send("elm", "suspected", episode, **HEARS)
        forest.close(episode)
    assert causes(forest) == ["neighbours"] * 5
    assert len(forest.notices("incident")) == 5


def test_confirmation_is_told_at_once(forest):
    forest.send("oak", "suspected", picture_fault="blank", **HEARS)
    forest.acknowledge()
    forest.send("oak", "alarm")
    assert [n.title for n in forest.notices()][1:] == ["Update: Fire alarm at oak"]


@pytest.mark.parametrize(
    ("outcome", "last", "hours", "commands"),
    [
        ("fire", "reminder", 0, ["close"]),
        ("fire", "end", 0, []),
        ("false_alarm", "reminder", 0, ["dismiss"]),
        ("false_alarm", "end", 8, ["dismiss"]),
        ("false_alarm", "end", 25, []),
    ],
)
def test_closing_costs_a_node_one_downlink_at_most(forest, outcome, last, hours, commands):
    for episode in (5, 6, 7):
        forest.clock.now += 600
        forest.send("oak", "reminder", episode)
    forest.send("oak", last, 7)
    forest.clock.now += hours * 3600
    forest.close(outcome=outcome)
    assert forest.downlinks() == [("oak", Downlink(command, 7)) for command in commands]


def test_closing_tells_the_node_and_mutes_the_episode_for_an_hour(forest):
    forest.send("oak", "alarm", episode=7)
    forest.close()
    assert forest.downlinks()[-1] == ("oak", Downlink("dismiss", 7))
    forest.wait(3500, step=900)
    forest.send("oak", "reminder", episode=7)
    assert len(forest.notices()) == 1
    forest.wait(200)
    forest.send("oak", "reminder", episode=7)
    assert [i["state"] for i in forest.items("incidents")] == ["open", "closed"]


@pytest.mark.parametrize(
    ("device", "kind", "fields"),
    [
        ("elm", "alarm", {}),
        ("oak", "alarm", {"episode": 2}),
        ("oak", "alarm", {"sound": 0.7}),
        ("oak", "reminder", {"episode": 2}),
        ("oak", "reminder", {"sequence": 2}),  # It began again, and its alarm was lost.
    ],
)
def test_a_new_episode_or_another_node_wakes_again(forest, device, kind, fields):
    forest.place(oak=0, elm=100)
    forest.send("oak", "alarm", sequence=500)
    forest.close()
    forest.wait(400)
    forest.send(device, kind, **{"sequence": 501} | fields)
    assert len(forest.notices("incident")) == 2


@pytest.mark.parametrize("kind", ["alarm", "reminder"])
def test_closing_a_suspicion_does_not_mute_its_confirmation(forest, kind):
    forest.send("oak", "suspected", picture_fault="blank", **HEARS)
    forest.close()
    forest.send("oak", kind)
    assert causes(forest) == ["alarm", "unconfirmable"]


@pytest.mark.parametrize(
    ("fields", "woken"),
    [({}, []), ({"picture_fault": "blank"}, ["unconfirmable"]), ({"picture": 0.8}, ["alarm"])],
)
def test_after_the_mute_a_reminder_from_one_sensor_is_only_a_suspicion(forest, fields, woken):
    forest.send("oak", "alarm")
    forest.close()
    forest.wait(3700, step=3700)
    for _ in range(2):
        forest.send("oak", "reminder", **{"picture": None} | fields)
        assert causes(forest) == [*woken, "alarm"]
        forest.close(len(causes(forest)))
        forest.wait(600, step=600)


def test_a_reminder_from_one_sensor_still_stands_in_for_a_lost_alarm(forest):
    forest.send("oak", "reminder", picture=None)
    assert causes(forest) == ["alarm"]


def test_an_episode_outlasts_the_wrap_of_its_sequence(forest):
    forest.send("oak", "alarm", sequence=65535)
    forest.close()
    forest.wait(300)
    forest.send("oak", "reminder", sequence=0)
    assert len(forest.items("incidents")) == 1


STEP = st.tuples(
    st.sampled_from(["oak", "elm", "ash", "adrift"]),
    st.sampled_from(["alarm", "suspected", "reminder", "end", "heartbeat"]),
    st.integers(1, 2),
    st.integers(0, 4),
    st.sampled_from([40, 700, 20_000]),
    st.booleans(),
)


@hypothesis_settings(max_examples=25)
@given(st.lists(STEP, max_size=8))
def test_whatever_came_before_a_fresh_alarm_is_in_a_live_incident(forest, steps):
    forest.place(oak=0, elm=-800, ash=800)
    for device, kind, episode, sequence, pause, close in steps:
        forest.send(device, kind, episode, sequence=sequence, **SEES)
        forest.wait(pause, step=pause)
        for incident in forest.items("incidents") * close:
            forest.close(incident["id"])
    forest.wait(700, step=700)
    forest.send("oak", "alarm", sequence=1, **SEES)
    newest = forest.items("messages")[0]
    [incident] = [i for i in forest.items("incidents") if i["id"] == newest["incident"]]
    assert (newest["repeats"], incident["state"], incident["kind"]) == (0, "open", "alarm")
