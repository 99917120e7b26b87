"""The list of bugs, and its CSV."""

import csv
import io
import re
from dataclasses import fields
from typing import Any

from datasette.utils.asgi import AsgiStream, Request, Response

from kb.render.markup import redacted
from kb.store import site as queries
from kb.web.replies import Refusal, page_number, render, route, whole_number
from kb.web.site import Site
from kb.web.views.search import destination

PAGE_SIZE = 50
_CSV_BATCH = 500
_HEADINGS = (
    *("key", "id", "title", "state", "status", "resolution", "product", "components", "versions"),
    *("fixed_in", "duplicates", "created", "url"),
)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@route()
async def page(site: Site, request: Request) -> Response:
    given = _given(request)
    filters = _filters(given)
    order = _order(request)
    number = page_number(request)
    words = given.get("q", "")
    if request.args.get("q", "").strip() != words:  # The address bar must hold no secret.
        return Response.redirect(site.urls.bugs(sort=request.args.get("sort"), **given))
    if address := await destination(site, words):
        return Response.redirect(address)
    ids = await site.remembered(queries.matching, filters, order, PAGE_SIZE, (number - 1) * PAGE_SIZE)
    return await render(
        site,
        "bugs",
        given=given,
        order=order,
        facets=await site.remembered(queries.facets, filters),
        total=await site.remembered(queries.count, filters),
        rows=await site.read(queries.listed, ids),
        signature=filters.signature and await site.read(queries.signature, int(filters.signature)),
        number=number,
        size=PAGE_SIZE,
    )


@route()
async def as_csv(site: Site, request: Request) -> AsgiStream:
    """Every row that matches. `guards` keeps formulas out of it."""
    ids = await site.read(queries.matching, _filters(_given(request)), _order(request))

    async def write(stream: Any) -> None:
        await stream.write(_lines([_HEADINGS]))
        for start in range(0, len(ids), _CSV_BATCH):
            rows = await site.read(queries.listed, ids[start : start + _CSV_BATCH])
            await stream.write(_lines(list(map(_cells, rows))))

    headers = {"content-disposition": 'attachment; filename="bugs.csv"'}
    return AsgiStream(write, headers=headers, content_type="text/csv; charset=utf-8")


def _given(request: Request) -> dict[str, str]:
    """The arguments that filter. They have the names of the filters, except that the words are `q`."""
    given = {field.name: request.args.get(field.name, "") for field in fields(queries.Filters)}
    given |= {"words": "", "q": redacted(request.args.get("q", "")).strip()}
    if not all(_DAY.fullmatch(day) for day in (given["since"], given["before"]) if day):
        raise Refusal(400, "since and before must be days such as 2024-03-01")
    whole_number(given["signature"] or "0", "signature")
    return {name: value for name, value in given.items() if value}


def _filters(given: dict[str, str]) -> queries.Filters:
    return queries.Filters(**{"words" if name == "q" else name: value for name, value in given.items()})


def _order(request: Request) -> str:
    order: str = request.args.get("sort") or "newest"
    if order not in queries.ORDERS:
        raise Refusal(400, f"sort must be one of {', '.join(queries.ORDERS)}")
    return order


def _cells(row: queries.ListedBug) -> tuple[object, ...]:
    bug = row.bug
    state = queries.states_of(bug.status, bug.resolution)[0]
    return (
        bug.key,
        bug.id,
        bug.title,
        state,
        bug.status,
        bug.resolution,
        bug.product,
        "; ".join(bug.components),
        "; ".join(bug.versions),
        "; ".join(row.fixed_in),
        row.duplicates,
        bug.created and bug.created.date(),
        bug.url,
    )


def _lines(rows: list[Any]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
