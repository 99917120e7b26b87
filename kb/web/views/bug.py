"""One bug."""

from typing import Any
from urllib.parse import unquote

from datasette.utils.asgi import Request, Response

from kb import Bug, KnowledgeBase, Match, UnknownBugError
from kb.render.facts import worth_showing
from kb.render.markup import redacted
from kb.render.thread import posts
from kb.store import site as queries
from kb.web.drawing import tree
from kb.web.replies import Refusal, render, route, switch
from kb.web.site import Site, in_thread
from kb.web.views import failures, marks

_SIMILAR = 5
_COMPARED_CHARS = 8000
_COMPARED_LINES = 300
"""A longer description is mostly log, and comparing all of it would hold up the page."""


@route()
async def page(site: Site, request: Request) -> Response:
    ref = unquote(request.url_vars["ref"])
    bug = await in_thread(lambda: site.base.get(ref))
    held = await site.read(queries.summaries, [bug.key, *(k.target for k in bug.links)]) if bug else {}
    if not bug or bug.key not in held:
        linking = await site.read(queries.linking_to, ref)
        return await render(site, "missing", 404, ref=ref, linking=linking)
    version = redacted(request.args.get("version", ""))
    context = await marks.context(site, request)
    context |= await in_thread(lambda: _gather(site.base, bug, held[bug.key]["family"], version))
    context |= await failures.of_bug(site, request, bug.key)
    return await render(site, "bug", bug=bug, held=held, version=version, **context)


@route(json_error=Refusal.to_dict)
async def as_json(site: Site, request: Request) -> Response:
    ref = unquote(request.url_vars["ref"])
    brief = switch(request, "brief")
    if bug := await in_thread(lambda: site.base.get(ref, brief=True) if brief else site.base.get(ref)):
        return await in_thread(lambda: Response.json(bug.to_dict()))
    raise UnknownBugError(ref)


def _gather(base: KnowledgeBase, bug: Bug, root: str, version: str) -> dict[str, Any]:
    members = base.family(bug.key)
    facts = base.family_facts(bug.key, version=version or None)
    similar = worth_showing(_similar(base, bug))
    return {
        "facts": facts,
        "master": next((member for member in members if member.key == facts.master), None),
        "tree": tree(members, root, bug.key),
        "posts": posts(bug),
        "similar": [match for match in similar if match.bug.key not in facts.family][:_SIMILAR],
    }


def _similar(base: KnowledgeBase, bug: Bug) -> list[Match]:
    """One more than is shown, since the bug's own family is usually among them."""
    text = bug.description or ""
    limit = _SIMILAR + 1
    opening = "\n".join(text[:_COMPARED_CHARS].split("\n")[:_COMPARED_LINES])
    if opening == text:
        return base.similar(bug.key, limit=limit).matches
    component = next(iter(bug.components), None)
    return base.lookup(
        opening, bug.title or "", (), bug.product, component, exclude=bug.key, limit=limit
    ).matches
