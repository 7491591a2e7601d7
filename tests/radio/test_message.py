from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch import Alarm, Ended, Reminder, Suspected
from emberwatch.radio.layout import UPLINK
from emberwatch.radio.message import Downlink, MessageError, Uplink

TABLES = {field.name: field.values for field in UPLINK}
WORDS = ("kind", "sound_fault", "picture_fault", "sensitivity")
OLDEST_S, LATEST_S = TABLES["age_s"][-2], TABLES["next_s"][-2]

uplinks = st.builds(
    Uplink,
    sequence=st.integers(0, 2**20),
    episode=st.integers(0, 1000),
    sound=st.none() | st.floats(0, 1),
    picture=st.none() | st.floats(0, 1),
    age_s=st.none() | st.floats(0, OLDEST_S),
    battery=st.none() | st.floats(0, 100),
    next_s=st.none() | st.floats(0, LATEST_S),
    **{name: st.sampled_from(TABLES[name]) for name in WORDS},
)


@given(uplinks)
def test_an_uplink_fits_nine_bytes_and_survives_them(sent):
    payload = sent.encode()
    got = Uplink.decode(payload)
    assert len(payload) == 9
    assert got.encode() == payload
    assert all(getattr(got, name) == getattr(sent, name) for name in WORDS)
    assert (got.sequence, got.episode) == (sent.sequence % 2**16, sent.episode % 2**8)
    assert (got.sound, got.picture) == pytest.approx((sent.sound, sent.picture), abs=0.00501)
    assert got.battery == pytest.approx(sent.battery, abs=1.001)
    assert got.age_s is sent.age_s is None or abs(got.age_s - sent.age_s) <= 0.51 + sent.age_s / 30
    assert got.next_s is sent.next_s is None or sent.next_s <= got.next_s


def test_the_bytes_of_version_one_never_change():
    alarm = Uplink("alarm", 1, episode=1, sound=0.9, picture=1.0)
    assert alarm.encode().hex() == "26d6400010100cc07f"
    assert Downlink("close", 0x1234).encode().hex() == "211234"


def test_numbers_beyond_their_tables_saturate():
    got = Uplink.decode(Uplink("alarm", 0, age_s=1e12, battery=-3, next_s=1e12).encode())
    assert (got.age_s, got.battery, got.next_s) == (OLDEST_S, 0, LATEST_S)
    assert min(OLDEST_S, LATEST_S) > 24 * 3600


@given(st.binary(max_size=12) | st.binary(min_size=8, max_size=8).map(b"\x24".__add__))
def test_any_bytes_decode_exactly_or_are_refused(payload):
    for message in (Uplink, Downlink):
        with suppress(MessageError):
            assert message.decode(payload).encode() == payload


@pytest.mark.parametrize(
    ("payload", "cause"),
    [("26d6", "2 bytes"), ("46d6400010100cc07f", "version 2"), ("3ed6400010100cc07f", "no kind")],
)
def test_a_foreign_payload_is_refused_with_its_cause(payload, cause):
    with pytest.raises(MessageError, match=cause):
        Uplink.decode(bytes.fromhex(payload))


@given(st.sampled_from(["receipt", "close", "sensitivity", "dismiss"]), st.integers(0, 2**16 - 1))
def test_a_downlink_survives_its_bytes(command, value):
    assert Downlink.decode(Downlink(command, value).encode()) == Downlink(command, value)


@pytest.mark.parametrize(
    ("report", "kind"),
    [
        (Alarm(0, 7, 0.9, None), "alarm"),
        (Suspected(0, 7, 0.9, None), "suspected"),
        (Reminder(0, 7, 0.9, None, alarmed=True), "reminder"),
        (Reminder(0, 7, 0.9, None, alarmed=False), "suspected"),
        (Ended(0, 7, 0.9, None), "end"),
    ],
)
def test_each_report_has_its_kind(report, kind):
    assert Uplink.of(report, 3, battery=50) == Uplink(kind, 3, 7, 0.9, None, battery=50)
