"""Fixtures for every test, and the rule that nothing skips in CI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    if report.skipped and os.environ.get("EMBERWATCH_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"no test may skip here: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder that holds `corpus` and `paper`."""
    folder = os.environ.get("EMBERWATCH_SHARED")
    if not folder or not (Path(folder) / "corpus").is_dir():
        pytest.skip("needs the corpus: set EMBERWATCH_SHARED")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def corpus(shared):
    from emberwatch.corpus.manifest import Corpus

    return Corpus.load([shared / "corpus"])


@pytest.fixture(scope="session")
def program():
    """Finds a system program, or skips the test."""

    def find(name):
        path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
        return shutil.which(name, path=path) or pytest.skip(f"needs {name}")

    return find


@pytest.fixture(scope="session")
def emberwatch():
    """Runs the real command line."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "emberwatch", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run
