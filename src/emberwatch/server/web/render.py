"""Fills the templates. Everything in them is escaped."""

from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from emberwatch.server import text
from emberwatch.server.web.guard import csrf_token

_templates = Environment(
    loader=PackageLoader("emberwatch.server.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    name: getattr(text, name) for name in ("counted", "iso", "local", "moment", "percent", "span")
}


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    crew, caller = request.app.state.crew, getattr(request.state, "caller", None)
    html = _templates.get_template(f"{template}.html").render(
        values,
        path=request.url.path,
        user=caller,
        operator=caller and caller.may("operate"),
        csrf=csrf_token(request),
        now=crew.desk.clock(),
        settings=crew.desk.settings,
        base_map=request.app.state.base_map,
        problem=crew.problem,
    )
    return HTMLResponse(html, status)


def go_to(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)
