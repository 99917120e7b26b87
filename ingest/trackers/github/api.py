"""GitHub's REST API, on github.com, ghe.com and GitHub Enterprise Server.

The issues come first, and then the whole repository's comments.

Two notes outlast a run. `reverted` maps a pull request to the one that reverted it. `waiting` maps
an issue not read yet to the pull requests that fix it: a fix for a bug that is not held is dropped,
so it is given again after the issue.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from ingest.errors import InputError, SyncError
from ingest.keys import make_key, split_key
from ingest.model import Bug, Comment, Problem, Record, Supplement, as_utc, iso_time
from ingest.trackers.client import Refused
from ingest.trackers.feed import GONE, Feed, IssueThread, RemoteFile, ThreadPost, dig, make_row, whole
from ingest.trackers.github.rest import label_names, read_item
from ingest.trackers.paging import BEGINNING, Page, Place, Row, Walk

_REVERTS = re.compile(r"^Reverts ([\w.-]+/[\w.-]+)?#(\d+)", re.MULTILINE)
_UPLOAD = r"/(?:user-attachments|[\w.-]+/[\w.-]+)/files/(\d+)/([^\s)\]>\"'/?#]{0,250}\w)"


class GitHubRestFeed(Feed):
    def open(self) -> None:
        super().open()
        self._api, _, self._name = self.source.url.partition("/repos/")
        self._site = f"{urlsplit(self._api).scheme}://{self.tracker.partition('/')[0]}"
        self.client.trust(self._site)  # Attachments are there.
        self._labels = [set(names.casefold().split(",")) for _, names in self.source.filters]
        """An issue needs one label of each set."""
        self._has_listed = False
        self._read_issues: set[str] = set()
        self._fixing_pulls: dict[str, dict[str, Any]] = {}

    def begin(self, places: dict[str, Place], origin: datetime) -> None:
        self._reverted: dict[str, str] = self.notes.setdefault("reverted", {})
        self._waiting: dict[str, list[str]] = self.notes.setdefault("waiting", {})
        self._comments = places.setdefault("comments", Place(places["bugs"].since))

    def page(self, since: datetime, following: str | None) -> Page:
        try:
            return self._listing("issues?state=all", "number", since, following)
        except Refused as error:
            if error.status != 404 or following or not self._api.endswith("/api/v3"):
                raise
            self._api = self._api.removesuffix("/api/v3")  # Some servers give the API a host of its own.
            try:
                return GitHubRestFeed.page(self, since, None)
            except Refused:
                raise error from None

    def read(self, row: Row) -> Iterator[Record]:
        item = row.data
        if "pull_request" in item:
            yield from self._pull(row.id, item)
            for number in self._undone_by(row.id, item):
                yield from self._pull(number, self._item(number))
            return
        if not self._is_wanted(item):
            return
        if not isinstance(item.get("comments"), list):
            item = item | {"comments": self._thread(row)}
        yield from self._issue(item)
        for number in self._waiting.get(row.id, []):
            yield from self._pull(number, self._item(number))
        self._waiting.pop(row.id, None)
        self._read_issues.add(row.id)

    def finish(self) -> Iterator[list[Record]]:
        self._waiting.clear()
        walk = Walk(
            lambda *place: self._listing("issues/comments", "id", *place),
            self._comments,
            resumed=self.resumed,
        )
        for rows in walk:
            records = self._supplements(rows)
            for row in rows:
                walk.done(row)
            yield records

    def count(self, since: datetime) -> int | None:
        terms = [f"repo:{self._name}", "is:issue"]
        terms += ["label:" + ",".join(f'"{name}"' for name in sorted(names)) for names in self._labels]
        if since > BEGINNING:
            terms.append(f"updated:>={iso_time(since)}")
        data = self.client.get(f"{self._api}/search/issues", [("q", " ".join(terms)), ("per_page", "1")]).data
        return None if dig(data, "incomplete_results") else whole(dig(data, "total_count"))

    def thread(self, number: str) -> IssueThread:
        return GitHubThread(self, number)

    def one(self, key: str) -> list[Row] | None:
        number = split_key(key)[1]
        item = self.client.find(self._url(f"issues/{number}"), (404, 410, 451))
        if item is None and not self._has_listed and self._api.endswith("/api/v3"):
            item = self._item_on_api_host(number)
        if not isinstance(item, dict):
            return None
        if not str(item.get("html_url")).lower().endswith(f"/{self._name}/issues/{number}"):
            return []  # It can be seen in the repository that it was transferred to.
        with suppress(InputError):
            item["comments"] = self._all_comments(number) if item.get("comments") else []
        return [make_row(item, "number", "updated_at")]

    def _item_on_api_host(self, number: str) -> Any:
        """An API with a host of its own has no /api/v3. A listing would have shown that."""
        api = self._api.removesuffix("/api/v3")
        with suppress(SyncError):
            item = self.client.get(f"{api}/repos/{self._name}/issues/{number}").data
            self._api = api
            return item
        return None

    def _url(self, path: str) -> str:
        return f"{self._api}/repos/{self._name}/{path}"

    def _listing(self, path: str, id_field: str, since: datetime, following: str | None) -> Page:
        after = str(iso_time(since - timedelta(seconds=1)))  # The API leaves out the time itself.
        query = {"sort": "updated", "direction": "asc", "per_page": "100", "since": after}
        reply = (
            self.client.get(following) if following else self.client.get(self._url(path), [*query.items()])
        )
        self._has_listed = True
        return Page(
            [make_row(item, id_field, "updated_at") for item in self.objects(reply.data)], reply.next_url
        )

    def _is_wanted(self, item: dict[str, Any]) -> bool:
        names = {name.casefold() for name in label_names(item)}
        return all(names & wanted for wanted in self._labels)

    def _thread(self, row: Row) -> Any:
        """An issue's comments, or only their number if the repository's list brings those not held."""
        created = as_utc(row.data.get("created_at")) or BEGINNING
        count = row.data.get("comments")
        if not (count and row.id.isdecimal()):
            return []
        if created > self._comments.since or self.is_held(make_key(self.tracker, row.id)):
            return count
        return self._all_comments(row.id)

    def _all_comments(self, number: str) -> list[dict[str, Any]]:
        return self.get_parts(self._url(f"issues/{number}/comments?per_page=100"))

    def _issue(self, item: dict[str, Any]) -> Iterator[Record]:
        for record in read_item(item, self.tracker):
            if isinstance(record, Bug):
                self._add_files(record)
            yield record

    def _supplements(self, rows: list[Row]) -> list[Record]:
        threads: dict[str, list[Comment]] = {}
        records: list[Record] = []
        for row in rows:
            try:
                for record in read_item(row.data, self.tracker):
                    if isinstance(record, Supplement) and self.is_held(record.bug.key):
                        threads.setdefault(record.bug.id or "", []).extend(record.bug.comments)
            except InputError as error:
                records.append(Problem(self.tracker, f"comment {row.id}", str(error)))
        for number, comments in threads.items():
            bug = Bug(tracker=self.tracker, id=number, comments=comments)
            self._add_files(bug)
            records.append(Supplement(bug, self.tracker, optional=True))
        return records

    def _add_files(self, bug: Bug) -> None:
        """An upload is a link in the text. Only those to the tracker's own store of files count."""
        for text in bug.thread() if self.wants_files else ():
            for found in re.finditer(re.escape(self._site) + _UPLOAD, text):
                self.files.append(RemoteFile(bug.key, found[1], unquote(found[2]), found[0]))

    def _pull(self, number: str, item: dict[str, Any] | None) -> Iterator[Record]:
        for record in read_item(item, self.tracker) if item else ():
            if not isinstance(record, Supplement):
                yield record
                continue
            bug = record.bug
            is_unread = bug.id not in self._read_issues and not self.is_held(bug.key)
            if item and bug.id and bug.tracker == self.tracker and is_unread:
                self._fixing_pulls[number] = item
                self._waiting[bug.id] = sorted({*self._waiting.get(bug.id, []), number})
            if self._is_reverted(number):
                changes = [replace(change, role="mention", state="reverted") for change in bug.changes]
                bug = replace(bug, changes=changes)
            yield replace(record, bug=bug)

    def _undone_by(self, number: str, item: dict[str, Any]) -> Iterator[str]:
        """Note a merged revert, and give the pull requests that it undoes or restores."""
        found = _REVERTS.search(str(item.get("body")))
        if not (
            found and (item.get("mergedAt") or dig(item, "pull_request", "merged_at")) and number.isdecimal()
        ):
            return
        if int(found[2]) >= int(number) or not self.tracker.endswith((found[1] or "").lower()):
            return
        self._reverted[found[2]] = number
        undone_by = {revert: pull for pull, revert in self._reverted.items()}
        while number in undone_by:
            number = undone_by[number]
            yield number

    def _is_reverted(self, number: str) -> bool:
        return number in self._reverted and not self._is_reverted(self._reverted[number])

    def _item(self, number: str) -> dict[str, Any] | None:
        item = self._fixing_pulls.get(number) or self.client.find(self._url(f"issues/{number}"), GONE)
        return item if dig(item, "pull_request") is not None else None


