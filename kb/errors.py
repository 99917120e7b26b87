"""Errors of the knowledge base, beside those of reading input in `ingest.errors`."""

from collections.abc import Sequence
from typing import Any

from ingest.errors import BugkbError, InputError


class DatabaseError(BugkbError):
    """The database is missing, damaged, read-only, full, or not one that this release can use."""

    answer: Any = None
    """Where a lookup could not record its run, the `Answer` that it had found."""


class BusyError(DatabaseError):
    """Another writer held the database for too long. Trying again may work."""


class ConflictError(InputError):
    """Somebody has decided otherwise meanwhile. The message says who decided what."""


class UnknownBugError(InputError, LookupError):
    """No bug that is held fits the reference."""

    def __init__(self, ref: object) -> None:
        super().__init__(f"no bug {ref} in this knowledge base")


class AmbiguousBugError(InputError):
    """A bare id fits bugs on several trackers, whose keys are in `keys`."""

    def __init__(self, ref: object, keys: Sequence[str]) -> None:
        super().__init__(f"{ref} fits more than one bug; name one of: {', '.join(keys)}")
        self.keys = tuple(keys)
