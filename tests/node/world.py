"""A sender, a simulated modem and a server that gives receipts, on a simulated clock."""

import time

from emberwatch.node.modem import Modem, Network
from emberwatch.node.outbox import Outbox
from emberwatch.node.sender import Sender, Status
from emberwatch.node.simulated_modem import SimulatedModem
from emberwatch.radio.airtime import REGIONS
from emberwatch.radio.message import Downlink, Uplink

FIRMWARES = ["arduino-1.1", "arduino-1.2.4", "hardwario"]
KEY = "00112233445566778899aabbccddeeff"


def network(region="EU868", key=KEY, sub_band=None):
    return Network(REGIONS[region], "0000000000000000", key, sub_band)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


class World:
    def __init__(self, firmware="hardwario", file=None, to=None, boot="first", **air):
        self.now, self.server_up, self.heard, self.commands = 0.0, True, [], []
        self.status, self.network, self.file = Status(), to or network(), file
        self.air = SimulatedModem(lambda: self.now, self.serve, firmware, app_key=KEY, **air)
        self.outbox = None
        self.start(boot)

    def start(self, boot="first"):
        """As after a crash; with another `boot`, as after a power cut."""
        if self.outbox:
            self.outbox.close()
        self.outbox = Outbox(self.file, boot, self.now)
        self.modem = Modem(lambda: self.air, self.network)
        self.sender = Sender(self.outbox, self.modem, lambda: 80)

    def serve(self, payload):
        if self.server_up:
            uplink = Uplink.decode(payload)
            self.heard.append((self.now, uplink))
            if uplink.kind == "alarm":
                self.air.queue_downlink(Downlink("receipt", uplink.sequence).encode())

    def post(self, report):
        self.sender.post(self.now, report)

    def run(self, seconds, step=1, until=lambda: False):
        end = self.now + seconds
        while self.now < end and not until():
            self.now += step
            self.commands += self.sender.step(self.now, self.status)
        return self

    def of(self, kind):
        return [uplink for _, uplink in self.heard if uplink.kind == kind]

    def most_airtime_s(self, window_s):
        frames = self.air.frames
        return max(sum(us for t, us in frames if s <= t <= s + window_s) for s, _ in frames) / 1e6

    def broken_promises(self):
        pairs = zip(self.heard, self.heard[1:], strict=False)
        return [(t, first, later) for (t, first), (later, _) in pairs if later - t > first.next_s]
