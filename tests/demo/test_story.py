import os
import re
import signal
import subprocess
import sys

import httpx
import pytest

from emberwatch.demo.story import SITES, tell
from emberwatch.detect.bundle import Bundle
from tests.demo.duty import Duty
from tests.server.parts import until


def test_the_fire_is_one_incident_within_a_minute_and_its_close_reaches_the_nodes(grow):
    wood = grow(Bundle.load())
    duty, story, lines = Duty(wood), tell(wood), []

    def run(seconds):
        for _ in range(seconds):
            lines.extend(next(story))
            duty.tick(1)

    run(60)
    assert [each["kind"] for each in duty.items("incidents")] == ["alarm"]
    run(60)
    [incident] = duty.items("incidents")
    burning = ["Pine hollow", "Oak stand", "Fire road"]
    assert incident["devices"] == [wood.stations[name].eui for name in burning]
    assert sum(bool(node["heard_at"]) for node in duty.items("nodes")) == len(SITES)
    duty.close(outcome="fire")
    duty.settle()
    run(300)
    assert all(f"{name}: the node has obeyed 'close'" in lines for name in burning)
    until(lambda: lines.extend(next(story)) or any("NOTICE" in line for line in lines))
    assert wood.pager.titles.count("Fire alarm at Pine hollow") == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_keeps_to_itself_and_leaves_nothing(tmp_path, stop):
    # Any of these would fail the start, if the demo took a real server's settings.
    real = {f"EMBERWATCH_{name}": "not-for-the-demo" for name in ("MQTT", "DATABASE", "NOTIFY")}
    with subprocess.Popen(
        [sys.executable, "-m", "emberwatch", "demo", "--serve"],
        env=os.environ | real | {"TMPDIR": str(tmp_path)},
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # As in a terminal.
    ) as demo:
        try:
            said = "".join(demo.stdout.readline() for _ in range(5))
            assert "synthetic" in said
            assert re.search(r"as operator, with the password \S{8}", said)
            url = re.search(r"http://127\.0\.0\.1:\d+", said)[0]
            until(lambda: httpx.get(f"{url}/health", trust_env=False).status_code == 200)
            demo.send_signal(stop)
            assert (demo.communicate(timeout=60)[1], demo.returncode) == ("", 0)
        finally:
            demo.kill()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("options", [("--serve", "--json"), ("--port", "8080")])
def test_options_that_do_not_go_together_are_refused(emberwatch, options):
    done = emberwatch("demo", *options)
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert "--serve" in done.stderr


def test_the_plain_demo_needs_no_extra(emberwatch):
    done = emberwatch("demo", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "emberwatch.demo.scene" in done.stderr
    assert "emberwatch.server" not in done.stderr
