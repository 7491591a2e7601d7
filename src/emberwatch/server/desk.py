"""Where the rules meet the database and the clock."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from emberwatch.server.duty import health, notices, retention
from emberwatch.server.duty.record import record
from emberwatch.server.duty.shift import Shift
from emberwatch.server.intake.dialects import Arrival, Skipped
from emberwatch.server.settings import Settings
from emberwatch.server.store.database import Database

Clock = Callable[[], float]


class Desk:
    """All of the server's judgement, with no thread or socket: a night can be played in seconds."""

    def __init__(self, settings: Settings, clock: Clock = time.time) -> None:
        self.settings, self.clock = settings, clock
        self.database = Database(settings.data, settings.database)
        self.bells: list[threading.Event] = []  # Rung when there is something to send.

    @contextmanager
    def shift(self) -> Iterator[Shift]:
        with self.database.writing() as db:
            shift = Shift(db, self.clock(), self.settings)
            yield shift
        if shift.posted:
            for bell in self.bells:
                bell.set()

    def receive(self, batch: Sequence[Arrival | Skipped]) -> None:
        """Once this returns, the batch is on disk, with its receipts and notices."""
        with self.shift() as shift:
            record(shift, batch)
            notices.announce(shift)

    def patrol(self, intake_problem: str | None = None, *, resumed: bool = False) -> None:
        """Does what the passing of time calls for: silences, repeats, updates and the digest."""
        with self.shift() as shift:
            if resumed:
                health.resume(shift)
            health.patrol(shift, intake_problem)
            notices.announce(shift)
            retention.prune(shift)
