"""What every view shares: finding its knowledge base, permissions, rendering and errors."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import Any

from datasette.utils import add_cors_headers
from datasette.utils.asgi import Base400, Forbidden, Request, Response
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from kb import AmbiguousBugError, BugkbError, ConflictError, InputError, LimitError, UnknownBugError
from kb.render.markdown import headline
from kb.store import site as queries
from kb.web import filters, visitors
from kb.web.site import BUG_TABLES, Datasette, Site, in_thread, sites_of

PageHandler = Callable[[Site, Request], Awaitable[Response]]
Route = Callable[[Datasette, Request], Awaitable[Response]]

_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; object-src 'none'; form-action 'self'",
    "x-content-type-options": "nosniff",
    # The lookup's address holds the query, which the trackers that it links to should not see.
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}
_STATUSES = ((ConflictError, 409), (UnknownBugError, 404), (LimitError, 413), (InputError, 400))
_SWITCHES = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}


class Refusal(Base400):  # type: ignore[misc]
    """An error that the client is told of, with its HTTP status."""

    def __init__(self, status: int, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.status = status
        self.choices = choices

    def to_dict(self) -> dict[str, Any]:
        return {"ok": False, "error": str(self), "status": self.status}


class Elsewhere(Refusal):
    """Sends the browser on, from where no response can be returned."""

    def __init__(self, address: str) -> None:
        super().__init__(302, "see the other address")
        self.address = address


def refusal_of(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 503)
    return Refusal(status, str(error), error.keys if isinstance(error, AmbiguousBugError) else ())


def route(
    *,
    methods: Sequence[str] = ("GET", "HEAD"),
    tables: Sequence[str] = BUG_TABLES,
    json_error: Callable[[Refusal], dict[str, Any]] | None = None,
) -> Callable[[PageHandler], Route]:
    """Make a view into a Datasette route. Its errors are pages, unless `json_error` shapes them."""

    def decorate(view: PageHandler) -> Route:
        async def respond(datasette: Datasette, request: Request) -> Response:
            sites = sites_of(datasette)
            named = sites.get(request.args.get("db") or next(iter(sites)))
            site = named or next(iter(sites.values()))
            visitors.recognise(site, request)
            try:
                if not await site.admits(request.actor, tables):
                    if not json_error:
                        raise Forbidden("view-table")  # Datasette's plugins may offer a way to log in.
                    raise Refusal(403, "you may not read this knowledge base")
                if named is None:
                    raise Refusal(404, f"no knowledge base named {request.args['db']} is served here")
                if request.method not in methods:
                    raise Refusal(405, f"{request.method} is not allowed here; use {' or '.join(methods)}")
                response = await view(site, request)
            except (Refusal, BugkbError, queries.DatabaseError) as error:
                refusal = refusal_of(error)
                if not (path := Path(site.database.path)).exists():  # SQLite's own message does not say so.
                    refusal = Refusal(503, f"{path.name} does not exist")
                if json_error:
                    response = Response.json(json_error(refusal), refusal.status)
                else:
                    response = await error_page(site, refusal)
                if refusal.status == 405:
                    response.headers["allow"] = ", ".join(methods)
            response.headers.update(_HEADERS)
            if site.is_editable:  # In another site's frame, a click could be steered onto a mark.
                response.headers["x-frame-options"] = "SAMEORIGIN"
            if json_error and datasette.cors:
                add_cors_headers(response.headers)
            return response

        return respond

    return decorate


async def error_page(site: Site, refusal: Refusal) -> Response:
    heading = HTTPStatus(refusal.status).phrase.capitalize()
    response = await render(site, "error", refusal.status, heading=heading, error=refusal)
    response.headers.update(_HEADERS)
    return response


async def render(site: Site, template: str, status: int = 200, **context: Any) -> Response:
    context.update(urls=site.urls, site_title=site.datasette.metadata("title") or "bugkb", page=template)
    context["visitor"] = visitors.current.get()
    html = await in_thread(lambda: _templates().get_template(f"{template}.html").render(context))
    return Response.html(html.encode(errors="replace"), status)


def whole_number(value: str, name: str) -> int:
    if not (value.isascii() and value.isdecimal() and len(value) < 18):
        raise Refusal(400, f"{name} must be a whole number, not {value[:40]!r}")
    return int(value)


def switch(request: Request, name: str) -> bool:
    value = request.args.get(name) or "0"
    if value.lower() not in _SWITCHES:
        raise Refusal(400, f"{name} must be 1 or 0, not {value[:40]!r}")
    return _SWITCHES[value.lower()]


def page_number(request: Request) -> int:
    return max(whole_number(request.args.get("page") or "1", "page"), 1)


@cache
def _templates() -> Environment:
    """Datasette's own environment renders on the event loop, and shares its names with other plugins."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(filters.FILTERS)
    environment.tests["marked"] = filters.is_marked
    environment.globals["headline"] = headline
    return environment
