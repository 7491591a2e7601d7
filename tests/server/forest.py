"""Nodes and a desk on a clock that the test turns."""

from collections import Counter
from datetime import datetime

from sqlalchemy import select

from emberwatch.radio.message import Downlink, Uplink
from emberwatch.server.duty import fleet, handling
from emberwatch.server.intake import dialects
from emberwatch.server.outlets.records import COLLECTIONS
from emberwatch.server.store.schema import Incident, Notice, Outgoing

HEARS, SEES, BOTH = {"sound": 0.95}, {"picture": 0.97}, {"sound": 0.9, "picture": 0.8}


class Clock:
    def __init__(self):
        self.now = datetime(2027, 7, 1, 9).timestamp()  # An hour after the digest.

    def __call__(self):
        return self.now


class Forest:
    def __init__(self, desk):
        self.desk, self.clock = desk, desk.clock
        self._sequences = Counter()

    def place(self, **metres_north):
        listing = {d: ("", (43 + m / 111_195, 11.0)) for d, m in metres_north.items()}
        with self.desk.shift() as shift:
            fleet.enlist(shift, listing)

    def send(self, device, kind, episode=1, **fields):
        self._sequences[device] += 1
        usual = {"sequence": self._sequences[device], "next_s": 3600}
        usual |= BOTH if kind in ("alarm", "reminder") else {}
        uplink = Uplink(kind, episode=episode, **usual | fields)
        self.publish((f"emberwatch/{device}/up", uplink.encode()))

    def publish(self, *events, redelivered=False):
        self.desk.receive([dialects.read(body, topic, redelivered) for topic, body in events])

    def wait(self, seconds, step=60, problem=None):
        end = self.clock.now + seconds
        while self.clock.now < end:
            self.clock.now = min(self.clock.now + step, end)
            self.desk.patrol(problem)

    def acknowledge(self, number=1):
        with self.desk.shift() as shift:
            handling.acknowledge(shift, shift.db.get(Incident, number), "ada")

    def close(self, number=1, outcome="false_alarm"):
        with self.desk.shift() as shift:
            handling.close(shift, shift.db.get(Incident, number), outcome, "ada")

    def items(self, name):
        with self.desk.database.reading() as db:
            return COLLECTIONS[name].page(db, 1000)

    def notices(self, *kinds):
        return [n for n in self.rows(Notice) if n.kind in kinds or not kinds]

    def downlinks(self):
        return [(row.device, Downlink.decode(row.payload)) for row in self.rows(Outgoing)]

    def rows(self, table):
        with self.desk.database.reading() as db:
            return db.scalars(select(table).order_by(table.id)).all()
