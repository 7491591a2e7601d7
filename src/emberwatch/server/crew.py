"""The threads that keep the desk supplied and its messages moving."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlalchemy.exc import InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from emberwatch.server.desk import Desk
from emberwatch.server.duty.health import DEAF_S
from emberwatch.server.intake.dialects import topics
from emberwatch.server.intake.link import CONNECTING, Link, Parcel
from emberwatch.server.outlets.courier import Courier, couriers
from emberwatch.server.outlets.downlinks import send_downlinks
from emberwatch.server.outlets.home_assistant import HomeAssistant
from emberwatch.server.store.database import cause

BATCH = 500
GATHER_S = 0.05  # In a burst, a short wait saves transactions, and gives notices their turn.
PATROL_S = 2
UNAVAILABLE = (OperationalError, InterfaceError, PoolTimeout)

log = logging.getLogger(__name__)


class Crew:
    def __init__(self, desk: Desk, broker_url: str, client_id: str, group: str | None) -> None:
        settings = desk.settings
        self.desk = desk
        self.couriers = couriers(settings.notify)
        self._inbox = queue.Queue[Parcel](maxsize=200_000)
        self.link = Link(
            broker_url,
            client_id,
            topics(settings.application),
            self._inbox.put,
            settings.mqtt_ca,
            group,
            mqtt5=settings.mqtt is not None,
        )
        self._batch: list[Parcel] = []
        self._threads: list[threading.Thread] = []
        self._stopping = threading.Event()
        self._connection, self._made_at = 0, time.monotonic()
        self._failing: dict[str, float] = {}  # Since when, by job.
        self._warned: set[Courier] = set()

    @property
    def problem(self) -> str | None:
        """Why an alarm would not get through now."""
        if self._failing.keys() & {"intake", "patrol"}:
            return "the database cannot be written"
        return self.link.problem and f"broker: {self.link.problem}"

    def __enter__(self) -> "Crew":
        self._start("link", self.link.run)
        self._keep("intake", self._store, 0)
        self._keep("patrol", self._patrol, PATROL_S)
        self._keep("downlinks", self._send_downlinks, 1, on_bell=True)
        for courier in self.couriers:  # One each, so that a dead destination holds up no other.
            self._keep(courier.name, partial(self._deliver, courier), 1, on_bell=True)
        if self.desk.settings.home_assistant:
            self._keep("Home Assistant", HomeAssistant(self.desk, self.link).publish, 5)
        return self

    def __exit__(self, *_: object) -> None:
        self.link.stop()
        self._stopping.set()
        for bell in self.desk.bells:
            bell.set()
        deadline = time.monotonic() + 10
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _start(self, name: str, target: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=target, name=name, daemon=True))
        self._threads[-1].start()

    def _keep(
        self, name: str, job: Callable[[], bool | None], pause_s: float, on_bell: bool = False
    ) -> None:
        """Does `job` over and over, whatever goes wrong; at once if it says that there is more."""
        bell = threading.Event() if on_bell else self._stopping
        if on_bell:
            self.desk.bells.append(bell)

        def run() -> None:
            more: bool | None = False
            while more or not self._stopping.is_set():
                try:
                    more = job() and (name == "intake" or not self._stopping.is_set())
                    self._failing.pop(name, None)
                except Exception as error:
                    if name not in self._failing:
                        unforeseen = not isinstance(error, UNAVAILABLE)
                        log.error("%s: %s", name, cause(error), exc_info=unforeseen)
                        self._failing[name] = self.desk.clock()
                    more = False
                    self._stopping.wait(1)
                if not more and bell.wait(pause_s) and on_bell:
                    bell.clear()

        self._start(name, run)

    def _store(self) -> bool:
        """A batch that the database cannot take now stays here, unacknowledged."""
        with suppress(queue.Empty):
            if not self._batch:
                self._batch.append(self._inbox.get(timeout=0.2))
            while len(self._batch) < BATCH:
                self._batch.append(self._inbox.get_nowait())
        if not self._batch:
            return False
        self._receive(self._batch)
        for parcel in self._batch:
            parcel.acknowledge()
        # Over MQTT 3.1.1 the broker waits for every few acknowledgements, so nothing would gather.
        if len(self._batch) > 1 and self.link.mqtt5 and self._inbox.qsize() < 10 * BATCH:
            time.sleep(GATHER_S)
        self._batch = []
        return True

    def _receive(self, batch: list[Parcel]) -> None:
        try:
            self.desk.receive([parcel.content for parcel in batch])
        except UNAVAILABLE:
            raise
        except Exception:
            if len(batch) > 1:  # One message must not take the others with it.
                for parcel in batch:
                    self._receive([parcel])
            else:
                log.exception("Skipped %s", batch[0].content)
                self.desk.receive(["junk"])

    def _patrol(self) -> None:
        problem, connection = self.link.problem, self.link.connections
        if problem == CONNECTING and time.monotonic() - self._made_at < 30:
            return  # Too early to tell people that nothing can be heard.
        resumed = not problem and (connection != self._connection or "patrol" in self._failing)
        self.desk.patrol(problem, resumed=resumed)
        if resumed:
            self._connection = connection

    def _send_downlinks(self) -> bool:
        return not self.link.problem and send_downlinks(self.desk, self.link.publish)

    def _deliver(self, courier: Courier) -> bool:
        """Notices wait in the database, so word of its own failure has to go around it."""
        now = self.desk.clock()
        if now - self._failing.get("patrol", now) <= DEAF_S:
            self._warned.discard(courier)
        elif courier not in self._warned:
            body = "Its database cannot be written, so no alarm can reach you."
            if courier.send("health", "Emberwatch is NOT listening", body):
                self._warned.add(courier)
        return courier.deliver(self.desk)
