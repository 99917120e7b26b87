"""Joins a record that stands on several lines, mostly because a tracker broke it at 80 columns."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from ingest.logs.envelopes import PADDING
from ingest.logs.error_lines import EXCEPTION, plain_words, without_lead_in
from ingest.logs.frames import read_frame
from ingest.logs.kernel import read_kernel_line
from ingest.logs.prefixes import plain_line, skip_prefixes
from ingest.logs.records import unwrap
from ingest.logs.sections import read_section
from ingest.logs.vocabulary import words

WIDTH = 80
MAX_PIECES = 16
LONGEST_WORD = 1000
_YAML_STARTS = (b"  ", b"message: ")
_YAML_KEY = re.compile(rb" *+(?:- )?(message|description): ([|>]?)")
_ORIGIN = re.compile(
    rb" panicked at \S++$|fail: [\w.]++\[\d++\]$|crit: [\w.]++\[\d++\]$|\tReceived unexpected error:$"
)
_GRADLE_FAILURE = re.compile(rb"\* What went wrong:$|Execution failed for task '[^']++'\.$")
_CMAKE_FAILURE = re.compile(rb"CMake Error (?:at|in) .{1,400}:$")
_GINKGO_FAILURE = re.compile(
    r"(?:\[(?:FAILED|PANICKED|TIMEDOUT)\]|\bfail \[(?:\S{0,300}/)?([\w.-]{1,100}\.go):\d+\]:) (?!\[\d|in"
    r" \[)(.+)"
)
_MAY_BE_GINKGO = re.compile(rb"\[(?:[FPT][A-Z]{5,7}\] |(?<=fail \[))").search
_OLD_GINKGO_FAILURE = re.compile(r"• Failure(?: in [^\[]++| )\[[\d.]++ seconds\]$")
_OLD_GINKGO_PLACE = re.compile(r"\S{0,300}/([\w.-]{1,100}\.go):\d++$")
_ANSIBLE_RESULT = re.compile(rb"(?:FAILED!|UNREACHABLE!|\(item=.{0,400}\)) =>(?: \{| changed=\w++)?$")
_YAML_RESULT = re.compile(r"(msg|stderr|module_stderr|module_stdout): (?:[|>]-?$|'?(.*?)'?$)")
_YAML_FIELD = re.compile(r"[a-z_]++:(?: |$)")
_RESULT_LINES = 60
_AFTER_RESULT = (
    "...ignoring",
    "fatal: [",
    "failed: [",
    "ok: [",
    "changed: [",
    "skipping: [",
    "TASK [",
    "PLAY ",
)
_SPACE, _BRACKET = b" ["  # as numbers, which `in` finds several times faster
_GINKGO_PLACE = re.compile(r"In \[.{1,40}\] at: (?:\S{0,300}/)?([\w.-]{1,100}\.go):\d")
_GOMEGA_TYPE = re.compile(r"^<[^<>]{1,200}>: ?")
_RECORD_STARTS = ("level=", "time=", "fatal: [", "failed to ", "unable to ")
_NEVER_CONTINUE = (
    *(">", "{code", "{noformat", "```", "~~~", "$ ", "---", "+-", "| "),
    *("TASK [", "Traceback", "goroutine ", "Stack trace:", "* What went"),
)

Joined = tuple[bytes, int, int]
"""A record, with the indexes of its first and last line."""


def _was_broken(line: bytes, following: bytes) -> bool:
    """Whether the next word would not have fitted, and both lines could have come from wrapping."""
    if following[:1] in (b"", b" ", b"\t", PADDING) or len(line) + len(following) < WIDTH - 1:
        return False
    line, following = line.rstrip(), following.rstrip()
    if not line or not following or max(len(line), len(following)) > LONGEST_WORD:
        return False
    if (len(line) > WIDTH and _SPACE in line) or (len(following) > WIDTH and _SPACE in following):
        return False
    return len(line) + 1 + len(following.split(None, 1)[0]) >= WIDTH


def _begins_record(line: bytes) -> bool:
    text = line.decode(errors="replace")
    at, level = skip_prefixes(text)
    message = text[at:].rstrip()
    return bool(
        level
        or message.startswith(_RECORD_STARTS)
        or without_lead_in(message)[1]
        or EXCEPTION.re.match(message)
    )


def _continues(line: bytes, following: bytes) -> bool:
    return _was_broken(line, following) and _reads_on(line, following)


def _may_continue(text: str) -> bool:
    if text.startswith(_NEVER_CONTINUE) or text == "at" or read_frame(text) or skip_prefixes(text)[1]:
        return False
    if read_kernel_line(text) or read_section(text) or text.startswith(_RECORD_STARTS[:3]):
        return False
    return not (text[:1].isupper() and words("prose") & {*plain_words(text)})


@lru_cache(maxsize=1000)
def _reads_on(line: bytes, following: bytes) -> bool:
    text = following.decode(errors="replace").strip()
    if not _may_continue(text):
        return False
    # An inner cause can land at the start of a line.
    is_link = line.rstrip().endswith((b":", b",", b"--->"))
    return is_link or not (without_lead_in(text)[1] or EXCEPTION.re.match(text))


def _with_next_line(lines: list[bytes], index: int) -> Joined | None:
    """Rust's panics, testify and .NET's console logger put the message on the line after its origin."""
    message = unwrap(lines[index + 1].decode(errors="replace"))[0]
    if read_frame(message) or message.startswith(("stack backtrace", "note: ", "thread '")):
        return None
    return lines[index].rstrip() + b" " + message.encode(errors="replace"), index, index + 1


def _paragraph(lines: list[bytes], start: int) -> Iterator[tuple[bytes, bytes]]:
    """Each line from `start` to the next empty one, as written and without its prefixes."""
    for line in lines[start : start + MAX_PIECES - 1]:
        message = unwrap(line.decode(errors="replace"))[0]
        if not message or message.startswith("* ") or read_frame(message):
            return
        yield line, message.encode(errors="replace")


def _gradle_failure(lines: list[bytes], index: int) -> Joined | None:
    """Gradle gives the failure under a heading, and each of its causes on a line that begins with >."""
    first = index + lines[index].rstrip().endswith(b":")
    links: list[bytes] = []
    for line, message in _paragraph(lines, first):
        if links and (b"> " + message[:10] not in line or message.startswith(b"Task :")):
            break
        links.append(message.rstrip(b".:"))
    return (b"* What went wrong: " + b": ".join(links), index, first + len(links) - 1) if links else None


def _cmake_failure(lines: list[bytes], index: int) -> Joined | None:
    indented = takewhile(lambda piece: b"  " + piece[1][:10] in piece[0], _paragraph(lines, index + 1))
    pieces = [message for _, message in indented]
    return (b" ".join([lines[index].rstrip(), *pieces]), index, index + len(pieces)) if pieces else None


def _ginkgo_failure(lines: list[bytes], index: int) -> Joined | None:
    """Ginkgo spreads a failed assertion over lines, with dumps of its values, and names its place last."""
    opening = plain_line(lines[index].decode(errors="replace"))
    if not (found := _GINKGO_FAILURE.search(opening)):
        return None
    parts, place, last, depth = [found[2].strip()], found[1], index, 0
    for number, line in enumerate(lines[index + 1 : index + MAX_PIECES], index + 1):
        written, text = plain_line(line.decode(errors="replace")), _message(line)
        if end := _GINKGO_PLACE.match(text):
            place, last = end[1], number
            break
        if not text or text.startswith(("---", "[", "<<")) or _GINKGO_FAILURE.search(written):
            break
        value = _GOMEGA_TYPE.sub("", text)
        if not depth and not value.endswith("{") and value != "occurred":
            parts.append(value)
        depth = max(depth + value.endswith("{") - value.startswith("}"), 0)
        last = number if place or text == "occurred" else last
    if last == index and not place:
        return None
    message = " ".join(filter(None, parts[: last - index + 1])).removeprefix("Unexpected error: ")
    return f"[FAILED] {f'{place}: ' if place else ''}{message}".encode(errors="replace"), index, last


def _old_ginkgo_failure(lines: list[bytes], index: int) -> Joined | None:
    """Before version 2, the failure stood between the first empty line and its place."""
    if b" seconds]" not in lines[index] or not _OLD_GINKGO_FAILURE.match(_message(lines[index])):
        return None
    messages = list(map(_message, lines[index : index + 2 * MAX_PIECES]))
    start = messages.index("") + 1 if "" in messages else len(messages)
    for at in range(start + 1, len(messages)):
        if place := _OLD_GINKGO_PLACE.match(messages[at]):
            account = f"[FAILED] {messages[start]}", *filter(None, messages[start + 1 : at][: MAX_PIECES - 2])
            joined = _ginkgo_failure([part.encode() for part in (*account, f"In [It] at: {place[1]}:1")], 0)
            return joined and (joined[0], index, index + at)
    return None


def _message(line: bytes) -> str:
    written = plain_line(line.decode(errors="replace"))
    return written[skip_prefixes(written)[0] :].strip()


def _ansible_result(lines: list[bytes], index: int) -> Joined | None:
    """With -vvv or the YAML callback, a task's result fills the lines below. Gives it as one line of JSON."""
    head, arrow, rest = lines[index].rstrip().rpartition(b"=>")
    body = list(takewhile(_is_in_result, map(_message, lines[index + 1 : index + _RESULT_LINES])))
    if rest != b" {":
        fields = (
            (found[1], found[2] or "\n".join(takewhile(lambda line: not _YAML_FIELD.match(line), body[at:])))
            for at, line in enumerate(body, 1)
            if (found := _YAML_RESULT.match(line))
        )
        result = json.dumps(dict(fields))
    else:
        result = " ".join(["{", *body])
    return (b"%b%b %b" % (head, arrow, result.encode()), index, index + len(body)) if body else None


