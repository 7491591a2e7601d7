"""What programs use: JSON, CSV, CAP and the network servers' webhooks."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from sqlalchemy import func, select
from starlette.concurrency import run_in_threadpool

from emberwatch.server.duty import handling, summary
from emberwatch.server.intake import dialects
from emberwatch.server.outlets import cap
from emberwatch.server.outlets.records import COLLECTIONS, Record, incident_record
from emberwatch.server.store.schema import LARGEST_ID, Entry, Episode, Incident, Message, Node
from emberwatch.server.web.guard import (
    INTAKE,
    VIEW,
    Db,
    Id,
    Operator,
    TheCrew,
    TheDesk,
    found,
    incident_now,
)

FEED_S, FEED_LENGTH = 86400, 1000  # How long a closed incident stays in the feed, and its limit.

Name = Literal["incidents", "messages", "nodes"]
router = APIRouter()


@router.api_route("/health", methods=["GET", "HEAD"])
async def health(crew: TheCrew) -> Response:
    if crew.problem:  # Its cause is for those who may log in.
        return JSONResponse({"status": "not listening"}, 503)
    return JSONResponse({"status": "listening"})


@router.get("/api/{name}.csv", dependencies=[VIEW])
def export(name: Name, desk: TheDesk) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(COLLECTIONS[name].csv(desk.database), 200, headers, "text/csv")


@router.get("/api/{name}", dependencies=[VIEW])
def items(
    name: Name,
    db: Db,
    limit: Annotated[int, Query(ge=0, le=10_000)] = 1000,
    offset: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0,
    device: Annotated[str | None, Query(pattern=r"^[\w:-]{1,120}$")] = None,
    state: Literal["open", "acknowledged", "closed"] | None = None,
) -> Response:
    where = [Incident.state == state] if state and name == "incidents" else []
    if device := device and dialects.device_name(device):
        tests = {
            "incidents": Incident.id.in_(select(Episode.incident_id).filter_by(device=device)),
            "messages": Message.device == device,
            "nodes": Node.device == device,
        }
        where.append(tests[name])
    collection = COLLECTIONS[name]
    total = collection.total(db, *where)  # First, so that the items are never behind it.
    return JSONResponse({"items": collection.page(db, limit, offset, *where), "total": total})


@router.get("/api/incidents/{number}", dependencies=[VIEW])
def incident(number: Id, db: Db) -> Record:
    return incident_record(incident_now(db, number))


@router.post("/api/incidents/{number}/acknowledge")
def acknowledge(number: Id, desk: TheDesk, caller: Operator) -> Record:
    with desk.shift() as shift:
        handling.acknowledge(shift, incident := incident_now(shift.db, number), caller.name)
        return incident_record(incident)


@router.post("/api/incidents/{number}/close")
def close(
    number: Id,
    outcome: Annotated[handling.Outcome, Body(embed=True)],
    desk: TheDesk,
    caller: Operator,
) -> Record:
    with desk.shift() as shift:
        handling.close(shift, incident := found(shift.db, Incident, number), outcome, caller.name)
        return incident_record(incident)


@router.post("/webhook", dependencies=[INTAKE])
async def webhook(request: Request, desk: TheDesk, event: str = "up") -> dict[str, str]:
    """Answers once the message is stored. ChirpStack sends all its events here, naming each."""
    if event != "up":
        return {"status": "ignored"}
    content = dialects.read(await request.body())
    await run_in_threadpool(desk.receive, [content])
    return {"status": content if isinstance(content, str) else "stored"}


@router.get("/cap.atom", dependencies=[VIEW])
def cap_feed(db: Db, desk: TheDesk) -> Response:
    now = desk.clock()
    changed = select(func.max(Entry.at)).where(Entry.incident_id == Incident.id).scalar_subquery()
    query = summary.incidents().add_columns(changed).order_by(Incident.id.desc())
    query = query.where((Incident.state != "closed") | (Incident.closed_at > now - FEED_S))
    rows = [(summary.Summary.of(i), at) for i, at in db.execute(query.limit(FEED_LENGTH))]
    feed = cap.feed(rows, str(desk.settings.public_url), now)
    return Response(feed, media_type="application/atom+xml")


@router.get("/cap/{number}.xml", dependencies=[VIEW])
def cap_alert(number: Id, request: Request, db: Db, desk: TheDesk) -> Response:
    seen = summary.Summary.of(incident := incident_now(db, number))
    log = db.scalars(select(Entry).where(Entry.incident_id == incident.id).order_by(Entry.id))
    versions = [(entry.id, entry.at) for entry in log]
    alert = cap.alert(seen, versions, request.app.state.name, str(desk.settings.public_url))
    return Response(alert, media_type="application/cap+xml")
