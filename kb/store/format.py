"""What marks a file as a knowledge base, and one step from a format to the next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from sqlite3 import Connection

APPLICATION_ID = int.from_bytes(b"bgkb", "big")


@dataclass(frozen=True)
class Migration:
    name: str
    schema: str
    """Statements, separated by semicolons."""
    fill: Callable[[Connection], None] | None = None
    """Runs after `schema`, for rows that SQL alone cannot convert."""
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    """By table: the SELECT that gives its rows in an unmigrated file, whose own tables are `main.NAME`.

    Without one, a new table reads as empty and a new column as its default.
    """
    format: int = 2
