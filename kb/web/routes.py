"""Which view answers which path."""

from typing import Any

from kb.web import urls
from kb.web.views import (
    bots,
    bug,
    bug_list,
    change,
    failures,
    lookup,
    marks,
    overview,
    release,
    search,
    sign_in,
    triage,
)

LOOKUP_PAGE = "/-/lookup"
WRITES = "/-/bugkb/mark", "/-/triage/search"
BUGS_CSV = "/-/bugs.csv"
LOOKUPS = LOOKUP_PAGE, "/-/lookup.json", "/-/bugkb/candidates"


def table(*, home_is_index: bool) -> list[tuple[str, Any]]:
    return [
        *([(r"^/$", overview.index)] if home_is_index else []),
        (r"^/-/home$", overview.home_page),
        (r"^/-/lookup$", lookup.page),
        (r"^/-/lookup\.json$", bots.answer),
        (r"^/-/bug/(?P<ref>.+)\.json$", bug.as_json),
        (r"^/-/bug/(?P<ref>.+)$", bug.page),
        (r"^/-/release/(?P<version>.+)\.json$", release.as_json),
        (r"^/-/release/(?P<version>.+)$", release.page),
        (r"^/-/signature/(?P<id>[^/]+)$", overview.signature_page),
        (r"^/-/triage$", triage.page),
        (r"^/-/triage/pair$", triage.pair_page),
        (r"^/-/triage/search$", triage.start_search),
        (r"^/-/triage/progress$", triage.progress),
        (r"^/-/decisions$", marks.decisions_page),
        (r"^/-/sign-in$", sign_in.page),
        (r"^/-/failures$", failures.page),
        (r"^/-/change$", change.page),
        (r"^/-/failure/(?P<id>[^/]+)$", failures.failure_page),
        (r"^/-/bugs$", bug_list.page),
        (r"^/-/bugs\.csv$", bug_list.as_csv),
        (r"^/-/bugkb/candidates$", search.candidates),
        (r"^/-/bugkb/mark$", marks.submit),
        (r"^/-/bugkb/(?P<name>[\w-]+\.\w+)$", urls.asset),
        (r"^/rest/bug/possible_duplicates$", bots.possible_duplicates),
    ]
