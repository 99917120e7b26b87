"""Bugzilla's REST API: upstream, Red Hat's and Mozilla's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from ingest.errors import InputError
from ingest.model import Record, iso_time
from ingest.readers.bugzilla_json import read_bug
from ingest.trackers.client import Overloaded, Refused
from ingest.trackers.credentials import Credentials
from ingest.trackers.feed import Feed, dig, make_row, next_offset
from ingest.trackers.paging import Page, Row

_FIELDS = "_default,_custom,comments,dupe_of,external_bugs"
_SMALL_PAGE = 10
_BUG_IS_UNREADABLE = (100, 101, 102)


class BugzillaFeed(Feed):
    _page_size = 100

    def sign_in(self, credentials: Credentials) -> None:
        """Each flavour ignores or refuses the others' ways to send a key, so ask which this is."""
        key, version = credentials.token, str(dig(self.client.find("/rest/version"), "version") or "")
        if "rh" in version or self.source.tracker == "bugzilla.redhat.com" or self._counts_matches():
            self.client.sign_in(key, {"Authorization": credentials.authorization})
        elif re.match(r"\d{8}", version):  # Mozilla's versions are dates.
            self.client.sign_in(key, {"X-BUGZILLA-API-KEY": key})
        else:
            self.client.sign_in(key, {"X-BUGZILLA-API-KEY": key}, {"api_key": key})

    def page(self, since: datetime, following: str | None) -> Page:
        offset = int(following or 0)
        query = [
            *self.source.filters,
            ("last_change_time", str(iso_time(since))),
            ("order", "changeddate,bug_id"),
            ("include_fields", _FIELDS),
            ("limit", str(self._page_size)),
            ("offset", str(offset)),
        ]
        try:
            data = self.client.get("/rest/bug", query).data
        except Overloaded:
            if self._page_size == _SMALL_PAGE:
                raise
            self._page_size = _SMALL_PAGE
            return self.page(since, following)
        rows = [make_row(bug, "id", "last_change_time") for bug in self.objects(dig(data, "bugs"))]
        return Page(rows, next_offset(offset, len(rows), data.get("total_matches")))

    def prepare(self, rows: list[Row]) -> None:
        """Upstream sends no comments with a search. One forbidden bug fails this whole call."""
        if lacking := [row for row in rows if _lacks_comments(row)]:
            with suppress(InputError, Refused, Overloaded):
                self._add_comments(lacking)

    def read(self, row: Row) -> Iterator[Record]:
        if _lacks_comments(row):
            self._add_comments([row])
        yield read_bug(row.data, self.source.tracker, self.source.url)

    def _add_comments(self, rows: list[Row]) -> None:
        first, *others = rows
        data = self.get_part(f"/rest/bug/{first.id}/comment", [("ids", row.id) for row in others]).data
        for row in rows:
            if isinstance(comments := dig(data, "bugs", row.id, "comments"), list):
                row.data["comments"] = comments

    def is_gone(self, error: Refused) -> bool:
        return error.code in _BUG_IS_UNREADABLE

    def _counts_matches(self) -> bool:
        """Only Red Hat's search does."""
        return dig(self.client.find("/rest/bug?id=1&limit=1&include_fields=id"), "total_matches") is not None


def _lacks_comments(row: Row) -> bool:
    return row.id.isdecimal() and "comments" not in row.data
