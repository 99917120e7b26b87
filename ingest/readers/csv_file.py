"""Tables, with whichever separator, title rows and blank rows a spreadsheet gave them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ingest import limits
from ingest.errors import InputError
from ingest.model import Problem, Record
from ingest.readers import columns, values
from ingest.readers.rows import Row, RowReader
from ingest.readers.text_window import TextWindow

NO_COLUMNS = "is not a table of bugs: no row names the columns, such as id, title and description"
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 10
_FOOTER = re.compile(r"(?:generated|exported) (?:at|on|by|from) .*|(?:grand )?totals?:?|```", re.IGNORECASE)
_VERSION_COLUMNS = ("version", "target_release", "cf_fixed_in", "fix_versions")
_DECIMAL_COMMA = re.compile(r"\d++,\d++")


@dataclass(frozen=True)
class Layout:
    separator: str
    skipped_lines: int
    """Up to and including the headings."""
    headings: list[str]


def find_layout(head: str) -> Layout | None:
    """The first of the opening rows that names a bug's columns."""
    lines = ((number, line) for number, line in enumerate(io.StringIO(head), 1) if line.strip(" \n,;\t"))
    for number, line in islice(lines, _TITLE_ROWS):
        for separator in _SEPARATORS:
            try:
                headings = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            except csv.Error:
                continue
            # A line that starts with a bar is a Markdown table, inside a report.
            if not line.startswith("|") and columns.describes_bugs(columns.columns_of(headings)):
                return Layout(separator, number, headings)
    return None


def read_table(window: TextWindow, layout: Layout, file: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.RECORD_BYTES))
    named = columns.columns_of(layout.headings)
    rows = RowReader(file)
    for number, cells in _split_rows(window, layout):
        position = f"line {number}"
        if isinstance(cells, InputError):
            yield Problem(file, position, str(cells))
        elif cells == layout.headings or _is_blank_or_footer(cells):
            continue
        elif cause := _misfit(cells, layout.headings, named):
            yield Problem(file, position, cause)
        else:
            cells = _undo_decimal_commas(cells, named) if layout.separator == ";" else cells
            yield from rows.add(Row(position, columns.gather(named, cells)))
    yield from rows.finish()


def _is_blank_or_footer(cells: list[str]) -> bool:
    """A footer is a caption such as "Total" in front of nothing but numbers."""
    filled = filter(None, map(str.strip, cells))
    caption = next(filled, None)
    return caption is None or (
        bool(_FOOTER.fullmatch(caption)) and not any(c.isalpha() for c in "".join(filled))
    )


def _undo_decimal_commas(cells: list[str], named: list[str | None]) -> list[str]:
    """A spreadsheet that separates with semicolons writes version 4.7 as 4,7."""
    return [
        cell.replace(",", ".") if column in _VERSION_COLUMNS and _DECIMAL_COMMA.fullmatch(cell) else cell
        for cell, column in zip(cells, named, strict=False)
    ]


def _misfit(cells: list[str], headings: list[str], named: list[str | None]) -> str | None:
    counts = f"the row has {len(cells)} cells under {len(headings)} headings"
    if any(cell.strip() for cell in cells[len(headings) :]):
        return f"{counts}; put quotes round a cell that holds the separator"
    # Some programs leave out empty cells at the end of a row.
    if len(cells) < len(headings) and not columns.describes_bugs(named[: len(cells)]):
        return f"{counts}; it is cut off, or a cell with a line break lacks its quotes"
    return None


def _split_rows(window: TextWindow, layout: Layout) -> Iterator[tuple[int, list[str] | InputError]]:
    lines = _RowLines(islice(window.lines(), layout.skipped_lines, None), layout.separator)
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True)
    while True:
        number = layout.skipped_lines + lines.start_row()
        try:
            cells = next(reader, None)
        except (csv.Error, InputError) as error:
            yield number, InputError(str(error))
            if lines.inside_cell:  # Nothing tells where the next row starts.
                yield number, InputError("the rest of the file was not read")
                return
            continue
        if cells is None:
            return
        if lines.ended:
            yield (
                number,
                InputError("a quoted cell is never closed: the file is cut off, or a quote is missing"),
            )
        elif (
            len(cells) < len(layout.headings)
            and not lines.last.endswith("\n")
            and not _is_blank_or_footer(cells)
        ):
            yield number, InputError("the file is cut off in the middle of this row")
        else:
            yield number, cells


class _RowLines(Iterator[str]):
    """Feeds `csv.reader`, keeping each row within the limits."""

    def __init__(self, lines: Iterator[str | None], separator: str) -> None:
        self._lines, self._separator = lines, separator
        self._count = self._row_chars = self._row_parts = 0
        self.ended = False
        self.last = ""

    @property
    def inside_cell(self) -> bool:
        return self._row_chars > 0

    def start_row(self) -> int:
        self._row_chars = self._row_parts = 0
        return self._count + 1

    def __next__(self) -> str:
        line = next(self._lines, "")
        self._count += 1
        if line == "":
            self.ended = True
            raise StopIteration
        if line is None or self._row_chars + len(line) > limits.RECORD_BYTES:
            raise values.too_large()
        self._row_parts += 1 + line.count(self._separator)
        if self._row_parts > limits.RECORD_PARTS:
            raise values.too_many_parts()
        self._row_chars += len(line)
        self.last = line
        return line
