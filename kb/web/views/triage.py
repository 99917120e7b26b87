"""The pairs that `bugkb triage` found."""

from typing import Any

from datasette.utils.asgi import Request, Response

from kb.store import site as queries
from kb.web.replies import page_number, render, route
from kb.web.site import BUG_TABLES, Site

PAGE_SIZE = 30


@route(tables=(*BUG_TABLES, "triage"))
async def page(site: Site, request: Request) -> Response:
    product, number = request.args.get("product", ""), page_number(request)
    context = await site.read(_gather, product, number)
    return await render(site, "triage", product=product, number=number, size=PAGE_SIZE, **context)


def _gather(connection: queries.Connection, product: str, number: int) -> dict[str, Any]:
    pairs = queries.pairs(connection, product)
    shown = pairs[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    bugs = queries.summaries(connection, (key for pair in shown for key in pair[:2]))
    products = queries.products_in_triage(connection)
    return {"total": len(pairs), "products": products, "pairs": shown, "bugs": bugs}
