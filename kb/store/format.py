"""What marks a file as a knowledge base, and one step from a format to the next."""

from collections.abc import Callable
from dataclasses import dataclass
from sqlite3 import Connection

APPLICATION_ID = int.from_bytes(b"bgkb", "big")


@dataclass(frozen=True)
class Migration:
    name: str
    schema: str
    """Statements, separated by semicolons."""
    fill: Callable[[Connection], None] | None = None
    """Runs after `schema`, for rows that SQL alone cannot convert."""
    format: int = 3
