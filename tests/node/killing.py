"""Kills a sending node at random moments: python -m tests.node.killing FOLDER FIRMWARE KILLS

Each life is a forked process on a simulated clock, which loses 30% of its frames. It appends to
`posted` each alarm that the outbox has accepted, and to `heard` each that reached the server.
"""

import os
import random
import signal
import sys
import time
from pathlib import Path

from emberwatch.detect.events import Alarm
from tests.node.world import World

folder, firmware, kills = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])


def note(name, number):
    with (folder / name).open("a") as file:
        file.write(f"{number}\n")


class Recorded(World):
    def serve(self, payload):
        super().serve(payload)
        if (uplink := self.heard[-1][1]).kind == "alarm":
            note("heard", f"{uplink.episode} {uplink.sequence}")


def live(life, started):
    world = Recorded(firmware, folder / "outbox", boot=str(life), data_rate=5, loss=0.3, seed=life)
    os.write(started, b".")
    chance = random.Random(life)
    while True:
        world.run(chance.uniform(0, 60))
        episode = world.outbox.ledger.episode + 1
        world.post(Alarm(0, episode, 0.9, 0.8))
        note("posted", f"{episode % 256} {world.outbox.ledger.sequence % 65536}")
        world.run(chance.uniform(0, 600))


moments = random.Random(0)
for life in range(kills):
    ready, started = os.pipe()
    if (child := os.fork()) == 0:
        live(life, started)
    os.close(started)
    if life % 5:  # The others die while they open the outbox.
        os.read(ready, 1)
    time.sleep(moments.uniform(0, 0.03))
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    os.close(ready)

last = Recorded(firmware, folder / "outbox", boot="last", data_rate=5, loss=0.3)
assert last.run(30 * 86_400, step=5, until=lambda: last.sender.settled).sender.settled
