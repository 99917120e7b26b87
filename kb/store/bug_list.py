"""Every bug, without holding them all in memory."""

from collections.abc import Iterator, Sequence
from typing import overload

from ingest.model import Bug
from kb.store import reading
from kb.store.database import Database

_PAGE = 500


class BugList(Sequence[Bug]):
    """The bugs held when it was made, in the order of their arrival, each read when it is reached."""

    def __init__(self, database: Database) -> None:
        self._database = database
        with database.reading() as connection:
            self._ids = reading.row_ids(connection)
        # A short list is read at once, and so outlives the `with` block that it was asked for in.
        self._first_page = self._load(self._ids[:_PAGE])

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[Bug]:
        yield from self._first_page
        for start in range(_PAGE, len(self._ids), _PAGE):
            yield from self._load(self._ids[start : start + _PAGE])

    @overload
    def __getitem__(self, place: int) -> Bug: ...
    @overload
    def __getitem__(self, place: slice) -> list[Bug]: ...
    def __getitem__(self, place: int | slice) -> Bug | list[Bug]:
        if len(self._first_page) == len(self._ids):
            return self._first_page[place]
        return self._load(self._ids[place]) if isinstance(place, slice) else self._load([self._ids[place]])[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} bugs>"

    def _load(self, ids: list[int]) -> list[Bug]:
        with self._database.reading() as connection:
            bugs = reading.load(connection, ids)
        return [bugs[bug_id] for bug_id in ids if bug_id in bugs]
