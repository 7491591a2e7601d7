"""A node's memory and processor time over a replayed day: python benchmarks/node_day.py [HOURS]

The real detector, outbox and modem driver run against the simulated modem, on a simulated clock.
The input is noise and a noisy frame. For ten minutes of each hour every score counts as fire, so
that the camera, alarms, reminders and receipts are all at work.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import emberwatch.node.field  # noqa: F401  (So that all that a real node imports is counted.)
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.settings import SAMPLE_RATE, RuleSettings, SensorRule
from emberwatch.node.modem import Modem, Network
from emberwatch.node.node import Node
from emberwatch.node.outbox import Outbox
from emberwatch.node.simulated_modem import SimulatedModem
from emberwatch.radio.airtime import REGIONS
from emberwatch.radio.message import Downlink, Uplink


def main(hours: int, folder: Path) -> None:
    def serve(payload: bytes) -> None:
        if (uplink := Uplink.decode(payload)).kind == "alarm":
            alarms.add(uplink.sequence)
            air.queue_downlink(Downlink("receipt", uplink.sequence).encode())

    def rule(threshold: float) -> RuleSettings:
        each = SensorRule(threshold=threshold, count=2)
        return RuleSettings(sound=each, picture=each)

    now, alarms, chance = 0, set[int](), np.random.default_rng(0)
    sound = chance.normal(0, 2000, (60, SAMPLE_RATE)).astype(np.int16)
    air = SimulatedModem(lambda: now, serve, data_rate=5, loss=0.3)
    node = Node(
        Bundle.load().but(rule=rule(1 - 1e-9), sensitivities={"high": rule(1e-9)}),
        Outbox(folder / "outbox.sqlite"),
        Modem(lambda: air, Network(REGIONS["EU868"], "00" * 8, "00" * 16)),
        lambda _: chance.integers(0, 256, (240, 320), np.uint8),
    )
    print("| Hours | Peak memory | Processor time | Alarms delivered | On disk |")
    print("| ---: | ---: | ---: | ---: | ---: |")
    for now in range(1, hours * 3600 + 1):
        if now % 600 == 1:
            node.detector.set_sensitivity("high" if now % 3600 == 1 else "normal")
        node.step(now, node.detector.hear(sound[now % 60]))
        if now in (3600, hours * 1800, hours * 3600):
            peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            on_disk = sum(file.stat().st_size for file in folder.iterdir())
            print(
                f"| {now / 3600:g} | {peak_kb / 1000:.0f} MB | {time.process_time():.0f} s "
                f"| {len(alarms)} | {on_disk / 1000:.0f} kB |"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 24, Path(scratch))
