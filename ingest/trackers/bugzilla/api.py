"""Bugzilla's REST API: upstream, Red Hat's and Mozilla's."""

import binascii
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import IO, Any, cast
from urllib.parse import quote

from ingest.errors import InputError, LimitError, SyncError
from ingest.keys import split_key
from ingest.limits import MB
from ingest.model import Bug, Record, iso_time
from ingest.trackers.bugzilla.rest import read_bug
from ingest.trackers.client import Overloaded, Refused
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
from ingest.trackers.paging import BEGINNING, Page, Row
from ingest.trackers.tracker import Parameters

_FIELDS = "_default,_custom,comments,dupe_of,external_bugs"
_LISTING_PAGE = 10_000
_BUG_IS_UNREADABLE = (100, 101, 102)
_CONDITION = re.compile(r"([fovnj])(\d+)")
_PARTS = {"comments": "comment", "attachments": "attachment?exclude_fields=data"}

_NOT_AUTHORISED = 304


class BugzillaFeed(Feed):
    rest = "/rest"
    page_size: int = 100
    _counts_matches = False
    """Whether a search says how many bugs match, as only Red Hat's does."""

    def open(self) -> None:
        """Each flavour ignores or refuses the others' ways to send a key, so ask which this is."""
        self._version = self._version_at("/rest")
        if not self._version and (version := self._version_at("/rest.cgi")):
            self.rest = "/rest.cgi"
            self._version = version  # A server without URL rewriting.
        if not self.credentials:
            return
        key = self.credentials.token
        if "rh" in self._version or self.tracker == "bugzilla.redhat.com" or self._answers_as_red_hat():
            super().open()
        else:
            self.client.sign_in(
                key, {"X-BUGZILLA-API-KEY": key}, {} if self._is_mozilla else {"api_key": key}
            )

    def page(self, since: datetime, following: str | None) -> Page:
        offset = int(following or 0)
        return self._quick_page(since, offset) if self._is_quick else self._page(since, offset)

    def prepare(self, rows: list[Row]) -> None:
        """Upstream sends no comments with a search. One forbidden bug fails this whole call."""
        for part in _PARTS:
            with suppress(InputError, Refused, Overloaded):
                self._add(part, rows)

    def read(self, row: Row) -> Iterator[Record]:
        self._add("comments", [row])
        try:
            self._add("attachments", [row])
        except (InputError, Refused) as error:
            self.remarks.append(f"the attachments of bug {row.id} were not listed: {error}")
        bug = read_bug(row.data, self.tracker, self.source.url)
        for item in row.data.get("attachments") or () if self.wants_files else ():
            if (number := whole(item.get("id"))) and not item.get("is_patch"):
                name = str(item.get("file_name"))
                url = f"{self.rest}/bug/attachment/{number}"
                details = whole(item.get("size")), item.get("content_type"), bool(item.get("is_private"))
                self.files.append(RemoteFile(bug.key, str(number), name, url, *details))
        yield bug

    def count(self, since: datetime) -> int | None:
        if self._is_quick:
            return sum((row.changed or since) >= since for row in self._quick_listing)
        query = [*self._criteria(since), ("include_fields", "id")]
        if self._counts_matches:
            return whole(dig(self._search([*query, ("limit", "1")]), "total_matches"))
        if self._is_mozilla:
            found = whole(dig(self._search([*query, ("count_only", "1"), ("limit", "0")]), "bug_count"))
            return None if found == _LISTING_PAGE else found  # It may have stopped at its cap.
        return None

    def thread(self, number: str) -> IssueThread:
        return BugzillaThread(self, number)

    def one(self, key: str) -> list[Row] | None:
        return self._bugs([split_key(key)[1]]) or None

    def misnamed(self, *, found_any: bool) -> str | None:
        wanted = [value for name, value in self.source.filters if name == "product"]
        if len(wanted) <= found_any or "product_type" in dict(self.source.filters):
            return None
        data = self.client.find(f"{self.rest}/product?type=accessible&include_fields=name")
        names = [str(product.get("name")) for product in self.objects(dig(data, "products") or [])]
        # MySQL ignores case, and the other databases do not.
        return missing_name("product", wanted, {name: name for name in names}, exact=not found_any)

    def download(self, file: RemoteFile, into: IO[bytes], most_bytes: int) -> None:
        """attachment.cgi takes no API key, so the content comes as Base64 within JSON."""
        self.client.download(file.url, into, most_bytes * 3 // 2 + MB)
        try:
            content = binascii.a2b_base64(dig(json.load(into), "attachments", file.id, "data"))
        except (TypeError, ValueError, RecursionError):
            raise Refused("the tracker's reply holds no content", 200, None) from None
        if len(content) > most_bytes:
            raise LimitError("is over the size limit")
        into.seek(0)
        into.truncate()
        into.write(content)
        into.seek(0)

    def is_gone(self, error: Refused) -> bool:
        return error.code in _BUG_IS_UNREADABLE

    @property
    def _is_mozilla(self) -> bool:
        return bool(re.match(r"\d{8}", self._version))  # Its versions are dates.

    @property
    def _is_quick(self) -> bool:
        return "quicksearch" in dict(self.source.filters)

    def _version_at(self, rest: str) -> str:
        return str(dig(self.client.find(f"{rest}/version"), "version") or "")

    def _answers_as_red_hat(self) -> bool:
        data = self.client.find(f"{self.rest}/bug?id=1&limit=1&include_fields=id")
        return dig(data, "total_matches") is not None

    def _search(self, query: Parameters) -> Any:
        return self.client.get(f"{self.rest}/bug", query).data

    def _rows(self, data: Any) -> list[Row]:
        return [make_row(bug, "id", "last_change_time") for bug in self.objects(dig(data, "bugs"))]

    def _criteria(self, since: datetime) -> Parameters:
        return [*self._filters, ("last_change_time", str(iso_time(since)))]

    @cached_property
    def _filters(self) -> Parameters:
        """The source's search, put so that the API reads it as the browser's page does."""
        filters = []
        for name, value in self.source.filters:
            if name in ("id", "bug_id"):
                value = ",".join(map(self._number_of, value.replace(",", " ").split()))
            filters.append((name, value))
        return _closed_conditions(filters)

    def _number_of(self, name: str) -> str:
        """A search takes only numbers, and finds nothing under a bug's alias."""
        if name.isdecimal():
            return name
        path = f"{self.rest}/bug/{quote(name, safe='')}"
        bugs = self.objects(dig(self.client.get(path, [("include_fields", "id")]).data, "bugs"))
        if not bugs:
            raise SyncError(f"{self.tracker} shows no bug with the alias {name!r}")
        return str(bugs[0].get("id"))

    def _page(self, since: datetime, offset: int) -> Page:
        paging = {"order": "changeddate,bug_id", "limit": str(self.page_size), "offset": str(offset)}
        data = self._search([*self._criteria(since), ("include_fields", _FIELDS), *paging.items()])
        rows = self._rows(data)
        self._counts_matches = "total_matches" in data
        return Page(rows, next_offset(offset, len(rows), data.get("total_matches")))

    def _quick_page(self, since: datetime, offset: int) -> Page:
        listed = [row for row in self._quick_listing if (row.changed or since) >= since]
        wanted = listed[offset : offset + self.page_size]
        bugs = {row.id: row.data for row in self._bugs([row.id for row in wanted])}
        rows = [row._replace(data=bugs[row.id]) for row in wanted if row.id in bugs]
        return Page(rows, next_offset(offset, len(wanted), len(listed)))

    @cached_property
    def _quick_listing(self) -> list[Row]:
        """A quicksearch misreads a time, and may set its own order and limit. So list it whole, ids only."""
        listed: dict[str, Row] = {}
        while True:
            paging = {"order": "bug_id", "limit": str(_LISTING_PAGE), "offset": str(len(listed))}
            query = [*self.source.filters, ("include_fields", "id,last_change_time"), *paging.items()]
            rows = self._rows(self._search(query))
            if all(row.id in listed for row in rows):
                if len(rows) >= _LISTING_PAGE:
                    raise SyncError(f"{self.tracker} lists no more than {len(rows):,} bugs of this search")
                return sorted(listed.values(), key=lambda row: row.changed or BEGINNING)
            listed |= {row.id: row for row in rows}

    def _bugs(self, numbers: list[str]) -> list[Row]:
        """The bugs that can be seen. Red Hat gives anonymous callers twenty at a time."""
        found: list[Row] = []
        while numbers:
            query = [
                *(("id", number) for number in numbers),
                ("include_fields", _FIELDS),
                ("limit", str(len(numbers))),
            ]
            if not (rows := [row for row in self._rows(self._search(query)) if row.id in numbers]):
                break
            found += rows
            numbers = [number for number in numbers if number not in {row.id for row in rows}]
        return found

    def _add(self, part: str, rows: list[Row]) -> None:
        lacking = [row for row in rows if row.id.isdecimal() and part not in row.data]
        if not lacking or (part == "attachments" and not (self.wants_files or self.holds_files)):
            return
        path = f"{self.rest}/bug/{lacking[0].id}/{_PARTS[part]}"
        data = self.get_part(path, [("ids", row.id) for row in lacking[1:]]).data
        for row in lacking:
            found = dig(data, "bugs", row.id)
            if isinstance(found := dig(found, part) if part == "comments" else found, list):
                row.data[part] = found


def _closed_conditions(filters: Parameters) -> Parameters:
    """The search with its numbered conditions as one group, numbered from 1 without a gap.

    The server appends the time as condition count + 1, and joins it to the others with `j_top`.
    """
    conditions: dict[int, dict[str, str]] = {}
    others = []
    for name, value in filters:
        if found := _CONDITION.fullmatch(name):
            conditions.setdefault(int(found[2]), {})[found[1]] = value
        elif name != "j_top":
            others.append((name, value))
    listed = [conditions[number] for number in sorted(conditions) if "f" in conditions[number]]
    if listed and (joiner := dict(filters).get("j_top", "AND")) != "AND":
        listed.insert(0, {"f": "OP", "j": joiner})
    fields = [condition["f"] for condition in listed]
    listed += [{"f": "CP"}] * (fields.count("OP") - fields.count("CP"))
    # The API takes `longdesc` for any of its words, whatever its type says. A condition keeps the type.
    named = dict(others)
    if "longdesc" in named and "longdesc_initial" not in named:
        operator = named.get("longdesc_type", "allwordssubstr")
        listed.append({"f": "longdesc", "o": operator, "v": named["longdesc"]})
        others = [(name, value) for name, value in others if name not in ("longdesc", "longdesc_type")]
    return others + [
        (f"{letter}{number}", value)
        for number, condition in enumerate(listed, 1)
        for letter, value in condition.items()
    ]


class BugzillaThread(IssueThread):
    @property
    def _rest(self) -> str:
        return cast(BugzillaFeed, self._feed).rest

    def issue(self) -> Bug:
        bugs = self._feed.objects(dig(self._client.get(f"{self._rest}/bug/{self._number}").data, "bugs"))
        if not bugs:
            raise SyncError(f"{self._source.tracker} does not show bug {self._number}")
        self._number = quote(str(bugs[0].get("id")), safe="")  # It may have been asked for by an alias.
        description = [comment for comment in self._comments() if comment.get("count") == 0]
        return read_bug({**bugs[0], "comments": description}, self._source.tracker, self._source.url)

    def posts(self) -> list[ThreadPost]:
        """A private description is missing from the thread, so only a comment's number tells what it is."""
        return [
            ThreadPost(str(comment.get("id")), comment.get("text") or "", comment.get("creator"))
            for comment in self._comments()
            if comment.get("count") != 0
        ]

    def add(self, text: str) -> None:
        self._client.send("POST", f"{self._rest}/bug/{self._number}/comment", {"comment": text})

    def edit(self, post: ThreadPost, text: str) -> bool:
        """Only a Bugzilla with the EditComments extension, such as Mozilla's, has this route.

        It refuses an account that lacks the `editbugs` right.
        """
        try:
            self._client.send(
                "PUT", f"{self._rest}/editcomments/comment/{quote(post.id)}", {"new_comment": text}
            )
        except Refused as error:
            if error.status == 404 or error.code == _NOT_AUTHORISED:
                return False
            raise
        return True

    def _is_own(self, post: ThreadPost) -> bool:
        """Bugzilla 5.0 and 5.2 lack `whoami`, but show saved searches only to the user who owns them."""
        if account := dig(self._client.find(f"{self._rest}/whoami"), "name"):
            return bool(post.author == account)
        reply = self._client.get(f"{self._rest}/user", [("names", post.author or "")])
        return any("saved_searches" in user for user in self._feed.objects(dig(reply.data, "users")))

    def _comments(self) -> list[dict[str, Any]]:
        data = self._client.get(f"{self._rest}/bug/{self._number}/comment").data
        return self._feed.objects(dig(data, "bugs", self._number, "comments"))
