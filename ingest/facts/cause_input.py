"""What the cause classifier sees of a thread: roughly cut sentences, their words, and where they stand."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ingest.facts.thread import Thread
from ingest.state import State, state_of

_ENDINGS = ("ing", "ed", "ly", "s")
SORTS = (
    "URL",
    "EXCEPTION",
    "CALL",
    "REFERENCE",
    "CODE",
    "NUMBER",
    "NAME",
    "WORD",
    *(f"-{e}" for e in _ENDINGS),
)

_MOST_SENTENCES = 150
_FEWEST_SPACES, _SHORTEST, _LONGEST = 3, 20, 700
_OF_A_ROBOT = re.compile(r"\W*(?:\w+: )?integrated in |.{0,20}[+-]1 overall")
_WRAPPED = re.compile(rb"\n(?=[a-z])(?!at \S+ ?\()")
_OF_A_PROGRAM = re.compile(rb"at \S++ ?[(<]|[\[#/]?\d\d|[>}+@]|\{(?!html|\{)|#\d|//|[VDIWEF]/")

_TOKEN = re.compile(r"https?:\S+|</?\w+>|\{(?:html|quote)\}|[\w']+(?:[.#:/_-]+\w+)*(?:\(\))?|[,:?(\"`{]")
_CODE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]|[A-Za-z][._#:/]+[A-Za-z]")
_REFERENCE = re.compile(r"[A-Z]+-\d+$|[0-9a-f]{7,40}$")
_STATES = (State.FIXED, State.DECLINED, State.DUPLICATE)


class Rough(NamedTuple):
    middle: int
    """In the thread's text."""
    place: int
    text: bytes
    setting: tuple[float, ...]
    """Who wrote it and where, its length, and how the bug ended."""


def rough_sentences(thread: Thread) -> list[Rough]:
    """The title, then what may be prose. Bytes split fastest, and every step here keeps the positions."""
    bug = thread.bug
    ending = [state is state_of(bug.status, bug.resolution) for state in _STATES]
    found = [Rough(-1, -1, _plain(bug.title or "")[:_LONGEST], (1, 0, 0, 0, 0, 0, 0, 0, *ending))]
    for place in range(len(bug.comments) + 1):
        first, last = thread.span(place)
        if last - first < _SHORTEST or _OF_A_ROBOT.match(thread.lower, first, last):
            continue
        by_reporter = place and bug.comments[place - 1].author == (bug.reporter or "")
        where = 0, not place, by_reporter, place, len(bug.comments) - place
        text, at = _WRAPPED.sub(b" ", _plain(thread.text[first:last])), first
        for line in text.replace(b". ", b".\n").replace(b"? ", b"?\n").split(b"\n"):
            length = len(line)
            if _SHORTEST <= length < _LONGEST and _may_be_prose(line.strip()):
                setting = *where, (at - first) / 50, (last - at - length) / 50, length / 50, *ending
                found.append(Rough(at + length // 2, place, line, setting))
                if len(found) > _MOST_SENTENCES:
                    return found
            at += length + 1
    return found


def _plain(text: str) -> bytes:
    return text.replace("’", "'").encode("ascii", "replace")


def _may_be_prose(line: bytes) -> bool:
    is_code = line.endswith((b";", b" {")) or line.count(b" ") < _FEWEST_SPACES
    return not (is_code or _OF_A_PROGRAM.match(line))


def readings(run: bytes) -> Iterator[tuple[str, str]]:
    """Each token of a run without spaces, and its sort, which stands in where the token is unknown."""
    for token in _TOKEN.findall(run.decode()):
        if token.startswith(("<", "{h", "{q")):
            continue
        if sort := _sort_of_name(token):
            yield sort, sort
        else:
            sort = next((f"-{ending}" for ending in _ENDINGS if token.endswith(ending)), "WORD")
            yield token.lower().strip("'"), "NAME" if token[0].isupper() else sort


def _sort_of_name(token: str) -> str | None:
    """Names differ between trackers, so only their sort is shown."""
    if token.isalpha() and token[1:].islower():
        return None
    if token.startswith(("http:", "https:")):
        return "URL"
    if token.endswith(("Exception", "Error")):
        return "EXCEPTION"
    if token.endswith("()"):
        return "CALL"
    if _REFERENCE.match(token):
        return "REFERENCE"
    return "CODE" if _CODE.search(token) else "NUMBER" if token[-1].isdigit() else None
