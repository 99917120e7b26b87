"""The open bugs that are about a failed test by name, and whether the test fails as they say."""

from collections.abc import Iterator

from ingest.logs import compare, informativeness
from ingest.logs.vocabulary import FRAME_SEPARATOR, Lazy, exception_in
from ingest.model import Bug, Signature
from ingest.runs import SAYS_SOMETHING, TELLING
from ingest.runs.endings import is_death, is_failed_check
from ingest.runs.naming import is_about
from ingest.state import is_closed, is_fixed
from kb.search.judge.case import Case
from kb.store import reading, search_queries

_ALIKE = 0.7
_READ_LINES = 300
_TIMEOUT = Lazy(r"(?i)\btim(?:es?|ed|ing)[ -]?out|TimeoutE|\bdeadline exceeded")


def open_bugs_about(case: Case, test: str) -> Iterator[tuple[int, Bug]]:
    """Among the shortlisted, by row id."""
    connection = case.view.connection
    shortlisted = {bug_id for comparison in case.comparisons for bug_id in comparison.ids.tolist()}
    titles = search_queries.titles(connection, shortlisted)
    likely = [bug_id for bug_id, title in titles.items() if is_about(test, title)]
    for bug_id, bug in reading.load(connection, likely, comments=False).items():
        is_open = not (is_closed(bug.status, bug.resolution) or is_fixed(bug.status, bug.resolution))
        if is_open and is_about(test, bug.title or "", bug.description or ""):
            yield bug_id, bug


def fails_otherwise(case: Case, bug: Bug) -> bool:
    """Whether the test's error contradicts the bug. Only a crash contradicts one that tells of no error."""
    ours = case.request.signatures
    theirs = [error for error in bug.signatures if _says_something(error) and error.sample != bug.title]
    if any(_are_alike(one, other) for one in ours for other in theirs):
        return False
    our_sorts = _sorts(case.request.text)
    their_sorts = _sorts("\n".join([bug.title or "", bug.description or "", *(e.sample for e in theirs)]))
    if our_sorts & their_sorts:
        return any(map(_has_telling_message, ours)) and any(map(_has_telling_message, theirs))
    tells_how = bool(our_sorts) or any(map(_says_something, ours))
    return "death" in our_sorts or (tells_how and bool(theirs or their_sorts))


def _message(error: Signature) -> str:
    return error.text.partition(FRAME_SEPARATOR)[0]


def _says_something(error: Signature) -> bool:
    return informativeness(error) >= SAYS_SOMETHING


def _has_telling_message(error: Signature) -> bool:
    return informativeness(_message(error)) >= TELLING


def _are_alike(one: Signature, other: Signature) -> bool:
    """By their messages, since every failure of one test has that test's frames."""
    likeness = compare(_message(one), _message(other))
    is_same_sort = _sorts(_message(one)) == _sorts(_message(other))
    return likeness.same or (is_same_sort and likeness.score >= _ALIKE and not likeness.conflict)


def _sorts(text: str) -> set[str]:
    """The ways of failing that a text tells of: a timeout, a crash, a failed check, or an exception."""
    return {sort for line in text.split("\n")[:_READ_LINES] if (sort := _sort(line))}


def _sort(line: str) -> str | None:
    if line.lstrip().startswith("at "):
        return None
    if _TIMEOUT.re.search(line):
        return "timeout"
    if is_death(line):
        return "death"
    exception = exception_in(line)
    thrown = exception[0].strip(": ").rpartition(".")[2] if exception else ""
    if is_failed_check(line) or thrown.startswith("Assertion"):
        return "check"
    return thrown if thrown not in ("", "Error", "Exception") else None
