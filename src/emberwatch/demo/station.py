"""A node as it runs in the field, but with made-up surroundings and a simulated modem."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from emberwatch.demo.network import NetworkServer
from emberwatch.demo.scene import Kind, picture, sound
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.features import Samples
from emberwatch.detect.frames import Frame
from emberwatch.detect.settings import SAMPLE_RATE
from emberwatch.node.modem import Modem, Network
from emberwatch.node.node import Node
from emberwatch.node.outbox import Outbox
from emberwatch.radio.airtime import REGIONS
from emberwatch.radio.message import Downlink

_NETWORK = Network(REGIONS["EU868"], join_eui="00" * 8, app_key="00" * 16)


class Surroundings(NamedTuple):
    """Whole seconds of sound, and frames. Each plays in a loop."""

    sound: Samples
    frames: Sequence[Frame]


@cache
def surroundings(kind: Kind) -> Surroundings:
    return Surroundings(sound(kind, 24), [picture(kind, seed) for seed in range(5)])


class Station:
    """Call `step` as the network's clock runs. `around` and `battery` may change at any time."""

    def __init__(
        self, bundle: Bundle, network: NetworkServer, folder: Path, data_rate: int = 5
    ) -> None:
        self.around, self.battery = surroundings("quiet"), 90
        self.eui, self.air = network.add_modem(data_rate)
        self._bundle, self._clock = bundle, network.clock
        self._file = folder / f"{self.eui}.sqlite"
        self._boots, self._looks = count(), count()
        self._boot()

    def step(self) -> list[Downlink]:
        """Catches up with the clock. Gives the commands that the node has obeyed."""
        now, loop = self._clock() - self._booted_at, self.around.sound
        events = []
        while self._heard_s + 1 <= now:
            start = self._heard_s * SAMPLE_RATE % len(loop)
            events += self.node.detector.hear(loop[start : start + SAMPLE_RATE])
            self._heard_s += 1
        return self.node.step(now, events)

    def reboot(self) -> None:
        """As after a power cut: the node keeps only what is in its outbox."""
        self.close()
        self.air.reset()
        self._boot()

    def close(self) -> None:
        self._outbox.close()

    def _boot(self) -> None:
        self._booted_at, self._heard_s = self._clock(), 0
        self._outbox = Outbox(self._file, boot=str(next(self._boots)))
        modem = Modem(lambda: self.air, _NETWORK)
        self.node = Node(
            self._bundle, self._outbox, modem, self._camera, live=True, battery=lambda: self.battery
        )

    def _camera(self, _time_s: float) -> Frame:
        frames = self.around.frames
        return frames[next(self._looks) % len(frames)]
