"""Splits JSON of any size into records: JSON Lines, arrays, envelopes, and several of these in a row.

`json` reads each line of JSON Lines, and a document that is within the limits of one record. ijson reads
any other document as a stream, which gives the records that stand before a fault.
"""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import ijson

from ingest import limits
from ingest.errors import InputError
from ingest.formats import values
from ingest.formats.window import TextWindow

_OBJECT_LINE = re.compile(r"^\{.*\}[ \t]*+$", re.MULTILINE)
_REMARKS = ("```", "//", "#")
_PART_STARTS = "{[,"
_SAMPLE_CHARS = 1024 * 1024
_CHUNK_CHARS = 64 * 1024
_LONGEST_STRING = 4
"""In records' limits. A longer string cannot even be passed over, since the parser holds it whole."""
_DEPTH_CHANGES = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_LONG_NUMBER = "not valid JSON: a number has thousands of digits"

_Event = tuple[str, Any]


@dataclass(frozen=True)
class Envelope:
    """The keys that tell an object round the records from a record."""

    wrappers: frozenset[str]
    """These hold records, or another envelope. They are in lower case."""
    record_fields: frozenset[str]
    """An object with one of these is a record, whatever else it has."""
    by_id: str
    """An object under this key holds a record for each id."""
    errors: str
    """What an envelope holds under this key is a record too."""


@dataclass(frozen=True, slots=True)
class Item:
    position: str
    value: Any
    """An InputError where the record could not be parsed."""
    document: int
    """Tells the top-level arrays of a file apart. Records outside any array share 0."""


def read_items(window: TextWindow, envelope: Envelope) -> Iterator[Item]:
    while window.ahead(100).lstrip(" ").startswith(_REMARKS):
        window.skip_line()
    sample = window.ahead(_SAMPLE_CHARS).strip()
    first, _, rest = sample.partition("\n")
    opens_document = first.startswith("[") or first.rstrip().endswith(("{", "[", ","))
    if rest and not opens_document and _OBJECT_LINE.search(sample):
        return _lines(window, envelope)
    records = (
        (record, document)
        for value, document in _documents(window, envelope)
        for record in _unwrap(value, envelope)
    )
    return (Item(f"record {number}", *found) for number, found in enumerate(records, 1))


def _lines(window: TextWindow, envelope: Envelope) -> Iterator[Item]:
    for number, line in enumerate(window.lines(), window.line()):
        try:
            if line is None:
                raise values.too_large()
            line = line.strip().lstrip("\ufeff")
            if not line or line.startswith(_REMARKS):
                continue
            records = list(_unwrap(_loads(line.removesuffix(",")), envelope))
        except json.JSONDecodeError as error:
            records = [InputError(f"not valid JSON: {_reason(error)} at column {error.colno}")]
        except InputError as error:
            records = [error]
        for index, record in enumerate(records, 1):
            position = f"line {number}, record {index}" if len(records) > 1 else f"line {number}"
            yield Item(position, record, number if len(records) > 1 else 0)


def _documents(window: TextWindow, envelope: Envelope) -> Iterator[tuple[Any, int]]:
    """Each value or fault, with the number of its top-level array."""
    text = window.ahead(limits.RECORD_BYTES + 1)
    try:
        values.check_size(text, _PART_STARTS)
        whole = _loads(text.rstrip("`\n "))  # A copied text may end with its code fence.
    except (json.JSONDecodeError, InputError):
        del text
        yield from _EventReader(window, envelope).documents()
    else:
        yield whole, 1


def _loads(text: str) -> Any:
    values.check_size(text, _PART_STARTS)
    try:
        # pandas writes NaN for a blank, and a version typed as 4.10 must not become 4.1.
        value = json.loads(text, strict=False, parse_constant=lambda _: None, parse_float=str)
    except RecursionError:
        raise values.too_deep() from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise InputError(_LONG_NUMBER) from None
    if text.count("{") + text.count("[") > limits.NESTING_DEPTH and _is_too_deep(value):
        raise values.too_deep()
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING_DEPTH):
        inner = (item for outer in level for item in (outer.values() if isinstance(outer, dict) else outer))
        level = [item for item in inner if isinstance(item, dict | list)]
        if not level:
            return False
    return True


def _reason(error: json.JSONDecodeError) -> str:
    return error.msg.removesuffix(" at").removesuffix(" starting").lower()


