"""The list of bugs, and its CSV."""

import csv
import io
from dataclasses import fields
from typing import Any

from datasette.utils.asgi import AsgiStream, Request, Response

from kb import KnowledgeBase
from kb.render.markup import redacted
from kb.store import site as queries
from kb.web.replies import Refusal, page_number, render, route, switch
from kb.web.site import Site, in_thread
from kb.web.views.search import destination

PAGE_SIZE = 50
_CSV_BATCH = 500
_HEADINGS = (
    *("key", "id", "title", "state", "status", "resolution", "product", "components", "versions"),
    *("fixed_in", "duplicates", "created", "url"),
)
_FILTERS = [field.name for field in fields(queries.Filters) if field.name != "among"]
_ARGUMENTS = ("q", *_FILTERS, "all_words", "sort", "page", "db")


@route()
async def page(site: Site, request: Request) -> Response:
    given = _given(request)
    sort = request.args.get("sort") or None
    number = page_number(request)
    words = given.get("q", "")
    if request.args.get("q", "").strip() != words:  # The address bar must hold no secret.
        return Response.redirect(site.urls.bugs(sort=sort, **given))
    named = await in_thread(lambda: site.base.named(words))
    if named and named.keys and (address := destination(site, named)):
        return Response.redirect(address)
    asked = _for_search(given)
    offset = (number - 1) * PAGE_SIZE
    found = await site.asked(KnowledgeBase.search, **asked, sort=sort, limit=PAGE_SIZE, offset=offset)
    return await render(
        site,
        "bugs",
        given=given,
        sort=sort,
        found=found,
        facets=await site.asked(KnowledgeBase.facets, **asked),
        rows=await site.read(queries.listed, [bug.key for bug in found.bugs]),
        passages={
            bug.key: bug.passage for bug in found.bugs if bug.passage and bug.passage.source != "title"
        },
        signature="signature" in given and await site.read(queries.signature, given["signature"]),
        number=number,
        size=PAGE_SIZE,
    )


@route()
async def as_csv(site: Site, request: Request) -> AsgiStream:
    """Every row that matches. `guards` keeps formulas out of it."""
    asked = _for_search(_given(request)) | {"sort": request.args.get("sort")}
    found = await in_thread(lambda: site.base.search(**asked, passages=False, limit=None), slow=True)
    keys = [bug.key for bug in found.bugs]

    async def write(stream: Any) -> None:
        await stream.write(_lines([_HEADINGS]))
        for start in range(0, len(keys), _CSV_BATCH):
            rows = await site.read(queries.listed, keys[start : start + _CSV_BATCH])
            await stream.write(_lines(list(map(_cells, rows))))

    headers = {"content-disposition": 'attachment; filename="bugs.csv"'}
    return AsgiStream(write, headers=headers, content_type="text/csv; charset=utf-8")


def _given(request: Request) -> dict[str, str]:
    """The arguments that choose bugs. They have the names of `search`, except that the words are `q`."""
    if unknown := [name for name in request.args if name not in _ARGUMENTS]:
        raise Refusal(400, f"no filter is named {unknown[0][:40]!r}; choose from {', '.join(_FILTERS)}")
    given = {"q": redacted(request.args.get("q", ""))}
    given["all_words"] = "1" if switch(request, "all_words") else ""
    given |= {name: request.args.get(name, "") for name in _FILTERS}
    return {name: value.strip() for name, value in given.items() if value.strip()}


def _for_search(given: dict[str, str]) -> dict[str, Any]:
    filters = {name: given[name] for name in _FILTERS if name in given}
    return {"words": given.get("q", ""), "all_words": "all_words" in given, **filters}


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
