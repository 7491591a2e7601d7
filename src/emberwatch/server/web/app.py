"""Puts the routes together, behind their limits and headers."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from xstatic.pkg.leaflet import BASE_DIR as LEAFLET

from emberwatch.errors import EmberwatchError
from emberwatch.server.crew import UNAVAILABLE, Crew
from emberwatch.server.duty import fleet
from emberwatch.server.intake import dialects
from emberwatch.server.web import api, forms, login, pages
from emberwatch.server.web.base_map import BaseMap
from emberwatch.server.web.guard import Attempts
from emberwatch.server.web.render import go_to, page


def build_app(crew: Crew, name: str) -> ASGIApp:
    app = FastAPI(openapi_url=None)
    app.state.crew, app.state.name, app.state.attempts = crew, name, Attempts()
    app.state.base_map = base_map = BaseMap.of(crew.desk.settings)
    for module in (api, login, pages, forms):
        app.include_router(module.router)
    app.mount("/static/leaflet", StaticFiles(directory=LEAFLET))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (HTTPException, RequestValidationError, EmberwatchError, *UNAVAILABLE):
        app.add_exception_handler(kind, _explain)

    policy = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    headers = {
        "Content-Security-Policy": f"{policy}; img-src 'self' data: {base_map.host}".strip(),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
    }

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-cache" if path.startswith("/static/") else "no-store"
                MutableHeaders(scope=message).update(headers | {"Cache-Control": caching})
            await send(message)

        limit = fleet.MOST_BYTES if path == "/nodes" else dialects.MOST_BYTES
        await RequestBodyLimitMiddleware(app, limit)(scope, receive, send_with_headers)

    return guarded


def _explain(request: Request, error: Exception) -> Response:
    headers: Mapping[str, str] | None = None
    match error:
        case HTTPException():
            status, detail, headers = error.status_code, error.detail, error.headers
        case RequestValidationError():
            status, detail = 422, "; ".join(f"{e['loc'][-1]}: {e['msg']}" for e in error.errors())
        case EmberwatchError():
            status, detail = 400, str(error)
        case _:
            status, detail = 503, "the database is not available"
    if "text/html" not in request.headers.get("accept", "") or request.url.path.startswith("/api/"):
        return JSONResponse({"detail": detail}, status, headers)
    if status == 401:
        return go_to(f"/login?then={quote(request.url.path if request.method == 'GET' else '/')}")
    return page(request, "error", status, detail=detail)
