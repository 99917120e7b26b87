"""Containers: JSON, XML, CSV and workbooks, cut into records and rows. They know no tracker."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator

from ingest.model import Reading

NO_COLUMNS = "is not a table of bugs: no row names the columns, such as id, title and description"
_FOOTER = re.compile(r"(?:generated|exported) (?:at|on|by|from) .*|(?:grand )?totals?:?|```", re.IGNORECASE)


class Table(ABC):
    """The rows under one header. CSV and workbooks ask it what the cells mean, and hand it each row."""

    has_ids: bool
    """Whether a column holds ids."""

    def __init__(self, file: str, headings: list[str], *, decimal_commas: bool = False) -> None:
        self.file = file
        self.headings = headings
        self.decimal_commas = decimal_commas

    @staticmethod
    @abstractmethod
    def is_header(cells: list[str]) -> bool: ...

    @staticmethod
    @abstractmethod
    def is_heading(cell: str) -> bool: ...

    @abstractmethod
    def has_id(self, cells: list[str]) -> bool: ...

    @abstractmethod
    def has_stray_lines(self, cells: list[str]) -> bool:
        """Whether a cell holds several lines, in a column that never does."""

    @abstractmethod
    def misfit(self, cells: list[str]) -> str | None:
        """Why the cells cannot be a row of this table, if they cannot."""

    @abstractmethod
    def add(self, position: str, cells: list[str]) -> Iterator[Reading]: ...

    @abstractmethod
    def finish(self) -> Iterator[Reading]:
        """What `add` held back."""


def is_blank_or_footer(cells: list[str]) -> bool:
    """A footer is a caption such as "Total" in front of nothing but numbers."""
    filled = filter(None, (cell.strip().strip("\x1a") for cell in cells))  # DOS ends a file with Ctrl-Z.
    caption = next(filled, None)
    return caption is None or (
        bool(_FOOTER.fullmatch(caption)) and not any(c.isalpha() for c in "".join(filled))
    )
