"""The failures of the recorded runs: their list, and the page on which one is filed, linked and followed."""

from collections import defaultdict
from typing import Any

from datasette.utils.asgi import Request, Response

from kb import InputError
from kb.render.markup import redacted
from kb.render.recorded import STATE_NAMES
from kb.store import site as queries
from kb.web.jobs import BackgroundJob
from kb.web.plots import Plot
from kb.web.replies import Refusal, page_number, refusal_of, render, route, whole_number
from kb.web.site import BUG_TABLES, Site, in_thread
from kb.web.views import marks

RUN_TABLES = ("runs", "run_failures")
RUN_COUNTS = (50, 200, 1000)
_RUNS_ON_A_PAGE = 50

_renewals: dict[Site, BackgroundJob] = defaultdict(BackgroundJob)


@route(tables=(*BUG_TABLES, *RUN_TABLES))
async def page(site: Site, request: Request) -> Response:
    asked = whole_number(request.args.get("runs") or "200", "runs")
    count = min(RUN_COUNTS, key=lambda offered: abs(offered - asked))
    filters: dict[str, Any] = {
        name: redacted(request.args.get(name, "")) or None for name in ("job", "version", "platform", "state")
    }
    report = await in_thread(lambda: site.base.failures(runs=count, at_once=True, **filters))
    response = await render(
        site,
        "failures",
        report=report,
        held=await site.read(queries.summaries, filter(None, (one.failure.bug for one in report.failures))),
        plot=Plot(report.runs) if report.runs else None,
        count=count,
        counts=RUN_COUNTS,
        filters=filters,
        choices=await site.read(queries.run_choices),
        states=STATE_NAMES,
    )
    if report.outdated:
        # The base remembers the new verdicts for the next visitor.
        _renewals[site].start(lambda _: site.base.failures(runs=count, **filters))
    return response


@route(tables=(*BUG_TABLES, *RUN_TABLES))
async def failure_page(site: Site, request: Request) -> Response:
    context = await marks.context(site, request) | {"draft": None, "preview": None, "error": None}
    found = await in_thread(lambda: site.base.failure(request.url_vars["id"]))
    if found is None:
        raise Refusal(404, "no recorded run had a failure with this id")
    bug = redacted(request.args.get("bug", "")).strip()
    try:
        if context["editor"] and (bug or "noise" in request.args):
            context["preview"] = await in_thread(lambda: site.base.preview_mark(found.id, bug or None))
        if "draft" in request.args:
            context["draft"] = await in_thread(lambda: site.base.draft_failure(found.id), slow=True)
    except InputError as error:
        context["error"] = refusal_of(error)
    chosen = context["preview"].bug if context["preview"] else None
    return await render(
        site,
        "failure",
        context["error"].status if context["error"] else 200,
        found=found,
        plot=Plot(found.runs_of_jobs),
        held=await site.read(queries.summaries, filter(None, [*found.likely, chosen])),
        typed=bug,
        number=page_number(request),
        size=_RUNS_ON_A_PAGE,
        states=STATE_NAMES,
        **context,
    )


async def of_bug(site: Site, request: Request, key: str) -> dict[str, Any]:
    """What html/bug_runs.html needs, for those who may see the runs."""
    may_see = await site.admits(request.actor, RUN_TABLES)
    found = await in_thread(lambda: site.base.failure_of(key)) if may_see else None
    return {"in_ci": found, "plot": found and Plot(found.runs_of_jobs), "states": STATE_NAMES}
