"""CSV with any usual separator, title rows, stray quotes, and further exports joined on."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ingest import limits
from ingest.errors import InputError
from ingest.formats import Table, is_blank_or_footer, values
from ingest.formats.window import TextWindow
from ingest.model import Note, Problem, Reading

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 10
_LONGEST_HEADING = 40
_NEVER_CLOSED = "a quoted cell is never closed: the file is cut off, or a quote is missing"


@dataclass(frozen=True)
class Layout:
    separator: str
    skipped_lines: int
    """The number of lines up to and including the headings."""
    headings: list[str]


def find_layout(head: str, kind: type[Table]) -> Layout | None:
    """The first of the opening rows that is a header."""
    lines = ((number, line) for number, line in enumerate(io.StringIO(head), 1) if line.strip(" \n,;\t"))
    for number, line in islice(lines, _TITLE_ROWS):
        for separator in _SEPARATORS:
            # A line that starts with a bar is a Markdown table, inside a report.
            if not line.startswith("|") and kind.is_header(headings := _split(line, separator)):
                return Layout(separator, number, headings)
    return None


def _split(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line.lstrip("\ufeff")], delimiter=separator, skipinitialspace=True), [])
    return []


class CsvFile:
    def __init__(self, window: TextWindow, layout: Layout, file: str, kind: type[Table]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.RECORD_BYTES))
        self._file = file
        self._noted_quotes = False
        self._kind = kind
        self._lines = _RowLines(islice(window.lines(), layout.skipped_lines, None), layout.skipped_lines)
        self._begin(layout.separator, layout.headings)

    def _begin(self, separator: str, headings: list[str]) -> None:
        self._separator = separator
        self._lines.separator = separator
        self._table = self._kind(self._file, headings, decimal_commas=separator == ";")

    def read(self) -> Iterator[Reading]:
        lines = self._lines
        while True:
            position = f"line {lines.start_row()}"
            cells = []
            fault = None
            try:
                cells = next(csv.reader(lines, delimiter=self._separator, skipinitialspace=True))
            except StopIteration:
                break
            except (csv.Error, InputError) as error:
                fault = str(error)
            spoilt = bool(fault or lines.ended)
            if (swallowed := self._first_swallowed(cells, spoilt)) and lines.return_to(swallowed):
                yield Problem(self._file, position, "a stray quote opens a cell and never closes it")
            elif spoilt:
                yield Problem(self._file, position, fault or _NEVER_CLOSED)
                if fault and lines.row:  # Nothing tells where the next row starts.
                    yield Problem(self._file, None, f"the rest of the file, after {position}, was not read")
                    break
            else:
                yield from self._row(position, cells)
        yield from self._table.finish()

    def _row(self, position: str, cells: list[str]) -> Iterator[Reading]:
        table = self._table
        row = self._lines.row
        if is_blank_or_footer(cells):
            return
        if layout := self._next_export(cells):
            yield from table.finish()
            self._begin(layout.separator, layout.headings)
            if layout.skipped_lines == 0:
                cause = "the header of another export is joined to this row; put a line break before it"
                yield Problem(self._file, position, cause)
        elif len(cells) < len(table.headings) and not row[-1].endswith("\n"):
            yield Problem(self._file, position, "the file is cut off in the middle of this row")
        else:
            yield from table.add(position, cells)
            yield from self._doubts(position)

    def _next_export(self, cells: list[str]) -> Layout | None:
        """The header of an export that was joined on. It skips no line if it shares that of a row."""
        width = len(self._table.headings)
        if not self._table.has_id(cells):
            if self._kind.is_header(cells):
                return Layout(self._separator, 1, cells)
            if len(cells) != width and (layout := find_layout(self._lines.row[0], self._kind)):
                return layout
        if len(cells) > width:
            joint = cells[width - 1][-_LONGEST_HEADING:]
            endings = (joint[at:] for at in range(len(joint)))
            first = next(filter(self._kind.is_heading, endings), "")
            if self._kind.is_header(headings := [first, *cells[width:]]):
                return Layout(self._separator, 0, headings)
        return None

    def _first_swallowed(self, cells: list[str], spoilt: bool) -> int | None:
        """Where a faulty row has run into the rows after it: the first of its lines that is one of those."""
        row = self._lines.row
        if len(row) < 2:
            return None
        if spoilt or self._table.misfit(cells) or not self._is_well_quoted():
            return next((at for at in range(1, len(row)) if self._starts_row(row[at])), None)
        # Two stray quotes make a sound cell, but in a column that never holds several lines.
        return 1 if self._table.has_stray_lines(cells) and self._is_all_rows() else None

    def _doubts(self, position: str) -> Iterator[Reading]:
        if (count := len(self._lines.row)) > 1 and self._is_all_rows():
            finding = f"the {count} lines from {position} on were read as one row, yet each looks like a row"
            yield Problem(self._file, None, f"{finding}; check for a stray quote")
        elif not self._noted_quotes and not self._is_well_quoted():
            self._noted_quotes = True
            remark = "a quote inside a quoted cell is not doubled, so such cells may be misread"
            yield Note(f"{self._file}: {position}: {remark}")

    def _is_all_rows(self) -> bool:
        row = self._lines.row
        whole = row[0].count(self._separator) + 1 >= len(self._table.headings)
        rest = (line for line in islice(row, 1, None) if line.strip())
        return whole and self._table.has_ids and all(map(self._starts_row, rest))

    def _starts_row(self, line: str) -> bool:
        table = self._table
        cells = _split(line, self._separator)
        goes_on = 1 < len(cells) < len(table.headings) and cells[-1].endswith("\n")
        fits = len(cells) == len(table.headings) or goes_on
        return (fits and (table.has_id(cells) or not table.has_ids)) or table.is_header(cells)

    def _is_well_quoted(self) -> bool:
        with suppress(csv.Error):
            next(csv.reader(self._lines.row, delimiter=self._separator, skipinitialspace=True, strict=True))
            return True
        return False


class _RowLines(Iterator[str]):
    """Feeds `csv.reader`, keeping each row within the limits, and its lines for a second reading."""

    def __init__(self, lines: Iterator[str | None], count: int) -> None:
        self._lines = lines
        self._count = count
        self._returned: deque[str | None] = deque()
        self._refused: list[str | None] = []
        self._chars = 0
        self._parts = 0
        self._reread = 0
        self.separator = ","
        self.row: list[str] = []
        self.ended = False

    def start_row(self) -> int:
        self._chars = 0
        self._parts = 0
        self.row = []
        self._refused = []
        self.ended = False
        return self._count + 1

    def return_to(self, index: int) -> bool:
        """Have the row's lines from this one on read again. A budget keeps that linear in the file's size."""
        again = [*self.row[index:], *self._refused]
        self._reread += len(again)
        if self._reread > limits.RECORD_PARTS + 4 * self._count:
            return False
        self._returned.extendleft(reversed(again))
        self._count -= len(again)
        return True

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines, "")
        if line == "":
            self.ended = True
            raise StopIteration
        self._count += 1
        self._chars += len(line or "")
        self._parts += 1 + (line or "").count(self.separator)
        if line is None or self._chars > limits.RECORD_BYTES or self._parts > limits.RECORD_PARTS:
            self._refused.append(line)
            raise values.too_many_parts() if self._parts > limits.RECORD_PARTS else values.too_large()
        self.row.append(line)
        return line if len(self.row) > 1 else line.lstrip("\ufeff")
