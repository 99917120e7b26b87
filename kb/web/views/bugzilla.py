"""Mozilla Bugzilla's `possible_duplicates`, for the clients that already speak it."""

from typing import Any

from datasette.utils.asgi import Request, Response

from kb import Bug, KnowledgeBase, Match, UnknownBugError
from kb.render.names import bug_number
from kb.store.site import is_closed
from kb.web.replies import Refusal, route, whole_number
from kb.web.site import Site, in_thread

_MOST_BUGS = 25
_SPARE = 5
"""Asked for beyond the limit, since a bug's own family can drop out."""
_SEARCHED_FOR_PRODUCT = 200

_PARAMETERS = {"summary", "id", "product", "limit", "include_fields", "exclude_fields", "db"}
_CREDENTIALS = {
    prefix + name
    for prefix in ("", "Bugzilla_")
    for name in ("api_key", "api_token", "token", "login", "password")
}
"""Clients send these with every call. Access is Datasette's business, so they are ignored."""

_NO_SUMMARY = "give a summary or an id"
_CODES = {403: 102, 404: 101, 405: 32614}
_MISSING_PARAMETER, _UNCLASSIFIED = 50, 32000


def _error(refusal: Refusal) -> dict[str, Any]:
    code = _MISSING_PARAMETER if str(refusal) == _NO_SUMMARY else _CODES.get(refusal.status, _UNCLASSIFIED)
    documentation = "https://bmo.readthedocs.io/en/latest/api/"
    return {"error": True, "code": code, "message": str(refusal), "documentation": documentation}


@route(json_error=_error)
async def possible_duplicates(site: Site, request: Request) -> Response:
    arguments = request.args
    if unknown := sorted(set(arguments) - _PARAMETERS - _CREDENTIALS):
        raise Refusal(400, f"unknown parameter {unknown[0][:40]!r}")
    ref, summary = arguments.get("id"), arguments.get("summary")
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
