"""Probable duplicates: the search for them, their list, and one of them side by side."""

from collections import Counter
from copy import copy
from typing import Any

from datasette.utils.asgi import Request, Response

from kb import KnowledgeBase, UnknownBugError
from kb.store import site as queries
from kb.web.editing import Fields, editors_form
from kb.web.replies import Refusal, page_number, render, route, whole_number
from kb.web.site import BUG_TABLES, Editor, Site, in_thread
from kb.web.views import marks

PAGE_SIZE = 30
_TABLES = (*BUG_TABLES, "triage")


@route(tables=_TABLES)
async def page(site: Site, request: Request) -> Response:
    marking = await marks.context(site, request)
    search = copy(site.pair_search)  # If it ends while the pairs are read, the page must still reload.
    number = page_number(request)
    filters = _filters(request)
    queue = await site.remembered(queries.queue)
    pairs = _chosen(queue, filters)
    number = min(number, (len(pairs) - 1) // PAGE_SIZE + 1) or 1  # The last page shrinks as it is decided.
    shown = pairs[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    return await render(
        site,
        "triage",
        search=search,
        coverage=await site.remembered(queries.coverage),
        filters=filters,
        choices={
            "product": _counts(
                [pair.products for pair in _chosen(queue, filters | {"product": "", "component": ""})]
            ),
            "component": _counts([pair.components for pair in _chosen(queue, filters | {"component": ""})]),
        },
        skipped=len(_chosen(queue, filters | {"skipped": "1"})),
        pairs=shown,
        bugs=await site.read(queries.summaries, [key for pair in shown for key in pair[:2]]),
        total=len(pairs),
        number=number,
        size=PAGE_SIZE,
        **marking,
    )


@editors_form
async def start_search(site: Site, editor: Editor, fields: Fields) -> Response:
    site.search_for_pairs()
    return Response.redirect(site.urls.page("triage"), 303)


@route(tables=_TABLES)
async def progress(site: Site, request: Request) -> Response:
    """The part of the list's page that tells of a running search. It is empty once that has ended."""
    search = copy(site.pair_search)
    return await render(site, "triage_search", search=search) if search.is_running else Response.html("")


@route(tables=_TABLES)
async def pair_page(site: Site, request: Request) -> Response:
    """Any two bugs `a` and `b`. `at` leads to that place in the queue or, past its end, to the list."""
    filters = _filters(request)
    arguments = request.args
    pairs = _chosen(await site.remembered(queries.queue), filters)
    if "at" in arguments:
        at = whole_number(arguments["at"], "at")
        passed = filters | {name: arguments.get(name) for name in ("done", "undone")}
        if at >= len(pairs):
            return Response.redirect(site.urls.page("triage", **passed))
        return Response.redirect(
            site.urls.page("triage/pair", a=pairs[at].later, b=pairs[at].earlier, **passed)
        )
    if not (arguments.get("a") and arguments.get("b")):
        raise Refusal(400, "name two bugs, as a and b")
    refs = arguments["a"], arguments["b"]
    place = next((n for n, pair in enumerate(pairs) if {pair.later, pair.earlier} == set(refs)), None)
    context = await marks.context(site, request)
    context |= await in_thread(lambda: _compare(site.base, *(refs if place is None else pairs[place][:2])))
    context |= {"place": place, "pair": None if place is None else pairs[place], "total": len(pairs)}
    return await render(site, "pair", filters=filters, **context)


def _filters(request: Request) -> dict[str, str]:
    return {name: request.args.get(name, "") for name in ("product", "component", "skipped")}


def _chosen(queue: list[queries.Pair], filters: dict[str, str]) -> list[queries.Pair]:
    product = filters["product"]
    component = filters["component"]
    skipped = bool(filters["skipped"])
    return [
        pair
        for pair in queue
        if pair.skipped == skipped
        and (not product or product in pair.products)
        and (not component or component in pair.components)
    ]


def _counts(names_of_pairs: list[Any]) -> list[tuple[str, int]]:
    return sorted(Counter(name for names in names_of_pairs for name in set(names) if name).items())


def _compare(base: KnowledgeBase, *refs: str) -> dict[str, Any]:
    bugs = []
    for ref in refs:
        if (bug := base.get(ref)) is None:
            raise UnknownBugError(ref)
        bugs.append(bug)
    ours, theirs = ([signature.text for signature in bug.signatures] for bug in bugs)
    shared = set(ours) & set(theirs)
    return {
        "bugs": bugs,
        "facts": [base.family_facts(bug.key) for bug in bugs],
        "shared": [text for text in dict.fromkeys(ours) if text in shared],
        "own": [[text for text in dict.fromkeys(texts) if text not in shared] for texts in (ours, theirs)],
    }
