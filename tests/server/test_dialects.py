import base64
import json

import pytest
from chirpstack_api import integration
from google.protobuf.json_format import Parse
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.radio.layout import PORT
from emberwatch.radio.message import Uplink
from emberwatch.server.intake.dialects import Arrival, read, wrap_downlink
from tests.server.events import ALARM, EUI, chirpstack, things_stack

DATA = base64.b64encode(ALARM.encode()).decode()
DECODED = Uplink.decode(ALARM.encode())
ROUTES = {
    chirpstack: f"application/forest/device/{EUI}/command/down",
    things_stack: f"v3/forest@ttn/devices/eui-{EUI}/down/push",
}


@pytest.mark.parametrize("wrap", ROUTES)
def test_mqtt_and_webhook_events_read_alike(wrap):
    topic, body = wrap(counter=7, at=1.8e9)
    arrival = read(body, topic)
    assert arrival == read(body)
    assert (arrival.device, arrival.uplink, arrival.route) == (EUI, DECODED, ROUTES[wrap])
    assert (arrival.frame_counter, arrival.rssi, arrival.snr) == (7, -97, 6.25)
    assert arrival.heard_at == 1.8e9


@pytest.mark.parametrize("wrap", ROUTES)
def test_a_missing_counter_is_zero(wrap):
    topic, body = wrap(counter=0)
    assert b"cnt" not in body.lower()
    assert read(body, topic).frame_counter == 0


def test_the_topic_names_the_device_of_a_minimal_event():
    event = {"data": DATA, "fPort": PORT}
    assert read(json.dumps(event).encode(), chirpstack()[0]).device == EUI
    event = {"uplink_message": {"frm_payload": DATA, "f_port": PORT}}
    assert read(json.dumps(event).encode(), "v3/forest/devices/oak/up").device == "forest_oak"


def test_our_own_nodes_are_answered_as_they_spell_their_topic():
    arrival = read(ALARM.encode(), f"emberwatch/{EUI.upper()}/up")
    assert (arrival.device, arrival.route) == (EUI, f"emberwatch/{EUI.upper()}/down")


def test_a_simulated_uplink_is_kept_apart_from_its_node(forest):
    forest.publish(things_stack(simulated=True), things_stack())
    real, exercise = forest.items("incidents")
    assert (real["devices"], exercise["headline"][:8]) == ([EUI], "Exercise")
    assert len(forest.downlinks()) == 1


@pytest.mark.parametrize(
    ("event", "why"),
    [
        (chirpstack(port=2), "foreign"),
        (chirpstack(b"", port=0), "foreign"),
        (chirpstack(b"\x01\x02"), "foreign"),
        (chirpstack(b"\xff" * 9), "foreign"),
        (("emberwatch/oak/up", b"hello"), "foreign"),
        (("emberwatch/o k/up", ALARM.encode()), "junk"),
        (chirpstack(device="no device"), "junk"),
        *(
            ((chirpstack()[0], body), "junk")
            for body in (b"", b"\xff\xfe", b"[]", b"null", b"[" * 100_000, b" " * 300_000 + b"{}")
        ),
    ],
)
def test_what_is_not_ours_is_skipped(event, why):
    assert read(event[1], event[0]) == why


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@given(st.sampled_from(["time", "fCnt", "rxInfo", "devAddr", "deviceInfo", "object"]), JSON)
def test_no_odd_detail_costs_an_alarm(field, value):
    topic, body = chirpstack()
    arrival = read(json.dumps(json.loads(body) | {field: value}).encode(), topic)
    assert isinstance(arrival, Arrival)
    assert (arrival.device, arrival.uplink) == (EUI, DECODED)


def test_downlinks_take_each_network_servers_form():
    command = Parse(wrap_downlink(ROUTES[chirpstack], b"abc"), integration.DownlinkCommand())
    assert (command.dev_eui, command.f_port, command.data) == (EUI, PORT, b"abc")
    assert json.loads(wrap_downlink(ROUTES[things_stack], b"abc")) == {
        "downlinks": [{"f_port": PORT, "frm_payload": "YWJj", "priority": "NORMAL"}]
    }
    assert wrap_downlink("emberwatch/oak/down", b"abc") == b"abc"
