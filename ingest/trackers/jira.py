"""Jira's REST API: Cloud and Data Center."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import quote

from ingest.errors import InputError, SyncError
from ingest.model import Record
from ingest.readers.jira_json import read_issue
from ingest.trackers.client import Refused
from ingest.trackers.feed import Feed, dig, make_row, next_offset
from ingest.trackers.paging import Page, Row

_PAGE_SIZE = "100"


class JiraFeed(Feed):
    _cloud = False

    def page(self, since: datetime, following: str | None) -> Page:
        # A date would be read in the account's time zone, and only to the minute.
        terms = "".join(f"({jql}) AND " for _, jql in self.source.filters)
        jql = f"{terms}updated >= {int(since.timestamp() * 1000)} ORDER BY updated ASC, key ASC"
        query = [("jql", jql), ("fields", "*all"), ("expand", "names"), ("maxResults", _PAGE_SIZE)]
        path = "/rest/api/3/search/jql" if self._cloud else "/rest/api/2/search"
        if following or not self._cloud:
            query.append(("nextPageToken" if self._cloud else "startAt", following or "0"))
        try:
            data, headers, _ = self.client.get(path, query)
        except Refused as error:
            if error.status not in (404, 410) or following or self._cloud:
                raise
            self._cloud = True  # Cloud has retired that route.
            return self.page(since, None)
        # Jira answers a bad token with what the public may see, which is often nothing.
        if self.client.is_signed_in and re.search("FAILED|DENIED", headers.get("x-seraph-loginreason", "")):
            raise SyncError(
                f"{self.source.tracker} rejected the credentials; Cloud needs a user with the token"
            )
        issues, names = self.objects(dig(data, "issues")), dig(data, "names") or {}
        rows = [make_row({"names": names, **issue}, "key", "fields", "updated") for issue in issues]
        if self._cloud:
            return Page(rows, data.get("nextPageToken") or None)
        offset, total = int(following or 0), data.get("total")
        if not rows and offset and isinstance(total, int) and offset < total:
            raise SyncError(
                f"{self.source.tracker} lists no more than {offset} of {total} issues; narrow --jql"
            )
        return Page(rows, next_offset(offset, len(rows), total))

    def read(self, row: Row) -> Iterator[Record]:
        issue, links = row.data, None
        if dig(issue, "key") and isinstance(dig(issue, "fields"), dict):
            path = f"/rest/api/{3 if self._cloud else 2}/issue/{quote(row.id, safe='')}"
            given, total = (dig(issue, "fields", "comment", name) for name in ("comments", "total"))
            if not isinstance(given, list) or (isinstance(total, int) and total > len(given)):
                comments = self._comments(path)
                issue["fields"]["comment"] = {"comments": comments, "total": len(comments)}
            found = self.client.find(f"{path}/remotelink", (401, 403, 404))  # Sites can switch linking off.
            links = None if found is None else self.objects(found)
        yield read_issue(issue, self.source.tracker, self.source.url, links)

    def _comments(self, path: str) -> list[dict[str, Any]]:
        comments: list[dict[str, Any]] = []
        while True:
            query = [("startAt", str(len(comments))), ("maxResults", _PAGE_SIZE)]
            data = self.get_part(f"{path}/comment", query).data
            page = self.objects(dig(data, "comments"))
            if page and page[0].get("id") and page[0] in comments:
                raise InputError("the tracker sends the same comments again, whichever are asked for")
            comments += page
            if next_offset(len(comments) - len(page), len(page), data.get("total")) is None:
                return comments
