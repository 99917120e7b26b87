"""The pairs that `bugkb triage` found."""

from datasette.utils.asgi import Request, Response

from kb.store import site as queries
from kb.web.replies import page_number, render, route
from kb.web.site import BUG_TABLES, Site

PAGE_SIZE = 30


@route(tables=(*BUG_TABLES, "triage"))
async def page(site: Site, request: Request) -> Response:
    product, number = request.args.get("product", ""), page_number(request)
    pairs, products = await site.read(queries.pairs, product), await site.read(queries.products_in_triage)
    shown = pairs[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    bugs = await site.read(queries.summaries, [key for pair in shown for key in pair[:2]])
    context = {"total": len(pairs), "products": products, "pairs": shown, "bugs": bugs}
    return await render(site, "triage", product=product, number=number, size=PAGE_SIZE, **context)
