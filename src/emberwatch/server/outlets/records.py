"""Incidents, messages and nodes as plain records, for the API and for CSV."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from emberwatch.server.duty import summary
from emberwatch.server.store.database import Database
from emberwatch.server.store.schema import Episode, Incident, Message, Node
from emberwatch.server.text import iso
from emberwatch.tables import as_text

Record = dict[str, Any]


@dataclass(frozen=True)
class Collection:
    query: Select[*tuple[Any, ...]]
    key: InstrumentedAttribute[Any]  # Unique, and part of each record.
    convert: Callable[[Row[*tuple[Any, ...]]], Record]
    columns: list[str]
    newest_first: bool = True
    only: tuple[ColumnElement[bool], ...] = ()

    def page(self, db: Session, limit: int, offset: int = 0, *where: Any) -> list[Record]:
        # The keys alone are quick to skip over.
        order = self.key.desc() if self.newest_first else self.key.asc()
        keys = (
            select(self.key).where(*self.only, *where).order_by(order).limit(limit).offset(offset)
        )
        query = self.query.where(self.key.in_(keys.correlate(None))).order_by(order)
        return [self.convert(row) for row in db.execute(query)]

    def total(self, db: Session, *where: Any) -> int:
        count = select(func.count()).select_from(self.key.class_)
        return db.scalar(count.where(*self.only, *where)) or 0

    def csv(self, database: Database) -> Iterator[str]:
        """In pieces, so that neither memory nor a transaction grows with the table."""
        yield "\ufeff" + ",".join(self.columns) + "\r\n"  # The mark tells Excel that it is UTF-8.
        rest: list[Any] = []
        while True:
            with database.reading() as db:
                if not (records := self.page(db, 1000, 0, *rest)):
                    return
            last = records[-1][self.key.key]
            rest = [self.key < last if self.newest_first else self.key > last]
            text = io.StringIO()
            csv.writer(text).writerows([_cell(r[name]) for name in self.columns] for r in records)
            yield text.getvalue()


def incident_record(incident: Incident) -> Record:
    seen = summary.Summary.of(incident)
    latitude, longitude = seen.place or (None, None)
    return {
        "id": incident.id,
        "state": incident.state,
        "outcome": incident.outcome,
        "kind": "alarm" if incident.cause == "alarm" else "suspected",
        "cause": incident.cause,
        "headline": seen.headline,
        "devices": [node.device for node in seen.nodes],
        "sound": seen.sound,
        "picture": seen.picture,
        "latitude": latitude,
        "longitude": longitude,
        "radius_m": seen.radius_m,
        "late": incident.late,
        "started_at": iso(incident.started_at),
        "opened_at": iso(incident.opened_at),
        "last_at": iso(seen.last_at),
        "acknowledged_at": iso(incident.acknowledged_at),
        "closed_at": iso(incident.closed_at),
        "muted_until": iso(incident.episodes[0].muted_until),
    }


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = " ".join(value)
    return as_text(value) if isinstance(value, str) else value


def _plain(query: Select[*tuple[Any, ...]], key: InstrumentedAttribute[Any]) -> Collection:
    columns = list(query.selected_columns.keys())
    times = [name for name in columns if name.endswith("_at")]

    def convert(row: Row[*tuple[Any, ...]]) -> Record:
        record = dict(zip(columns, row, strict=True))
        return record | {name: iso(record[name]) for name in times}

    return Collection(query, key, convert, columns, newest_first=key.key == "id")


def _columns(table: Any, *private: str) -> list[Any]:
    return [column for column in table.__table__.columns if column.name not in private]


_INCIDENT_COLUMNS = """id state outcome kind cause headline devices sound picture latitude longitude
radius_m late started_at opened_at last_at acknowledged_at closed_at muted_until"""
_MESSAGES = select(
    *_columns(Message, "identity", "session", "episode_id"), Episode.incident_id.label("incident")
).outerjoin_from(Message, Episode)
_NODES = select(
    *_columns(Node, "route", "told_trouble"), Node.latitude.is_not(None).label("placed")
)

COLLECTIONS = {
    "incidents": Collection(
        summary.incidents(),
        Incident.id,
        lambda row: incident_record(row[0]),
        _INCIDENT_COLUMNS.split(),
        only=(summary.UNMERGED,),
    ),
    "messages": _plain(_MESSAGES, Message.id),
    "nodes": _plain(_NODES, Node.device),
}
