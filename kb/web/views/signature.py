"""One signature: the bugs and releases that show it, over time."""

from collections import Counter
from typing import Any

from datasette.utils.asgi import Request, Response

from kb.store import site as queries
from kb.web.drawing import timeline
from kb.web.replies import Refusal, page_number, render, route, whole_number
from kb.web.site import Site

PAGE_SIZE = 50


@route()
async def page(site: Site, request: Request) -> Response:
    signature_id = whole_number(request.url_vars["id"], "a signature's id")
    number = page_number(request)
    if not (signature := await site.read(queries.signature, signature_id)):
        raise Refusal(404, "no bug in this knowledge base shows that signature")
    bugs = await site.read(queries.bugs_showing, signature_id)
    releases = await site.read(queries.releases_showing, signature_id)
    dates = [bug["created"] for bug in bugs if bug["created"]]
    context: dict[str, Any] = {"signature": signature, "bugs": bugs, "releases": releases, "dates": dates}
    context |= {"seen": timeline(Counter(date[:7] for date in dates)), "number": number, "size": PAGE_SIZE}
    return await render(site, "signature", id=signature_id, **context)
