"""Real parts to run the server against, all on loopback."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

TOKEN = "a token for tests"


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError, ConnectionError):
            if result := condition():
                return result
        time.sleep(0.05)
    raise TimeoutError("the condition never held")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def mbtiles(file, tiles, **metadata):
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("CREATE TABLE metadata (name, value)")
        db.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        db.executemany("INSERT INTO metadata VALUES (?, ?)", metadata.items())
        db.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", tiles)
    return str(file)


class Process:
    """A program that can be killed and started again."""

    def __init__(self, *command, **options):
        self.command, self.options = [*map(str, command)], options

    def ready(self):
        return True

    def __enter__(self):
        self.process = subprocess.Popen(self.command, **self.options)
        try:
            until(lambda: self.process.poll() is not None or self.ready())
            assert self.process.poll() is None
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self, *_):
        self.process.kill()
        self.process.wait()

    start, __exit__ = __enter__, kill


class Mosquitto(Process):
    def __init__(self, program, folder, settings="allow_anonymous true"):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        file = folder / "mosquitto.conf"
        file.write_text(f"user root\nlog_dest none\nlistener {self.port} 127.0.0.1\n{settings}\n")
        super().__init__(program, "-c", file, stderr=subprocess.DEVNULL)

    def ready(self):
        socket.create_connection(("127.0.0.1", self.port)).close()
        return True


class Api:
    def __init__(self, url):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)

    def ready(self):
        return self.http.get("/health").status_code == 200

    def items(self, name):
        return self.http.get(f"/api/{name}").json()["items"]

    def total(self, name):
        return self.http.get(f"/api/{name}?limit=0").json()["total"]


class Served(Api, Process):
    """`emberwatch serve`, as users start it."""

    def __init__(self, data, *options, **process):
        port = free_port()
        Api.__init__(self, f"http://127.0.0.1:{port}")
        command = [sys.executable, "-m", "emberwatch", "serve", "--data", data, "--port", port]
        environment = os.environ | {"EMBERWATCH_TOKEN": TOKEN}
        Process.__init__(self, *command, *options, env=environment, **process)


class Peer:
    """Another client of the broker: a network server, a node or Home Assistant."""

    def __init__(self, url, *topics):
        self.received, self._ready = [], threading.Event()
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.max_inflight_messages_set(1000)
        client.connect_async("127.0.0.1", httpx.URL(url).port)
        client.on_connect = lambda *_: client.subscribe([(t, 1) for t in topics or ["nothing"]])
        client.on_subscribe = lambda *_: self._ready.set()
        client.on_message = lambda _, __, message: self.received.append(message)

    def publish(self, *events, qos=1):
        for info in [self.client.publish(topic, body, qos) for topic, body in events]:
            info.wait_for_publish(60)

    def __enter__(self):
        self.client.loop_start()
        assert self._ready.wait(60)
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()


@contextmanager
def sink():
    """A destination for notices. It refuses them while `up` is false, and hangs while `held`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            while server.held:
                time.sleep(0.05)
            up = server.up
            (server.notices if up else server.refused).append(notice | {"at": time.time()})
            with suppress(OSError):
                self.send_response(200 if up else 503)
                self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.notices, server.refused, server.up, server.held = [], [], True, False
        server.url = f"json://127.0.0.1:{server.server_port}/secret-path"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.held = False
            server.shutdown()
