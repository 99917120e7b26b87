"""The failures of the recorded runs: which recur, and which have no open bug."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from datasette.utils.asgi import Request, Response

from kb import FailureReport, RecordedRun
from kb.store import site as queries
from kb.web.replies import render, route, whole_number
from kb.web.site import BUG_TABLES, Costly, Site

RUN_COUNTS = (50, 200, 1000)
_MOST_COLUMNS = 60
_FEWEST_COLUMNS = 14


class Period(NamedTuple):
    start: date
    hit: int
    runs: int


@dataclass(frozen=True)
class Plot:
    """The same periods for every failure, so that their plots can be compared."""

    runs: Sequence[RecordedRun]

    @property
    def days(self) -> int:
        """How many days one column stands for."""
        return (self.runs[0].recorded.date() - self.runs[-1].recorded.date()).days // _MOST_COLUMNS + 1

    def columns(self, hit: Sequence[RecordedRun]) -> list[Period]:
        last = self.runs[0].recorded.date()
        days = self.days
        all_ages, hit_ages = (
            [(last - run.recorded.date()).days // days for run in runs] for runs in (self.runs, hit)
        )
        return [
            Period(last - timedelta((age + 1) * days - 1), hit_ages.count(age), all_ages.count(age))
            for age in reversed(range(max(all_ages[-1] + 1, _FEWEST_COLUMNS)))
        ]


@route(tables=(*BUG_TABLES, "runs", "run_failures"))
async def page(site: Site, request: Request) -> Response:
    asked = whole_number(request.args.get("runs") or "200", "runs")
    count = min(RUN_COUNTS, key=lambda offered: abs(offered - asked))
    state = site.stamp, await site.read(queries.revision), await site.read(queries.runs_revision)
    report, is_current = await _report(site, count).at(state)
    return await render(
        site,
        "failures",
        report=report,
        plot=Plot(report.runs),
        count=count,
        counts=RUN_COUNTS,
        is_current=is_current,
    )


@lru_cache(maxsize=8 * len(RUN_COUNTS))
def _report(site: Site, count: int) -> Costly[FailureReport]:
    """Each failure costs a lookup."""
    return Costly(lambda: site.base.failures(runs=count))
