"""Which bugs did this change fix?"""

from datasette.utils.asgi import Request, Response

from kb.render.markup import redacted
from kb.store import site as queries
from kb.web.replies import render, route
from kb.web.site import Site

_LONGEST_NAME = 600


@route()
async def page(site: Site, request: Request) -> Response:
    name = redacted(request.args.get("name", "")[:_LONGEST_NAME]).strip()
    roles = await site.read(queries.naming_change, name) if name else []
    latest = [] if name else await site.read(queries.latest_fixes)
    keys = [*(found.key for found in roles), *(fix["key"] for fix in latest)]
    held = await site.read(queries.summaries, keys)
    status = 404 if name and not roles else 200
    return await render(site, "change", status, name=name, roles=roles, latest=latest, held=held)