def _is_in_result(message: str) -> bool:
    return bool(message) and not message.startswith(_AFTER_RESULT)


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" "))


def _yaml_scalar(lines: list[bytes], index: int, earliest: int) -> Joined | None:
    """YAML folds a long value onto lines that are indented further than its key."""
    first, depth = index, _indent(lines[index])
    if lines[index].startswith(b"at ", depth):
        return None
    if not (key := _YAML_KEY.match(lines[index])):
        first -= 1
        while first > max(index - MAX_PIECES, 0) and _indent(lines[first]) >= depth:
            first -= 1
        if first < 0 or not (key := _YAML_KEY.match(lines[first])) or key.start(1) >= depth:
            return None
    last = index
    while last + 1 < min(len(lines), index + MAX_PIECES) and _indent(lines[last + 1]) > key.start(1):
        last += 1
    if key[1] == b"description":
        return b"", index, last  # a schema's documentation, which is full of failure words
    if key[2] or first < earliest:
        return None  # a block keeps its line breaks
    return b" ".join(piece.strip() for piece in lines[first : last + 1]), first, last


def _rewrapped(lines: list[bytes], index: int, earliest: int) -> Joined | None:
    if lines[index][:1] == b"\t" and lines[min(index + 1, len(lines) - 1)][:1] == b"\t":
        return None  # within a trace
    first = last = index
    lowest, highest = max(earliest, index - MAX_PIECES, 0), min(len(lines), index + MAX_PIECES) - 1
    while first > lowest and _continues(lines[first - 1], lines[first]):
        first -= 1
    while last < highest and _continues(lines[last], lines[last + 1]):
        last += 1
    while first < last and first <= index and not _begins_record(lines[first]):
        first += 1
    if first == last or first > index:
        return None
    return b" ".join(piece.rstrip() for piece in lines[first : last + 1]), first, last


