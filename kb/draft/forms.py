"""Links that open a tracker's form for a new bug, filled in."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from ingest.errors import InputError
from ingest.keys import host_of
from ingest.redact import redact
from kb.render.draft import SIZES, body
from kb.render.markup import MARKUPS, web_address
from kb.results.draft import Draft

LONGEST_LINK = 4000
"""Servers take about 8,000 bytes, and a detour through the login page escapes the link once more."""

_PAGES = {
    "bugzilla": (re.compile(r"(.*)/\w+\.cgi"), "/enter_bug.cgi"),
    "jira": (re.compile(r"(.*?)/(?:browse|projects|secure)/.+"), "/secure/CreateIssueDetails!init.jspa"),
    "github": (re.compile(r"(/[\w.-]+/[\w.-]+)(?:/issues(?:/\d+|/new)?)?"), "/issues/new"),
}
_JIRA_PROJECT = re.compile(r"/(?:browse|projects)/([A-Za-z]\w*)")


@dataclass(frozen=True)
class Form:
    kind: str
    tracker: str
    address: str
    presets: dict[str, str]
    """Fields that the given address already fills in."""
    project: str | None

    def link(self, draft: Draft) -> str:
        """With as much of the report as fits."""
        for size in SIZES:
            text = body(draft, MARKUPS[self.kind], size)
            fields = {name: value for name, value in self._fields(draft, text).items() if value}
            link = f"{self.address}?{urlencode(fields | self.presets, quote_via=quote, errors='replace')}"
            if len(link) <= LONGEST_LINK:
                return link
        return self.address

    def _fields(self, draft: Draft, text: str) -> dict[str, str | None]:
        if self.kind == "github":
            return {"title": draft.title, "body": text}
        if self.kind == "jira":
            return {"summary": draft.title, "description": text}
        return {
            "product": draft.likely_product or draft.product,
            "component": next(iter(draft.components), None),
            "version": draft.version,
            "short_desc": draft.title,
            "comment": text,
        }


def form_at(address: str) -> Form | None:
    """The form of the tracker that has this page: a bug, a project, or the form itself."""
    if not (web_address(address) and (host := host_of(address))):
        return None
    parts = urlsplit(address)
    path = parts.path.rstrip("/")
    if host.startswith(("bugzilla.", "bugs.")) and re.fullmatch(r"(/\d+)?", path):
        path = "/show_bug.cgi"
    for kind, (page, form_path) in _PAGES.items():
        if found := page.fullmatch(path):
            presets = dict(parse_qsl(parts.query)) if path.endswith(form_path) else {}
            tracker = host + found[1].lower() if kind == "github" else host
            project = _JIRA_PROJECT.search(path)
            form = f"{parts.scheme}://{host}{found[1]}{form_path}"
            return Form(kind, tracker, form, presets, project[1].upper() if project else None)
    return None


def given_form(address: str) -> Form:
    if form := form_at(address if "://" in address else f"https://{address}"):
        return form
    raise InputError(
        f"cannot tell which tracker {redact(address)[0]!r} is;"
        " give the address of one of its bugs, or of its form"
    )
