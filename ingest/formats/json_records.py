"""Splits JSON of any size into records: JSON Lines, arrays, envelopes, and several of these in a row.

ijson looks ahead into a document too large to hold. `json` parses each record, because ijson rejects NaN
and raw line breaks, cannot bound a record's size, and cannot go on after a fault.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import ijson
from ijson.backends import python as ijson_python  # The C back end crashes on a number of 5,000 digits.

from ingest import limits
from ingest.errors import InputError
from ingest.formats import values
from ingest.formats.window import TextWindow

_ENVELOPES = frozenset((
    "bugs", "issues", "items", "data", "result", "results", "records", "reports", "rows", "tickets",
    "repository", "search", "nodes", "edges", "node", "issue",
))  # fmt: skip
_RECORD_FIELDS = frozenset(("title", "summary", "fields", "body", "number", "event"))
# pandas writes NaN for a blank, and a version typed as 4.10 must not become 4.1.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None, parse_float=str)
_VISIBLE = re.compile(r"[^\s\ufeff]")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+("|\\?\Z)|[\[\]{},]', re.DOTALL)
_OBJECT_LINE = re.compile(r"^\{.*\}[ \t]*+$", re.MULTILINE)
_SAMPLE_CHARS = 1024 * 1024
_FIRST_TRY_CHARS = 32 * 1024
_LONGEST_LITERAL = 12
_LONGEST_PATH = 1000
_FIELD_COST = 32
_PART_STARTS = "{[,"
_REMARKS = ("```", "//", "#")


@dataclass(frozen=True, slots=True)
class Item:
    position: str
    value: Any
    """An InputError where the record could not be parsed."""
    document: int
    """Tells the top-level arrays of a file apart. Records outside any array share 0."""


def read_items(window: TextWindow) -> Iterator[Item]:
    while window.ahead(100).lstrip(" ").startswith(_REMARKS) and window.skip_to("\n"):
        window.position += 1
    sample = window.ahead(_SAMPLE_CHARS).strip()
    first, _, rest = sample.partition("\n")
    opens_document = first.startswith("[") or first.rstrip().endswith(("{", "[", ","))
    if rest and not opens_document and _OBJECT_LINE.search(sample):
        return _lines(window)
    records = ((line, one, document) for line, value, document in _values(window) for one in _unwrap(value))
    return (Item(f"record {number} on line {line}", *rest) for number, (line, *rest) in enumerate(records, 1))


def _lines(window: TextWindow) -> Iterator[Item]:
    for number, line in enumerate(window.lines(), window.line()):
        if line is not None and (not (line := line.strip().lstrip("\ufeff")) or line.startswith(_REMARKS)):
            continue
        try:
            if line is None:
                raise values.too_large()
            value, end = _decode(line)
            if line[end:] not in ("", ","):
                raise json.JSONDecodeError("More text after the record", line, end)
            records = list(_unwrap(value))
        except json.JSONDecodeError as error:
            records = [InputError(f"not valid JSON: {_reason(error)} at column {error.colno}")]
        except InputError as error:
            records = [error]
        for index, record in enumerate(records, 1):
            position = f"line {number}, record {index}" if len(records) > 1 else f"line {number}"
            yield Item(position, record, number if len(records) > 1 else 0)


def _unwrap(value: Any) -> Iterator[Any]:
    inner = value if isinstance(value, list) else None
    if isinstance(value, dict) and _RECORD_FIELDS.isdisjoint(value):
        # Under "bugs", an object holds comments or attachments by bug id, and is one record.
        wrapped = ((key, item) for key, item in value.items() if key.lower() in _ENVELOPES)
        inner = [v for key, v in wrapped if isinstance(v, list if key == "bugs" else list | dict)] or None
    if inner is None:
        yield value
    for item in inner or ():
        yield from _unwrap(item)


def _decode(text: str) -> tuple[Any, int]:
    values.check_size(text, _PART_STARTS)
    try:
        value, end = _DECODER.raw_decode(text)
    except RecursionError:
        raise values.too_deep() from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise InputError("not valid JSON: a number has thousands of digits") from None
    if text.count("{", 0, end) + text.count("[", 0, end) > limits.NESTING_DEPTH and _is_too_deep(value):
        raise values.too_deep()
    return value, end


def _within_parts_limit(text: str) -> str:
    """As much as may be parsed at once. The rest may belong to the records that follow."""
    if len(text) > limits.RECORD_PARTS:
        parts, step = 0, min(_FIRST_TRY_CHARS, limits.RECORD_PARTS)
        for start in range(0, len(text), step):
            parts += sum(text.count(mark, start, start + step) for mark in _PART_STARTS)
            if parts > limits.RECORD_PARTS:
                return text[:start]
    return text


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING_DEPTH):
        inner = (item for outer in level for item in (outer.values() if isinstance(outer, dict) else outer))
        if not (level := [item for item in inner if isinstance(item, dict | list)]):
            return False
    return True


def _reason(error: json.JSONDecodeError) -> str:
    return error.msg.removesuffix(" at").removesuffix(" starting").lower()


def _values(window: TextWindow) -> Iterator[tuple[int, Any, int]]:
    """Each record or fault, between its line and the number of its top-level array."""
    entered: list[tuple[str, str]] = []  # The closing bracket and the key of each array and envelope.
    document = 0
    while mark := _peek(window):
        closer, outer_key = entered[-1] if entered else ("", "")
        line = window.line()
        try:
            if entered and mark in (",", closer):
                window.position += 1
                entered = entered[:-1] if mark == closer else entered
            elif closer == "]":
                yield line, _element(window), document
            elif not entered and window.ahead(3).startswith(_REMARKS):
                window.skip_to("\n")
            else:
                key = _key(window) if entered else ""
                wraps, opener = not entered or key.lower() in _ENVELOPES, _peek(window)
                if outer_key == "bugs":
                    yield line, {"bugs": {key: _value(window)}}, document
                elif wraps and (opener == "[" or (opener == "{" and (key == "bugs" or _is_envelope(window)))):
                    document += mark == "["
                    entered.append(("]" if opener == "[" else "}", key))
                    window.position += 1
                    if len(entered) > limits.NESTING_DEPTH:
                        raise values.too_deep()
                elif wraps and opener == "{":
                    yield line, _lone_record(window), document
                elif ((value := _value(window)) and key == "faults") or not entered:
                    yield line, {key: value} if entered else value, document
        except InputError as error:
            yield line, error, document
            entered = []
            window.skip_to("\n{")
    if entered:
        yield window.line(), InputError("the JSON is cut off before its end"), document


def _is_envelope(window: TextWindow) -> bool:
    """Whether the object that starts here reaches a list of records before any field of a bug."""
    head = window.ahead(_FIRST_TRY_CHARS).encode(errors="replace")
    with suppress(ijson.JSONError, ValueError, ArithmeticError):
        for path, event, _ in ijson_python.parse(head, buf_size=256):
            if path in _RECORD_FIELDS or (path, event) == ("", "end_map") or len(path) > _LONGEST_PATH:
                break
            if path.lower() in _ENVELOPES and event in ("start_array", "start_map"):
                return True
    return False


def _lone_record(window: TextWindow) -> dict[str, Any]:
    """Read field by field, because people type these, with a comma too many or too few."""
    record, size = {}, 0
    window.position += 1
    while (mark := _peek(window)) != "}":
        if mark == ",":
            window.position += 1
            continue
        key = _key(window)
        record[key] = _value(window)
        if (size := size + len(key) + len(str(record[key])) + _FIELD_COST) > limits.RECORD_BYTES:
            raise values.too_large()
    window.position += 1
    return record


def _element(window: TextWindow) -> Any:
    indent = window.indent()
    try:
        return _value(window)
    except InputError as error:
        # In indented JSON the next record starts in the same column, whatever is wrong in this one.
        indented = indent is not None and _peek(window) == "{"
        if not (window.skip_to(f"\n{indent}{{") if indented else _skip_value(window)):
            raise
        return error


def _key(window: TextWindow) -> str:
    key = _value(window)
    if not isinstance(key, str) or _peek(window) != ":":
        raise InputError(f"not valid JSON: expecting a name and a colon on line {window.line()}")
    window.position += 1
    return key


def _peek(window: TextWindow) -> str:
    while not (found := _VISIBLE.search(window.text, window.position)):
        window.position = len(window.text)
        if not window.extend():
            return ""
    window.position = found.start()
    return found[0]


def _value(window: TextWindow) -> Any:
    """Parse ever longer stretches, so that the cost depends on the value and not on the window."""
    size = _FIRST_TRY_CHARS
    _peek(window)
    while True:
        text = window.ahead(size)
        at_end = len(text) < size
        allowed = _within_parts_limit(text)
        try:
            value, end = _decode(allowed)
        except json.JSONDecodeError as error:
            ran_out = error.msg.startswith("Unterminated") or len(allowed) - error.pos < _LONGEST_LITERAL
            if ran_out and len(allowed) < len(text):
                raise values.too_many_parts() from None
            if at_end or not ran_out:
                where = f"{_reason(error)} on line {window.line(window.position + error.pos)}"
                raise InputError(f"not valid JSON{', or cut off' * ran_out}: {where}") from None
        else:
            window.position += end
            return value
        if size >= limits.RECORD_BYTES:
            raise values.too_large()
        size = min(4 * size, limits.RECORD_BYTES)


def _skip_value(window: TextWindow) -> bool:
    """Move to the comma after a faulty value, by counting brackets."""
    depth = 0
    while True:
        for token in _TOKEN.finditer(window.text, window.position):
            if token[1] not in (None, '"'):
                # The string goes on: drop its middle, so that its length costs no memory.
                window.replace_rest('"' + token[1])
                break
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth <= 0 and token[0] == ",":
                window.position = token.end()
                return True
        else:
            window.position = len(window.text)
        if not window.extend():
            return False
