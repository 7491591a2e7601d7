import os
import pty
import select
import threading
import time
import tty
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from emberwatch.node.simulated_modem import SimulatedModem
from emberwatch.radio.message import Downlink, Uplink
from tests.media.files import bundle_with, noise, write_sound
from tests.node.world import KEY
from tests.server.parts import Mosquitto


@pytest.fixture
def settings(tmp_path):
    """Writes a node whose recording is always a fire, with `link` as its last table."""
    bundle_with(1e-9).save(tmp_path / "eager")
    write_sound(tmp_path / "sound.wav", noise(30))
    grey = np.random.default_rng(0).integers(0, 256, (240, 320), np.uint8)
    Image.fromarray(grey).save(tmp_path / "scene.png")

    def write(link, sound="sound.wav", camera="scene.png", more=""):
        file = tmp_path / "node.toml"
        file.write_text(f'bundle = "eager"\nsound = "{sound}"\ncamera = "{camera}"\n{more}\n{link}')
        file.chmod(0o600)
        return file

    return write


@pytest.fixture
def terminal():
    """Puts a simulated modem, whose time runs fast, on a pseudo-terminal."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    stop, threads = threading.Event(), []

    def carry(air):
        while not stop.is_set():
            if select.select([ours], [], [], 0.02)[0]:
                air.write(os.read(ours, 4096))
            os.write(ours, air.read(4096))

    def plug_in(firmware, key=KEY, **options):
        def serve(payload):
            heard.append(uplink := Uplink.decode(payload))
            if uplink.kind == "alarm":
                air.queue_downlink(Downlink("receipt", uplink.sequence).encode())

        heard = []
        air = SimulatedModem(
            lambda: 200 * time.monotonic(), serve, firmware, app_key=KEY, **options
        )
        threads.append(threading.Thread(target=carry, args=[air]))
        threads[0].start()
        port = os.ttyname(theirs)
        table = f'[lorawan]\nport = "{port}"\nregion = "EU868"\napp_key = "{key}"'
        return SimpleNamespace(air=air, heard=heard, port=port, table=table)

    yield plug_in
    stop.set()
    for thread in threads:
        thread.join()
    os.close(ours)
    os.close(theirs)


@pytest.fixture
def mosquitto(program, tmp_path_factory):
    """With a password in its `url`, and the `table` that a node's settings need."""
    with Mosquitto(program("mosquitto"), tmp_path_factory.mktemp("broker")) as broker:
        broker.url = broker.url.replace("://", "://node:s3cret@")
        broker.table = f'[mqtt]\nurl = "{broker.url}"\ndevice = "ridge"'
        yield broker
