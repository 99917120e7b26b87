"""What readers say beside their records: where a bug stands, and remarks for the report."""

from dataclasses import dataclass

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


class RivalRows:
    """Refuses a row that would replace another bug of the same file, with no date to say which is newer."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[int, float | None, str]] = {}

    def checked(self, row: Located) -> Located | Problem:
        bug = row.bug
        if not (bug.id and bug.title):
            return row
        times = (bug.updated, bug.closed, *(comment.created for comment in bug.comments))
        title, activity = hash("".join(bug.title.split()).casefold()), max(filter(None, times), default=None)
        time = activity.timestamp() if activity else None
        other_title, other_time, position = self._seen.get(bug.key, (title, None, ""))
        if title != other_title and (time is None or other_time is None or time == other_time):
            return row.refused(
                f"has the same id as {position} but another title, and no date tells which is newer; "
                "correct the id, or delete the outdated row"
            )
        if not position or (time is not None and (other_time is None or time > other_time)):
            self._seen[bug.key] = title, time, row.position
        return row
