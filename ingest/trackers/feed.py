"""What the sync loop needs from each kind of tracker."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from ingest.errors import InputError, SyncError
from ingest.model import Record, as_utc
from ingest.trackers.client import Client, Query, Refused, Reply
from ingest.trackers.credentials import Credentials
from ingest.trackers.paging import Page, Row
from ingest.trackers.source import Source

GONE = (403, 404, 410, 451)


class Feed(ABC):
    def __init__(self, source: Source, client: Client, notes: dict[str, Any]) -> None:
        self.source = source
        self.client = client
        self.notes = notes
        """Small JSON values that are saved with the cursor."""

    def sign_in(self, credentials: Credentials) -> None:
        self.client.sign_in(credentials.token, {"Authorization": credentials.authorization})

    @abstractmethod
    def page(self, since: datetime, following: str | None) -> Page:
        """Rows changed at or after a time, oldest first. `following` is an earlier page's `next`."""

    @abstractmethod
    def read(self, row: Row) -> Iterator[Record]:
        """A row's records, with what takes further requests. InputError refuses this row alone."""

    def prepare(self, rows: list[Row]) -> None:  # noqa: B027
        """Fetch in bulk what these rows will need."""

    def finish(self) -> None:  # noqa: B027
        """Called once every row has been read."""

    def objects(self, listed: Any) -> list[dict[str, Any]]:
        if not isinstance(listed, list):
            raise SyncError(f"{self.source.url} does not answer as a {self.source.kind} tracker does")
        return [item if isinstance(item, dict) else {} for item in listed]

    def is_gone(self, error: Refused) -> bool:
        """Whether a refusal says that one bug was deleted or hidden."""
        return error.status in GONE

    def get_part(self, path: str, query: Query = ()) -> Reply:
        """More of one bug. If the bug is gone, that refuses its row alone."""
        try:
            return self.client.get(path, query)
        except Refused as error:
            raise (InputError(str(error)) if self.is_gone(error) else error) from None


def dig(data: Any, *names: str) -> Any:
    """A value within nested JSON objects, or None."""
    for name in names:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def make_row(data: dict[str, Any], id_field: str, *time_field: str) -> Row:
    changed = None
    with suppress(InputError):
        changed = as_utc(dig(data, *time_field))
    return Row(str(data.get(id_field)), changed, data)


def next_offset(offset: int, received: int, total: Any) -> str | None:
    """A short page is not the end: only an empty one is, or reaching a stated total."""
    end = offset + received
    return None if not received or (isinstance(total, int) and end >= total) else str(end)
