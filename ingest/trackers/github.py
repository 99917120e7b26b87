"""GitHub's REST API, on github.com and GitHub Enterprise Server.

Two notes outlast a run. `reverted` maps a pull request to the one that reverted it. `waiting` maps
an issue not read yet to the pull requests that fix it: a fix for a bug that is not held is dropped,
so it is given again after the issue.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from ingest.model import Record, Supplement, iso_time
from ingest.readers.github_json import read_item
from ingest.trackers.client import Client, Refused
from ingest.trackers.feed import GONE, Feed, dig, make_row
from ingest.trackers.paging import Page, Row
from ingest.trackers.source import Source

_REVERTS = re.compile(r"^Reverts ([\w.-]+/[\w.-]+)?#(\d+)", re.MULTILINE)


class GitHubFeed(Feed):
    def __init__(self, source: Source, client: Client, notes: dict[str, Any]) -> None:
        super().__init__(source, client, notes)
        self._issues = f"{source.url}/issues"
        self._reverted: dict[str, str] = notes.setdefault("reverted", {})
        self._waiting: dict[str, list[str]] = notes.setdefault("waiting", {})
        self._read_issues: set[str] = set()
        self._fixing_pulls: dict[str, dict[str, Any]] = {}

    def page(self, since: datetime, following: str | None) -> Page:
        query = [
            *{"state": "all", "sort": "updated", "direction": "asc", "per_page": "100"}.items(),
            ("since", str(iso_time(since - timedelta(seconds=1)))),  # Documented as "after".
        ]
        try:
            reply = self.client.get(following) if following else self.client.get(self._issues, query)
        except Refused as error:
            if error.status != 404 or following or "/api/v3/" not in self._issues:
                raise
            self._issues = self._issues.replace("/api/v3/", "/", 1)  # An API with a host of its own.
            try:
                return self.page(since, None)
            except Refused:
                raise error from None
        rows = [make_row(item, "number", "updated_at") for item in self.objects(reply.data)]
        return Page(rows, reply.next_url)

    def read(self, row: Row) -> Iterator[Record]:
        item = row.data
        if "pull_request" in item:
            yield from self._pull(row.id, item)
            yield from self._undo(row.id, item)
            return
        if row.id.isdecimal():
            item = {**item, "comments": self._comments(row.id) if item.get("comments") else []}
        yield from read_item(item, self.source.tracker)
        for number in self._waiting.get(row.id, []):
            yield from self._pull(number, self._item(number))
        self._waiting.pop(row.id, None)
        self._read_issues.add(row.id)

    def finish(self) -> None:
        self._waiting.clear()

    def _pull(self, number: str, item: dict[str, Any] | None) -> Iterator[Record]:
        for record in read_item(item, self.source.tracker) if item else ():
            if not isinstance(record, Supplement):
                yield record
                continue
            bug = record.bug
            if item and bug.id and bug.tracker == self.source.tracker and bug.id not in self._read_issues:
                self._fixing_pulls[number] = item
                self._waiting[bug.id] = sorted({*self._waiting.get(bug.id, []), number})
            if self._is_reverted(number):
                changes = [replace(change, role="mention", state="reverted") for change in bug.changes]
                bug = replace(bug, changes=changes)
            yield replace(record, bug=bug)

    def _undo(self, number: str, item: dict[str, Any]) -> Iterator[Record]:
        """Give again what a merged revert undoes, or restores."""
        found = _REVERTS.search(str(item.get("body")))
        if not (found and dig(item, "pull_request", "merged_at") and number.isdecimal()):
            return
        if int(found[2]) >= int(number) or not self.source.tracker.endswith((found[1] or "").lower()):
            return
        self._reverted[found[2]] = number
        undone_by = {revert: pull for pull, revert in self._reverted.items()}
        while number in undone_by:
            number = undone_by[number]
            yield from self._pull(number, self._item(number))

    def _is_reverted(self, number: str) -> bool:
        return number in self._reverted and not self._is_reverted(self._reverted[number])

    def _item(self, number: str) -> dict[str, Any] | None:
        item = self._fixing_pulls.get(number) or self.client.find(f"{self._issues}/{number}", GONE)
        return item if dig(item, "pull_request") is not None else None

    def _comments(self, number: str) -> list[dict[str, Any]]:
        comments: list[dict[str, Any]] = []
        asked: set[str] = set()
        url: str | None = f"{self._issues}/{number}/comments?per_page=100"
        while url and url not in asked:
            asked.add(url)
            reply = self.get_part(url)
            comments += self.objects(reply.data)
            url = reply.next_url
        return comments
