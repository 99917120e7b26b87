"""GitHub's GraphQL API, which needs a token: a hundred issues a request, with all that REST leaves out.

The issues come first, and then the pull requests, for the bugs that they name and what they revert.
The note `reopened` maps an issue to the changes that closed it in vain. `again` lists the pull requests that
a revert has undone or restored since they were read. `has_pulls` is set once they have all been listed.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ingest.errors import InputError, SyncError
from ingest.model import Bug, Problem, Record, Supplement, iso_time
from ingest.trackers.client import Overloaded, Refused
from ingest.trackers.feed import dig, make_row, whole
from ingest.trackers.github.api import GitHubRestFeed
from ingest.trackers.github.rest import REOPENED
from ingest.trackers.paging import OVERLAP, Page, Place, Row

_COMMENTS = "nodes { body createdAt author { login } } pageInfo { hasNextPage endCursor }"
ISSUES = f"""
query Issues($owner: String!, $name: String!, $size: Int!, $after: String,
             $since: DateTime!, $origin: DateTime!, $labels: [String!]) {{
  repository(owner: $owner, name: $name) {{
    issues(first: $size, after: $after, labels: $labels, filterBy: {{since: $since}},
           orderBy: {{field: UPDATED_AT, direction: ASC}}) {{
      pageInfo {{ hasNextPage endCursor }}
      nodes {{
        number url title body state stateReason createdAt updatedAt closedAt
        author {{ login }}
        milestone {{ title }}
        assignees(first: 1) {{ nodes {{ login }} }}
        labels(first: 100) {{ nodes {{ name }} }}
        comments(first: 100) {{ {_COMMENTS} }}
        duplicateOf {{ url }}
        closedByPullRequestsReferences(first: 20, includeClosedPrs: true) {{ nodes {{ url title state }} }}
        timelineItems(last: 20, itemTypes: [
          CLOSED_EVENT, REOPENED_EVENT, MARKED_AS_DUPLICATE_EVENT, UNMARKED_AS_DUPLICATE_EVENT
        ]) {{
          nodes {{
            __typename
            ... on ClosedEvent {{
              actor {{ __typename login }}
              closer {{ ... on PullRequest {{ url title }} ... on Commit {{ url }} }}
            }}
            ... on MarkedAsDuplicateEvent {{ canonical {{ ... on Issue {{ url }} }} }}
            ... on UnmarkedAsDuplicateEvent {{ canonical {{ ... on Issue {{ url }} }} }}
          }}
        }}
      }}
    }}
    counted: issues(labels: $labels, filterBy: {{since: $origin}}) {{ totalCount }}
  }}
}}"""
COMMENTS = f"""
query Comments($owner: String!, $name: String!, $size: Int!, $after: String, $number: Int!) {{
  repository(owner: $owner, name: $name) {{
    issue(number: $number) {{ comments(first: $size, after: $after) {{ {_COMMENTS} }} }}
  }}
}}"""
PULLS = """
query Pulls($owner: String!, $name: String!, $size: Int!, $after: String, $states: [PullRequestState!]) {
  repository(owner: $owner, name: $name) {
    pullRequests(first: $size, after: $after, states: $states,
                 orderBy: {field: UPDATED_AT, direction: DESC}) {
      pageInfo { hasNextPage endCursor }
      nodes { number url title body state mergedAt updatedAt }
    }
  }
}"""
_RECENT_FIELDS = ("duplicateOf", "closedByPullRequestsReferences")
"""Older Enterprise Servers lack these. Each has a line to itself."""
_SMALLEST_PAGE = 4
_LARGEST_PAGE = 100
_ANSWERS_BEFORE_GROWING = 25
"""One stretch of heavy issues must not make the rest of a repository cost five times the requests."""


class GitHubFeed(GitHubRestFeed):
    """Falls back on REST without a token, and where a server has no GraphQL."""

    _size = _LARGEST_PAGE
    _answered = 0
    _issues_query = ISSUES
    _count: int | None = None

    def open(self) -> None:
        super().open()
        self._endpoint = f"{self._api.removesuffix('/v3')}/graphql" if self.credentials else None

    def begin(self, places: dict[str, Place], origin: datetime) -> None:
        super().begin(places, origin)
        self._places = places
        self._origin = origin
        if self._endpoint:
            places.setdefault("pulls", Place(places["bugs"].since))

    def page(self, since: datetime, following: str | None) -> Page:
        if following and ("://" in following) == bool(self._endpoint):
            raise Refused("the saved page is the other API's", 400, None)
        if not self._endpoint:
            return super().page(since, following)
        labels = self.source.filters[0][1].split(",") if self.source.filters else None
        times = {"since": iso_time(since), "origin": iso_time(self._origin)}
        try:
            repository = self._ask(self._issues_query, after=following, labels=labels, **times)
        except Refused as error:
            lacked = [name for name in _RECENT_FIELDS if name in str(error) and name in self._issues_query]
            if lacked:
                self._issues_query = re.sub(rf".*\b{lacked[0]}\b.*", "", self._issues_query)
            elif error.status in (404, 405):
                self._endpoint = None
            else:
                raise
            return self.page(since, following)
        self._count = whole(dig(repository, "counted", "totalCount"))
        return self._as_page(repository.get("issues"))

    def read(self, row: Row) -> Iterator[Record]:
        thread = row.data.get("comments")
        if isinstance(thread, dict) and self._is_wanted(row.data):
            row.data["comments"] = {"nodes": self._whole_thread(row, thread)}
        for record in super().read(row):
            if isinstance(record, Bug) and (
                urls := [c.url for c in record.changes if c.evidence == REOPENED]
            ):
                self.notes.setdefault("reopened", {})[record.key] = urls
            yield record

    def finish(self) -> Iterator[list[Record]]:
        if not self._endpoint:
            yield from super().finish()
            return
        self._places.pop("comments")
        again: list[str] = self.notes.setdefault("again", [])
        yield from self._pulls(self._places["pulls"], again)
        while again:
            records = self._claims(again[-1], self._item(again[-1]))
            again.pop()
            yield records
        self._waiting.clear()

    def count(self, since: datetime) -> int | None:
        if not self._endpoint:
            return super().count(since)
        return self._count if len(self._labels) < 2 else None  # Given several labels, it counts any.

    def _thread(self, row: Row) -> Any:
        return row.data.get("comments") if self._endpoint else super()._thread(row)

    def _whole_thread(self, row: Row, thread: Any) -> list[dict[str, Any]]:
        comments: list[dict[str, Any]] = []
        asked: set[str] = set()
        while True:
            page = self._as_page(thread)
            comments += [comment.data for comment in page.rows]
            if not page.next or page.next in asked:
                return comments
            asked.add(page.next)
            thread = dig(self._ask(COMMENTS, number=whole(row.id), after=page.next), "issue", "comments")
            if thread is None:
                raise InputError("the issue was deleted while it was read")

    def _pulls(self, place: Place, again: list[str]) -> Iterator[list[Record]]:
        """These cannot be asked for by time, so they come newest first, back to where the last run began."""
        started = datetime.now(UTC)
        # The issues tell of unmerged ones, but do not change when one of those is given up.
        states = ["MERGED", "OPEN", "CLOSED"] if self.notes.get("has_pulls") else ["MERGED"]
        while True:
            page = self._as_page(self._ask(PULLS, after=place.following, states=states).get("pullRequests"))
            rows = [row for row in page.rows if (row.changed or place.since) >= place.since]
            newest = max((row.changed for row in rows if row.changed), default=place.since)
            place.read.setdefault("newest", min(newest, started).isoformat())
            records = []
            for row in rows:
                again[:] = {*again, *self._undone_by(row.id, row.data)} - {row.id}
                records += self._claims(row.id, row.data)
            is_last = not page.next or page.next == place.following or len(rows) < len(page.rows)
            place.following = page.next
            if is_last:
                self.notes["has_pulls"] = True
                place.restart(max(place.since, datetime.fromisoformat(place.read["newest"]) - OVERLAP))
            yield records
            if is_last:
                return

    def _claims(self, number: str, pull: dict[str, Any] | None) -> list[Record]:
        try:
            records = list(self._pull(number, pull))
        except InputError as error:
            return [Problem(self.tracker, f"pull request {number}", str(error))]
        in_vain = self.notes.get("reopened", {})
        return [
            record
            for record in records
            if not isinstance(record, Supplement)
            or record.bug.changes[0].url not in in_vain.get(record.bug.key, ())
        ]

    def _ask(self, query: str, **variables: object) -> dict[str, Any]:
        """The repository's part of the answer. GitHub gives up on a query after ten seconds."""
        owner, name = self._name.split("/")
        while True:
            body = {
                "query": query,
                "variables": {"owner": owner, "name": name, "size": self._size} | variables,
            }
            try:
                repository = self._repository(self.client.ask(self._endpoint or "", body).data)
            except Overloaded:
                if self._size <= _SMALLEST_PAGE:
                    raise
                self._size = self._size // 5
                self._answered = 0
            else:
                self._answered += 1
                if self._answered % _ANSWERS_BEFORE_GROWING == 0:
                    self._size = min(self._size * 5, _LARGEST_PAGE)
                return repository

    def _repository(self, reply: Any) -> dict[str, Any]:
        """Errors beside an answer are about links to what the token may not see."""
        repository = dig(reply, "data", "repository")
        errors = self.objects(dig(reply, "errors") or [])
        said = f"{self.tracker}: " + "; ".join(str(error.get("message")) for error in errors[:3])
        if re.search("timeout|timed out|resource limits|went wrong", said, re.IGNORECASE):
            raise Overloaded(said)
        if not isinstance(repository, dict) or (errors and not repository.get("issues", True)):
            raise Refused(said, 200, None) if errors else SyncError(f"{self.tracker} sent no GraphQL answer")
        return repository

    def _as_page(self, connection: Any) -> Page:
        rows = [
            make_row(node, "number", "updatedAt") for node in self.objects(dig(connection, "nodes")) if node
        ]
        more = dig(connection, "pageInfo", "hasNextPage")
        return Page(rows, dig(connection, "pageInfo", "endCursor") if more else None)
