"""The overview: what the knowledge base holds, and how fresh it is."""

from typing import Any

from datasette.utils.asgi import Request, Response

from kb.store import site as queries
from kb.web.replies import render, route
from kb.web.site import Datasette, Site, sites_of


async def index(datasette: Datasette, request: Request, send: Any) -> Response:
    """Those who may not see whole bugs get Datasette's list of what they may see."""
    from datasette.views.index import IndexView  # Not yet importable while plugins are loaded.

    (site,) = sites_of(datasette).values()
    if await site.admits(request.actor):
        return await page(datasette, request)
    request.scope["url_route"] = {"kwargs": {"format": None}}
    return await IndexView.as_view(datasette)(request, send)


@route()
async def page(site: Site, request: Request) -> Response:
    sources = await site.read(queries.sources) if await site.admits(request.actor, ["sources"]) else []
    canned = await site.datasette.get_canned_queries(site.name, request.actor)
    offered = [
        query for name, query in canned.items() if await site.allows(request.actor, "view-query", name)
    ]
    overview = await site.remembered(queries.overview)
    return await render(site, "home", sources=sources, queries=offered, **overview)
