"""Logging in and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from emberwatch.server import access
from emberwatch.server.web.guard import COOKIE, VIEW, Attempts, TheDesk, refuse_other_sites
from emberwatch.server.web.render import go_to, page

Typed = Annotated[str, Form(max_length=1000)]
router = APIRouter()


@router.get("/login")
def form(request: Request, then: str = "/") -> Response:
    return page(request, "login", then=then, error=None)


@router.post("/login")
def log_in(
    request: Request, desk: TheDesk, name: Typed = "", password: Typed = "", then: Typed = "/"
) -> Response:
    refuse_other_sites(request)
    attempts: Attempts = request.app.state.attempts
    address, name = request.client.host if request.client else "", name.strip().lower()[:65]
    if not attempts.take(address, name, desk.clock()):
        return page(request, "login", 429, then=then, error="Too many tries. Wait five minutes.")
    with desk.database.reading() as db:
        user = access.verify(db, name, password)
    if not user:
        return page(request, "login", 401, then=then, error="Wrong name or password.")
    attempts.forgive(address, name)
    with desk.shift() as shift:
        secret = access.log_in(shift.db, user, shift.now)
    response = go_to(then if re.fullmatch(r"(/[\w-]+)+", then, re.ASCII) else "/")
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, secret, access.LOGIN_S, httponly=True, secure=secure)
    return response


@router.post("/logout", dependencies=[VIEW])
def log_out(request: Request, desk: TheDesk) -> Response:
    with desk.shift() as shift:
        access.log_out(shift.db, request.cookies.get(COOKIE, ""))
    response = go_to("/login")
    response.delete_cookie(COOKIE)
    return response
