"""Cuts a page's thread into the description and the comments."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ingest.dates import parse_time
from ingest.model import Comment
from ingest.trackers.bugzilla.text.signs import CLONE_HEADER, NOTE, TEMPLATE_HEADING

# As in `2024-03-25 10:30:00 UTC`.
_TIME = (
    r"(?P<time>\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?"
    r"(?: (?:UTC|GMT|MSK|[A-Z]{1,3}[SDE]?T\b|[-+]\d\d:?\d\d))?)"
)
_NUMBER = r"(?:Description|Comment #?(?P<number>\d{1,6}))"
# As in `Comment 3 Ada 2024-03-25 10:30:00 UTC`.
_HEADER = re.compile(rf"{_NUMBER}(?![:\d])(?! of )(?P<author>[^\n:]{{0,100}}?) ?{_TIME}(?: \[reply\])?")
# As in `--- Comment #3 From Ada 2024-03-25 10:30 UTC ---`.
_DASHED_HEADER = re.compile(
    rf"-{{3,8}} ?(?:Additional )?[Cc]omments? (?:#(?P<number>\d{{1,6}}) )?"
    rf"[Ff]rom (?P<author>.{{1,100}}?)(?: on)? {_TIME}"
    r"(?: \[reply\])? ?-{3,8}"
)
_OPENED = re.compile(rf"Description:(?: \[reply\])? Opened: {_TIME}")
# As in Mozilla's `Comment 3 • 2 years ago`.
_RELATIVE_HEADER = re.compile(rf"(?:{_NUMBER}|(?P<event>Updated)) • (?:\w+ \w+ ago|{_TIME})")
_ROLE = re.compile(r"Reporter|Assignee|Triage Owner")
_STARTS = ("Comment", "Description", "---", "Updated")
_HEADER_CHARS = 260
_FLAT_LINE_CHARS = 200
_LONGEST_PARAGRAPH = 2000


class _Header(NamedTuple):
    start: int
    end: int
    comment: Comment | None
    """Holds any text on the header's own line. None for a change of fields, which has no text to keep."""


def first_comment_line(lines: list[str]) -> int | None:
    return next((header.start for header in _headers(lines)), None)


def read_comments(lines: list[str]) -> tuple[Comment | None, list[Comment]]:
    """The description, if it has a header, and the comments. `lines` starts at the first header."""
    headers = list(_headers(lines))
    ends = [header.start for header in headers[1:]] + [len(lines)]
    comments = [
        replace(header.comment, text=_join([header.comment.text, *lines[header.end : end]]))
        for header, end in zip(headers, ends, strict=False)
        if header.comment
    ]
    return (comments[0], comments[1:]) if comments and comments[0].number == 0 else (None, comments)


def split_unheaded(lines: list[str], flattened: bool) -> tuple[str | None, list[Comment]]:
    """The description and comments of a thread whose headers were lost."""
    filled = [line.strip() for line in lines if line.strip()]
    if not filled:
        return None, []
    if _one_comment_a_line(filled, "\n\n" in _join(lines), flattened):
        return filled[0], [Comment(line) for line in filled[1:]]
    # With line breaks kept, only Bugzilla's own notes show where a comment starts.
    parts: list[list[str]] = [[]]
    previous = ""
    copied = False
    for line in lines:
        inherited = previous.startswith("--- Additional comment") or (copied and "*** This bug" in line)
        if previous and NOTE.match(line) and not inherited and not CLONE_HEADER.search(previous):
            parts.append([])
            copied = False
        parts[-1].append(line)
        copied = copied or line.startswith("--- Additional comment")
        previous = line.strip() or previous
    return _join(parts[0]), [Comment(_join(part)) for part in parts[1:]]


def _one_comment_a_line(filled: list[str], has_gaps: bool, expected: bool) -> bool:
    """Judged by the first line where possible, so that a new comment leaves the description alone."""
    first = filled[0]
    if len(set(TEMPLATE_HEADING.findall(first))) >= 2 or len(first) > _LONGEST_PARAGRAPH:
        return True
    if has_gaps or first.endswith(":"):
        return False
    if expected:
        return True
    goes_on = any(TEMPLATE_HEADING.match(line) and len(line) < _FLAT_LINE_CHARS for line in filled[1:])
    opens = TEMPLATE_HEADING.search(first) or CLONE_HEADER.search(first)
    if opens and len(first) - opens.end() > 20:
        return not goes_on
    return not goes_on and (len(first) > _FLAT_LINE_CHARS or (not opens and any(map(NOTE.match, filled))))


def _join(lines: list[str]) -> str:
    return "\n".join(line.rstrip() for line in lines).strip()


def _headers(lines: list[str]) -> Iterator[_Header]:
    last_number = -1
    resume = 0
    numbered = False
    cloned = False
    for index, line in enumerate(lines):
        cloned = cloned or ("initially created" in line and CLONE_HEADER.search(line) is not None)
        if index < resume or not line.lstrip().startswith(_STARTS):
            continue
        dashed = line.lstrip().startswith("---")
        # Dashed headers in a clone, or among modern ones, were copied from another bug.
        header = None if dashed and (cloned or numbered) else _header_at(lines, index, resume)
        if header is None:
            continue
        number = header.comment.number if header.comment else None
        if number is not None:
            if number <= last_number:
                continue
            last_number = number
            numbered = numbered or not (dashed or "Opened:" in line)
        resume = header.end
        yield header


def _header_at(lines: list[str], index: int, floor: int) -> _Header | None:
    text = " ".join(lines[index].split())
    end = index + 1
    if re.fullmatch(rf"{_NUMBER}(?: [^:]{{1,60}})?|Updated", text):
        # Number, author and time, each on a line of its own.
        for below in range(index + 1, min(index + 7, len(lines))):
            if lines[below].lstrip().startswith(_STARTS):
                break
            joined = " ".join(" ".join(line[:_HEADER_CHARS] for line in lines[index : below + 1]).split())
            if _HEADER.fullmatch(joined) or _RELATIVE_HEADER.fullmatch(joined):
                text = joined
                end = below + 1
                break
    if found := _RELATIVE_HEADER.fullmatch(text):
        above = [i for i in range(max(floor, index - 4), index) if lines[i].strip()]
        above = [i for i in above if not _ROLE.fullmatch(lines[i].strip())]
        start = above[-1] if above and len(lines[above[-1]]) < 80 else index
        author = lines[start].strip() if start < index else None
        return _Header(start, end, None if found["event"] else _comment(found, author, ""))
    if found := _OPENED.match(text):
        return _Header(index, end, Comment("", created=parse_time(found["time"]), number=0))
    if found := _HEADER.match(text) or _DASHED_HEADER.match(text):
        comment = _comment(found, found["author"].strip() or None, text[found.end() :])
        unnumbered = text.startswith("-") and not found["number"]
        return _Header(index, end, replace(comment, number=None) if unnumbered else comment)
    return None


def _comment(found: re.Match[str], author: str | None, text: str) -> Comment:
    created = parse_time(found["time"]) if found["time"] else None
    return Comment(text, author, created, int(found["number"] or 0))
