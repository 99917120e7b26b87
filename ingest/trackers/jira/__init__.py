"""Jira: Cloud and Data Center."""

import re
from typing import TYPE_CHECKING, Any

from ingest.errors import InputError
from ingest.formats.values import Json
from ingest.keys import make_key
from ingest.model import Bug
from ingest.trackers.jira.exports import JiraJson, is_xml, read_row, read_xml
from ingest.trackers.tracker import (
    Address,
    Export,
    FilingForm,
    Parameters,
    Probe,
    SyncSource,
    Tracker,
)

if TYPE_CHECKING:
    from ingest.trackers.feed import Feed

# What follows the site's own address, as `/browse/` does in `/jira/browse/GEAR-7`.
_PAGE = re.compile(
    r"""/(?:browse|projects|secure|rest/api) (?:/|$)
      | /jira/(?:software|core|servicedesk|your-work|for-you|dashboards) (?:/|$)    # Cloud's pages
      | /issues (?:/[A-Z]\w*-\d+)? $""",
    re.VERBOSE,
)
_GATEWAY = re.compile(r"/ex/jira/[\w-]+")
_KEY = re.compile(r"/(?:browse|projects|issues(?!/new$))/([A-Za-z]\w*)(-\d+)?(?:/|$)")
# Quoted strings are matched too, so that an `order by` inside one is passed over.
_JQL_ORDER = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|(\border\s+by\b)""", re.IGNORECASE)
_ROUTE_RETIRED = (410,)


class JiraForm(FilingForm):
    path = "/secure/CreateIssueDetails!init.jspa"
    title_field = "summary"
    text_field = "description"

    def __init__(self, source: SyncSource, address: Address) -> None:
        super().__init__(source, address)
        if key := _KEY.search(address.path):
            self.project = key[1].upper()
        self.audience = make_key(self.tracker, self.project or "")

    def learn(self, notes: dict[str, Any]) -> None:
        numbers = notes.get("forms", {}).get(self.project, {})
        self.presets = {name: str(value) for name, value in numbers.items() if value} | self.presets

    def blank_url(self) -> str | None:
        has_numbers = self.presets.keys() >= {"pid", "issuetype"}
        return None if has_numbers else f"{self.url.removesuffix(self.path)}/secure/CreateIssue!default.jspa"

    def advice(self) -> str | None:
        if not self.blank_url():
            return None
        return (
            "Jira's form needs the project's and the issue type's numbers. Sync the project once, or give"
            f" --tracker {self.url}?pid=NUMBER&issuetype=NUMBER"
        )


class Jira(Tracker):
    kind = "jira"
    form = JiraForm
    markup = "wiki"
    options = ("product", "jql")
    token_has_user = True
    json_reader = JiraJson
    exports = (Export("jira-xml", is_xml, read_xml),)

    def owns(self, address: Address) -> bool:
        return bool(
            address.host.endswith(".atlassian.net")
            or dict(address.query).keys() & {"jql", "filter"}
            or address.path.endswith(".jspa")
            or _GATEWAY.match(address.path)
            or _KEY.search(address.path)
        )

    def resembles(self, address: Address) -> bool:
        """Two parts before `/issues` or `/projects` may as well be a repository's owner and name."""
        return bool(_PAGE.search(address.path)) and address.before(_PAGE).count("/") < 2

    def probes(self, address: Address) -> list[Probe]:
        api = f"{address.before(_PAGE)}/rest/api/2"
        return [
            Probe(f"{api}/serverInfo", ("version", "deploymentType", "baseUrl"), _ROUTE_RETIRED),
            Probe(f"{api}/search?maxResults=1", ("issues",), _ROUTE_RETIRED),
        ]

    def source(self, address: Address, product: str | None, jql: str | None) -> SyncSource:
        base = "" if address.host.endswith(".atlassian.net") else address.before(_PAGE)
        filters = tuple(_filters(address.path, dict(address.query), product, jql))
        return SyncSource(self.kind, address.host, address.site + base, filters)

    def feed(self) -> type["Feed"]:
        from ingest.trackers.jira.api import JiraFeed

        return JiraFeed

    def read_row(self, record: Json, texts: dict[str, str]) -> Bug | None:
        return read_row(record, texts)


def _filters(path: str, query: dict[str, str], product: str | None, jql: str | None) -> Parameters:
    saved = query.get("filter") or query.get("requestId") or ""
    key = _KEY.search(path)
    terms = [f"project = {_jql_string(product)}"] if product else []
    searched = _without_order(jql or query.get("jql") or query.get("jqlQuery") or "")
    if searched:
        terms.append(searched)
    elif saved.isdecimal():
        terms.append(f"filter = {saved}")
    if key and not product and not (terms and key[2]):
        name = _jql_string(key[1].upper() + (key[2] or ""))
        terms.insert(0, f"key = {name}" if key[2] else f"project = {name}")
    if not terms and (saved or "rapidView" in query):
        raise InputError("this address does not say which issues it shows; add --product or --jql")
    if len(terms) > 1:
        terms[-1] = f"({terms[-1]})"
    return [("jql", " AND ".join(terms))] if terms else []


def _jql_string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _without_order(jql: str) -> str:
    ends = (found.start() for found in _JQL_ORDER.finditer(jql) if found[1])
    return jql[: next(ends, None)].strip()
