"""Small conversions for the templates."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlsplit

from markupsafe import Markup, escape

from kb import Cause, Change, Correction, Match, Workaround
from kb.render.excerpt import pieces_of, place_of
from kb.render.facts import (
    advice_beside_facts,
    bug_name,
    change_name,
    counted,
    is_version,
    state_name,
    state_of,
    what_sets_apart,
    worth_showing,
)
from kb.render.failures import (
    failure_notes,
    failure_title,
    failures_heading,
    failures_rest,
    first_and_last,
    seen,
    shown_failures,
)
from kb.render.markdown import percent
from kb.render.markup import web_address
from kb.render.recorded import by_shared_runs
from kb.render.terminal import short_path
from kb.store.site import BY_CORRECTION, OPENING_CHARS, Row, is_change, is_closed, signature_id
from kb.web.drawing import differences, timeline, title_differences
from kb.web.urls import path_part

_ADVISORY_PAGES = {
    r"RH[SBE]A-\d{4}:\d+": "https://access.redhat.com/errata/",
    r"FEDORA-[\w-]+": "https://bodhi.fedoraproject.org/updates/",
    r"USN-[\d-]+": "https://ubuntu.com/security/notices/",
    r"DSA-[\d-]+": "https://security-tracker.debian.org/tracker/",
    r"CVE-[\d-]+": "https://www.cve.org/CVERecord?id=",
    r"GHSA-[\w-]+": "https://github.com/advisories/",
}
_DECLINED = {
    "WONTFIX": "Won't fix",
    "CANTFIX": "Can't fix",
    "NOTABUG": "Not a bug",
    "INVALID": "Not a bug",
    "WORKSFORME": "Not reproduced",
}
_ADDRESS = re.compile(r"(https?://[^\s<>\"'`|\[\]{}\\]++)")
_SPANS = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))


def advisory_page(name: str) -> str | None:
    found = (page for shape, page in _ADVISORY_PAGES.items() if re.fullmatch(shape, name))
    return next((page + quote(name, safe=":") for page in found), None)


def linked(text: str) -> Markup:
    """The text, escaped, with its http and https addresses as links."""
    parts = []
    for position, part in enumerate(_ADDRESS.split(text)):
        if position % 2 == 0:
            parts.append(escape(part))
            continue
        address = part.rstrip(".,;:!?" if "(" in part else ".,;:!?)")
        parts.append(
            Markup('<a href="{0}" rel="nofollow ugc">{0}</a>{1}').format(address, part[len(address) :])
        )
    return Markup().join(parts)


def with_releases(text: str, names: Sequence[str]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is one of these releases' names."""
    spelled = "|".join(re.escape(name) for name in sorted(filter(None, names), key=len, reverse=True))
    pieces = re.split(rf"(?<![\w.-])({spelled})(?![\w-]|\.\w)", text) if spelled else [text]
    return [(piece, place % 2 == 1) for place, piece in enumerate(pieces)]


def day(moment: datetime | str | None) -> str:
    return str(moment or "")[:10]


def ago(moment: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
    spans = (f"{counted(int(seconds // length), name)} ago" for name, length in _SPANS if seconds >= length)
    return next(spans, "just now")


def shortened(text: str | None, most: int) -> str:
    return text[: most - 1].rstrip() + "…" if text and len(text) > most else text or ""


def title_of(bug: Any, most: int = 300) -> str:
    """The title of a bug or of a summary row. One that has none goes by how its description opens."""
    title, text = (bug["title"], bug["opening"]) if isinstance(bug, Row) else (bug.title, bug.description)
    opening = shortened(" ".join((text or "")[:OPENING_CHARS].split()), min(most, OPENING_CHARS // 2))
    return shortened(title, most) or opening or "(no title)"


def state_words(status: str | None, resolution: str | None) -> str:
    """How a bug stands, for someone who does not know its tracker's workflow."""
    match state_of(status, resolution):
        case "fixed" if not is_closed(status, resolution):
            return "Fixed, not yet closed"
        case "declined":
            return _DECLINED.get((resolution or "").upper(), "Closed without a fix")
        case "unknown":
            return "Closed" if is_closed(status, resolution) else ""
        case state:
            return state.capitalize()


def without_outcomes(reason: str, matches: list[Match]) -> str:
    """An answer's reason, for a page that shows each bug's state on its card."""
    for match in matches:
        reason = reason.replace(f" ({match.outcome})", "")
    return reason


def is_marked(fact: Change | Cause | Workaround) -> bool:
    return (fact.evidence if isinstance(fact, Change) else fact.source) == BY_CORRECTION


def author_of(marks: list[Correction], kind: str, key: str, value: str) -> str | None:
    return next(
        (mark.by for mark in marks if (mark.kind, mark.subject, mark.value) == (kind, key, value)), None
    )


def marked_value(value: str) -> str:
    return change_name(value) if is_change(value) else value


_UNDER_THEIR_OWN_NAMES = (
    advice_beside_facts,
    advisory_page,
    ago,
    author_of,
    bug_name,
    by_shared_runs,
    change_name,
    counted,
    day,
    differences,
    failure_notes,
    failure_title,
    failures_heading,
    failures_rest,
    first_and_last,
    is_version,
    linked,
    path_part,
    with_releases,
    marked_value,
    percent,
    pieces_of,
    place_of,
    seen,
    shortened,
    short_path,
    shown_failures,
    signature_id,
    state_name,
    state_words,
    timeline,
    title_differences,
    title_of,
    web_address,
    without_outcomes,
    what_sets_apart,
    worth_showing,
)
FILTERS = {
    **{function.__name__: function for function in _UNDER_THEIR_OWN_NAMES},
    "state_kind": state_of,
    "grouped": "{:,}".format,
    "host": lambda url: urlsplit(url).hostname,
}
