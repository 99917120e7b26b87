"""The pages that count bugs: the home page, and the page of one signature."""

from collections import Counter
from typing import Any

from datasette.utils.asgi import Request, Response

from kb.render.markup import redacted
from kb.store import site as queries
from kb.web.drawing import timeline
from kb.web.replies import Refusal, page_number, render, route, whole_number
from kb.web.site import Datasette, Site, sites_of

PAGE_SIZE = 50


async def index(datasette: Datasette, request: Request, send: Any) -> Response:
    """Those who may not see whole bugs get Datasette's list of what they may see."""
    from datasette.views.index import IndexView  # Not yet importable while plugins are loaded.

    (site,) = sites_of(datasette).values()
    if await site.admits(request.actor):
        return await home_page(datasette, request)
    request.scope["url_route"] = {"kwargs": {"format": None}}
    return await IndexView.as_view(datasette)(request, send)


@route()
async def home_page(site: Site, request: Request) -> Response:
    sources = await site.read(queries.sources) if await site.admits(request.actor, ["sources"]) else []
    canned = await site.datasette.get_canned_queries(site.name, request.actor)
    offered = [
        query for name, query in canned.items() if await site.allows(request.actor, "view-query", name)
    ]
    overview = await site.remembered(queries.overview)
    return await render(site, "home", sources=sources, queries=offered, **overview)


@route()
async def signature_page(site: Site, request: Request) -> Response:
    signature_id = whole_number(request.url_vars["id"], "a signature's id")
    number = page_number(request)
    signature = await site.read(queries.signature, signature_id)
    text = signature["text"] if signature else redacted(request.args.get("text", "")).strip()
    if not text:
        raise Refusal(404, "no bug in this knowledge base shows that signature")
    variants = await site.remembered(queries.variants, text)
    if not signature:
        return await render(site, "unseen_error", text=text, variants=variants)
    bugs = await site.read(queries.bugs_showing, signature_id)
    releases = await site.read(queries.releases_showing, signature_id)
    dates = [bug["created"] for bug in bugs if bug["created"]]
    context: dict[str, Any] = {"signature": signature, "bugs": bugs, "releases": releases, "dates": dates}
    context |= {"seen": timeline(Counter(date[:7] for date in dates)), "number": number, "size": PAGE_SIZE}
    return await render(site, "signature", id=signature_id, text=text, variants=variants, **context)
