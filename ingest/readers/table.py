"""A table of bugs, from CSV, a workbook or JSON: what its rows say together, and what each says alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from ingest import limits
from ingest.dates import is_ambiguous, is_day_first, stated_order
from ingest.errors import InputError
from ingest.formats import Table, is_blank_or_footer, values
from ingest.ledger import Ledger
from ingest.model import REPEATED_ROWS, Located, Note, Problem, Reading, Skipped, position_of
from ingest.readers import columns
from ingest.readers.columns import FREE_TEXT, Cells
from ingest.readers.row import dates_in, holds_links, is_id, named_bugs, own_name, read_row, spoken, texts_in

_VERSION_COLUMNS = ("version", "target_release", "cf_fixed_in", "fix_versions")
_MULTI_LINE_COLUMNS = (None, "description", "comments", "attachments")
_DECIMAL_COMMA = re.compile(r"\d++,\d++")

_WORD = re.compile(r"[^\W\d_]{2}")
_COMPARED_TEXTS = 60
_COMPARED_COMMENTS = 1000
_RENAME = 'if the column holds comments, name it "Comment"'
_ONLY_ONE_IS_KEPT = f"differs from an earlier row of this bug, and only one of them is kept; {_RENAME}"
_NOT_READ = f"differs from an earlier row of this bug, and is not read; {_RENAME}"


class BugTable(Table):
    def __init__(self, file: str, headings: list[str], *, decimal_commas: bool = False) -> None:
        super().__init__(file, headings, decimal_commas=decimal_commas)
        self.columns = columns.columns_of(headings)
        self.id_places = [place for place, name in enumerate(self.columns) if name in ("key", "id")]
        self.has_ids = bool(self.id_places)
        self._rows = RowReader(file)

    @staticmethod
    def is_header(cells: list[str]) -> bool:
        return columns.describes_bugs(columns.columns_of(cells))

    @staticmethod
    def is_heading(cell: str) -> bool:
        return columns.columns_of([cell]) != [None]

    def has_stray_lines(self, cells: list[str]) -> bool:
        named = zip(cells, self.columns, strict=False)
        return any("\n" in cell and name not in _MULTI_LINE_COLUMNS for cell, name in named)

    def has_id(self, cells: list[str]) -> bool:
        return any(place < len(cells) and is_id(cells[place]) for place in self.id_places)

    def misfit(self, cells: list[str]) -> str | None:
        counts = f"the row has {len(cells)} cells under {len(self.headings)} headings"
        if any(cell.strip() for cell in cells[len(self.headings) :]):
            return f"{counts}; put quotes round a cell that holds the separator"
        # Some programs leave out empty cells at the end of a row.
        if len(cells) < len(self.headings) and not columns.describes_bugs(self.columns[: len(cells)]):
            return f"{counts}; it is cut off, or a cell with a line break lacks its quotes"
        return None

    def add(self, position: str, cells: list[str]) -> Iterator[Reading]:
        if cells == self.headings or is_blank_or_footer(cells):
            return
        if cause := self.misfit(cells):
            yield Problem(self.file, position, cause)
            return
        if self.decimal_commas:  # Version 4.7 has become 4,7.
            cells = [
                cell.replace(",", ".")
                if name in _VERSION_COLUMNS and _DECIMAL_COMMA.fullmatch(cell)
                else cell
                for cell, name in zip(cells, self.columns, strict=False)
            ]
        unread = columns.unread(self.headings, self.columns, cells)
        yield from self._rows.add(TableRow(position, columns.gather(self.columns, cells), unread))

    def finish(self) -> Iterator[Reading]:
        return self._rows.finish()


@dataclass(frozen=True)
class TableRow:
    position: str
    cells: Cells
    unread: dict[str, str]
    """The texts under headings that name no column."""

    @property
    def id(self) -> Any:
        return (self.cells.get("key") or self.cells.get("id") or [None])[0]

    def continues(self, first: "TableRow") -> bool:
        """Whether this row adds a comment to the bug of an earlier row, and says nothing else that is new."""
        others = (column for column, items in self.cells.items() if items and column != "comments")
        is_repeat = all(self.cells[column] == first.cells.get(column) for column in others)
        return is_repeat and bool(self.cells.get("comments"))


class RowReader:
    """Reads the rows of one table.

    It holds rows back while 01/02/2024 could mean either date, and while more comments of a bug may follow.
    """

    def __init__(self, file: str) -> None:
        self._file = file
        self._orders: dict[str, set[bool]] = {}
        """What each column's dates have shown: whether the day is first. Both, if they disagree."""
        self._held: list[TableRow] = []
        self._held_bytes = 0
        self._noted: set[str] = set()
        self._texts = Ledger()
        """Digests of the texts that each bug's first row holds."""

    def add(self, row: TableRow) -> Iterator[Reading]:
        yield from self._lost_texts(row)
        dates = [] if stated_order.get() else list(dates_in(row.cells))
        for column, date in dates:
            if (order := is_day_first(date)) is not None:
                self._orders.setdefault(column, set()).add(order)
        if not (self._held or "comments" in row.cells or any(is_ambiguous(date) for _, date in dates)):
            yield from self._read(row)
            return
        self._held.append(row)
        self._held_bytes += len(repr(row)) + 200 * len(row.cells)
        if self._held_bytes > limits.UNSETTLED_BYTES:
            yield from self.finish()

    def finish(self) -> Iterator[Reading]:
        held = _with_comments_joined(self._held)
        yield from repeat(Skipped(REPEATED_ROWS), len(self._held) - len(held))
        self._held = []
        self._held_bytes = 0
        for row in held:
            for column, date in dates_in(row.cells):
                if column not in self._orders and is_ambiguous(date) and self._day_first(column) is not None:
                    remark = "its column does not show whether the day is first, so it is read as the others"
                    yield from self._note(row, column, date, f"{remark}; --date-order settles it")
            yield from self._read(row)

    def _lost_texts(self, row: TableRow) -> Iterator[Note]:
        """Name each column in which a further row of a bug has a text that the bug will not keep."""
        if row.id is None:
            return
        for column, items in row.cells.items():
            if items and (column == "description" or column.startswith(FREE_TEXT)):
                key = f"{row.id} {column}"
                digest = _digest(str(items))
                if (first := self._texts.get(key)) is None:
                    self._texts.put(key, digest)
                elif first != digest:
                    yield from self._note(row, column, str(items[0]), _ONLY_ONE_IS_KEPT)
        longest = sorted(row.unread.items(), key=lambda entry: -len(entry[1]))[:_COMPARED_TEXTS]
        digests = [_digest(text) for _, text in longest]
        if (first := self._texts.get(str(row.id))) is None:
            self._texts.put(str(row.id), b"".join(digests))
            return
        for (heading, text), digest in zip(longest, digests, strict=True):
            if digest not in first and _WORD.search(text) and "://" not in text[:10]:
                yield from self._note(row, heading, text, _NOT_READ)

    def _day_first(self, column: str) -> bool | None:
        """A column that shows nothing follows the others, where these agree."""
        orders = self._orders.get(column) or set().union(*self._orders.values())
        return next(iter(orders)) if len(orders) == 1 else None

    def _read(self, row: TableRow) -> Iterator[Reading]:
        bug_id = row.id
        try:
            own_id = values.line(own_name(bug_id), "id")
            targets = dict[str, list[str]]()
            for column in filter(holds_links, row.cells):
                targets[column] = []
                for text in texts_in(row.cells[column], column):
                    if (keys := named_bugs(text, own_id)) is None:
                        yield from self._note(row, column, text, "names no bug, so such cells make no link")
                    targets[column] += keys or ()
            yield Located(read_row(row.cells, targets, self._day_first), self._file, row.position)
        except InputError as error:
            yield Problem(self._file, position_of(row.position, bug_id), str(error))

    def _note(self, row: TableRow, column: str, cell: str, remark: str) -> Iterator[Note]:
        """Each column gets at most one note."""
        if column not in self._noted:
            self._noted.add(column)
            yield Note(f"{self._file}: {row.position}: {spoken(column)} {cell[:60]!r}: {remark}")


def _digest(text: str) -> bytes:
    return (hash(text) % 2**32).to_bytes(4)


def _with_comments_joined(rows: list[TableRow]) -> list[TableRow]:
    """Where a table has one row for each comment, each bug's first row with all of its comments."""
    joined: list[TableRow] = []
    firsts: dict[str, TableRow] = {}
    for row in rows:
        first = firsts.get(str(row.id))
        if row.id is None and joined and not row.cells.get("summary"):
            first = joined[-1]  # A spreadsheet leaves the repeated cells empty.
        if first and row.continues(first):
            thread = first.cells.setdefault("comments", [])
            recent = thread[-_COMPARED_COMMENTS:]
            thread += [comment for comment in row.cells["comments"] if comment not in recent]
        else:
            joined.append(row)
            if row.id is not None:
                firsts[str(row.id)] = row
    return joined
