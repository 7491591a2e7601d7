"""The embedded broker, for a first try and for nodes on this machine."""

import asyncio
import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from amqtt.broker import Broker

from emberwatch.errors import EmberwatchError

HOST = "127.0.0.1"  # It asks for no password, so it never listens beyond this machine.


@contextmanager
def embedded_broker(port: int) -> Iterator[str]:
    """Runs a broker, and gives its URL."""
    try:
        with socket.create_server((HOST, port)) as probe:
            port = probe.getsockname()[1]
    except OSError as error:
        raise EmberwatchError(
            f"the embedded broker cannot use port {port} ({os.strerror(error.errno or 0)}): "
            "give --broker-port, or join the broker that is there with --mqtt"
        ) from None
    for name in ("amqtt", "transitions"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    started, stopping = threading.Event(), threading.Event()

    async def run() -> None:
        plugins = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
        listeners = {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}}
        broker = Broker({"listeners": listeners, "plugins": plugins})
        await broker.start()
        started.set()
        while not stopping.is_set():
            await asyncio.sleep(0.2)
        with suppress(TimeoutError):
            await asyncio.wait_for(broker.shutdown(), 3)

    thread = threading.Thread(target=lambda: asyncio.run(run()), name="broker", daemon=True)
    thread.start()
    try:
        if not started.wait(30):
            raise EmberwatchError("the embedded broker did not start")
        yield f"mqtt://{HOST}:{port}"
    finally:
        stopping.set()
        thread.join(5)
