"""What each tracker's live API must give: a feed of changes for the sync, and a thread for the bot."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from multiprocessing.pool import ThreadPool
from typing import IO, Any, NamedTuple
from urllib.parse import quote

from ingest.bot_mark import is_bot_comment
from ingest.errors import InputError, SyncError
from ingest.model import Bug, Problem, Record, as_utc
from ingest.trackers.client import Client, Overloaded, Refused, Reply
from ingest.trackers.credentials import Credentials
from ingest.trackers.paging import Page, Place, Row, Walk
from ingest.trackers.tracker import Parameters, SyncSource

GONE = (403, 404, 410, 451)
_SMALL_PAGE = 10


class RemoteFile(NamedTuple):
    """An attachment that has not been downloaded."""

    key: str
    """The key of its bug."""
    id: str
    name: str
    url: str
    size: int | None = None
    media_type: str | None = None
    private: bool = False


class Feed(ABC):
    threads = 1
    """How many rows may be read at once."""
    page_size: int | None = None
    """How many rows `page` asks for, where that may be lowered in the middle of a list."""

    def __init__(self, source: SyncSource, client: Client, credentials: Credentials | None) -> None:
        self.source = source
        self.client = client
        self.credentials = credentials
        self.tracker = source.tracker
        self.notes: dict[str, Any] = {}
        """Small JSON values that are saved with the cursor."""
        self.is_held: Callable[[str], bool] = lambda key: False
        """Whether the bug with this key is stored already."""
        self.resumed = False
        """Whether the last run broke off."""
        self.wants_files = False
        self.holds_files = False
        """Whether earlier syncs read attachments. They are then listed, since one may have become private."""
        self.files: list[RemoteFile] = []
        """The attachments of the rows read, if they are wanted."""
        self.remarks: list[str] = []
        """What the user should know, though nothing failed."""

    def open(self) -> None:
        """Find the API, and sign in."""
        if self.credentials:
            self.client.sign_in(self.credentials.token, {"Authorization": self.credentials.authorization})

    def begin(self, places: dict[str, Place], origin: datetime) -> None:  # noqa: B027
        """Called before the first page. Nothing that changed before `origin` is ever wanted."""

    def page_that_fits(self, since: datetime, following: str | None) -> Page:
        """As `page`. Once the server has failed to put a full page together, it is asked for small ones."""
        try:
            return self.page(since, following)
        except Overloaded:
            if self.page_size in (None, _SMALL_PAGE):
                raise
        self.page_size = _SMALL_PAGE
        return self.page(since, following)

    @abstractmethod
    def page(self, since: datetime, following: str | None) -> Page:
        """Rows changed at or after a time, oldest first. `following` is an earlier page's `next`."""

    def prepare(self, rows: list[Row]) -> None:  # noqa: B027
        """Fetch in bulk what these rows will need."""

    @abstractmethod
    def read(self, row: Row) -> Iterator[Record]:
        """A row's records, with what takes further requests. InputError refuses this row alone."""

    def finish(self) -> Iterator[list[Record]]:
        """Once every row has been read, what the tracker lists apart, from places of its own."""
        return iter(())

    @abstractmethod
    def count(self, since: datetime) -> int | None:
        """How many of the source's bugs changed at or after a time, where the tracker tells."""

    @abstractmethod
    def one(self, key: str) -> list[Row] | None:
        """A bug's row, whether or not the source lists it. None if it is deleted or hidden."""

    def thread(self, number: str) -> "IssueThread":
        raise InputError(f"the bot cannot comment on {self.source.kind}")

    def misnamed(self, *, found_any: bool) -> str | None:
        """A message, if the source names a product that the tracker lacks."""
        return None

    def download(self, file: RemoteFile, into: IO[bytes], most_bytes: int) -> None:
        headers = self.client.download(file.url, into, most_bytes)
        if "text/html" in headers.get("content-type", "") and "htm" not in f"{file.name}{file.media_type}":
            raise Refused("the tracker sent a web page in its place (a login page?)", 401, None)

    def batches(self, walk: Walk) -> Iterator[list[Record]]:
        """A page's records at a time. What was read of a page comes before its SyncError."""
        for rows in walk:
            records: list[Record] = []
            try:
                for row, found in zip(rows, self.read_all(rows), strict=True):
                    records += found
                    walk.done(row)
            except SyncError:
                yield records
                raise
            yield records

    def read_all(self, rows: list[Row]) -> Iterator[list[Record]]:
        self.prepare(rows)
        if self.threads == 1 or len(rows) < 2:
            yield from map(self._records, rows)
        else:
            with ThreadPool(self.threads) as pool:  # Unlike an executor's, its threads never delay Ctrl-C.
                yield from pool.imap(self._records, rows)

    def _records(self, row: Row) -> list[Record]:
        try:
            return list(self.read(row))
        except InputError as error:
            return [Problem(self.tracker, f"bug {row.id}", str(error))]

    def objects(self, listed: Any) -> list[dict[str, Any]]:
        if not isinstance(listed, list):
            raise SyncError(f"{self.source.url} does not answer as a {self.source.kind} tracker does")
        return [item if isinstance(item, dict) else {} for item in listed]

    def is_gone(self, error: Refused) -> bool:
        """Whether a refusal says that one bug was deleted or hidden."""
        return error.status in GONE

    def get_part(self, path: str, query: Parameters = ()) -> Reply:
        """More of one bug. If the bug is gone, that refuses its row alone."""
        try:
            return self.client.get(path, query)
        except Refused as error:
            raise (InputError(str(error)) if self.is_gone(error) else error) from None

    def get_parts(self, first: str) -> list[dict[str, Any]]:
        """As `get_part`, for a list whose pages each link to the next."""
        items: list[dict[str, Any]] = []
        asked: set[str] = set()
        url: str | None = first
        while url and url not in asked:
            asked.add(url)
            reply = self.get_part(url)
            items += self.objects(reply.data)
            url = reply.next_url
        return items


