"""GitLab's REST API, on gitlab.com and self-hosted, for a project or a group."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import IO, Any
from urllib.parse import quote, unquote, urlsplit

from ingest.errors import InputError
from ingest.keys import split_key
from ingest.model import Record, as_utc, iso_time
from ingest.trackers.client import Refused
from ingest.trackers.credentials import token_variable
from ingest.trackers.feed import GONE, Feed, RemoteFile, dig, make_row, whole
from ingest.trackers.gitlab.rest import project_of, read_issue
from ingest.trackers.paging import Page, Place, Row
from ingest.trackers.tracker import Parameters

_UPLOAD = re.compile(r"(?<=[(\s])/uploads/([0-9a-f]{32})/([^\s)\"'/?#]{1,250})")
_MERGE_TO_CLOSE = timedelta(minutes=5)


class GitLabFeed(Feed):
    threads = 4
    _has_notes = True

    def open(self) -> None:
        self._url = self.source.url
        self._site = "://".join(urlsplit(self._url)[:2])
        if self.credentials:  # Access tokens take either header, and OAuth's only the second.
            token = self.credentials.token
            self.client.sign_in(token, {"PRIVATE-TOKEN": token, "Authorization": f"Bearer {token}"})

    def begin(self, places: dict[str, Place], origin: datetime) -> None:
        self._url = self.notes.get("url", self._url)

    def page(self, since: datetime, following: str | None) -> Page:
        order = {"order_by": "updated_at", "sort": "asc", "per_page": "100", "page": following or "1"}
        try:
            data, headers, _ = self.client.get(
                f"{self._url}/issues", [*self._criteria(since), *order.items()]
            )
        except Refused as error:
            if error.status != 404 or "url" in self.notes or not (url := self._other_reading()):
                raise
            self._url = url
            self.notes["url"] = url
            return self.page(since, following)
        rows = [make_row(issue, "id", "updated_at") for issue in self.objects(data)]
        return Page(rows, headers.get("x-next-page") or None)

    def read(self, row: Row) -> Iterator[Record]:
        issue = row.data
        project = project_of(row.data)
        path = f"{self._api}/projects/{whole(issue.get('project_id'))}/issues/{whole(issue.get('iid'))}"
        is_closed = issue.get("state") == "closed"
        notes = self._notes(path) if is_closed or issue.get("user_notes_count") != 0 else []
        closers = (
            self.get_parts(f"{path}/closed_by?per_page=100")
            if issue.get("merge_requests_count", is_closed)
            else []
        )
        states = []
        if is_closed and notes is not None and not _closed_on_merge(issue, closers):
            states = self._optional(f"{path}/resource_state_events")
            # Only a project's own requests are listed as closing its issue.
            foreign = {whole(event.get("source_merge_request_id")) for event in states}
            if foreign := foreign - {None, *(whole(request.get("id")) for request in closers)}:
                related = self._optional(f"{path}/related_merge_requests")
                closers += [request for request in related if whole(request.get("id")) in foreign]
        bug = read_issue(issue, self._site, notes, closers, states)
        for place, text in enumerate(bug.thread() if self.wants_files else ()):
            for found in _UPLOAD.finditer(f" {text}"):
                private = place > 0 and bug.comments[place - 1].private
                url = f"{self._site}/{project}{found[0]}"
                self.files.append(RemoteFile(bug.key, found[1], unquote(found[2]), url, private=private))
        yield bug

    def count(self, since: datetime) -> int | None:
        """Past 10,000, a list no longer says how long it is."""
        listing = self.client.get(f"{self._url}/issues", [*self._criteria(since), ("per_page", "1")])
        if "x-total" in listing.headers:
            return whole(listing.headers["x-total"])
        data = self.client.get(f"{self._url}/issues_statistics", self._criteria(since)).data
        return whole(dig(data, "statistics", "counts", "all"))

    def one(self, key: str) -> list[Row] | None:
        tracker, number = split_key(key)
        issue = self.client.find(f"{self._project_url(tracker.partition('/')[2])}/issues/{number}", GONE)
        return [make_row(issue, "id", "updated_at")] if isinstance(issue, dict) else None

    def download(self, file: RemoteFile, into: IO[bytes], most_bytes: int) -> None:
        """The link itself takes no token, and the API's route is there only since GitLab 17.4."""
        project, _, upload = urlsplit(file.url).path[1:].rpartition("/uploads/")
        try:
            super().download(
                file._replace(url=f"{self._project_url(project)}/uploads/{upload}"), into, most_bytes
            )
        except Refused:
            super().download(file, into, most_bytes)

    @property
    def _api(self) -> str:
        return self._url.rsplit("/", 2)[0]

    def _project_url(self, path: str) -> str:
        root = urlsplit(self._api).path.removesuffix("/api/v4")
        return f"{self._api}/projects/{quote(f'/{path}'[len(root) + 1 :], safe='')}"

    def _criteria(self, since: datetime) -> Parameters:
        filters = dict(self.source.filters)
        if labels := [value for name, value in self.source.filters if name == "labels"]:
            filters["labels"] = ",".join(labels)
        # By default a group leaves out its archived projects.
        filters |= {"scope": "all", "state": "all", "non_archived": "false"}
        return [*filters.items(), ("updated_after", str(iso_time(since)))]

    def _other_reading(self) -> str | None:
        """A path that is no project's may be a subgroup's, or begin with the folder that GitLab is in."""
        name = self._url.rpartition("/")[2]
        folder, _, rest = name.partition("%2F")
        readings = [f"{self._api}/groups/{name}"]
        readings += [f"{self._site}/{folder}/api/v4/{part}/{rest}" for part in ("projects", "groups") if rest]
        return next(
            (url for url in readings if self.client.find(f"{url}/issues?per_page=1") is not None), None
        )

    def _optional(self, path: str) -> list[dict[str, Any]]:
        """A list that older servers lack."""
        try:
            return self.get_parts(f"{path}?per_page=100")
        except InputError:
            return []

    def _notes(self, path: str) -> list[dict[str, Any]] | None:
        try:
            return self.get_parts(f"{path}/notes?sort=asc&per_page=100") if self._has_notes else None
        except Refused as error:
            if error.status != 401 or self.credentials:
                raise
        self._has_notes = False
        self.remarks.append(
            "GitLab shows comments and duplicates only with a token, even in a public project;"
            f" set {token_variable(self._site)} and sync again"
        )
        return None


def _closed_on_merge(issue: dict[str, Any], closers: list[dict[str, Any]]) -> bool:
    """Whether a merge closed the issue. Its history then adds nothing, which saves a request."""
    closed = as_utc(issue.get("closed_at"))
    merges = filter(None, (as_utc(request.get("merged_at")) for request in closers))
    return closed is not None and any(abs(closed - merged) < _MERGE_TO_CLOSE for merged in merges)
