"""What holds for every request, also to Datasette's own views.

It reads the file as it is now, its body has a limit, and its CSV is whole and holds no formula.
"""

import re
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from datasette.utils import tilde_decode
from datasette.utils.asgi import Request, Response
from httpx import Headers

from kb.web import bodies, routes
from kb.web.replies import Refusal
from kb.web.site import Datasette, serves_one_base, sites_of

Scope = dict[str, Any]
Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]

wants_all_rows = ContextVar("wants_all_rows", default=False)
"""Whether the request at hand is for a CSV, which has no way to say that it is cut short."""

# One cell of a CSV row, with or without quotes.
_CELL = re.compile(rb'"(?:[^"]++|"")*+"|[^,\r\n]++')
# The start of a cell that a spreadsheet would run, such as =SUM(A1).
_FORMULA = re.compile(rb'"?(?:[\t\r]|\s*+[=+@-])')
# A negative number, such as -1.5e-07, starts like a formula and is none.
_NUMBER = re.compile(rb"-\d++(?:\.\d++)?(?:e[+-]\d++)?")


def route_of(datasette: Datasette, scope: Scope) -> str:
    """The path as Datasette's router sees it."""
    path = Request(scope, None).path
    base_url = datasette.setting("base_url")
    return str("/" + path[len(base_url) :] if path.startswith(base_url) else path)


def guarded(app: App, datasette: Datasette) -> App:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        route = route_of(datasette, scope) if scope["type"] == "http" else None
        if route is not None:
            for site in sites_of(datasette).values():
                await site.follow_file()
        if route is None or not is_ours(datasette, route):
            return await app(scope, receive, send)
        wants_all_rows.set(route.endswith(".csv") and datasette.setting("allow_csv_stream"))
        if wants_all_rows.get():
            scope = _with_all_rows(scope, route)
        request = Request(scope, receive)
        is_upload = route == routes.LOOKUP_PAGE and bodies.is_multipart(request)
        bounded = _bounded(request, bodies.UPLOAD_BYTES if is_upload else bodies.TEXT_BYTES)
        try:
            if route in routes.WRITES and (_is_cross_site(request) or bodies.is_multipart(request)):
                raise Refusal(403, "a mark must come from a form of this site")
            await app(scope, bounded, _without_formulas(send) if route.endswith(".csv") else send)
        except Refusal as refusal:  # Also from the CSRF layer, which reads forms outside of any view.
            await Response.json(refusal.to_dict(), refusal.status).asgi_send(send)

    return guard


def is_ours(datasette: Datasette, route: str) -> bool:
    database = tilde_decode(route[1:].partition("/")[0].partition(".")[0])
    return (
        route in (*routes.LOOKUPS, *routes.WRITES, routes.BUGS_CSV)
        or serves_one_base(datasette)
        or (datasette.crossdb and database == "_memory")  # Its queries read every database.
        or any(site.database.route == database for site in sites_of(datasette).values())
    )


def _is_cross_site(request: Request) -> bool:
    """Datasette checks its token only where there are cookies, and a proxy can sign people in without."""
    if sender := request.headers.get("sec-fetch-site"):
        return sender not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _with_all_rows(scope: Scope, route: str) -> Scope:
    """The CSV link of a table asks for `_size=max`, which Datasette takes to mean 1,000 rows."""
    arguments = Request(scope, None).args
    if arguments.get("_size") != "max" or "_next" in arguments or route.count("/") != 2:
        return scope
    return {**scope, "query_string": scope["query_string"] + b"&_stream=on"}


def _bounded(request: Request, most: int) -> Receive:
    """Refuses a body before its first byte if its length is declared, else once it passes the limit."""
    declared = request.headers.get("content-length", "")
    is_too_long = declared.isdecimal() and float(declared) > most
    received = 0

    async def receive() -> Message:
        nonlocal received
        if is_too_long:
            raise bodies.too_large(most)
        message: Message = await request.receive()
        received += len(message.get("body", b""))
        if received > most:
            raise bodies.too_large(most)
        return message

    return receive


def _without_formulas(send: Send) -> Send:
    is_csv = False

    async def escaping(message: Message) -> None:
        nonlocal is_csv
        if message["type"] == "http.response.start":
            content_type = Headers(message["headers"]).get("content-type", "")
            is_csv = message["status"] == 200 and content_type.startswith(("text/csv", "text/plain"))
        elif is_csv:  # Datasette sends whole rows.
            message = {**message, "body": _CELL.sub(_as_text, message.get("body", b""))}
        await send(message)

    return escaping


def _as_text(found: re.Match[bytes]) -> bytes:
    """A leading apostrophe makes a spreadsheet show a cell instead of running it."""
    cell = found[0]
    if not _FORMULA.match(cell) or _NUMBER.fullmatch(cell):
        return cell
    return b"\"'" + cell[1:] if cell.startswith(b'"') else b"'" + cell
