import json
import re
from dataclasses import asdict

import pytest
import quickjs
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.radio.layout import DOWNLINK, PORT, UPLINK, VERSION
from emberwatch.radio.message import Downlink, MessageError, Uplink


@pytest.fixture(scope="module")
def source(emberwatch):
    return emberwatch("codec").stdout


@pytest.fixture(scope="module")
def call(source):
    engine = quickjs.Context()
    engine.eval('"use strict";' + source)
    return lambda name, **given: json.loads(
        engine.eval(f"JSON.stringify({name}({json.dumps(given)}))")
    )


def messages(layout, record):
    fields = {
        field.name: st.sampled_from(field.values)
        if field.values
        else st.integers(0, 2**field.bits - 1)
        for field in layout[1:]
    }
    return st.builds(record, **fields)


def test_it_is_small_and_keeps_to_es5(source):
    assert len(source.encode()) < 40_960
    code = re.sub(r"//.*", "", source)
    assert not re.search(r"\b(let|const|class|BigInt)\b|=>|`|\.\.\.|\*\*|\.(includes|find)\(", code)


@given(messages(UPLINK, Uplink))
def test_uplinks_decode_as_in_python(call, uplink):
    assert call("decodeUplink", bytes=list(uplink.encode()), fPort=PORT) == {"data": asdict(uplink)}


@given(st.binary(max_size=12) | st.binary(min_size=9, max_size=9), st.booleans())
def test_any_bytes_get_the_same_verdict(call, payload, versioned):
    if payload and versioned:
        payload = bytes([VERSION << 5 | payload[0] & 31]) + payload[1:]
    for name, record in (("decodeUplink", Uplink), ("decodeDownlink", Downlink)):
        try:
            expected = {"data": asdict(record.decode(payload))}
        except MessageError as error:
            expected = {"errors": [str(error)]}
        assert call(name, bytes=list(payload), fPort=PORT) == expected


@given(messages(DOWNLINK, Downlink).filter(lambda d: d.command != "sensitivity" or d.value < 3))
def test_downlinks_go_both_ways(call, downlink):
    encoded = call("encodeDownlink", data=asdict(downlink))
    assert encoded == {"bytes": list(downlink.encode()), "fPort": PORT}
    assert call("decodeDownlink", **encoded) == {"data": asdict(downlink)}


def test_a_sensitivity_by_its_name(call):
    encoded = call("encodeDownlink", data={"command": "sensitivity", "value": "high"})
    assert Downlink.decode(bytes(encoded["bytes"])) == Downlink("sensitivity", 2)


@pytest.mark.parametrize(
    ("command", "value"),
    [("reboot", 1), ("close", -1), ("close", 1.5), ("close", "1"), ("receipt", 65_536)]
    + [("sensitivity", value) for value in (3, "max", None)],
)
def test_a_bad_downlink_is_refused(call, command, value):
    assert list(call("encodeDownlink", data={"command": command, "value": value})) == ["errors"]


def test_another_port_is_not_ours(call):
    payload = list(Uplink("alarm", 1).encode())
    assert call("decodeUplink", bytes=payload, fPort=2) == {"errors": ["port 2, not 17"]}
