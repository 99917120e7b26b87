"""The lookup for programs: as JSON, and in the shape of Mozilla Bugzilla's `possible_duplicates`."""

import json
from typing import Any

from datasette.utils.asgi import Request, Response

from kb import Bug, KnowledgeBase, Match, UnknownBugError
from kb.render.facts import bug_number
from kb.store.site import is_closed
from kb.web.bodies import read_body
from kb.web.replies import Refusal, route, switch, whole_number
from kb.web.site import Site, in_thread
from kb.web.views.lookup import SLOW_CHARS

MOST_MATCHES = 100
_SWITCHES = ("brief", "explain")
"""These may stand in the address of a POST too."""

# `files` and `baseline` are paths on the server, and must never be added.
_TEXT = {str: "a string"}
_NUMBER = {int: "a whole number"}
_ARGUMENTS: dict[str, dict[Any, str]] = {
    **dict.fromkeys(("text", "title", "product", "component", "version", "before"), _TEXT),
    "exclude": {**_TEXT, **_NUMBER},
    "limit": _NUMBER,
    **{name: {bool: "true or false"} for name in _SWITCHES},
}

_MOST_BUGS = 25
_SPARE = 5
"""Asked for beyond the limit, since a bug's own family can drop out."""
_SEARCHED_FOR_PRODUCT = 200

_BUGZILLA_PARAMETERS = {"summary", "id", "product", "limit", "include_fields", "exclude_fields", "db"}
_CREDENTIALS = {
    prefix + name
    for prefix in ("", "Bugzilla_")
    for name in ("api_key", "api_token", "token", "login", "password")
}
"""Clients send these with every call. Access is Datasette's business, so they are ignored."""

_NO_SUMMARY = "give a summary or an id"
_CODES = {403: 102, 404: 101, 405: 32614}
_MISSING_PARAMETER = 50
_UNCLASSIFIED = 32000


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


def _bugzilla_error(refusal: Refusal) -> dict[str, Any]:
    code = _MISSING_PARAMETER if str(refusal) == _NO_SUMMARY else _CODES.get(refusal.status, _UNCLASSIFIED)
    documentation = "https://bmo.readthedocs.io/en/latest/api/"
    return {"error": True, "code": code, "message": str(refusal), "documentation": documentation}


@route(json_error=_bugzilla_error)
async def possible_duplicates(site: Site, request: Request) -> Response:
    arguments = request.args
    if unknown := sorted(set(arguments) - _BUGZILLA_PARAMETERS - _CREDENTIALS):
        raise Refusal(400, f"unknown parameter {unknown[0][:40]!r}")
    ref = arguments.get("id")
    summary = arguments.get("summary")
    if not ref and summary is None:
        raise Refusal(400, _NO_SUMMARY)
    limit = min(whole_number(arguments.get("limit") or "0", "limit") or _MOST_BUGS, _MOST_BUGS)
    products = {name.casefold() for name in arguments.getlist("product") if name}
    wanted, unwanted = (
        {name.strip() for names in arguments.getlist(parameter) for name in names.split(",")} - {""}
        for parameter in ("include_fields", "exclude_fields")
    )
    everything = not wanted or wanted & {"_default", "_all"}
    bugs = await in_thread(lambda: _ranked(site.base, ref, summary or "", products, limit))
    names = [name for name in next(iter(bugs), ()) if (everything or name in wanted) and name not in unwanted]
    return Response.json({"bugs": [{name: bug[name] for name in names} for bug in bugs]})


def _ranked(
    base: KnowledgeBase, ref: str | None, summary: str, products: set[str], limit: int
) -> list[dict[str, Any]]:
    asked = _SEARCHED_FOR_PRODUCT if products else limit + _SPARE
    own = base.get(ref) if ref else None
    if ref and not own:
        raise UnknownBugError(ref)
    answer = base.similar(own.key, limit=asked) if own else base.lookup(title=summary, limit=asked)
    found: list[dict[str, Any]] = []
    for match in answer.matches:
        if products and (match.bug.product or "").casefold() not in products:
            continue
        # As in Bugzilla, a duplicate gives way to the end of its chain.
        bug = match.bug if match.master == match.bug.key else base.get(match.master) or match.bug
        if not own or bug.key != own.key:
            found.append(_as_bugzilla(bug, match))
        if len(found) == limit:
            break
    return found


def _as_bugzilla(bug: Bug, match: Match) -> dict[str, Any]:
    fields = bug.to_dict()
    originals = (link.target for link in bug.links if link.kind == "duplicate_of")
    return {
        "id": _id(bug.key),
        "alias": list(bug.aliases),
        "summary": bug.title or "",
        "status": bug.status or "",
        "resolution": bug.resolution or "",
        "is_open": not is_closed(bug.status, bug.resolution),
        "dupe_of": next(map(_id, originals), None),
        "product": bug.product or "",
        "component": next(iter(bug.components), ""),
        "version": next(iter(bug.versions), ""),
        "target_milestone": next(iter(bug.target_releases), "---"),
        "severity": bug.severity or "",
        "priority": bug.priority or "",
        "keywords": list(bug.keywords),
        "creator": bug.reporter or "",
        "assigned_to": bug.assignee or "",
        "creation_time": fields["created"],
        "last_change_time": fields["updated"],
        "url": bug.url or "",
        "key": bug.key,
        "confidence": match.confidence,
    }


def _id(key: str) -> int | str:
    number = bug_number(key)
    return int(number) if number.isascii() and number.isdecimal() and len(number) < 16 else number
