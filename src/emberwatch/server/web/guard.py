"""Who is asking, and whether they may."""

import hmac
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Path, Request
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from emberwatch.server import access
from emberwatch.server.access import Caller
from emberwatch.server.crew import Crew
from emberwatch.server.desk import Desk
from emberwatch.server.duty import summary
from emberwatch.server.store.schema import LARGEST_ID, Incident

COOKIE = "emberwatch"


async def crew_of(request: Request) -> Crew:
    crew: Crew = request.app.state.crew
    return crew


async def desk_of(request: Request) -> Desk:
    return (await crew_of(request)).desk


TheCrew = Annotated[Crew, Depends(crew_of)]
TheDesk = Annotated[Desk, Depends(desk_of)]


def _reading(desk: TheDesk) -> Iterator[Session]:
    with desk.database.reading() as db:
        yield db


Db = Annotated[Session, Depends(_reading, scope="function")]
Id = Annotated[int, Path(ge=0, le=LARGEST_ID)]
Device = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,120}$")]


def found(db: Session, table: type[Any], key: object) -> Any:
    if not (row := db.get(table, key)):
        raise HTTPException(404, f"no such {table.__name__.lower()}")
    return row


def incident_now(db: Session, number: int) -> Incident:
    """The incident that was given this number, or the one that it has become part of."""
    incident: Incident = found(db, Incident, number)
    return db.scalars(
        summary.incidents().where(Incident.id == (incident.merged_into or number))
    ).one()


def csrf_token(request: Request) -> str:
    """Only a page of ours can know it, as it comes from the login's cookie."""
    return access.digest(f"csrf {request.cookies.get(COOKIE)}")


def refuse_other_sites(request: Request) -> None:
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    public = urlsplit(request.app.state.crew.desk.settings.public_url).netloc
    ours = not origin or origin.partition("://")[2] in (request.headers.get("host"), public)
    if not (site in ("same-origin", "none") if site else ours):
        raise HTTPException(403, "this request came from another site")


def needs(right: str) -> Callable[..., Any]:
    async def check(request: Request, desk: TheDesk) -> Caller:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        bearer = bearer.strip() if scheme.lower() == "bearer" else ""
        secret = bearer or request.cookies.get(COOKIE)
        if bearer and desk.settings.token and _same(bearer, desk.settings.token.strip()):
            caller: Caller | None = Caller("token", "operator")
        else:
            caller = await run_in_threadpool(_identify, desk, secret) if secret else None
        if not caller:
            raise HTTPException(401, "log in, or give a token", {"WWW-Authenticate": "Bearer"})
        if not caller.may(right):
            raise HTTPException(403, f"the role '{caller.role}' may not do this")
        if not bearer and request.method == "POST":
            refuse_other_sites(request)
            if not _same(str((await request.form()).get("csrf")), csrf_token(request)):
                raise HTTPException(403, "this form is out of date: load the page again")
        request.state.caller = caller
        return caller

    return check


VIEW, OPERATE, INTAKE = (Depends(needs(right)) for right in ("view", "operate", "intake"))
Operator = Annotated[Caller, OPERATE]


class Attempts:
    """Limits failed logins. It counts by address, so a stranger cannot lock an operator out."""

    WITHIN_S, PER_NAME, PER_ADDRESS, ADDRESSES = 300, 5, 20, 10_000

    def __init__(self) -> None:
        self._tries = OrderedDict[str, list[tuple[float, str]]]()
        self._lock = threading.Lock()

    def take(self, address: str, name: str, now: float) -> bool:
        with self._lock:
            tries = [t for t in self._tries.pop(address, []) if t[0] > now - self.WITHIN_S]
            alike = sum(tried == name for _, tried in tries)
            allowed = alike < self.PER_NAME and len(tries) < self.PER_ADDRESS
            self._tries[address] = tries + [(now, name)] * allowed
            if len(self._tries) > self.ADDRESSES:
                self._tries.popitem(last=False)
            return allowed

    def forgive(self, address: str, name: str) -> None:
        with self._lock:
            self._tries[address] = [t for t in self._tries.get(address, []) if t[1] != name]


def _identify(desk: Desk, secret: str) -> Caller | None:
    with desk.database.reading() as db:
        return access.identify(db, secret, desk.clock())


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(access.digest(one), access.digest(other))