class GitHubThread(IssueThread):
    def __init__(self, feed: Feed, number: str) -> None:
        super().__init__(feed, number)
        self._repository = feed.source.url

    def issue(self) -> Bug:
        try:
            item = self._client.get(f"{self._repository}/issues/{self._number}").data
        except Refused as error:
            if error.status != 404 or "/api/v3/" not in self._repository:
                raise
            self._repository = self._repository.replace("/api/v3/", "/", 1)  # The API has its own host.
            return self.issue()
        item = {**self._feed.objects([item])[0], "comments": []}
        if "pull_request" in item:
            raise InputError(f"{self._source.tracker}#{self._number} is a pull request, not an issue")
        if str(item.get("number")) != self._number:
            raise InputError(f"{self._source.tracker}#{self._number} has moved; give its new address")
        return next(record for record in read_item(item, self._source.tracker) if isinstance(record, Bug))

    def posts(self) -> list[ThreadPost]:
        comments = self._feed.get_parts(f"{self._repository}/issues/{self._number}/comments?per_page=100")
        return [
            ThreadPost(
                str(c.get("id")),
                c.get("body") or "",
                dig(c, "user", "login"),
                dig(c, "user", "type") == "User",
            )
            for c in comments
        ]

    def add(self, text: str) -> None:
        self._client.send("POST", f"{self._repository}/issues/{self._number}/comments", {"body": text})

    def edit(self, post: ThreadPost, text: str) -> bool:
        self._client.send("PATCH", f"{self._repository}/issues/comments/{quote(post.id)}", {"body": text})
        return True

    def _is_own(self, post: ThreadPost) -> bool:
        # GitHub refuses to name the account of an app or a workflow.
        user = self._client.find(f"{self._repository.rpartition('/repos/')[0]}/user", absent=[403])
        return post.author == dig(user, "login") if user else not post.is_person
