"""What `demo --serve` plays: rain at one end of a forest, and a fire that spreads at the other."""

import logging
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from emberwatch.demo.forest import Forest, forest
from emberwatch.demo.scene import Kind
from emberwatch.demo.station import surroundings
from emberwatch.detect.bundle import Bundle
from emberwatch.server.access import FIRST_USER

SITES = {  # Metres east and north.
    "Pine hollow": (450, -100),
    "Oak stand": (620, 280),
    "Fire road": (30, -60),
    "Sheepfold": (1150, 150),
    "Lookout": (1050, -520),
    "Chapel": (380, -750),
    "Pylon": (60, 600),
    "Old quarry": (-550, -480),
    "Ford": (-1150, 200),
    "Ridge": (-950, 700),
}
FLAT = "Pylon"
CHANGES: list[tuple[int, str, Kind]] = [
    (10, "Ridge", "rain"),
    (10, "Ford", "rain"),
    (16, "Pine hollow", "fire"),
    (40, "Oak stand", "fire"),
    (56, "Fire road", "fire"),
]


def tell(wood: Forest) -> Iterator[list[str]]:
    """Plants the forest. Each item is what has happened since the last: ask every second."""
    for name, metres in SITES.items():
        wood.plant(name, *metres)
    wood.stations[FLAT].battery = 12
    network, changes = wood.network, list(CHANGES)
    names = {station.eui: name for name, station in wood.stations.items()}
    began, ups, downs, notices = network.clock(), 0, 0, 0
    while True:
        lines = []
        while changes and changes[0][0] <= network.clock() - began:
            _, name, kind = changes.pop(0)
            wood.stations[name].around = surroundings(kind)
            lines.append(f"{name}: {kind} starts")
        for name, station in wood.stations.items():
            lines += [f"{name}: the node has obeyed '{each.command}'" for each in station.step()]
        for eui, uplink in network.uplinks[ups:]:
            ups += 1
            if uplink.kind != "heartbeat":
                lines.append(f"{names[eui]}: sends {uplink.kind}, {uplink.encode().hex()}")
        for eui, downlink in network.downlinks[downs:]:
            downs += 1
            lines.append(f"{names[eui]}: '{downlink.command}' waits for the node to send again")
        for title in wood.pager.titles[notices:]:
            notices += 1
            lines.append(f"NOTICE to the person on duty: {title}")
        yield lines


def serve(bundle: Bundle, port: int) -> None:
    """Plays it in real time until interrupted, and leaves nothing behind."""
    logging.getLogger("emberwatch.node").setLevel(logging.ERROR)  # Its lines name no node.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        TemporaryDirectory(prefix="emberwatch-demo-") as folder,
        forest(bundle, Path(folder), port) as wood,
    ):
        print(
            "This forest is synthetic: it shows how the system works, not how well.\n"
            "The detectors and the server are real; sound, pictures and radio are simulated.\n\n"
            f"Page     {wood.server.url}\n"
            f"Log in   as {FIRST_USER}, with the password {wood.server.first_password}\n\n"
            "A fire is on the map within a minute. Acknowledge it, then close it. A LoRaWAN node\n"
            "listens only after it sends, so it learns of that some minutes later.\n"
            "Ctrl-C stops the demo and deletes its data.\n",
            flush=True,
        )
        for lines in tell(wood):
            for line in lines:
                print(time.strftime("%H:%M:%S"), line, flush=True)
            time.sleep(0.5)
