"""One bug."""

from collections.abc import Sequence
from sqlite3 import Row
from typing import Any
from urllib.parse import unquote

from datasette.utils.asgi import Request, Response

from kb import Bug, KnowledgeBase, Match, UnknownBugError
from kb.store import site as queries
from kb.web.family import tree
from kb.web.replies import Refusal, render, route
from kb.web.site import Site, in_thread
from kb.web.thread import posts

_SIMILAR = 5
_COMPARED_CHARS, _COMPARED_LINES = 8000, 300
"""A longer description is mostly log, and comparing all of it would hold up the page."""


@route()
async def page(site: Site, request: Request) -> Response:
    ref = unquote(request.url_vars["ref"])
    bug = await in_thread(lambda: site.base.get(ref))
    held = await site.read(queries.summaries, [bug.key, *(k.target for k in bug.links)]) if bug else {}
    if not bug or bug.key not in held:
        linking = await site.read(queries.linking_to, ref)
        return await render(site, "missing", 404, ref=ref, linking=linking)
    context = await in_thread(lambda: _gather(site.base, bug, held[bug.key]))
    return await render(site, "bug", bug=bug, held=held, **context)


@route(json_error=Refusal.to_dict)
async def as_json(site: Site, request: Request) -> Response:
    ref = unquote(request.url_vars["ref"])
    if bug := await in_thread(lambda: site.base.get(ref)):
        return await in_thread(lambda: Response.json(bug.to_dict()))
    raise UnknownBugError(ref)


def _gather(base: KnowledgeBase, bug: Bug, row: Row) -> dict[str, Any]:
    members = base.family(bug.key)
    kin = [bug, *(member for member in members if member.key != bug.key)]
    keys = {member.key for member in kin}
    return {
        "family": row["family"],
        "master_key": row["master"],
        "master": next((member for member in kin if member.key == row["master"]), None),
        "tree": tree(members, row["family"], bug.key),
        "fixes": _distinct([(m.key, c.url, c) for m in kin for c in m.changes if c.role == "fix"]),
        "causes": _distinct([(m.key, c.url, c) for m in kin for c in m.changes if c.role == "cause"]),
        "workarounds": _distinct([(m.key, w.text, w) for m in kin for w in m.workarounds]),
        "advisories": list(dict.fromkeys(name for member in kin for name in member.advisories)),
        "fixed_in": list(dict.fromkeys(name for member in kin for name in member.fixed_in)),
        "posts": posts(bug),
        "similar": [match for match in _similar(base, bug) if match.bug.key not in keys][:_SIMILAR],
    }


def _similar(base: KnowledgeBase, bug: Bug) -> list[Match]:
    """One more than is shown, since the bug's own family is usually among them."""
    text, limit = bug.description or "", _SIMILAR + 1
    opening = "\n".join(text[:_COMPARED_CHARS].split("\n")[:_COMPARED_LINES])
    if opening == text:
        return base.similar(bug.key, limit=limit).matches
    component = next(iter(bug.components), None)
    return base.lookup(
        opening, bug.title or "", (), bug.product, component, exclude=bug.key, limit=limit
    ).matches


def _distinct(facts: Sequence[tuple[str, str, Any]]) -> list[tuple[str, Any]]:
    """Each fact once, with the key of the first member that states it."""
    first: dict[str, tuple[str, Any]] = {}
    for key, identity, fact in facts:
        first.setdefault(identity, (key, fact))
    return list(first.values())
