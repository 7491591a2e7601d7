"""The real commands, with a modem on a pseudo-terminal or a real broker."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest
from PIL import Image

from emberwatch.detect.events import Alarm
from emberwatch.node.broker import Broker
from emberwatch.node.check import check
from emberwatch.node.field import open_serial
from emberwatch.node.modem import Modem
from emberwatch.node.outbox import Outbox
from emberwatch.node.sender import Sender, Status
from emberwatch.radio.message import Downlink, Uplink
from emberwatch.radio.mqtt import client_for
from tests.media.files import noise, write_sound
from tests.media.rtsp import NetworkCamera
from tests.node.world import FIRMWARES, KEY, network, wait_for

# Prints the peak memory and every byte written, to any file.
MEASURED = """
import atexit, pathlib
for name in ("status", "io"):
    atexit.register(lambda path=pathlib.Path("/proc/self", name): print(path.read_text()))
from emberwatch.cli.app import main
main()
"""


@contextmanager
def server(mosquitto):
    """Gives receipts, and the list of what it has heard."""

    def hear(client, _, message):
        heard.append(uplink := Uplink.decode(message.payload))
        if uplink.kind == "alarm":
            client.publish(
                "emberwatch/ridge/down", Downlink("receipt", uplink.sequence).encode(), 1
            )

    heard, subscribed, client = [], [], client_for(mosquitto.url)
    client.on_connect = lambda *_: client.subscribe("emberwatch/ridge/up", 1)
    client.on_subscribe, client.on_message = lambda *_: subscribed.append(True), hear
    client.loop_start()
    try:
        wait_for(lambda: subscribed)
        yield heard
    finally:
        client.disconnect()
        client.loop_stop()


def findings(file, wait_s=120):
    return {found.part: found for found in check(file, wait_s)}


def test_a_recording_raises_an_alarm_over_serial_and_waits_for_its_receipt(
    settings, terminal, emberwatch
):
    modem = terminal("arduino-1.2.4", data_rate=5)
    done = emberwatch("node", "run", settings(modem.table), timeout=300)
    assert done.returncode == 0, done.stderr
    assert [uplink.kind for uplink in modem.heard][:1] == ["alarm"]
    assert f"the server has alarm {modem.heard[0].sequence}" in done.stderr
    assert KEY not in done.stderr.lower()


@pytest.mark.parametrize("firmware", FIRMWARES[1:])
def test_the_driver_on_a_terminal_with_loss_delay_refusals_and_a_reset(terminal, firmware):
    plugged = terminal(firmware, data_rate=5, loss=0.3, delay_s=1, seed=2)
    plugged.air.refuse = 2
    with closing(Modem(lambda: open_serial(plugged.port), network())) as modem:
        sender = Sender(Outbox(None), modem)

        def settled():
            sender.step(20 * time.monotonic(), Status())
            return sender.settled

        for episode in (1, 2):
            sender.post(20 * time.monotonic(), Alarm(0, episode, 0.9, 0.8))
            wait_for(settled, 300)
            plugged.air.reset()
    assert {uplink.episode for uplink in plugged.heard if uplink.kind == "alarm"} == {1, 2}


def test_a_long_recording_leaves_no_sound_or_picture_on_disk(settings, mosquitto, tmp_path):
    write_sound(tmp_path / "long.wav", noise(600))
    file = settings(mosquitto.table, sound="long.wav")
    before = set(tmp_path.rglob("*"))
    environment = os.environ | dict.fromkeys(("HOME", "TMPDIR"), str(tmp_path))
    with server(mosquitto) as heard:
        command = [sys.executable, "-B", "-c", MEASURED, "node", "run", file]
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=tmp_path, env=environment, check=True
        )
    assert "alarm" in [uplink.kind for uplink in heard]
    assert "s3cret" not in done.stderr
    assert {path.name for path in set(tmp_path.rglob("*")) - before} <= {
        "state",
        "outbox.sqlite",
        "outbox.sqlite-journal",
    }
    assert (tmp_path / "state/outbox.sqlite").stat().st_size <= 16_384
    # The outbox rewrites its few pages; ten minutes of sound would be 19 MB.
    assert int(re.search(r"wchar: (\d+)", done.stdout)[1]) < 1_000_000
    assert int(re.search(r"VmHWM:\s+(\d+) kB", done.stdout)[1]) < 150_000


def test_a_live_node_feeds_the_watchdog_and_alarms_once_its_broker_is_back(
    settings, mosquitto, tmp_path
):
    mosquitto.kill()
    with NetworkCamera() as camera, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        name = f"emberwatch-test-{os.getpid()}"
        systemd.bind("\0" + name)
        systemd.settimeout(120)
        file = settings(mosquitto.table, sound=camera.url, camera=camera.url)
        command = [sys.executable, "-m", "emberwatch", "node", "run", file]
        with (log := tmp_path / "log").open("w") as out:
            node = subprocess.Popen(
                command, stderr=out, env=os.environ | {"NOTIFY_SOCKET": f"@{name}"}
            )
        try:
            assert [systemd.recv(99) for _ in range(3)] == [
                b"READY=1",
                b"WATCHDOG=1",
                b"WATCHDOG=1",
            ]
            wait_for(lambda: re.search("(alarm|suspected), episode", log.read_text()))
            mosquitto.start()
            with server(mosquitto) as heard:
                wait_for(lambda: any(uplink.kind != "heartbeat" for uplink in heard), 300)
        finally:
            node.kill()
            node.wait()
    assert "cannot reach" in log.read_text()
    assert "s3cret" not in log.read_text()


def test_the_broker_link_resumes_by_itself(mosquitto):
    with closing(Broker(mosquitto.url, "ridge")) as link:
        news = []

        def is_(state):
            news.extend(link.poll(time.monotonic()))
            return link.state == state

        wait_for(lambda: is_("ready"))
        mosquitto.kill()
        wait_for(lambda: is_("busy"))
        mosquitto.start()
        wait_for(lambda: is_("ready"))
        with server(mosquitto):
            link.send(Uplink("alarm", 7).encode())
            wait_for(lambda: is_("ready") and len(news) == 2)
    assert set(news) == {"sent", Downlink("receipt", 7).encode()}


@pytest.mark.parametrize("firmware", FIRMWARES[1:])
def test_check_passes_a_sound_node(settings, terminal, firmware):
    modem = terminal(firmware)
    found = findings(settings(modem.table))
    assert all(each.ok for each in found.values()), found
    assert "70b3d57ed0000001" in found["link"].text
    wait_for(lambda: modem.heard)
    assert (modem.heard[0].kind, modem.heard[0].next_s) == ("heartbeat", None)


def test_check_passes_a_broker(settings, mosquitto):
    with server(mosquitto) as heard:
        assert findings(settings(mosquitto.table))["link"].ok
        wait_for(lambda: heard)


def test_check_notes_a_low_sample_rate(settings, mosquitto, tmp_path):
    write_sound(tmp_path / "phone.wav", noise(10), rate=8000)
    assert (
        "sampled at 8000 Hz" in findings(settings(mosquitto.table, "phone.wav"))["microphone"].text
    )


def test_check_says_what_to_fix(settings, terminal, tmp_path):
    write_sound(tmp_path / "mute.wav", 0 * noise(10))
    Image.new("L", (320, 240)).save(tmp_path / "capped.png")
    table = terminal("hardwario", key="ab" * 16).table
    file = settings(table, "mute.wav", "capped.png", 'battery = "gauge"')
    file.chmod(0o644)
    found = findings(file, wait_s=8)
    fixes = {"settings": "chmod 600", "microphone": "silence", "camera": "cap", "battery": "gauge"}
    for part, fix in (fixes | {"link": "register DevEUI 70b3d57ed0000001"}).items():
        assert not found[part].ok
        assert fix in found[part].text


def test_check_names_missing_devices(settings, emberwatch, tmp_path):
    table = f'[lorawan]\nport = "{tmp_path}/tty"\nregion = "EU868"\napp_key = "{KEY}"'
    file = settings(table, "alsa:no-such-card", f"v4l2:{tmp_path}/video")
    done = emberwatch("node", "check", file, "--wait", 1, "--json")
    texts = {line["part"]: line["text"] for line in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 1
    assert "arecord" in texts["microphone"]
    assert "v4l2-ctl" in texts["camera"]
    assert "dialout" in texts["link"]


def test_systemd_accepts_the_unit(settings, emberwatch, program, tmp_path):
    file = settings('[mqtt]\nurl = "mqtt://node:s3cret@127.0.0.1"\ndevice = "a"')
    text = emberwatch("node", "unit", file.rename(tmp_path / "100% $my node.toml")).stdout
    assert '100%% $$my node.toml"' in text
    assert "WatchdogSec=" in text
    assert "s3cret" not in text
    (unit := tmp_path / "emberwatch.service").write_text(text)
    done = subprocess.run(
        [program("systemd-analyze"), "verify", unit], capture_output=True, text=True
    )
    assert (done.returncode, "emberwatch.service" in done.stderr) == (0, False), done.stderr
