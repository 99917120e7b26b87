"""The known bugs of one release, and what an upgrade changes."""

from urllib.parse import unquote

from datasette.utils.asgi import Request, Response

from kb import ReleaseView
from kb.render.markup import redacted
from kb.render.release import release_basis, release_sections, release_summary, release_weight
from kb.web.replies import Refusal, page_number, render, route, whole_number
from kb.web.site import BUG_TABLES, Site, in_thread

PAGE_SIZE = 50
_JSON_SIZE = 100
_LARGEST_JSON = 1000
_TABLES = (*BUG_TABLES, "run_failures")


@route(tables=_TABLES)
async def page(site: Site, request: Request) -> Response:
    number = page_number(request)
    view = await _view(site, request, PAGE_SIZE, (number - 1) * PAGE_SIZE)
    sections = release_sections(view)
    return await render(
        site,
        "release",
        view=view,
        summary=release_summary(view),
        basis=release_basis(view),
        weight=release_weight,
        sections=[section for section in sections if section.name == request.args.get("list")] or sections,
        number=number,
        size=PAGE_SIZE,
    )


@route(tables=_TABLES, json_error=Refusal.to_dict)
async def as_json(site: Site, request: Request) -> Response:
    limit = whole_number(request.args.get("limit") or str(_JSON_SIZE), "limit")
    if limit > _LARGEST_JSON:
        raise Refusal(400, f"limit must be {_LARGEST_JSON} at most; use offset for the rest")
    view = await _view(site, request, limit, whole_number(request.args.get("offset") or "0", "offset"))
    return await in_thread(lambda: Response.json(view.to_dict()))


async def _view(site: Site, request: Request, limit: int, offset: int) -> ReleaseView:
    version = redacted(unquote(request.url_vars["version"]))
    to = redacted(request.args.get("to", ""))
    product = redacted(request.args.get("product", ""))
    return await in_thread(
        lambda: site.base.release(version, to=to, product=product, limit=limit, offset=offset), slow=True
    )
