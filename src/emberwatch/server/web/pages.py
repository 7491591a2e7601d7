"""The pages that people read."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import JSONResponse
from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session, joinedload, selectinload

from emberwatch.radio.layout import SENSITIVITIES
from emberwatch.server.crew import Crew
from emberwatch.server.desk import Desk
from emberwatch.server.duty import summary
from emberwatch.server.duty.health import Census
from emberwatch.server.duty.record import COUNTERS
from emberwatch.server.duty.summary import Summary
from emberwatch.server.store.schema import (
    LARGEST_ID,
    Delivery,
    Entry,
    Episode,
    Fact,
    Incident,
    Message,
    Node,
    Notice,
)
from emberwatch.server.text import one_line
from emberwatch.server.web.base_map import DEEPEST, BaseMap
from emberwatch.server.web.guard import VIEW, Db, Device, Id, TheCrew, TheDesk, found, incident_now
from emberwatch.server.web.render import page

ROWS, GLANCE, TIMELINE = 100, 8, 300
LIVE = Incident.state.in_(["open", "acknowledged"])

Number = Annotated[int, Query(alias="page", ge=1, le=10**6)]
router = APIRouter(dependencies=[VIEW])


@router.get("/")
def overview(request: Request, db: Db, crew: TheCrew) -> Response:
    suspicions = select(Episode).options(joinedload(Episode.node)).where(_suspected(crew.desk))
    troubled = select(Node).where(Node.trouble != "", ~Node.retired).order_by(Node.heard_at.desc())
    states = select(Incident.state, func.count()).where(LIVE).group_by(Incident.state)
    return page(
        request,
        "overview",
        live=_live(db, 20),
        states=dict(db.execute(states).all()),
        suspicions=db.scalars(suspicions.order_by(Episode.last_at.desc()).limit(GLANCE)).all(),
        troubled=db.scalars(troubled.limit(GLANCE)).all(),
        census=Census.of(db),
        destinations=_destinations(db, crew),
    )


@router.get("/map.json")
def map_data(
    db: Db, desk: TheDesk, incident: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0
) -> Response:
    """Placed nodes, and the circles of live incidents or of the one that is asked for."""
    shown = [Summary.of(incident_now(db, incident))] if incident else _live(db, ROWS)
    burning = set(db.scalars(select(Episode.device).join(Incident).where(LIVE)))
    suspecting = set(db.scalars(select(Episode.device).where(_suspected(desk))))
    query = select(
        Node.device, Node.name, Node.latitude, Node.longitude, Node.trouble, Node.heard_at
    )
    nodes = []
    for device, name, north, east, trouble, heard_at in db.connection().execute(
        query.where(Node.latitude.is_not(None), ~Node.retired).order_by(Node.device)
    ):
        state = "trouble" if trouble else "well" if heard_at else "unheard"
        state = "fire" if device in burning else "suspected" if device in suspecting else state
        nodes.append((device, name, north, east, state))
    circles = [(s.incident.id, *s.place, s.radius_m) for s in shown if s.place]
    return JSONResponse({"nodes": nodes, "incidents": circles})


@router.get("/tiles/{zoom}/{x}/{y}")
def tile(request: Request, zoom: Annotated[int, Path(ge=0, le=DEEPEST)], x: Id, y: Id) -> Response:
    base_map: BaseMap = request.app.state.base_map
    picture = base_map.tile(zoom, x, y)
    return Response(picture, 200 if picture else 404, media_type=base_map.media_type)


@router.get("/incidents")
def incident_list(request: Request, db: Db, number: Number = 1) -> Response:
    rows, more = _rows(db, summary.incidents().order_by(Incident.id.desc()), number)
    return page(request, "incidents", rows=[*map(Summary.of, rows)], number=number, more=more)


@router.get("/incidents/{number}")
def incident(request: Request, db: Db, number: Id) -> Response:
    seen = Summary.of(incident_now(db, number))
    number = seen.incident.id
    evidence = select(Message).join(Episode).where(Episode.incident_id == number)
    messages = db.scalars(evidence.order_by(Message.event_at.desc()).limit(TIMELINE)).all()
    log = select(Entry).where(Entry.incident_id == number).order_by(Entry.id.desc())
    events = [(message.event_at, message, None) for message in messages]
    entries = [(entry.at, None, entry) for entry in db.scalars(log.limit(TIMELINE))]
    return page(
        request,
        "incident",
        seen=seen,
        names={node.device: node.name for node in seen.nodes},
        messages=[message for message in messages if message.kind != "end"],
        timeline=sorted([*entries, *events], key=lambda event: -event[0]),
    )


@router.get("/nodes")
def node_list(
    request: Request, db: Db, number: Number = 1, q: str = "", imported: int | None = None
) -> Response:
    query = select(Node).order_by(Node.retired, Node.trouble == "", Node.name, Node.device)
    if q := one_line(q[:100]):
        query = query.where(
            Node.name.icontains(q, autoescape=True)
            | Node.device.icontains(q, autoescape=True)
            | Node.trouble.icontains(q, autoescape=True)
            | (Node.latitude.is_(None) & (q.lower() == "unplaced"))
        )
    rows, more = _rows(db, query, number)
    values = {"number": number, "more": more, "q": q, "imported": imported}
    return page(request, "nodes", 200, rows=rows, census=Census.of(db), **values)


@router.get("/nodes/{device}")
def node(request: Request, db: Db, device: Device) -> Response:
    latest = select(Message).where(Message.device == device).order_by(Message.id.desc())
    return page(
        request,
        "node",
        node=found(db, Node, device),
        messages=db.scalars(latest.limit(50)).all(),
        sensitivities=SENSITIVITIES,
    )


@router.get("/system")
def system(request: Request, db: Db, crew: TheCrew) -> Response:
    latest = select(Notice).options(selectinload(Notice.deliveries)).order_by(Notice.id.desc())
    facts = {fact.name: int(fact.value) for fact in db.scalars(select(Fact))}
    return page(
        request,
        "system",
        counts={name: facts.get(name, 0) for name in COUNTERS},
        destinations=_destinations(db, crew),
        notices=db.scalars(latest.limit(30)).all(),
    )


def _suspected(desk: Desk) -> ColumnElement[bool]:
    fresh = Episode.last_at > desk.clock() - desk.settings.window_s
    return fresh & ~Episode.ended & Episode.incident_id.is_(None)


def _live(db: Session, most: int) -> list[Summary]:
    query = summary.incidents().where(LIVE).order_by(Incident.state.desc(), Incident.id.desc())
    return [Summary.of(incident) for incident in db.scalars(query.limit(most))]


def _rows(db: Session, query: Select[Any], number: int) -> tuple[list[Any], bool]:
    rows = list(db.scalars(query.limit(ROWS + 1).offset(ROWS * (number - 1))))
    return rows[:ROWS], len(rows) > ROWS


def _destinations(db: Session, crew: Crew) -> list[dict[str, Any]]:
    """Each one's name, how many notices wait for it, and whether one of them has failed."""
    waiting = select(func.count(), func.max(Delivery.attempts)).where(Delivery.due_at.is_not(None))
    rows = []
    for courier in crew.couriers:
        count, attempts = db.execute(waiting.where(Delivery.destination == courier.key)).one()
        rows.append({"name": courier.name, "waiting": count, "failing": bool(attempts)})
    return rows
