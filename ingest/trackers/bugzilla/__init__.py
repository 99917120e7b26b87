"""Bugzilla: upstream, Red Hat's and Mozilla's."""

import re
from typing import TYPE_CHECKING

from ingest.errors import InputError
from ingest.trackers.bugzilla.exports import BugzillaJson, read_xml
from ingest.trackers.bugzilla.saved_page import is_page, read_page
from ingest.trackers.tracker import (
    Address,
    Export,
    Filing,
    FilingForm,
    Parameters,
    Probe,
    SyncSource,
    Tracker,
)

if TYPE_CHECKING:
    from ingest.trackers.feed import Feed

_PAGE = re.compile(r"/(?:\w+\.cgi|rest(?:\.cgi)?(?:/bug\b.*)?)$")
_BUG_NUMBER = re.compile(r"/\d+")
_NOT_A_FILTER = re.compile(
    r"""order | columnlist | ctype | format | human | title | tweak       # how the list is shown
      | list_id | query_format | query_based_on | known_name              # where the search came from
      | limit | offset | (?:in|ex)clude_fields | last_change_time         # what the sync sets itself
      | .*(?:api_key|token|login|password)""",
    re.IGNORECASE | re.VERBOSE,
)
_LOGIN_ERRORS = (102, 410)


class BugzillaForm(FilingForm):
    path = "/enter_bug.cgi"
    title_field = "short_desc"
    text_field = "comment"

    def fields(self, filing: Filing) -> dict[str, str | None]:
        return {
            "product": filing.product,
            "component": filing.component,
            "version": filing.version,
            **super().fields(filing),
        }


class Bugzilla(Tracker):
    kind = "bugzilla"
    form = BugzillaForm
    markup = "plain"
    options = ("product",)
    json_reader = BugzillaJson
    exports = (
        Export("bugzilla-xml", lambda root, head: root == "bugzilla", read_xml),
        Export("html", is_page, read_page),
    )

    def owns(self, address: Address) -> bool:
        is_short_link = address.host.startswith("bugs.") and _BUG_NUMBER.fullmatch(address.path)
        return bool(_PAGE.search(address.path) or is_short_link)

    def resembles(self, address: Address) -> bool:
        return address.host.startswith("bugzilla.") or address.path.endswith("/bugzilla")

    def probes(self, address: Address) -> list[Probe]:
        base = "" if _BUG_NUMBER.fullmatch(address.path) else address.path
        routes = {
            "/rest/version": "version",
            "/rest/bug?limit=1&id=1": "bugs",
            "/rest.cgi/version": "version",
        }
        return [Probe(base + route, (field,), codes=_LOGIN_ERRORS) for route, field in routes.items()]

    def source(self, address: Address, product: str | None, jql: str | None) -> SyncSource:
        if _BUG_NUMBER.fullmatch(address.path):
            address = address._replace(path="", query=[("id", address.path[1:])])
        filters = tuple(_filters(address.query, product))
        return SyncSource(self.kind, address.host, address.site + address.before(_PAGE), filters)

    def feed(self) -> type["Feed"]:
        from ingest.trackers.bugzilla.api import BugzillaFeed

        return BugzillaFeed


def _filters(query: Parameters, product: str | None) -> Parameters:
    filters = [(name, value) for name, value in query if not _NOT_A_FILTER.fullmatch(name)]
    if "namedcmd" in dict(query) or ("list_id" in dict(query) and not filters and not product):
        raise InputError(
            "this address names a saved search; choose Edit Search, run it, and use that address"
        )
    if product:
        return [*(item for item in filters if item[0] not in ("product", "id")), ("product", product)]
    return filters