def _unwrap(value: Any, envelope: Envelope) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _unwrap(item, envelope)
        return
    wrapped = {}
    if isinstance(value, dict) and envelope.record_fields.isdisjoint(value):
        wrapped = {
            key: inner
            for key, inner in value.items()
            if key.lower() in envelope.wrappers and isinstance(inner, list | dict)
        }
    for key, inner in wrapped.items():
        if key == envelope.by_id and isinstance(inner, dict):
            yield from ({key: {name: held}} for name, held in inner.items())
        else:
            yield from _unwrap(inner, envelope)
    if not wrapped:
        yield value
    elif errors := value.get(envelope.errors):
        yield {envelope.errors: errors}


class _EventReader:
    """Follows ijson's events into arrays and envelopes, and puts together one record at a time."""

    def __init__(self, window: TextWindow, envelope: Envelope) -> None:
        self._events = _events(window)
        self._envelope = envelope
        self._chars = 0
        self._parts = 0

    def documents(self) -> Iterator[tuple[Any, int]]:
        try:
            for number, (kind, value) in enumerate(self._events, 1):
                for found in self._contents(kind, value, depth=0):
                    yield found, number if kind == "start_array" else 0
                    self._chars = 0
                    self._parts = 0
        except InputError as error:
            yield InputError(f"{error}; the rest of the file was not read"), 0

    def _contents(self, kind: str, value: Any, depth: int) -> Iterator[Any]:
        if depth > limits.NESTING_DEPTH:
            raise values.too_deep()
        if kind == "start_array":
            while (event := next(self._events))[0] != "end_array":
                yield self._built(*event)
        elif kind == "start_map":
            yield from self._object(depth)
        else:
            yield value

    def _object(self, depth: int) -> Iterator[Any]:
        """What the object wraps, and then the rest of it."""
        rest: dict[str, Any] = {}
        for key in self._keys():
            kind, value = next(self._events)
            may_wrap = key.lower() in self._envelope.wrappers and kind.startswith("start_")
            if not may_wrap or not self._envelope.record_fields.isdisjoint(rest):
                rest[key] = self._built(kind, value)
                if isinstance(rest[key], InputError):
                    raise rest[key]
                continue
            rest[key] = []
            if key == self._envelope.by_id and kind == "start_map":
                for name in self._keys():
                    held = self._built(*next(self._events))
                    yield held if isinstance(held, InputError) else {key: {name: held}}
            else:
                yield from self._contents(kind, value, depth + 1)
        yield rest

    def _keys(self) -> Iterator[str]:
        while (event := next(self._events))[0] != "end_map":
            self._chars += len(event[1])
            yield event[1]

    def _built(self, kind: str, value: Any) -> Any:
        """The value that starts with this event. One that is past a limit is passed over, for its error."""
        builder = ijson.ObjectBuilder()
        refusal = None
        depth = 0
        while True:
            change = _DEPTH_CHANGES.get(kind, 0)
            depth += change
            if change >= 0 and kind != "map_key":
                self._parts += 1
            if isinstance(value, str):
                self._chars += len(value)
            if self._chars > limits.RECORD_BYTES:
                refusal = values.too_large
            elif self._parts > limits.RECORD_PARTS:
                refusal = values.too_many_parts
            elif depth > limits.NESTING_DEPTH:
                refusal = values.too_deep
            elif refusal is None:
                builder.event(kind, str(value) if isinstance(value, Decimal) else value)
            if depth == 0:
                return refusal() if refusal else builder.value
            kind, value = next(self._events)


def _events(window: TextWindow) -> Iterator[_Event]:
    """All events up to a fault, which is then raised as an InputError."""
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True, allow_comments=True)
    unfinished = 0
    while True:
        line = window.line()
        # The parser goes over an unfinished string again with each piece, so the pieces grow with it.
        piece = window.ahead(max(_CHUNK_CHARS, unfinished))
        window.position += len(piece)
        cause = None
        try:
            # Line by line, so that a fault has its place.
            for text in io.StringIO(piece):
                parser.send(text.encode(errors="replace"))
                line += 1
            if not piece:
                parser.close()
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            reason = str(error).partition("\n")[0].rpartition("error: ")[2].rstrip(".")
            cause = (
                f"not valid JSON on line {line}: {reason}" if piece else "the JSON is cut off before its end"
            )
        except SystemError:
            # So ijson reports a number that Python will not convert. That number's event is unusable.
            del events[-1:]
            cause = _LONG_NUMBER
        yield from events
        unfinished = 0 if events else unfinished + len(piece)
        events.clear()
        if cause:
            raise InputError(cause)
        if unfinished > _LONGEST_STRING * limits.RECORD_BYTES:
            raise values.too_large()
        if not piece:
            return
