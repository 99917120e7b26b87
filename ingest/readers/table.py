"""A table's rows under its headings, whether they come from CSV or from a workbook."""

import re
from collections.abc import Iterator

from ingest.model import Problem
from ingest.readers import columns
from ingest.readers.link_cells import is_id
from ingest.readers.located import Reading
from ingest.readers.rows import Row, RowReader

NO_COLUMNS = "is not a table of bugs: no row names the columns, such as id, title and description"
_FOOTER = re.compile(r"(?:generated|exported) (?:at|on|by|from) .*|(?:grand )?totals?:?|```", re.IGNORECASE)
_VERSION_COLUMNS = ("version", "target_release", "cf_fixed_in", "fix_versions")
_DECIMAL_COMMA = re.compile(r"\d++,\d++")


def is_header(cells: list[str]) -> bool:
    return columns.describes_bugs(columns.columns_of(cells))


def is_blank_or_footer(cells: list[str]) -> bool:
    """A footer is a caption such as "Total" in front of nothing but numbers."""
    filled = filter(None, (cell.strip().strip("\x1a") for cell in cells))  # DOS ends a file with Ctrl-Z.
    caption = next(filled, None)
    return caption is None or (
        bool(_FOOTER.fullmatch(caption)) and not any(c.isalpha() for c in "".join(filled))
    )


class Table:
    def __init__(self, file: str, headings: list[str], *, decimal_commas: bool = False) -> None:
        self._file, self._decimal_commas = file, decimal_commas
        self.headings, self.columns = headings, columns.columns_of(headings)
        self.id_places = [place for place, name in enumerate(self.columns) if name in ("key", "id")]
        self._rows = RowReader(file)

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
            yield Problem(self._file, position, cause)
            return
        if self._decimal_commas:  # Version 4.7 has become 4,7.
            cells = [
                cell.replace(",", ".")
                if name in _VERSION_COLUMNS and _DECIMAL_COMMA.fullmatch(cell)
                else cell
                for cell, name in zip(cells, self.columns, strict=False)
            ]
        unread = columns.unread(self.headings, self.columns, cells)
        yield from self._rows.add(Row(position, columns.gather(self.columns, cells), unread))

    def finish(self) -> Iterator[Reading]:
        return self._rows.finish()