def dig(data: Any, *names: str) -> Any:
    """A value within nested JSON objects, or None."""
    for name in names:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def whole(value: Any) -> int | None:
    """A count or size, as JSON or a header gives it."""
    return int(value) if str(value).isdecimal() and len(str(value)) < 16 else None


def make_row(data: dict[str, Any], id_field: str, *time_field: str) -> Row:
    changed = None
    with suppress(InputError):
        changed = as_utc(dig(data, *time_field))
    return Row(str(data.get(id_field)), changed, data)


def next_offset(offset: int, received: int, total: Any) -> str | None:
    """A short page is not the end: only an empty one is, or reaching a stated total."""
    end = offset + received
    return None if not received or (isinstance(total, int) and end >= total) else str(end)


def missing_name(what: str, wanted: Iterable[str], known: dict[str, str], *, exact: bool) -> str | None:
    """A message for the first wanted name that is not known. `known` gives each spelling's usual one."""
    from rapidfuzz import process, utils

    spellings = known.keys() if exact else {name.casefold() for name in known}
    for name in wanted:
        if known and (name if exact else name.casefold()) not in spellings:
            found = process.extract(name, list(known), processor=utils.default_process, score_cutoff=60)
            near = " or ".join(list(dict.fromkeys(repr(known[match[0]]) for match in found))[:3])
            others = ", ".join(sorted(set(known.values()))[:10])
            hint = f"Did you mean {near}?" if near else f"Its {what}s include {others}."
            return f"nothing matched {name!r}: the tracker shows no such {what}. {hint}"
    return None


@dataclass(frozen=True)
class ThreadPost:
    id: str
    text: str
    author: str | None
    is_person: bool = False
    """Whether a person wrote it, where the tracker tells people from apps."""


class IssueThread(ABC):
    """One issue's comments. The only writes are to add a comment and to edit one."""

    def __init__(self, feed: Feed, number: str) -> None:
        self._feed = feed
        self._client = feed.client
        self._source = feed.source
        self.kind = feed.source.kind
        self._number = quote(number, safe="")

    @abstractmethod
    def issue(self) -> Bug:
        """The issue itself, without its comments."""

    @abstractmethod
    def posts(self) -> list[ThreadPost]: ...

    @abstractmethod
    def add(self, text: str) -> None: ...

    @abstractmethod
    def edit(self, post: ThreadPost, text: str) -> bool:
        """False where the tracker has no way to edit."""

    @abstractmethod
    def _is_own(self, post: ThreadPost) -> bool:
        """Whether the account that is signed in wrote the post."""

    def own_post(self, posts: list[ThreadPost]) -> ThreadPost | None:
        """Anyone can type the mark, so the author counts too.

        A dry run without a token has no account, and takes the first marked comment for the bot's.
        """
        marked = [post for post in posts if is_bot_comment(post.text)]
        if self._feed.credentials:
            return next(filter(self._is_own, marked), None)
        return next(iter(marked), None)
