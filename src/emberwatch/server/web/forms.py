"""What operators do from the pages."""

from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile

from emberwatch.server.duty import fleet, handling, notices
from emberwatch.server.store.schema import Incident, Node
from emberwatch.server.web.guard import OPERATE, Device, Id, Operator, TheDesk, found, incident_now
from emberwatch.server.web.render import go_to

Typed = Annotated[str, Form()]
router = APIRouter(dependencies=[OPERATE])


@router.post("/incidents/{number}/acknowledge")
def acknowledge(number: Id, desk: TheDesk, caller: Operator) -> Response:
    with desk.shift() as shift:
        handling.acknowledge(shift, incident_now(shift.db, number), caller.name)
    return go_to(f"/incidents/{number}")


@router.post("/incidents/{number}/close")
def close(
    number: Id, outcome: Annotated[handling.Outcome, Form()], desk: TheDesk, caller: Operator
) -> Response:
    with desk.shift() as shift:
        handling.close(shift, found(shift.db, Incident, number), outcome, caller.name)
    return go_to(f"/incidents/{number}")


@router.post("/nodes")
def import_nodes(file: UploadFile, desk: TheDesk) -> Response:
    listing = fleet.read_listing(file.file.read(), file.filename or "the file")
    with desk.shift() as shift:
        fleet.enlist(shift, listing)
    return go_to(f"/nodes?imported={len(listing)}")


@router.post("/nodes/{device}")
def describe(
    device: Device, desk: TheDesk, name: Typed = "", latitude: Typed = "", longitude: Typed = ""
) -> Response:
    with desk.shift() as shift:
        node = found(shift.db, Node, device)
        node.name = fleet.read_name(name) or device
        node.latitude, node.longitude = fleet.read_place(latitude, longitude) or (None, None)
    return go_to(f"/nodes/{device}")


@router.post("/nodes/{device}/sensitivity")
def tune(device: Device, sensitivity: Typed, desk: TheDesk) -> Response:
    with desk.shift() as shift:
        fleet.set_sensitivity(shift, found(shift.db, Node, device), sensitivity)
    return go_to(f"/nodes/{device}")


@router.post("/nodes/{device}/retire")
def retire(device: Device, desk: TheDesk) -> Response:
    with desk.shift() as shift:
        fleet.retire(found(shift.db, Node, device))
    return go_to(f"/nodes/{device}")


@router.post("/system/test")
def test_notice(desk: TheDesk, caller: Operator) -> Response:
    with desk.shift() as shift:
        shift.post("test", *notices.test_words(caller.name))
    return go_to("/system")
