"""Links that open a tracker's form for a new bug, filled in."""

from dataclasses import dataclass
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from ingest.errors import InputError, SyncError
from ingest.keys import host_of
from ingest.redact import redact
from ingest.references import key_from_url
from ingest.trackers import parse_source
from ingest.trackers.addresses import evident_kind, jira_project
from kb.render.draft import SIZES, body
from kb.render.markup import MARKUPS, web_address
from kb.results.draft import Draft

LONGEST_LINK = 4000
"""Servers take about 8,000 bytes, and a detour through the login page escapes the link once more."""

_FORM_PATHS = {
    "bugzilla": "/enter_bug.cgi",
    "jira": "/secure/CreateIssueDetails!init.jspa",
    "github": "/issues/new",
    "gitlab": "/-/issues/new",
}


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
        if self.kind == "gitlab":
            return {"issue[title]": draft.title, "issue[description]": text}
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
    """The form of the tracker that has this bug. No host is asked."""
    kind = _kind_of(address)
    try:
        return _form(address, kind) if kind else None
    except InputError:
        return None


def given_form(address: str) -> Form:
    """The form of the tracker that has this page. Where the address does not tell its kind, its host does."""
    address = address if "://" in address else f"https://{address}"
    try:
        return _form(address, _kind_of(address))
    except (InputError, SyncError):
        raise InputError(
            f"cannot tell which tracker {redact(address)[0]!r} is;"
            " give the address of one of its bugs, or of its form"
        ) from None


def _kind_of(address: str) -> str | None:
    host = host_of(address)
    if not (host and web_address(address)):
        return None
    is_bugzillas_short_form = host.startswith("bugs.") and urlsplit(address).path.strip("/") == ""
    return evident_kind(address) or ("bugzilla" if is_bugzillas_short_form or key_from_url(address) else None)


def _form(address: str, kind: str | None) -> Form:
    parts = urlsplit(address)
    path = parts.path.rstrip("/")
    source = parse_source(parts._replace(path=path.removesuffix("/new"), query="").geturl(), kind=kind)
    if "/api/v4/groups/" in source.url:
        raise InputError("a group has no form")
    site = f"{parts.scheme}://{source.tracker}" if source.kind in ("github", "gitlab") else source.url
    form_path = _FORM_PATHS[source.kind]
    presets = dict(parse_qsl(parts.query)) if path.endswith(form_path) else {}
    project = jira_project(address) if source.kind == "jira" else None
    return Form(source.kind, source.tracker, site + form_path, presets, project)
