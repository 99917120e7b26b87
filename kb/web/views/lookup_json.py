"""The lookup for bots."""

import json
from typing import Any

from datasette.utils.asgi import Request, Response

from kb import KnowledgeBase
from kb.web.bodies import read_body
from kb.web.replies import Refusal, route, switch, whole_number
from kb.web.site import Site, in_thread
from kb.web.views.lookup import SLOW_CHARS

MOST_MATCHES = 100
_SWITCHES = ("brief", "explain")
"""These may stand in the address of a POST too."""

# `files` and `baseline` are paths on the server, and must never be added.
_TEXT, _NUMBER = {str: "a string"}, {int: "a whole number"}
_ARGUMENTS: dict[str, dict[Any, str]] = {
    **dict.fromkeys(("text", "title", "product", "component", "version", "before"), _TEXT),
    "exclude": {**_TEXT, **_NUMBER},
    "limit": _NUMBER,
    **{name: {bool: "true or false"} for name in _SWITCHES},
}


@route(methods=("GET", "HEAD", "POST"), json_error=Refusal.to_dict)
async def answer(site: Site, request: Request) -> Response:
    switches = {name: switch(request, name) for name in _SWITCHES}
    if request.method == "POST":
        body = await read_body(request)
        is_slow = len(body) > SLOW_CHARS
        return await in_thread(lambda: _respond(site.base, switches | _parsed(body)), slow=is_slow)
    arguments = {name: request.args[name] for name in request.args if name != "db"} | switches
    if "limit" in arguments:
        arguments["limit"] = whole_number(request.args["limit"], "limit")
    return await in_thread(lambda: _respond(site.base, arguments))


def _parsed(body: bytes) -> dict[str, Any]:
    try:
        arguments = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"the body is not JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise Refusal(400, 'the body must be a JSON object, such as {"text": "..."}')
    return arguments


def _respond(base: KnowledgeBase, arguments: dict[str, Any]) -> Response:
    for name, value in arguments.items():
        if name not in _ARGUMENTS:
            raise Refusal(400, f"unknown key {name[:40]!r}; the keys are {', '.join(_ARGUMENTS)}")
        if value is not None and type(value) not in _ARGUMENTS[name]:
            raise Refusal(400, f"{name} must be {' or '.join(_ARGUMENTS[name].values())}")
    given = {name: value for name, value in arguments.items() if value is not None}
    if "text" not in given and "title" not in given:
        raise Refusal(400, "give text, a title or both")
    if given.get("limit", 1) > MOST_MATCHES:
        raise Refusal(400, f"limit must be {MOST_MATCHES} or less")
    return Response.json(base.lookup(**given).to_dict())
