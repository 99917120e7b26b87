"""Makes repetitive logs cheap: a line is read once for all lines of its shape."""

import io
import re
from collections.abc import Callable
from operator import itemgetter

from ingest.limits import MB
from ingest.logs.joining import stands_alone
from ingest.logs.model import Record
from ingest.logs.records import read_line, read_varied_line

CACHE_BYTES = 16 * MB
"""For each cache. A full one starts again."""
ENTRY_BYTES = 120
_TRIED_LINES, _RESTING_LINES = 1000, 10_000
_ENOUGH_KNOWN = 0.05

_ZERO_DIGITS = bytes.maketrans(b"123456789", b"000000000")
_JOURNAL_HOST = re.compile(
    rb"0 00:00(?<=[A-Z][a-z]{2} [ 0]0 00:00)(:00(?:\.0++)? )([\w.-]{1,253}+) [^\s:\[]++[\[:]"
)
_SYSLOG_PROBE = 4096
_LONG_ID = re.compile(rb"[0a-f](?<![\w-].)[0a-f]{7}(?:(?:-[0a-f]{4}){3}-[0a-f]{12}|[0a-f]{24,}+)(?!\w)")
_URL_HOST = re.compile(rb"://[a-z0.-]++(?=[/:\"])")
_NUMBER = re.compile(rb"\d+")
# Counts, levels, HTTP statuses, syslog's #012, the 0 of 0x and the start of an HRESULT.
_READ_BY_VALUE = re.compile(
    rb'[\s=:"(+]\d\b|^\d\b|"level": ?\d|[ (]\d{3}\b|#\d{3}|\b\dx(?:\w{4}(?=\w{4}\b))?'
)

_Readings = tuple[Callable[[bytes], object], dict[object, tuple[Record, ...]], bool]
"""What picks a line's deciding digits, the records for each value of them, and whether it stands alone."""


def shape_of(block: bytes) -> bytes:
    """Lines with every digit made 0, and a journal's host blanked. Everything keeps its place."""
    shape = block.translate(_ZERO_DIGITS)
    if found := _JOURNAL_HOST.search(shape, 0, _SYSLOG_PROBE):
        clock, host = found.groups()
        return shape.replace(b"%b%b " % (clock, host), b"%b%b " % (clock, b"h" * len(host)))
    return shape


def line_shapes(block: bytes) -> list[bytes]:
    """The shape of each line, with its line break: `readlines` is twice as fast as `split`."""
    return io.BytesIO(shape_of(block + b"\n")).readlines()


def _blank(found: re.Match[bytes]) -> bytes:
    return b"\n" * len(found[0])


def _outline(shape: bytes) -> bytes:
    """A shape without the ids and hosts that are always masked. Costlier, so kept for new shapes."""
    return _LONG_ID.sub(_blank, _URL_HOST.sub(_blank, shape) if shape.find(b"://") >= 0 else shape)


def _deciding_digits(line: bytes, records: tuple[Record, ...]) -> Callable[[bytes], object]:
    """Picks from lines of this shape the digits that can change the reading."""
    if any(record.frame and record.frame.style in ("native", "kernel") for record in records):
        return bytes
    texts = " ".join([record.frame.name if record.frame else record.text for record in records])
    places = [slice(*found.span()) for found in _READ_BY_VALUE.finditer(line)]
    if kept := set(_NUMBER.findall(texts.encode(errors="replace"))):
        outline = _outline(line.translate(_ZERO_DIGITS))
        places += [
            slice(*found.span())
            for found in _NUMBER.finditer(line)
            if found[0] in kept and outline[found.start()] != ord("\n")
        ]
    return itemgetter(*places) if places else len


class ShapeCache:
    """Reads a line once for all lines that differ from it only in what gets masked.

    It rests while hardly any line is like an earlier one.
    """

    def __init__(self) -> None:
        self._shapes: dict[bytes, _Readings] = {}
        self._met_once: dict[bytes, tuple[bytes, tuple[Record, ...]]] = {}
        self._size = self._asked = self._new = self._resting = 0

    def read(self, line: bytes, shape: bytes) -> tuple[Record, ...]:
        if self._resting:
            self._resting -= 1
            return read_varied_line(line)
        if not (known := self._shapes.get(shape)):
            outline = _outline(shape)
            self._spend(len(shape) + ENTRY_BYTES)
            if not (known := self._shapes.get(outline) or self._learn(outline)):
                records = self._read(line)
                self._met_once[outline] = line, records
                self._count_new()
                return records
            self._shapes[shape] = known
        deciding, readings, _ = known
        key = deciding(line)
        if (reading := readings.get(key)) is None:
            reading = readings[key] = self._read(line)
        return reading

    def recall(self, line: bytes, shape: bytes) -> tuple[Record, ...] | None:
        """The records of a line like one that was read, if its neighbours cannot change them."""
        self._asked += not self._resting
        known = self._shapes.get(shape)
        return known[1].get(known[0](line)) if known and known[2] else None

    def _count_new(self) -> None:
        self._new += 1
        if self._new == _TRIED_LINES:
            self._resting = _RESTING_LINES if self._new > (1 - _ENOUGH_KNOWN) * self._asked else 0
            self._asked = self._new = 0

    def _learn(self, outline: bytes) -> _Readings | None:
        """Only when a second line has the shape: in a varied log most never do."""
        if first := self._met_once.pop(outline, None):
            deciding = _deciding_digits(*first)
            self._shapes[outline] = deciding, {deciding(first[0]): first[1]}, stands_alone(first[0])
        return self._shapes.get(outline)

    def _read(self, line: bytes) -> tuple[Record, ...]:
        records = read_line(line)
        self._spend(3 * len(line) + ENTRY_BYTES * (4 + 2 * len(records)))
        return records

    def _spend(self, size: int) -> None:
        self._size += size
        if self._size > CACHE_BYTES:
            self._shapes, self._met_once, self._size = {}, {}, 0
