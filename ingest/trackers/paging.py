"""Walks a list that changes while it is read, and misses nothing.

Rows come in order of their last change. Offsets and page links shift when a row is edited, and
servers refuse deep ones, so each request asks afresh for what changed since the last row read.
Further pages are followed only while that time cannot advance, as when many rows share it, and
such a stretch is read again until it shows nothing new.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from ingest.errors import SyncError
from ingest.trackers.client import Refused

BEGINNING = datetime(1980, 1, 1, tzinfo=UTC)
OVERLAP = timedelta(minutes=5)
"""How long a change may take to show up in a tracker's search."""

_REREADS = 4
_ROUNDING = timedelta(seconds=2)


class Row(NamedTuple):
    id: str
    changed: datetime | None
    data: Any


class Page(NamedTuple):
    rows: list[Row]
    next: str | None
    """What to ask for to get the following page; None at the end."""


@dataclass
class Place:
    """Where a walk goes on, to the row, so that even one page a run gets through a bulk edit."""

    since: datetime = BEGINNING
    """Everything that changed before this time has been read."""
    following: str | None = None
    read: dict[str, str] = field(default_factory=dict)
    """The rows from `since` on that have been read, each with its time."""
    in_order: bool = True
    found_new: bool = False
    rereads: int = 0

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Place":
        return replace(cls(**saved), since=datetime.fromisoformat(saved["since"]))

    def restart(self, since: datetime) -> None:
        vars(self).update(vars(Place(since)))


class Walk:
    """Moves a place along. Call `done` for each row, in turn, before asking for more."""

    def __init__(
        self, get_page: Callable[[datetime, str | None], Page], place: Place, *, resumed: bool
    ) -> None:
        self._get_page, self._place, self._resumed = get_page, place, resumed
        self._started = datetime.now(UTC)
        self._seen = set(place.read.items())
        self._ahead = self._newest = place.since
        self._on_first_page = True

    def __iter__(self) -> Iterator[list[Row]]:
        """Each page's rows that were not read yet."""
        place, start = self._place, self._place.since
        pages_read: set[object] = set()
        while True:
            since, self._on_first_page = place.since, place.following is None
            page = self._page(resuming=not pages_read)
            if self._on_first_page:
                pages_read.clear()
                self._ahead, place.in_order = since, True
            identity = tuple(map(_version, page.rows)) or page.next
            if identity in pages_read:
                raise SyncError("the tracker sends the same page again, whichever is asked for")
            pages_read.add(identity)
            self._look_ahead(page.rows, since)
            yield list({_version(row): row for row in page.rows if _version(row) not in self._seen}.values())
            if page.next and self._ahead == since:
                place.following = page.next
                continue
            if not self._on_first_page and place.found_new and place.rereads < _REREADS:
                place.rereads += 1
            elif page.next:
                self._advance(self._ahead)
            else:
                place.restart(max(start, self._next_start()))
                return
            place.following, place.found_new = None, False

    def done(self, row: Row) -> None:
        place = self._place
        self._seen.add(_version(row))
        place.found_new = True
        if row.changed and place.in_order:
            if self._on_first_page and place.since < row.changed <= self._ahead:
                self._advance(row.changed)
            place.read[row.id] = row.changed.isoformat()

    def _next_start(self) -> datetime:
        """Rereading the last minutes could use up each run, so a resumed one does it only where needed."""
        past_newest = self._newest + _ROUNDING
        is_settled = past_newest < self._started - OVERLAP
        return past_newest if self._resumed and is_settled else self._newest - OVERLAP

    def _page(self, *, resuming: bool) -> Page:
        place = self._place
        try:
            return self._get_page(place.since, place.following)
        except Refused:
            if not (resuming and place.following):
                raise
        place.following, self._on_first_page = None, True  # A saved link to a page can expire.
        return self._get_page(place.since, None)

    def _look_ahead(self, rows: list[Row], since: datetime) -> None:
        times = [row.changed for row in rows if row.changed]
        self._newest = max([self._newest, *(min(time, self._started) for time in times)])
        # A search index may still list a row that just changed in its old place.
        settled = [self._ahead, *(max(time, since) for time in times if time < self._started - OVERLAP)]
        self._place.in_order &= settled == sorted(settled)
        self._ahead = settled[-1] if self._place.in_order else since

    def _advance(self, since: datetime) -> None:
        place = self._place
        place.read = {row: time for row, time in place.read.items() if datetime.fromisoformat(time) >= since}
        place.since, place.rereads = since, 0


def _version(row: Row) -> tuple[str, str]:
    return row.id, row.changed.isoformat() if row.changed else ""
