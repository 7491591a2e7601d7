import time
from pathlib import Path

import numpy as np
import pytest

from emberwatch import Detector, EmberwatchError, Fault, Heard, Looked, Recovered, watch
from emberwatch.detect import health
from emberwatch.media import live, sources
from emberwatch.media.sources import open_source
from emberwatch.urls import without_password
from tests.media.files import bundle_with, noise, time_on, write_sound
from tests.media.rtsp import VIDEO, NetworkCamera

BUNDLE = bundle_with(1e-9)


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(live, "STALL_S", 2.0)
    monkeypatch.setattr(live, "RETRY_S", 0.2)
    monkeypatch.setattr(sources, "LATE_S", 1.5)
    monkeypatch.setitem(health.PATIENCE_S, "stalled", 2)


def until(batches, wanted):
    deadline = time.monotonic() + 60
    for events in batches:
        if found := [event for event in events if wanted(event)]:
            return found[0]
        assert time.monotonic() < deadline
    raise AssertionError("the source ended")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_stream_gives_both_sensors_over_one_connection():
    with NetworkCamera() as camera, open_source(camera.url, camera.url) as source:
        assert (source.microphone, source.live_camera, source.problems) == (True, True, [])
        detector = Detector(BUNDLE, source.camera, live=True)
        batches = source.drive(detector)
        assert until(batches, lambda event: isinstance(event, Heard)).time_s == 4
        assert until(batches, lambda event: isinstance(event, Looked)).time_s >= 6
        assert camera.plays == 1


def test_a_look_is_fresh_however_long_nobody_looked():
    with NetworkCamera(VIDEO) as camera, open_source(camera.url, camera.url) as source:
        assert not source.microphone
        for moment in (camera.shown + 1.5, camera.shown + 3):
            wait_for(lambda moment=moment: camera.shown >= moment)
            asked_at = camera.shown
            assert time_on(source.camera(0)) - 1 > asked_at - 0.5


@pytest.mark.parametrize("trouble", ["stalls", "vanishes"])
def test_a_lost_stream_is_a_fault_and_is_opened_again(trouble):
    with NetworkCamera() as camera, open_source(camera.url, None) as source:
        batches = source.drive(Detector(BUNDLE))
        camera.muted, camera.down = {"sound"}, trouble == "vanishes"
        fault = until(batches, lambda event: isinstance(event, Fault))
        assert (fault.sensor, fault.reason) == ("sound", "stalled")
        assert "s3cret" not in str(source.problems)
        wait_for(lambda: camera.down or camera.plays > 1)
        camera.muted, camera.down = set(), False
        assert until(batches, lambda event: isinstance(event, Recovered)).time_s > fault.time_s
        assert camera.plays > 1


def test_one_stalled_track_gives_no_old_frame_and_reopens_the_stream(monkeypatch):
    monkeypatch.setattr(live, "LOOK_S", 1.0)
    with NetworkCamera() as camera, open_source(camera.url, camera.url) as source:
        wait_for(lambda: source.camera(0) is not None)
        camera.muted = {"video"}
        wait_for(lambda: camera.plays > 1)
        assert source.camera(0) is None
        camera.muted = set()
        wait_for(lambda: source.camera(0) is not None)


def test_a_stream_that_is_down_at_first_is_tried_again():
    with NetworkCamera() as camera:
        camera.down = True
        with open_source(camera.url, camera.url) as source:
            assert source.problems
            assert source.camera(0) is None
            camera.down = False
            wait_for(lambda: source.camera(0) is not None)
            assert not source.problems


def test_a_wrong_password_is_named_but_not_shown():
    with NetworkCamera() as camera, pytest.raises(EmberwatchError) as caught:
        list(watch(BUNDLE, camera.url.replace("s3cret", "mistyped")))
    assert "401" in str(caught.value)
    assert "mistyped" not in str(caught.value)


def test_a_recording_beside_a_live_camera_is_played_in_real_time(tmp_path):
    with NetworkCamera(VIDEO) as camera:
        start = time.monotonic()
        *_, summary = watch(
            BUNDLE, sound=write_sound(tmp_path / "a.wav", noise(2)), camera=camera.url
        )
    assert summary.seconds == 2 <= time.monotonic() - start


def test_alsa_finds_the_systems_devices():
    if not Path("/usr/share/alsa/alsa.conf").exists():
        pytest.skip("needs libasound2-data")
    with open_source("alsa:null", "alsa:null") as source:
        assert (source.problems, source.microphone, source.camera) == ([], True, None)


def test_alsa_is_read_through_the_real_library(tmp_path, monkeypatch):
    samples, raw = noise(3), tmp_path / "in.raw"
    raw.write_bytes(samples.repeat(6).tobytes())  # As 48 kHz stereo.
    (tmp_path / "alsa.conf").write_text(
        f'pcm.forest {{ type file slave.pcm.type null file "/dev/null" infile "{raw}" }}'
    )
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    feed = live.Feed(
        "alsa:forest", live.live_address("alsa:forest"), set(), sound=True, video=False
    )
    try:
        heard = feed.sound(wait_s=30)
    finally:
        feed.close()
    assert np.std(heard) == pytest.approx(np.std(samples), rel=0.2)


def test_names_of_live_sources():
    for name, kind, device in (
        ("alsa:plughw:1,0", "alsa", "plughw:1,0"),
        ("v4l2:/dev/video2", "v4l2", "/dev/video2"),
        ("/dev/video0", "v4l2", "/dev/video0"),
        ("RTSP://camera.invalid/Main", "rtsp", "rtsp://camera.invalid/Main"),
    ):
        assert live.live_address(name)[:2] == (kind, device)
    assert live.live_address("12:30.wav") is None
    with pytest.raises(EmberwatchError, match=r"me:\*\*\*@.*only RTSP"):
        live.live_address("http://me:s3cret@camera.invalid/a.mjpg")


def test_a_missing_camera_device_is_named(tmp_path):
    with pytest.raises(EmberwatchError, match="video0: No such file"):
        list(watch(BUNDLE, f"v4l2:{tmp_path}/video0"))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://me:s3cret@host:554/a", "rtsp://me:***@host:554/a"),
        ("mqtt://me@site:p@ss/w#rd@host", "mqtt://me@site:***@host"),
        ("redis://:s3cret@host", "redis://:***@host"),
        ("rtsp://host/user=me&password=s3cret&a=1", "rtsp://host/user=me&password=***&a=1"),
        ("rtsp://me@host:554/a", "rtsp://me@host:554/a"),
        ("pass=1:2@3.wav", "pass=1:2@3.wav"),
    ],
)
def test_passwords_are_never_shown(url, shown):
    assert without_password(url) == shown
