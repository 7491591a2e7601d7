import json
import re

import pytest

from emberwatch.detect.bundle import Bundle

SMALL = ("--fire", 6, "--quiet", 12)


def test_evaluate_compares_bundles_in_one_page(emberwatch, small_folder, tmp_path):
    odd = tmp_path / "<b>$\\frac$"
    Bundle.load("default").save(odd)
    source = ("--corpus", small_folder, "--split", "validation", "--windows", 24, "--hours", 6)
    command = ("evaluate", "--bundle", "paper", "--bundle", odd, *source, *SMALL)
    run = emberwatch(*command, "--out", tmp_path / "out", "--json")
    assert run.returncode == 0, run.stderr
    lines = [json.loads(line) for line in run.stdout.splitlines()]
    assert [line["bundle"] for line in lines] == ["paper", str(odd)]
    assert lines[0]["picture"]["auc"]["value"] > 0.7

    stored = json.loads((tmp_path / "out/results.json").read_text())
    page = (tmp_path / "out/report.html").read_text()
    assert stored[0]["picture"]["detail"]["mistakes"][0]["file"] in page
    assert "<i>" not in page
    assert "<b>$" not in page
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"] * 11

    again = emberwatch(*command)
    assert "listening to" not in again.stderr
    assert "7 alarms a day" in again.stdout


def test_calibrate_writes_a_bundle_from_validation_alone(emberwatch, small_folder, tmp_path):
    budget = ("--alarms-per-day", 150, "--family", "fused")
    source = ("--bundle", "paper", "--corpus", small_folder, *SMALL)
    run = emberwatch("calibrate", *source, *budget, "--out", tmp_path)
    assert run.returncode == 0, run.stderr
    assert "row (not kept)" in run.stdout
    bundle = Bundle.load(tmp_path)
    assert bundle.sound_model == Bundle.load("paper").sound_model
    assert bundle.rule("high").sound.combine == "mean"


def test_calibrate_on_a_log(emberwatch, shared, tmp_path):
    def run(log, sections):
        files = ("--log", log, "--sections", sections, "--sensor", "sound")
        return emberwatch("calibrate", "--bundle", "paper", *files, "--out", tmp_path / "out")

    refused = run(shared / "paper/sound1.csv", shared / "paper/sections.csv")
    assert refused.returncode == 1
    assert "no solution" in refused.stderr
    assert "nearest trade-offs" in refused.stdout

    (tmp_path / "log").write_text("time_s,score\n1,0.99\n2,0.1\n3,0.1\n11,0.9\n12,0.95\n")
    (tmp_path / "sections").write_text("start_s,end_s,label\n0,10,no_fire\n10,20,fire\n")
    assert run(tmp_path / "log", tmp_path / "sections").returncode == 0
    rule = Bundle.load(tmp_path / "out").rule()
    assert (rule.sound.threshold, rule.sound.count) == (0.9, 2)
    assert rule.picture == Bundle.load("paper").rule().picture


@pytest.mark.parametrize(
    "command", [("evaluate", "--out"), ("calibrate", "--out"), ("film", "--split", "validation")]
)
def test_nothing_is_overwritten(emberwatch, small_folder, tmp_path, command):
    (tmp_path / "bundle.json").write_text("mine")
    run = emberwatch(*command, tmp_path, "--corpus", small_folder)
    assert (run.returncode, "already exists" in run.stderr) == (1, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
