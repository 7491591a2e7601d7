"""Carries notices to one destination, through Apprise."""

import logging
import time
from collections.abc import Sequence

from apprise import Apprise, NotifyFormat, NotifyType
from sqlalchemy import select, update
from sqlalchemy.orm import contains_eager

from emberwatch.errors import EmberwatchError
from emberwatch.server.desk import Desk
from emberwatch.server.duty.notices import URGENT
from emberwatch.server.duty.shift import Shift, destination_key
from emberwatch.server.store.schema import Delivery, Notice

FIRST_RETRY_S, LONGEST_RETRY_S = 5, 120
CLAIM_S = 30  # After which another copy, or this one restarted, takes a delivery over.
GIVE_UP_S = 3 * 86400
AT_ONCE, ROUND_S = 20, 1  # A round is short, so that a new alarm does not wait behind it.

_TYPES = {**dict.fromkeys(URGENT, NotifyType.FAILURE), "health": NotifyType.WARNING}

log = logging.getLogger(__name__)
logging.getLogger("apprise").setLevel(logging.CRITICAL)  # Its complaints quote URLs.


class Courier:
    def __init__(self, url: str, number: int) -> None:
        self.key = destination_key(url)
        self._apprise = Apprise()
        if not (service := Apprise.instantiate(url)):
            raise EmberwatchError(f"notice destination {number} is not a valid Apprise URL")
        self._apprise.add(service)
        # Many services keep their secret in the host or the path, so no part of the URL is shown.
        self.name = f"{number}: {service.service_name}"

    def send(self, kind: str, title: str, body: str) -> bool:
        # Declared as text, it is escaped for the services that take HTML or Markdown.
        how = _TYPES.get(kind, NotifyType.INFO)
        sent = bool(self._apprise.notify(body, title, how, body_format=NotifyFormat.TEXT))
        if not sent:
            log.warning("Destination %s did not take a notice", self.name)
        return sent

    def deliver(self, desk: Desk) -> bool:
        """Tries the most pressing notices that are due. Says whether there were any."""
        if not (claimed := self._claim(desk)):
            return False
        outcomes: dict[Delivery, bool] = {}
        deadline = time.monotonic() + ROUND_S
        for delivery in claimed:
            notice = delivery.notice
            outcomes[delivery] = self.send(notice.kind, notice.title, notice.body)
            if time.monotonic() > deadline:
                break
        with desk.shift() as shift:
            for delivery in claimed:
                _settle(shift, delivery, outcomes.get(delivery))
        return True

    def _claim(self, desk: Desk) -> Sequence[Delivery]:
        mine = (Delivery.destination == self.key) & (Delivery.due_at <= desk.clock())
        with desk.database.reading() as db:
            if not db.scalar(select(Delivery.id).where(mine).limit(1)):
                return []
        query = select(Delivery).join(Delivery.notice).options(contains_eager(Delivery.notice))
        query = query.order_by(
            Notice.kind != "incident", Notice.kind.not_in(URGENT), Delivery.due_at
        )
        with desk.shift() as shift:
            claimed = shift.db.scalars(query.where(mine).limit(AT_ONCE)).all()
            for delivery in claimed:
                delivery.due_at = shift.now + CLAIM_S
        return claimed


def _settle(shift: Shift, delivery: Delivery, sent: bool | None) -> None:
    """Gives a claim back. `sent` is None if its turn did not come."""
    this = update(Delivery).where(Delivery.id == delivery.id)
    wanted = this.where(Delivery.due_at.is_not(None))  # A repeat may have been called off since.
    if sent:
        shift.db.execute(this.values(due_at=None, sent_at=shift.now))
    elif sent is None:
        shift.db.execute(wanted.values(due_at=delivery.notice.at))
    else:
        pause = min(FIRST_RETRY_S << min(delivery.attempts, 10), LONGEST_RETRY_S)
        due_at = shift.now + pause if shift.now - delivery.notice.at < GIVE_UP_S else None
        shift.db.execute(wanted.values(due_at=due_at, attempts=delivery.attempts + 1))


def couriers(urls: list[str]) -> list[Courier]:
    return [Courier(url, number) for number, url in enumerate(dict.fromkeys(urls), 1)]
