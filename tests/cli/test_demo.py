import json

from emberwatch.demo.scene import ACTS
from emberwatch.radio.message import Uplink


def test_the_demo_shows_listening_looking_the_alarm_and_its_bytes(emberwatch):
    done = emberwatch("demo")
    assert (done.returncode, done.stderr) == (0, "")
    before, fire = done.stdout.split("A fire starts.")
    assert "synthetic" in before
    assert "ALARM" not in before
    assert all(word in fire for word in ("  sound  ", "  picture  ", "ALARM", "on port 17"))


def test_the_demo_alarms_once_in_the_fire(emberwatch):
    lines = [json.loads(line) for line in emberwatch("demo", "--json").stdout.splitlines()]
    (alarm,) = (line for line in lines if line["event"] == "alarm")
    assert alarm["time_s"] > sum(act.seconds for act in ACTS[:-1])
    assert Uplink.decode(bytes.fromhex(alarm["payload"])).kind == "alarm"
    assert lines[-1]["event"] == "summary"
