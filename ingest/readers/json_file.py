"""A JSON file of any tracker: tells what each record is, and hands it to its reader."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from ingest.errors import InputError
from ingest.formats import values
from ingest.formats.json_records import Envelope, Item, read_items
from ingest.formats.values import Json
from ingest.formats.window import TextWindow
from ingest.model import Bug, Located, Problem, Reading, Supplement, position_of
from ingest.readers import columns
from ingest.readers.table import RowReader, TableRow
from ingest.trackers.tracker import JsonReader, NotABugError

_ENVELOPE = Envelope(
    wrappers=frozenset((
        "bugs", "issues", "items", "data", "result", "results", "records", "reports", "rows", "tickets",
        "repository", "search", "nodes", "edges", "node", "issue",
    )),
    record_fields=frozenset(("title", "summary", "fields", "body", "number", "event")),
    by_id="bugs",
    errors="faults",
)  # fmt: skip
_NOT_BUGS = {
    "clauseNames": "a list of Jira's fields",
    "inward": "a list of Jira's link types",
    "issueLinkTypes": "a list of Jira's link types",
    "open_issues": "a list of GitHub milestones or repositories",
    "$schema": "a JSON schema or a settings file",
}
_UNUSABLE_BEFORE_GIVING_UP = 1000
_EVENTS_AT_ONCE = 2000


class JsonFile:
    def __init__(self, file: str, readers: list[JsonReader]) -> None:
        self._file = file
        self._readers = readers
        self._rows = RowReader(file)
        self._strangers: list[Problem] | None = []
        """Records that are no bugs, held until one shows that the file is an export at all."""

    def read(self, window: TextWindow) -> Iterator[Reading]:
        for item in self._items(window):
            try:
                records = list(self._read_item(item))
            except NotABugError as error:
                stranger = Problem(self._file, item.position, str(error))
                if self._strangers is None:
                    yield stranger
                    continue
                self._strangers.append(stranger)
                if len(self._strangers) >= _UNUSABLE_BEFORE_GIVING_UP:
                    break
                continue
            except InputError as error:
                records = [Problem(self._file, _position(item), str(error))]
            yield from self._strangers or ()
            self._strangers = None
            for record in records:
                if isinstance(record, Bug):
                    yield Located(record, self._file, item.position)
                else:
                    yield replace(record, file=self._file) if isinstance(record, Supplement) else record
        yield from self._rows.finish()
        if self._strangers:  # The file is something else altogether, which is said once.
            yield replace(self._strangers[0], position=None)

    def _items(self, window: TextWindow) -> Iterator[Item]:
        """Each record. The events of one timeline come together, as a tuple."""
        for timeline, items in groupby(read_items(window, _ENVELOPE), self._timeline_of):
            if timeline is None:
                yield from items
            while events := list(islice(items, _EVENTS_AT_ONCE)):
                yield replace(events[0], value=tuple(event.value for event in events))

    def _read_item(self, item: Item) -> Iterable[Reading]:
        record = item.value
        if isinstance(record, InputError):
            raise record
        if isinstance(record, tuple):
            return next(r for r in self._readers if r.is_event(record[0])).read_events(list(record))
        if not isinstance(record, dict):
            raise NotABugError(str(values.wrong_type("a bug", record, "an object")))
        _refuse_other_replies(record)
        for reader in self._readers:
            if (found := reader.read(record)) is not None:
                return found
        named = columns.columns_of(record)
        if columns.describes_bugs(named):
            cells = columns.gather(named, record.values())
            titles = cells.get("summary", [])
            if len(titles) > 1 or any(isinstance(title, dict) and "0" in title for title in titles):
                raise NotABugError(
                    'holds a table by columns; save one object a bug, as orient="records" does'
                )
            return self._rows.add(
                TableRow(item.position, cells, columns.unread(record, named, record.values()))
            )
        for reader in self._readers:
            if (found := reader.read_addition(record, self._file)) is not None:
                return found
        fields = ", ".join(name[:30] for name in islice(record, 6)) or "none"
        raise NotABugError(f"not a bug: it needs a title with an id or description; its fields are {fields}")

    def _timeline_of(self, item: Item) -> int | None:
        is_event = isinstance(item.value, dict) and any(r.is_event(item.value) for r in self._readers)
        return item.document if is_event else None


def _refuse_other_replies(record: Json) -> None:
    if "summary" in record or "fields" in record or "body" in record:
        return
    failed = record.get("error") or "documentation_url" in record
    if message := record.get("errorMessages") or record.get("faults") or (failed and record.get("message")):
        raise NotABugError(f"is the tracker's error reply, not bugs: {str(message).strip('[]')[:300]}")
    for field, what in _NOT_BUGS.items():
        if field in record:
            raise NotABugError(f"is {what}, not bugs")
    if "history" in record and "title" not in record:
        raise NotABugError("is a history of changes to bugs, without the bugs")
    if record.get("type") == "doc" and "content" in record:
        raise NotABugError("is one text in Atlassian Document Format, without its issue")


def _position(item: Item) -> str:
    record = item.value if isinstance(item.value, dict) else {}
    return position_of(item.position, record.get("key") or record.get("number") or record.get("id"))
