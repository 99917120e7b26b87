"""Which view answers which path."""

from typing import Any

from kb.web import static
from kb.web.views import (
    bug,
    bug_list,
    bugzilla,
    failures,
    home,
    lookup,
    lookup_json,
    marks,
    search,
    signature,
    triage,
)

LOOKUP_PAGE, MARK, BUGS_CSV = "/-/lookup", "/-/bugkb/mark", "/-/bugs.csv"
LOOKUPS = LOOKUP_PAGE, "/-/lookup.json", "/-/bugkb/candidates"


def table(*, home_is_index: bool) -> list[tuple[str, Any]]:
    return [
        *([(r"^/$", home.index)] if home_is_index else []),
        (r"^/-/home$", home.page),
        (r"^/-/lookup$", lookup.page),
        (r"^/-/lookup\.json$", lookup_json.answer),
        (r"^/-/bug/(?P<ref>.+)\.json$", bug.as_json),
        (r"^/-/bug/(?P<ref>.+)$", bug.page),
        (r"^/-/signature/(?P<id>[^/]+)$", signature.page),
        (r"^/-/triage$", triage.page),
        (r"^/-/triage/pair$", triage.pair_page),
        (r"^/-/failures$", failures.page),
        (r"^/-/bugs$", bug_list.page),
        (r"^/-/bugs\.csv$", bug_list.as_csv),
        (r"^/-/bugkb/candidates$", search.candidates),
        (r"^/-/bugkb/mark$", marks.submit),
        (r"^/-/bugkb/(?P<name>[\w-]+\.\w+)$", static.asset),
        (r"^/rest/bug/possible_duplicates$", bugzilla.possible_duplicates),
    ]
