"""The whole server, started and stopped as one."""

import gc
import logging
import os
import secrets
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from emberwatch.errors import EmberwatchError
from emberwatch.server import access
from emberwatch.server.crew import Crew
from emberwatch.server.desk import Clock, Desk
from emberwatch.server.settings import Settings
from emberwatch.server.web.app import build_app
from emberwatch.urls import without_password


@dataclass(frozen=True)
class Server:
    url: str
    broker_url: str
    first_password: str | None  # Of `access.FIRST_USER`, if this start had to add that user.
    desk: Desk
    crew: Crew


@contextmanager
def running(settings: Settings, clock: Clock = time.time) -> Iterator[Server]:
    """Serves from background threads. `crew.problem` turns None once it is subscribed."""
    if settings.share and not (settings.mqtt and settings.database):
        raise EmberwatchError("--share needs the --mqtt and --database that all copies use")
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings.host, settings.port))
        host = {"0.0.0.0": socket.gethostname(), "::": socket.gethostname()}.get(settings.host)
        host = host or (f"[{settings.host}]" if ":" in settings.host else settings.host)
        url = f"http://{host}:{listener.getsockname()[1]}"
        public_url = (settings.public_url or url).rstrip("/")
        desk = Desk(settings.model_copy(update={"public_url": public_url}), clock)
        stack.callback(desk.database.close)
        client_id = stack.enter_context(_own(settings.data))
        if not (broker_url := settings.mqtt):
            from emberwatch.server.intake.broker import embedded_broker  # Slow to import.

            broker_url = stack.enter_context(embedded_broker(settings.broker_port))
        # Named for the database, so that two installations cannot take each other's alarms.
        with desk.shift() as shift:
            name = f"emberwatch-{int(shift.fact('installation', secrets.randbits(40)).value):x}"
        crew = Crew(desk, broker_url, client_id, name if settings.share else None)
        app = build_app(crew, name)
        with desk.shift() as shift:  # Last, so that no failure loses the password unseen.
            password = access.add_first_user(shift.db)
        stack.enter_context(crew)
        config = uvicorn.Config(
            app, log_config=None, log_level="error", ws="none", timeout_graceful_shutdown=3
        )
        web = uvicorn.Server(config)
        thread = threading.Thread(target=web.run, args=([listener],), name="web", daemon=True)
        thread.start()
        try:
            yield Server(url, broker_url, password, desk, crew)
        finally:
            web.should_exit = True
            thread.join(10)


def serve(settings: Settings) -> None:
    """Runs until interrupted, and tells whoever started it how to get in."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("emberwatch").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running(settings) as server:
        login = "with your password, or get a new one from: emberwatch admin user NAME"
        if password := server.first_password:
            login = f"as {access.FIRST_USER}, with the password {password} (shown only this once)"
        told = ", ".join(courier.name for courier in server.crew.couriers)
        embedded = "" if settings.mqtt else " (embedded)"
        lines = [
            f"Page     {server.url}",
            f"Log in   {login}",
            f"Broker   {without_password(server.broker_url)}{embedded}",
            f"Data     {server.desk.database.name}",
            f"Notices  {told or 'go to nobody: give --notify URL'}",
        ]
        print("\n".join(lines), flush=True)
        gc.freeze()  # Or each full collection would stop intake to walk every imported module.
        sys.setswitchinterval(0.001)  # Or, in a burst, a notice would wait 5 ms at every step.
        while True:
            time.sleep(3600)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise EmberwatchError(f"cannot listen on {host}, port {port}: {reason}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _own(folder: Path) -> Iterator[str]:
    """Takes the folder for this copy alone, and gives the name of its session at the broker."""
    try:
        held = FileLock(folder / "lock").acquire(timeout=3)
    except Timeout:
        raise EmberwatchError(
            f"another server is using {folder}: give each its own --data"
        ) from None
    with held:
        file = folder / "client-id"
        if not file.exists() or not file.read_text():
            file.write_text(f"emberwatch{secrets.token_hex(6)}")
        yield file.read_text().strip()
