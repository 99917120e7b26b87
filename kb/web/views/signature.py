"""One signature: the bugs and releases that show it, over time."""

from collections import Counter
from typing import Any

from datasette.utils.asgi import Request, Response

from kb.store import site as queries
from kb.web.charts import timeline
from kb.web.replies import Refusal, page_number, render, route, whole_number
from kb.web.site import Site

PAGE_SIZE = 50


@route()
async def page(site: Site, request: Request) -> Response:
    signature_id, number = whole_number(request.url_vars["id"], "a signature's id"), page_number(request)
    context = await site.read(_gather, signature_id, number)
    return await render(site, "signature", id=signature_id, number=number, size=PAGE_SIZE, **context)


def _gather(connection: queries.Connection, signature_id: int, number: int) -> dict[str, Any]:
    if not (signature := queries.signature(connection, signature_id)):
        raise Refusal(404, "no bug in this knowledge base shows that signature")
    bugs = queries.bugs_showing(connection, signature_id)
    dates = [bug["created"] for bug in bugs if bug["created"]]
    return {
        "signature": signature,
        "total": len(bugs),
        "families": len({bug["family"] for bug in bugs}),
        "dates": dates,
        "seen": timeline(Counter(date[:7] for date in dates)),
        "releases": queries.releases_showing(connection, signature_id),
        "bugs": bugs[(number - 1) * PAGE_SIZE : number * PAGE_SIZE],
    }