def stands_alone(line: bytes) -> bool:
    """True of most lines of a log, whatever their digits and neighbours."""
    line = line.rstrip()
    if line == PADDING or _may_go_on(line):
        return False
    if line.startswith(_YAML_STARTS) and not line.startswith(b"at ", _indent(line)):
        return False
    if _is_unbroken(line):
        return True
    is_start = line[:1] in (b"", b" ", b"\t") or not _may_continue(line.decode(errors="replace"))
    return is_start and not _begins_record(line)


def _is_unbroken(line: bytes) -> bool:
    """Too long to have been wrapped, or a banner that is padded to the width."""
    return (len(line) > WIDTH and _SPACE in line) or line.endswith(b"***")


def _may_go_on(line: bytes) -> bool:
    return line.endswith((b":", b"]", b"'.", b"=>", b"=> {", b"=false", b"=true")) or (
        _BRACKET in line and bool(_MAY_BE_GINKGO(line))
    )


def whole_record(lines: list[bytes], index: int, earliest: int) -> Joined | None:
    """The record that holds `lines[index]`, from `earliest` on, if it is more than that line."""
    line = lines[index].rstrip()
    if _may_go_on(line):
        if index + 1 < len(lines) and _ORIGIN.search(line):
            return _with_next_line(lines, index)
        if _GRADLE_FAILURE.search(line):
            return _gradle_failure(lines, index)
        if _CMAKE_FAILURE.search(line):
            return _cmake_failure(lines, index)
        if _ANSIBLE_RESULT.search(line):
            return _ansible_result(lines, index)
        if failure := _ginkgo_failure(lines, index) or _old_ginkgo_failure(lines, index):
            return failure
    if line.startswith(_YAML_STARTS) and (scalar := _yaml_scalar(lines, index, earliest)):
        return scalar
    return None if _is_unbroken(line) else _rewrapped(lines, index, earliest)
