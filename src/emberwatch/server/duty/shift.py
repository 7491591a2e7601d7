"""One transaction's worth of work, at one moment."""

import hashlib
from dataclasses import dataclass

from sqlalchemy.orm import Session

from emberwatch.radio.message import Downlink
from emberwatch.server.settings import Settings
from emberwatch.server.store.schema import Delivery, Entry, Fact, Incident, Node, Notice, Outgoing


@dataclass
class Shift:
    db: Session
    now: float
    settings: Settings
    posted: bool = False  # Whether there is something new to send.

    def fact(self, name: str, initial: float = 0) -> Fact:
        if not (fact := self.db.get(Fact, name)):
            self.db.add(fact := Fact(name=name, value=initial))
            self.db.flush()
        return fact

    def log(self, incident: Incident, text: str, untold: bool = False) -> None:
        """Adds to its timeline. The next notice carries what is `untold`."""
        self.db.add(Entry(incident=incident, at=self.now, text=text, untold=untold))

    def post(self, kind: str, title: str, body: str, incident_id: int | None = None) -> None:
        """Queues a notice for every destination."""
        keys = dict.fromkeys(map(destination_key, self.settings.notify))
        notice = Notice(at=self.now, kind=kind, title=title, body=body, incident_id=incident_id)
        notice.deliveries = [Delivery(destination=key, due_at=self.now) for key in keys]
        self.db.add(notice)
        self.posted = True

    def tell_node(self, node: Node, downlink: Downlink) -> None:
        if node.route:
            payload = downlink.encode()
            self.db.add(
                Outgoing(device=node.device, route=node.route, payload=payload, due_at=self.now)
            )
            self.posted = True


def destination_key(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:16]
