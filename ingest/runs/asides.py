"""Finds where a log breaks off from its usual form, as it does where a process dumps a trace into it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ingest.logs.frames import read_frame
from ingest.logs.prefixes import Steps, plain_line, skip_prefixes
from ingest.logs.vocabulary import Lazy

_PLACE_IN_CODE = Lazy(r"\w\+0x\w++/0x|\w\.[chS]:\d++(?: \[inline\])?$|^(?:Call Trace|RIP):")
_GAP_LINES = 21
"""So many empty lines end any aside."""
_GAP = Lazy(rf"(\n{{{_GAP_LINES + 1},}}+)")
_USUAL_SHARE = 0.12
_LINE_CHARS = 300
_FRAME, _UNUSUAL, _BARE_ERROR, _BARE, _USUAL = 1.0, 1.0, 1.0, -0.15, -2.0
"""What each kind of line says for being a part of an aside."""
_MOST_CREDIT, _LEAST_WORTH = 3.0, 2.0


class Aside(NamedTuple):
    first_line: int
    lines: list[str]
    """Without the prefix that the journal gives every line."""


class _Form(NamedTuple):
    prefixes: tuple[str, ...]
    is_frame: bool
    inner: str
    """The line within its outermost prefix."""


def asides(text: str, error_lines: Collection[int | None]) -> list[Aside]:
    numbered = dict(_numbered_lines(text))
    numbers, lines = list(numbered), list(numbered.values())
    forms = [_form(line) for line in lines]
    outer, count = Counter(form.prefixes[:1] for form in forms).most_common(1)[0]
    depth = int(outer == ("journald",) and count > len(lines) / 2)
    counts = Counter(form.prefixes for form in forms if not form.is_frame)

    def worth(number: int, form: _Form) -> float:
        if form.is_frame:
            return _FRAME
        if not form.inner:
            return _BARE
        if counts[form.prefixes] < _USUAL_SHARE * len(lines):
            return _UNUSUAL
        if form.prefixes[depth:]:
            return _USUAL
        return _BARE_ERROR if number in error_lines else _BARE

    def written(at: int) -> str:
        return (
            forms[at].inner + lines[at][_LINE_CHARS:]
            if depth and forms[at].prefixes[:1] == outer
            else lines[at]
        )

    stretches = _stretches([worth(number, form) for number, form in zip(numbers, forms, strict=True)])
    return [Aside(numbers[stretch.start], list(map(written, stretch))) for stretch in stretches]


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Without the bulk of each long gap, as between the kept parts of a large log."""
    first = 1
    pieces = _GAP.re.split(text)
    for part, gap in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        lines = part.split("\n")
        yield from enumerate(lines + [""] * _GAP_LINES if gap else lines, first)
        first += len(lines) - 1 + len(gap)


def _form(line: str) -> _Form:
    steps: Steps = []
    start = plain_line(line[:_LINE_CHARS])
    message = start[skip_prefixes(start, 0, steps)[0] :].rstrip()
    if message.startswith(("level=", "time=", "{")):
        steps.append(("fields", message))
    inner = steps[0][1] if steps else message
    may_be_place = "+0x" in message or message[-1:] in "0123456789]:" or message.startswith("RIP")
    is_frame = bool(message and (read_frame(message) or (may_be_place and _PLACE_IN_CODE.re.search(message))))
    return _Form(tuple(name for name, _ in steps), is_frame, inner)


def _stretches(worths: Sequence[float]) -> Iterator[range]:
    """A stretch ends where the lines after its last good one have used up its credit."""
    start = end = 0
    credit = total = 0.0
    for at, worth in enumerate([*worths, -_MOST_CREDIT - 1]):
        if credit <= 0:
            start, total, credit = at, 0.0, 0.0
        credit = min(credit + worth, _MOST_CREDIT)
        if worth > 0:
            end, total = at + 1, total + worth
        elif credit <= 0 and total >= _LEAST_WORTH:
            yield range(start, end)
