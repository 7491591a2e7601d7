import pkgutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from emberwatch import EmberwatchError
from emberwatch.cli import commands
from emberwatch.cli.app import build
from emberwatch.cli.shared import needs_extra

NAMES = [module.name for module in pkgutil.iter_modules(commands.__path__)]


def test_help_lists_every_command_and_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "emberwatch", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"\n  {name} " in done.stdout for name in NAMES)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pydantic", "av", "PIL", "rich", "ai_edge_litert"}


@pytest.mark.parametrize("name", NAMES)
def test_each_command_has_help(name):
    result = CliRunner().invoke(build(name), [name, "--help"])
    assert result.exit_code == 0
    assert f" {name} [OPTIONS]" in result.output


def test_the_version_is_shown(emberwatch):
    assert emberwatch("--version").stdout.startswith("emberwatch 0.")


def test_an_error_is_one_line(emberwatch):
    done = emberwatch("demo", "--bundle", "no\nsuch")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("emberwatch: no\\nsuch: neither")
    assert done.stderr.count("\n") == 1


def test_a_missing_extra_is_named():
    with pytest.raises(EmberwatchError, match=r"pip install '\.\[train\]'"), needs_extra("train"):
        raise ModuleNotFoundError(name="keras")
