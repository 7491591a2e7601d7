"""Carries notices to one destination, through Apprise."""

import logging

from apprise import Apprise, NotifyFormat, NotifyType
from sqlalchemy import select, update
from sqlalchemy.orm import contains_eager

from emberwatch.errors import EmberwatchError
from emberwatch.server.desk import Desk
from emberwatch.server.duty.notices import URGENT
from emberwatch.server.duty.shift import destination_key
from emberwatch.server.store.schema import Delivery, Notice

FIRST_RETRY_S, LONGEST_RETRY_S = 5, 120
CLAIM_S = 30  # After which another copy, or this one restarted, takes a delivery over.
GIVE_UP_S = 3 * 86400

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
        """Tries the most pressing notice that is due. Says whether there was one."""
        query = (
            select(Delivery)
            .join(Delivery.notice)
            .options(contains_eager(Delivery.notice))
            .where(Delivery.destination == self.key, Delivery.due_at <= desk.clock())
            .order_by(Notice.kind != "incident", Notice.kind.not_in(URGENT), Delivery.due_at)
            .limit(1)
        )
        with desk.database.reading() as db:
            if not (delivery := db.scalar(query)):
                return False
        notice = delivery.notice
        this = update(Delivery).where(Delivery.id == delivery.id)
        with desk.shift() as shift:
            claim = this.where(Delivery.due_at == delivery.due_at).returning(Delivery.id)
            claim = claim.values(due_at=shift.now + CLAIM_S, attempts=delivery.attempts + 1)
            if not shift.db.scalar(claim):
                return True
        sent = self.send(notice.kind, notice.title, notice.body)
        with desk.shift() as shift:
            if sent:
                shift.db.execute(this.values(due_at=None, sent_at=shift.now))
            else:
                pause = min(FIRST_RETRY_S << min(delivery.attempts, 10), LONGEST_RETRY_S)
                due_at = shift.now + pause if shift.now - notice.at < GIVE_UP_S else None
                shift.db.execute(this.where(Delivery.due_at.is_not(None)).values(due_at=due_at))
        return True


def couriers(urls: list[str]) -> list[Courier]:
    return [Courier(url, number) for number, url in enumerate(dict.fromkeys(urls), 1)]
