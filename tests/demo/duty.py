"""Turns a forest's clock, and lets the real broker and server keep up with it."""

from sqlalchemy import select, text

from emberwatch.server.store.schema import Fact
from tests.server.forest import Forest as Operator
from tests.server.parts import until


class Duty(Operator):
    def __init__(self, wood):
        super().__init__(wood.server.desk)
        self.network, self._settled = wood.network, 0

    def settle(self):
        """Waits until each uplink is stored, and each downlink is at the network."""
        until(lambda: self._counts() == (len(self.network.uplinks), len(self.network.downlinks)))
        self._settled = len(self.network.uplinks)

    def tick(self, seconds):
        if self._settled != len(self.network.uplinks):
            self.settle()
        self.clock.now += seconds

    def _counts(self):
        with self.desk.database.reading() as db:
            taken = db.scalars(select(Fact.value).where(Fact.name.in_(["stored", "repeats"])))
            return sum(taken), db.scalar(
                text("SELECT total(seq) FROM sqlite_sequence WHERE name = 'outgoing'")
            )
