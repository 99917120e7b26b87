"""Jira's REST API: Cloud and Data Center."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote

from ingest.errors import InputError, SyncError
from ingest.keys import host_of, split_key
from ingest.model import Bug, Record
from ingest.state import State, state_of
from ingest.trackers.client import Refused
from ingest.trackers.feed import (
    Feed,
    IssueThread,
    RemoteFile,
    ThreadPost,
    dig,
    make_row,
    missing_name,
    next_offset,
    whole,
)
from ingest.trackers.jira.rest import is_request, read_issue
from ingest.trackers.paging import Page, Place, Row
from ingest.trackers.tracker import Parameters

GATEWAY = "https://api.atlassian.com"

_PAGE_SIZE = "100"
_EVERYTHING = [("fields", "*all"), ("expand", "names,changelog")]
_AWAITS_A_MERGE_OR_TEST = re.compile(r"^post$|review|patch|merged|test|qa\b|qe\b", re.IGNORECASE)


class JiraFeed(Feed):
    threads = 4
    page_size = 100
    _cloud = False
    _gateway: str | None = None

    def open(self) -> None:
        super().open()
        self._site = self.source.url
        if "/ex/jira/" in self._site:  # Bugs are named after their site, however it is reached.
            self._cloud = True
            self._gateway = self._site
            self._site = str(dig(self.client.find("/rest/api/3/serverInfo"), "baseUrl") or self._site)
            self.tracker = host_of(self._site) or self.tracker
        elif self.credentials and not self._site_takes_token():
            cloud_id = dig(self.client.find("/_edge/tenant_info"), "cloudId")
            if isinstance(cloud_id, str):  # Only Cloud has one, and its scoped tokens work nowhere else.
                self._cloud = True
                self._gateway = f"{GATEWAY}/ex/jira/{quote(cloud_id, safe='')}"
                self.client.move(self._gateway)

    def page(self, since: datetime, following: str | None) -> Page:
        jql = f"{self._jql(since)} ORDER BY updated ASC, key ASC"
        query = [("jql", jql), *_EVERYTHING, ("maxResults", str(self.page_size))]
        if following or not self._cloud:
            query.append(("nextPageToken" if self._cloud else "startAt", following or "0"))
        try:
            data = self._get("/rest/api/3/search/jql" if self._cloud else "/rest/api/2/search", query)
        except Refused as error:
            if error.status == 400 and (mistake := self.misnamed(found_any=False)):
                raise SyncError(f"{self.tracker}: {mistake}") from None
            if error.status not in (404, 410) or self._cloud:
                raise
            self._cloud = True
            self.notes["cloud"] = True  # Cloud has retired that route.
            return self.page(since, following)
        rows = [self._row(issue, data.get("names")) for issue in self.objects(dig(data, "issues"))]
        if self._cloud:
            return Page(rows, data.get("nextPageToken") or None)
        offset = int(following or 0)
        total = data.get("total")
        if not rows and offset and isinstance(total, int) and offset < total:
            raise SyncError(f"{self.tracker} lists no more than {offset} of {total} issues; narrow --jql")
        return Page(rows, next_offset(offset, len(rows), total))

    def begin(self, places: dict[str, Place], origin: datetime) -> None:
        self._cloud |= self.notes.get("cloud", False)

    def prepare(self, rows: list[Row]) -> None:
        """Keep the numbers that a link to the form for a new issue needs."""
        for row in rows:
            project, kind = (dig(row.data, "fields", name) for name in ("project", "issuetype"))
            # A sub-task's form needs a parent too.
            if dig(project, "id") and dig(kind, "id") and not kind.get("subtask"):
                forms = self.notes.setdefault("forms", {})
                name = row.id.rpartition("-")[0]
                if name not in forms or kind.get("name") in ("Bug", "Defect"):
                    forms[name] = {"pid": str(project["id"]), "issuetype": str(kind["id"])}

    def read(self, row: Row) -> Iterator[Record]:
        issue = row.data
        path = self._path(row.id)
        bug = read_issue(issue, self.tracker, self._site)
        given, total = (dig(issue, "fields", "comment", name) for name in ("comments", "total"))
        cut_short = not isinstance(given, list) or (isinstance(total, int) and total > len(given))
        # Data Center tells which comments are internal only in their own list.
        is_unclear = bool(given) and not self._cloud and is_request(issue)
        if cut_short or is_unclear:
            comments = self._comments(path)
            issue["fields"]["comment"] = {"comments": comments, "total": len(comments)}
        # Sites can switch linking off, or hide it.
        links = self.client.find(f"{path}/remotelink", (401, 403, 404)) if _may_have_fix(bug, issue) else None
        if cut_short or is_unclear or links is not None:
            bug = read_issue(issue, self.tracker, self._site, None if links is None else self.objects(links))
        for item in dig(issue, "fields", "attachment") or () if self.wants_files else ():
            if number := whole(item.get("id")):
                url = None if self._gateway else item.get("content")
                url = str(url or f"/rest/api/{self._api}/attachment/content/{number}")
                details = whole(item.get("size")), item.get("mimeType")
                self.files.append(RemoteFile(bug.key, str(number), str(item.get("filename")), url, *details))
        yield bug

    def count(self, since: datetime) -> int | None:
        if self._cloud:
            reply = self.client.ask("/rest/api/3/search/approximate-count", {"jql": self._jql(since)})
            return whole(dig(reply.data, "count"))
        return whole(
            dig(self._get("/rest/api/2/search", [("jql", self._jql(since)), ("maxResults", "0")]), "total")
        )

    def thread(self, number: str) -> IssueThread:
        return JiraThread(self, number)

    def one(self, key: str) -> list[Row] | None:
        number = split_key(key)[1]
        try:
            (issue,) = self.objects([self._get(self._path(number), _EVERYTHING)])
        except Refused as error:
            if self.is_gone(error):
                return None
            raise
        if issue.get("key") != number:  # An old key answers with the issue that it became.
            issue["changelog"] = {"histories": [{"items": [{"field": "Key", "fromString": number}]}]}
        return [self._row(issue, issue.get("names"))]

    def misnamed(self, *, found_any: bool) -> str | None:
        wanted = re.findall(r'^project = "([^"\\]+)"', dict(self.source.filters).get("jql", ""))
        projects = self.client.find("/rest/api/2/project") if wanted and not found_any else None
        known = {
            str(project.get(spelling)): str(project.get("key"))
            for project in (self.objects(projects) if isinstance(projects, list) else ())
            for spelling in ("id", "name", "key")
        }
        return missing_name("project", wanted, known, exact=False) if known else None

    @property
    def _api(self) -> int:
        return 3 if self._cloud else 2

    @cached_property
    def _field_names(self) -> dict[str, Any]:
        fields = self.client.find(f"/rest/api/{self._api}/field")
        return {dig(field, "id"): dig(field, "name") for field in fields} if isinstance(fields, list) else {}

    def _site_takes_token(self) -> bool:
        try:
            self._get("/rest/api/2/myself", ())
        except Refused as error:
            return error.status not in (401, 403)
        return True

    def _jql(self, since: datetime) -> str:
        # A date would be read in the account's time zone, and only to the minute.
        terms = "".join(f"({jql}) AND " for _, jql in self.source.filters)
        return f"{terms}updated >= {int(since.timestamp() * 1000)}"

    def _path(self, key: str) -> str:
        return f"/rest/api/{self._api}/issue/{quote(key, safe='')}"

    def _get(self, path: str, query: Parameters) -> Any:
        data, headers, _ = self.client.get(path, query)
        # Jira answers a bad token with what the public may see, which is often nothing.
        if self.credentials and re.search("FAILED|DENIED", headers.get("x-seraph-loginreason", "")):
            raise Refused(
                f"{self.tracker} rejected the credentials; Cloud needs a user with the token", 401, None
            )
        return data

    def _row(self, issue: dict[str, Any], names: Any) -> Row:
        if not names and isinstance(fields := issue.get("fields"), dict):
            names = self._field_names if any(name.startswith("customfield_") for name in fields) else {}
        return make_row(issue | {"names": names or {}}, "key", "fields", "updated")

    def _comments(self, path: str) -> list[dict[str, Any]]:
        comments: list[dict[str, Any]] = []
        while True:
            query = [("startAt", str(len(comments))), ("maxResults", _PAGE_SIZE), ("expand", "properties")]
            data = self.get_part(f"{path}/comment", query).data
            # The properties were asked for, so a comment that comes without any has none.
            page = [{"properties": [], **comment} for comment in self.objects(dig(data, "comments"))]
            if page and page[0].get("id") and page[0] in comments:
                raise InputError("the tracker sends the same comments again, whichever are asked for")
            comments += page
            if next_offset(len(comments) - len(page), len(page), data.get("total")) is None:
                return comments


def _may_have_fix(bug: Bug, issue: dict[str, Any]) -> bool:
    state = state_of(bug.status, bug.resolution)
    if state is State.OPEN:
        is_done = dig(issue, "fields", "status", "statusCategory", "key") == "done"
        return is_done or bool(_AWAITS_A_MERGE_OR_TEST.search(bug.status or ""))
    return state in (State.FIXED, State.UNKNOWN)


class JiraThread(IssueThread):
    """Version 2 of the API takes wiki markup, on Cloud as on Data Center."""

    @property
    def _path(self) -> str:
        return f"/rest/api/2/issue/{self._number}"

    def issue(self) -> Bug:
        data = self._client.get(self._path, [("expand", "names")]).data
        return read_issue(self._feed.objects([data])[0], self._source.tracker, self._source.url)

    def posts(self) -> list[ThreadPost]:
        found: dict[str, ThreadPost] = {}
        while True:
            start = len(found)
            data = self._client.get(f"{self._path}/comment", [("startAt", str(start))]).data
            for comment in self._feed.objects(dig(data, "comments")):
                post = ThreadPost(
                    str(comment.get("id")), str(comment.get("body")), _jira_user(comment.get("author"))
                )
                found[post.id] = post
            if next_offset(start, len(found) - start, data.get("total")) is None:
                return list(found.values())

    def add(self, text: str) -> None:
        self._client.send("POST", f"{self._path}/comment", {"body": text})

    def edit(self, post: ThreadPost, text: str) -> bool:
        self._client.send("PUT", f"{self._path}/comment/{quote(post.id)}", {"body": text})
        return True

    def _is_own(self, post: ThreadPost) -> bool:
        return bool(post.author == _jira_user(self._client.get("/rest/api/2/myself").data))


def _jira_user(user: Any) -> Any:
    return dig(user, "accountId") or dig(user, "name")
