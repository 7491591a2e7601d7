"""The built wheel, with its base dependencies alone, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.media.files import noise, write_sound

ROOT = Path(__file__).parents[1]


def test_demo_and_watch_run_from_the_wheel(tmp_path):
    uv = os.environ.get("UV") or shutil.which("uv") or pytest.skip("needs uv")
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")}
    environment.pop("EMBERWATCH_SHARED", None)

    def run(*command, cwd=tmp_path):
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(uv, "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
    # The locked versions, which are in uv's cache already.
    locked = run(uv, "export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", cwd=ROOT)
    (tmp_path / "locked.txt").write_text(locked)
    run(uv, "venv", "--python", sys.executable, "venv")
    run(uv, "pip", "install", "--python", "venv", "-c", "locked.txt", *tmp_path.glob("*.whl"))
    installed = run(uv, "pip", "list", "--python", "venv").split()
    assert not {"tensorflow-cpu", "tensorflow", "keras", "scipy", "fastapi"} & set(installed)

    program = tmp_path / "venv" / "bin" / "emberwatch"
    assert "demo" in run(program, "--help")
    assert "ALARM" in run(program, "demo")
    write_sound(tmp_path / "a.flac", noise(9), "flac", 44_100, (1, 1))
    assert json.loads(run(program, "watch", "--json", "a.flac").splitlines()[-1])["seconds"] == 9
