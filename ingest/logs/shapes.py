"""Makes repetitive logs cheap: a line is read once for all lines of its shape.

A line's shape is the line with every digit made 0. Lines of one shape give the same records, unless they
differ in the few digits that a rule keeps or looks at, such as those of an exit code.
"""

import io
import re
from collections.abc import Callable
from operator import itemgetter
from typing import NamedTuple

from ingest.limits import MB
from ingest.logs.joining import stands_alone
from ingest.logs.model import LogRecord
from ingest.logs.records import read_line, read_varied_line

CACHE_BYTES = 16 * MB
"""The size of each cache. A full one starts again."""
ENTRY_BYTES = 120
_TRIED_LINES = 1000
_RESTING_LINES = 10_000
_ENOUGH_KNOWN = 0.05
"""The cache rests unless this share of the lines that it tried had a known shape."""

_ZERO_DIGITS = bytes.maketrans(b"123456789", b"000000000")
_JOURNAL_HOST = re.compile(
    rb"0 00:00(?<=[A-Z][a-z]{2} [ 0]0 00:00)(?P<seconds>:00(?:\.0++)? )"  # Mar 00 00:00:00
    rb"(?P<host>[\w.-]{1,253}+) [^\s:\[]++[\[:]"  # node0 shop[
)
_JOURNAL_PROBE_BYTES = 4096
_LONG_ID = re.compile(
    rb"[0a-f](?<![\w-].)[0a-f]{7}"
    rb"(?:(?:-[0a-f]{4}){3}-[0a-f]{12}|[0a-f]{24,}+)(?!\w)"  # The rest is that of a UUID or of a digest.
)
_URL_HOST = re.compile(rb"://[a-z0.-]++(?=[/:\"])")
_NUMBER = re.compile(rb"\d+")
_READ_BY_VALUE = re.compile(
    rb'[\s=:"(+]\d\b|^\d\b'  # 0 errors
    rb'|"level": ?\d'  # "level": 50
    rb"|[ (]\d{3}\b"  # got 404
    rb"|#\d{3}"  # #012
    rb"|\b\dx(?:\w{4}(?=\w{4}\b))?"  # 0x, and the first half of 0x80070005
)
"""Digits whose value a rule may look at, even where the record does not keep them."""


class _Readings(NamedTuple):
    """What is known of the lines of one shape."""

    deciding_digits: Callable[[bytes], object]
    """Takes from a line the digits that can change its records."""
    by_digits: dict[object, tuple[LogRecord, ...]]
    stands_alone: bool


def shape_of(block: bytes) -> bytes:
    """Lines with every digit made 0, and a journal's host blanked. Everything keeps its place."""
    shape = block.translate(_ZERO_DIGITS)
    if found := _JOURNAL_HOST.search(shape, 0, _JOURNAL_PROBE_BYTES):
        seconds, host = found.groups()
        return shape.replace(b"%b%b " % (seconds, host), b"%b%b " % (seconds, b"h" * len(host)))
    return shape


def line_shapes(block: bytes) -> list[bytes]:
    """The shape of each line, with its line break: `readlines` is twice as fast as `split`."""
    return io.BytesIO(shape_of(block + b"\n")).readlines()


def _outline(shape: bytes) -> bytes:
    """A shape in which the ids and hosts that are always masked are line breaks. It is slower to make."""
    if shape.find(b"://") >= 0:
        shape = _URL_HOST.sub(_as_line_breaks, shape)
    return _LONG_ID.sub(_as_line_breaks, shape)


def _as_line_breaks(found: re.Match[bytes]) -> bytes:
    return b"\n" * len(found[0])


def _deciding_digits(line: bytes, records: tuple[LogRecord, ...]) -> Callable[[bytes], object]:
    """What takes, from any line of this line's shape, the digits that can change its records."""
    if any(record.frame and record.frame.style in ("native", "kernel") for record in records):
        return bytes  # Any digit of such a frame may matter, so the whole line decides.
    places = [slice(*found.span()) for found in _READ_BY_VALUE.finditer(line)]
    texts = " ".join([record.frame.name if record.frame else record.text for record in records])
    if kept_numbers := set(_NUMBER.findall(texts.encode(errors="replace"))):
        outline = _outline(line.translate(_ZERO_DIGITS))
        places += [
            slice(*number.span())
            for number in _NUMBER.finditer(line)
            if number[0] in kept_numbers and outline[number.start()] != ord("\n")
        ]
    return itemgetter(*places) if places else len  # All lines of one shape have the same length.


class ShapeCache:
    """Reads a line once for all lines that differ from it only in what gets masked.

    It rests while hardly any line is like an earlier one.
    """

    def __init__(self) -> None:
        self._readings: dict[bytes, _Readings] = {}
        """The readings are filed both by shape and by outline."""
        self._met_once: dict[bytes, tuple[bytes, tuple[LogRecord, ...]]] = {}
        self._size = 0
        self._asked = 0
        self._new = 0
        self._lines_to_rest = 0

    def recall(self, line: bytes, shape: bytes) -> tuple[LogRecord, ...] | None:
        """The records of a line like one that was read, if its neighbours cannot change them."""
        if not self._lines_to_rest:
            self._asked += 1
        known = self._readings.get(shape)
        return known.by_digits.get(known.deciding_digits(line)) if known and known.stands_alone else None

    def read(self, line: bytes, shape: bytes) -> tuple[LogRecord, ...]:
        if self._lines_to_rest:
            self._lines_to_rest -= 1
            return read_varied_line(line)
        if not (known := self._readings.get(shape)):
            outline = _outline(shape)
            self._spend(len(shape) + ENTRY_BYTES)
            if not (known := self._readings.get(outline) or self._learn(outline)):
                return self._read_first(line, outline)
            self._readings[shape] = known
        digits = known.deciding_digits(line)
        if digits not in known.by_digits:
            known.by_digits[digits] = self._read(line)
        return known.by_digits[digits]

    def _read_first(self, line: bytes, outline: bytes) -> tuple[LogRecord, ...]:
        records = self._read(line)
        self._met_once[outline] = line, records
        self._new += 1
        if self._new == _TRIED_LINES:
            self._lines_to_rest = _RESTING_LINES if self._new > (1 - _ENOUGH_KNOWN) * self._asked else 0
            self._asked = self._new = 0
        return records

    def _learn(self, outline: bytes) -> _Readings | None:
        """An outline is learnt only when a second line has it: in a varied log most never come again."""
        if outline in self._met_once:
            line, records = self._met_once.pop(outline)
            deciding = _deciding_digits(line, records)
            self._readings[outline] = _Readings(deciding, {deciding(line): records}, stands_alone(line))
        return self._readings.get(outline)

    def _read(self, line: bytes) -> tuple[LogRecord, ...]:
        records = read_line(line)
        self._spend(3 * len(line) + ENTRY_BYTES * (4 + 2 * len(records)))
        return records

    def _spend(self, size: int) -> None:
        self._size += size
        if self._size > CACHE_BYTES:
            self._readings = {}
            self._met_once = {}
            self._size = 0
