"""Finds where a log breaks off from its usual form, as it does where a process dumps a trace into it.

Each line gets a worth, which says how much it speaks for being part of such an aside. An aside is a stretch
of lines in which the worthy ones outweigh the others.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ingest.logs.tools import Trail, plain_line, read_frame, skip_prefixes
from ingest.logs.tools.systemd import JOURNAL
from ingest.logs.vocabulary import Lazy, any_of

_PLACE_IN_CODE = Lazy(
    any_of(
        r"\w\+0x\w++/0x",  # vfs_open+0x4c/0x1b0
        r"\w\.[chS]:\d++(?: \[inline\])?$",  # fs/open.c:300
        r"^(?:Call Trace|RIP):",
    )
)
_GAP_LINES = 21
"""So many empty lines end any aside."""
_GAP = Lazy(rf"(\n{{{_GAP_LINES + 1},}}+)")
_USUAL_SHARE = 0.12
"""A form is usual if this share of a log's lines has it."""
_LINE_CHARS = 300

_TELLING = 1.0
"""The worth of a frame, of a line in an unusual form, and of an error without a prefix."""
_BARE = -0.15
"""The worth of any other line without a prefix."""
_USUAL = -2.0
_MOST_CREDIT = 3.0
"""However long an aside is, lines that cost this much end it."""
_LEAST_WORTH = 2.0


class Aside(NamedTuple):
    first_line: int
    lines: list[str]
    """Its lines, without the prefix that the journal gives every line."""


class _LineForm(NamedTuple):
    prefixes: tuple[str, ...]
    """The names of the line's prefixes, the outermost first."""
    is_frame: bool
    inner: str
    """The line within its outermost prefix."""


def asides(text: str, error_lines: Collection[int | None]) -> list[Aside]:
    lines = dict(_numbered_lines(text))
    numbers = list(lines)
    forms = {number: _form_of(line) for number, line in lines.items()}
    counts = Counter(form.prefixes for form in forms.values() if not form.is_frame)
    # The journal stamps a dump's lines too, so in a journal only the prefixes within its own count.
    in_journal = {number for number, form in forms.items() if form.prefixes[:1] == (JOURNAL,)}
    is_journal = len(in_journal) > len(lines) / 2

    def worth(number: int) -> float:
        form = forms[number]
        if form.is_frame:
            return _TELLING
        if not form.inner:
            return _BARE
        if counts[form.prefixes] < _USUAL_SHARE * len(lines):
            return _TELLING
        if len(form.prefixes) > (1 if is_journal else 0):
            return _USUAL
        return _TELLING if number in error_lines else _BARE

    def as_written(number: int) -> str:
        is_stamped = is_journal and number in in_journal
        return forms[number].inner + lines[number][_LINE_CHARS:] if is_stamped else lines[number]

    stretches = _stretches([worth(number) for number in numbers])
    return [Aside(numbers[part.start], list(map(as_written, numbers[part]))) for part in stretches]


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Leaves out the bulk of each long gap, such as those between the kept parts of a large log."""
    first = 1
    pieces = _GAP.re.split(text)
    for part, gap in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        lines = part.split("\n")
        yield from enumerate(lines + [""] * _GAP_LINES if gap else lines, first)
        first += len(lines) - 1 + len(gap)


def _form_of(line: str) -> _LineForm:
    trail: Trail = []
    start = plain_line(line[:_LINE_CHARS])
    at, _ = skip_prefixes(start, 0, trail)
    message = start[at:].rstrip()
    if message.startswith(("level=", "time=", "{")):
        trail.append(("fields", message))
    may_be_place = "+0x" in message or message[-1:] in "0123456789]:" or message.startswith("RIP")
    is_frame = bool(message and (read_frame(message) or (may_be_place and _PLACE_IN_CODE.re.search(message))))
    return _LineForm(tuple(name for name, _ in trail), is_frame, inner=trail[0][1] if trail else message)


def _stretches(worths: Sequence[float]) -> Iterator[slice]:
    """A stretch ends where the lines after its last worthy one have used up its credit."""
    start = end = 0
    credit = total = 0.0
    # A last line that costs more than any credit ends the stretch that is still open.
    for at, worth in enumerate([*worths, -_MOST_CREDIT - 1]):
        if credit <= 0:
            start = at
            credit = total = 0.0
        credit = min(credit + worth, _MOST_CREDIT)
        if worth > 0:
            end = at + 1
            total += worth
        elif credit <= 0 and total >= _LEAST_WORTH:
            yield slice(start, end)
