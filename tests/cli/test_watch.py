import json
import signal
import subprocess
import sys

import pytest
from PIL import Image

from emberwatch.demo.scene import picture
from emberwatch.radio.message import Uplink
from tests.media.files import bundle_with, cut, noise, write_sound
from tests.media.rtsp import NetworkCamera


@pytest.fixture
def watch(emberwatch, tmp_path):
    """Runs `watch` with a rule that any score meets, and a `low` one that none does."""
    low = {"low": bundle_with(1 - 1e-9).rule()}
    bundle_with(1e-9).but(sensitivities=low).save(tmp_path / "eager")
    write_sound(tmp_path / "a.wav", noise(20))
    Image.fromarray(picture("fire")).save(tmp_path / "a.png")
    return lambda *given: emberwatch("watch", "--bundle", "eager", *given, cwd=tmp_path)


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_an_alarm_carries_both_means_in_its_message(watch):
    done = watch("--json", "--sound", "a.wav", "--camera", "a.png")
    alarm, summary = lines(done)
    assert (done.returncode, done.stderr) == (0, "")
    assert alarm.items() >= {"event": "alarm", "source": "a.wav", "time_s": 18, "port": 17}.items()
    message = Uplink.decode(bytes.fromhex(alarm["payload"]))
    assert (message.sound, message.picture) == pytest.approx(
        (alarm["sound"], alarm["picture"]), abs=0.01
    )
    assert summary == {
        **{"event": "summary", "source": "a.wav", "time_s": 20, "seconds": 20},
        **{"windows": 9, "looks": 4, "missing": [], "too_short": False, "notes": []},
    }


def test_each_source_starts_afresh(watch):
    found = lines(watch("--json", "a.wav", "a.png", "a.wav"))
    assert [line["event"] for line in found] == ["suspected", "summary"] * 3
    assert found[:2] == found[4:]
    assert (found[0]["picture"], found[2]["sound"]) == (None, None)
    assert Uplink.decode(bytes.fromhex(found[0]["payload"])).picture_fault == "absent"


def test_every_kind_of_event_is_told(watch, tmp_path):
    samples = noise(700)
    samples[16_000 * 330 : 16_000 * 690] = 0
    write_sound(tmp_path / "long.wav", samples[: 16_000 * 692])
    found = lines(watch("--json", "long.wav"))
    names = ["suspected", "reminder", "fault", "end", "recovered", "summary"]
    assert [line["event"] for line in found] == names
    assert (found[2]["sensor"], found[2]["reason"]) == ("sound", "dead")
    text = watch("long.wav").stdout
    assert all(name.upper() in text for name in names[:-1])
    assert text.startswith("long.wav\n")
    assert "no picture" in text


def test_a_fire_in_a_cut_file_is_still_told(watch, tmp_path):
    cut(tmp_path / "a.wav")
    done = watch("--json", "a.wav")
    assert [line["event"] for line in lines(done)] == ["suspected"]
    assert (done.returncode, done.stderr) == (1, "emberwatch: a.wav: cut short\n")


def test_sensitivity_picks_a_calibrated_rule(watch):
    assert [line["event"] for line in lines(watch("--json", "--sensitivity=LOW", "a.wav"))] == [
        "summary"
    ]
    assert watch("--sensitivity=high", "a.wav", "a.png").stderr.count("no calibrated") == 1


@pytest.mark.parametrize("given", [[], ["a.wav", "--camera", "a.png"]])
def test_sources_come_one_way_or_the_other(watch, given):
    done = watch(*given)
    assert (done.returncode, done.stdout) == (2, "")
    assert "give either" in done.stderr


@pytest.mark.usefixtures("watch")
def test_a_live_stream_is_watched_until_interrupted_and_keeps_its_password(tmp_path):
    with NetworkCamera() as camera:
        command = [sys.executable, "-m", "emberwatch", "watch", "--json", "--bundle", "eager"]
        with subprocess.Popen(
            [*command, "--sound", camera.url], cwd=tmp_path, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                first = json.loads(process.stdout.readline())
                process.send_signal(signal.SIGINT)
                last = json.loads(process.communicate(timeout=60)[0])
            finally:
                process.kill()
    assert (first["event"], last["event"], process.returncode) == ("suspected", "summary", 0)
    assert first["source"] == camera.url.replace("s3cret", "***")


def test_a_live_source_among_others_is_refused(watch):
    with NetworkCamera() as camera:
        done = watch("--json", camera.url, "a.png")
    assert "watch it by itself" in done.stderr
    assert "s3cret" not in done.stderr
    assert lines(done)[-1]["source"] == "a.png"


def test_all_real_clips_are_watched_to_their_end(emberwatch, shared):
    from emberwatch.tables import read_table

    rows = list(read_table(shared / "corpus" / "clips.csv", ["file", "seconds", "has_sound"]))
    done = emberwatch("watch", "--json", *(row["file"] for row in rows), cwd=shared / "corpus")
    assert (done.returncode, done.stderr) == (0, "")
    summaries = [line for line in lines(done) if line["event"] == "summary"]
    for row, summary in zip(rows, summaries, strict=True):
        assert summary["seconds"] == pytest.approx(row.number("seconds"), abs=0.15)
        assert summary["missing"] == ([] if row.number("has_sound") else ["sound"])
