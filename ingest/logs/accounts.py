"""What the readers of test runners share. A runner gives an account of each failed test, below a heading."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from ingest.logs.model import FailedTest
from ingest.logs.vocabulary import Lazy, any_of, exception_in

CODE_FRAME = Lazy(r" *+(?:>? *+\d++ *+\||\| *+[\^~])")  # > 12 | expect(total).toBe(4)
_PLACE = Lazy(
    any_of(r"(?:at|from|❯) \S", r"\S+:\d++(?::\d++)?$")
)  # at pay (cart.js:12:5), or /src/Cart.php:12
_MESSAGE_LINES = 6


def as_error_line(message: str) -> str:
    return f"error: {' '.join(message.split())[:1000]}"


def first_match(pattern: Lazy, lines: Sequence[str], start: int, end: int | None = None) -> int | None:
    """The index of the first such line from `start` on."""
    places = range(start, len(lines) if end is None else end)
    return next((at for at in places if pattern.re.match(lines[at])), None)


def stretches(lines: Sequence[str], opening: Lazy, closing: Lazy) -> Iterator[range]:
    """The indexes from each opening line up to its closing line. Output that is cut off gives none."""
    end = 0
    while (start := first_match(opening, lines, end)) is not None:
        if (closed := first_match(closing, lines, start + 1)) is None:
            return
        end = closed
        yield range(start, end)


def headed(lines: Sequence[str], within: range, heading: Lazy) -> Iterator[tuple[str, range]]:
    """The group `name` of each heading, with the indexes of the lines up to the next."""
    found = {at: match["name"] for at in within if (match := heading.re.match(lines[at]))}
    for (start, name), end in zip(found.items(), [*list(found)[1:], within.stop], strict=False):
        yield name or "", range(start + 1, end)


def numbers(indexes: range) -> range:
    return range(indexes.start + 1, indexes.stop + 1)


def failed_test(name: str, lines: Sequence[str], account: range) -> FailedTest:
    """The test, at the first line of its account. The source code that the account quotes is left out."""
    told = [at for at in account if lines[at].strip() and not CODE_FRAME.re.match(lines[at])]
    line = told[0] + 1 if told else account.start
    return FailedTest(name, details([lines[at].strip() for at in told]), line)


def details(account: Sequence[str]) -> str:
    """An exception stays as it is. A check that failed becomes one line, with the values that it compared."""
    if not account:
        return "Failed"
    message = list(takewhile(lambda line: not _PLACE.re.match(line), account)) or list(account[:1])
    places = [f"    {line}" for line in account[len(message) :]]
    is_panic = message[0].startswith("thread '")
    is_exception = message[0].startswith("Error: ") or exception_in(message[0])
    if is_panic or (is_exception and not message[0].endswith(":")):
        return "\n".join([*message, *places])
    joined = " ".join(message[:_MESSAGE_LINES])
    return "\n".join([joined if is_exception else as_error_line(joined), *places])
