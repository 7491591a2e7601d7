"""The node on a real machine: its clock, its devices and its loop."""

import logging
import os
import termios
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import serial

from emberwatch.detect.events import Event
from emberwatch.media.sources import open_source
from emberwatch.node import systemd
from emberwatch.node.broker import Broker
from emberwatch.node.config import NodeConfig
from emberwatch.node.dialogue import Port
from emberwatch.node.modem import Modem, Network
from emberwatch.node.moments import Moments
from emberwatch.node.node import Node
from emberwatch.node.outbox import Outbox
from emberwatch.radio.airtime import REGIONS

POLL_S = 0.1  # While no source sets the pace.
log = logging.getLogger(__name__)


def open_outbox(config: NodeConfig) -> Outbox:
    """On the monotonic clock, which runs from boot: the date of a Pi may be anything."""
    boot_id = Path("/proc/sys/kernel/random/boot_id")
    boot = boot_id.read_text().strip() if boot_id.exists() else str(time.time())
    config.outbox.parent.mkdir(parents=True, exist_ok=True)
    return Outbox(config.outbox, boot, time.monotonic())


def open_serial(device: str) -> Port:
    try:  # Two stop bits suit a modem that expects one too.
        return serial.Serial(
            device, 19_200, stopbits=2, timeout=0, write_timeout=0.05, exclusive=True
        )
    except (OSError, termios.error) as error:
        number = error.args[0]
        cause = os.strerror(number) if isinstance(number, int) else "not a serial port"
        raise OSError(f"{device}: {cause}") from error


def open_link(config: NodeConfig) -> Modem | Broker:
    if mqtt := config.mqtt:
        return Broker(mqtt.url, mqtt.device, mqtt.ca_file)
    radio = config.lorawan
    assert radio
    network = Network(REGIONS[radio.region], radio.join_eui, radio.app_key, radio.sub_band)
    return Modem(partial(open_serial, radio.port), network)


def run(config: NodeConfig) -> Iterator[list[Event]]:
    """Gives the detector's events once they are dealt with, about once a second.

    Live sources never end. Recordings run at full speed, and end once every alarm has its receipt.
    """
    bundle = config.load_bundle()
    with (
        closing(open_outbox(config)) as outbox,
        closing(Moments(config.collected, config.collect)) as moments,
        closing(open_link(config)) as link,
        open_source(config.sound, config.camera) as source,
    ):
        node = Node(
            bundle,
            outbox,
            link,
            source.camera,
            microphone=source.microphone,
            live=source.live_camera,
            sensitivity=config.sensitivity,
            battery=config.read_battery,
            moments=moments,
        )
        systemd.notify("READY=1")
        log.info("watching, with %d messages waiting", len(outbox.waiting))
        if moments.on:
            log.info("collecting sound and pictures in %s", config.collected)
        problems: list[str] = []
        noted: set[str] = set()
        for events in source.drive(node.detector):
            node.step(time.monotonic(), events)
            systemd.notify("WATCHDOG=1")
            if source.problems != problems:
                problems = source.problems
                log.warning("%s", "; ".join(problems) or "every source is open")
            for note in source.notes - noted:
                noted.add(note)
                log.warning("%s", note)
            yield events
        if not node.sender.settled:
            log.info("the recording has ended; waiting until the server has its news")
        while not node.sender.settled:
            time.sleep(POLL_S)
            node.step(time.monotonic())
            systemd.notify("WATCHDOG=1")
