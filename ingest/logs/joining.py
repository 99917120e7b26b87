"""Joins a record that stands on several lines: as its tool wrote it, as YAML folds it, or wrapped at 80."""

import re
from functools import cache, lru_cache

from ingest.logs import tools
from ingest.logs.error_lines import without_lead_in
from ingest.logs.model import MOST_JOINED, PADDING, Join, LogLine
from ingest.logs.vocabulary import EXCEPTION, plain_words, words

WIDTH = 80
"""Some trackers break longer lines at a space."""
LONGEST_WORD = 1000
_YAML_STARTS = (b"  ", b"message: ")
_YAML_KEY = re.compile(rb" *+(?:- )?(?P<key>message|description): (?P<block>[|>]?)")
_SPACE = ord(" ")  # `in` finds a number several times faster than a string of one byte.
_OPENINGS = (*tools.declared("openings"), "failed to ", "unable to ")
_NEVER_CONTINUE = (*tools.declared("openings"), *tools.declared("headings"))

Joined = tuple[bytes, int, int]
"""A record, with the indexes of its first and last line."""


def whole_record(lines: list[bytes], index: int, earliest: int, may_be_wrapped: bool) -> Joined | None:
    """The record that holds `lines[index]`, from `earliest` on, if it is more than that line."""
    line = lines[index].rstrip()
    for opening, join in _joins_ending_in(line[-1:]):
        if opening.search(line):
            below = (_in_all_forms(lines[later]) for later in range(index + 1, len(lines)))
            if joined := join.read(_in_all_forms(lines[index]), below):
                record, taken = joined
                return record.encode(errors="replace"), index, index + taken
    if line.startswith(_YAML_STARTS) and (scalar := _yaml_scalar(lines, index, earliest)):
        return scalar
    return _rewrapped(lines, index, earliest) if may_be_wrapped and not _is_unbroken(line) else None


def stands_alone(line: bytes) -> bool:
    """Whether a line is never joined, whatever its digits and neighbours. That is true of most."""
    line = line.rstrip()
    if line == PADDING or any(opening.search(line) for opening, _ in _joins_ending_in(line[-1:])):
        return False
    if line.startswith(_YAML_STARTS) and not line.startswith(b"at ", _indent(line)):
        return False
    if _is_unbroken(line):
        return True
    is_start = line[:1] in (b"", b" ", b"\t") or not _may_continue(line.decode(errors="replace"))
    return is_start and not _begins_record(line)


@cache
def _joins_ending_in(last: bytes) -> list[tuple[re.Pattern[bytes], Join]]:
    joins = [join for join in tools.declared("joins") if not join.last or last in join.last.encode()]
    return [(re.compile(join.opening.encode()), join) for join in joins]


def _in_all_forms(line: bytes) -> LogLine:
    written = line.decode(errors="replace")
    plain = tools.plain_line(written)
    message = plain[tools.skip_prefixes(plain)[0] :].strip()
    content = tools.unwrap(written)[0]
    return LogLine(written, plain, message, content, is_frame=bool(tools.read_frame(content)))


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" "))


def _yaml_scalar(lines: list[bytes], index: int, earliest: int) -> Joined | None:
    """YAML folds a long value onto lines that are indented further than its key."""
    depth = _indent(lines[index])
    if lines[index].startswith(b"at ", depth):
        return None
    first = last = index
    if not (found := _YAML_KEY.match(lines[index])):
        first -= 1
        while first > max(index - MOST_JOINED, 0) and _indent(lines[first]) >= depth:
            first -= 1
        if first < 0 or not (found := _YAML_KEY.match(lines[first])) or found.start("key") >= depth:
            return None
    while last + 1 < min(len(lines), index + MOST_JOINED) and _indent(lines[last + 1]) > found.start("key"):
        last += 1
    if found["key"] == b"description":
        return b"", index, last  # A schema's documentation is full of failure words, and is dropped.
    if found["block"] or first < earliest:
        return None  # The lines of a block are records of their own.
    return b" ".join(piece.strip() for piece in lines[first : last + 1]), first, last


def _is_unbroken(line: bytes) -> bool:
    """Whether it is too long to have been wrapped, or a banner that is padded to the width."""
    return (len(line) > WIDTH and _SPACE in line) or line.endswith(b"***")


def _rewrapped(lines: list[bytes], index: int, earliest: int) -> Joined | None:
    is_within_trace = lines[index][:1] == b"\t" and lines[min(index + 1, len(lines) - 1)][:1] == b"\t"
    if is_within_trace:
        return None
    first = last = index
    while first > max(earliest, index - MOST_JOINED, 0) and _continues(lines[first - 1], lines[first]):
        first -= 1
    while last + 1 < min(len(lines), index + MOST_JOINED) and _continues(lines[last], lines[last + 1]):
        last += 1
    while first < last and first <= index and not _begins_record(lines[first]):
        first += 1
    if first == last or first > index:
        return None
    return b" ".join(piece.rstrip() for piece in lines[first : last + 1]), first, last


def _begins_record(line: bytes) -> bool:
    text = line.decode(errors="replace")
    at, level = tools.skip_prefixes(text)
    message = text[at:].rstrip()
    return bool(level or message.startswith(_OPENINGS) or _begins_error(message))


def _begins_error(message: str) -> bool:
    _, announced = without_lead_in(message)
    return announced or bool(EXCEPTION.re.match(message))


def _continues(line: bytes, following: bytes) -> bool:
    """Whether the next word would not have fitted, and both lines could have come from wrapping."""
    if following[:1] in (b"", b" ", b"\t", PADDING) or len(line) + len(following) < WIDTH - 1:
        return False
    line = line.rstrip()
    following = following.rstrip()
    if not line or not following or max(len(line), len(following)) > LONGEST_WORD:
        return False
    if (len(line) > WIDTH and _SPACE in line) or (len(following) > WIDTH and _SPACE in following):
        return False
    return len(line) + 1 + len(following.split(None, 1)[0]) >= WIDTH and _reads_on(line, following)


@lru_cache(maxsize=1000)
def _reads_on(line: bytes, following: bytes) -> bool:
    text = following.decode(errors="replace").strip()
    # After a colon or a comma, an error at the start of a line is the inner error of the one above.
    return _may_continue(text) and (line.endswith((b":", b",", b"--->")) or not _begins_error(text))


def _may_continue(text: str) -> bool:
    """Whether a line could be the rest of a wrapped record."""
    if text.startswith(_NEVER_CONTINUE) or text == "at" or tools.is_stack_line(text):
        return False
    if tools.skip_prefixes(text)[1] or tools.read_markers(text):
        return False
    is_new_sentence = text[:1].isupper() and not words("prose").isdisjoint(plain_words(text))
    return not is_new_sentence
