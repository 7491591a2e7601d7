import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import psycopg
import pytest

from emberwatch.server.desk import Desk
from emberwatch.server.service import running
from emberwatch.server.settings import Settings
from tests.server import parts
from tests.server.forest import Clock, Forest


@pytest.fixture
def settings(tmp_path):
    """Settings under which nothing reaches beyond this machine."""

    def make(**changes):
        safe = {"port": 0, "broker_port": 0, "token": parts.TOKEN, "notify": []}
        safe |= {"data": tmp_path / "data", "mqtt": None, "database": None}
        return Settings(**safe | changes)

    return make


@pytest.fixture
def forest(settings):
    desk = Desk(settings(), Clock())
    with closing(desk.database):
        desk.patrol()
        yield Forest(desk)


@pytest.fixture
def sink():
    with parts.sink() as server:
        yield server


@pytest.fixture
def mosquitto(program, tmp_path):
    with parts.Mosquitto(program("mosquitto"), tmp_path) as broker:
        yield broker


@pytest.fixture
def server(settings, mosquitto, sink):
    with running(settings(mqtt=mosquitto.url, notify=[sink.url]), Clock()) as server:
        parts.until(lambda: not server.crew.problem)
        yield server


class Postgres(parts.Process):
    def __init__(self, programs, folder):
        # It refuses to run as root.
        options = {"user": "nobody" if os.geteuid() == 0 else None, "cwd": folder}
        if options["user"]:
            shutil.chown(folder, "nobody")
        initdb = [programs / "initdb", "-D", "db", "-U", "ember", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        port = parts.free_port()
        self.url = f"postgresql://ember:hunter2@127.0.0.1:{port}/postgres"
        command = [programs / "postgres", "-D", "db", "-h", "127.0.0.1", "-p", port, "-k", ""]
        super().__init__(*command, stderr=subprocess.DEVNULL, **options)

    def ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True

    def kill(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    __exit__ = kill


@pytest.fixture
def postgres(program):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    programs = debian[-1] if debian else Path(program("initdb")).parent
    with tempfile.TemporaryDirectory() as folder, Postgres(programs, folder) as database:
        yield database
