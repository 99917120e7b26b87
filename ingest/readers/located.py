"""What readers say beside their records: where a bug stands, and remarks for the report."""

import struct
from dataclasses import dataclass
from math import isnan, nan

from ingest.ledger import Ledger
from ingest.model import Bug, Problem, Record
from ingest.readers.values import position_of


@dataclass(frozen=True, slots=True)
class Located:
    """A bug with its place, so that a later refusal can name it."""

    bug: Bug
    file: str
    position: str

    def refused(self, cause: str) -> Problem:
        return Problem(self.file, position_of(self.position, self.bug.id), cause)


@dataclass(frozen=True)
class Note:
    """Something that was assumed or passed over, and is no fault."""

    text: str


Reading = Record | Located | Note

_TITLE_AND_TIME = struct.Struct("qd")


class RivalRows:
    """Refuses a row that would replace another bug of the same file, with no date to say which is newer."""

    def __init__(self) -> None:
        self._seen = Ledger()

    def checked(self, row: Located) -> Located | Problem:
        bug = row.bug
        if not (bug.id and bug.title):
            return row
        times = (bug.updated, bug.closed, *(comment.created for comment in bug.comments))
        title, activity = hash("".join(bug.title.split()).casefold()), max(filter(None, times), default=None)
        key, time = bug.key, activity.timestamp() if activity else nan
        if seen := self._seen.get(key):
            other_title, other_time = _TITLE_AND_TIME.unpack_from(seen)
            if title != other_title and not (time < other_time or time > other_time):
                position = seen[_TITLE_AND_TIME.size :].decode(errors="ignore")
                return row.refused(
                    f"has the same id as {position} but another title, and no date tells which is newer; "
                    "correct the id, or delete the outdated row"
                )
            if isnan(time) or time <= other_time:
                return row
        self._seen.put(key, _TITLE_AND_TIME.pack(title, time) + row.position.encode(errors="replace")[:200])
        return row
