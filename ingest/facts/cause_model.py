"""How likely each sentence of a thread is to explain the failure: a small network, run with NumPy.

Two convolutions read each sentence's words. Its summary is then weighed beside those of its neighbours, of
the title and of the whole thread. benchmarks/fit_causes.py holds the same network for fitting.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ingest.facts.thread import ThreadText
from ingest.logs.vocabulary import any_of
from ingest.state import State, state_of

WEIGHTS = Path(__file__).with_name("cause_weights.npz")

_Activations = NDArray[np.float32]
_CACHED_CHUNKS = 100_000
_LONGEST_CACHED = 40
_END = bytes(2)
"""Word 0 closes each sentence."""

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
_FEWEST_SPACES = 3
_SHORTEST = 20
_LONGEST = 700
_OF_A_ROBOT = re.compile(r"\W*(?:\w+: )?integrated in |.{0,20}[+-]1 overall")  # SUCCESS: Integrated in …
_WRAPPED = re.compile(rb"\n(?=[a-z])(?!at \S+ ?\()")
_OF_A_PROGRAM = re.compile(rb"at \S++ ?[(<]|[\[#/]?\d\d|[>}+@]|\{(?!html|\{)|#\d|//|[VDIWEF]/")

_TOKEN = re.compile(
    any_of(
        r"https?:\S+",
        r"</?\w+>|\{(?:html|quote)\}",
        r"[\w']+(?:[.#:/_-]+\w+)*(?:\(\))?",  # doesn't, or Uploader.retry()
        r"[,:?(\"`{]",
    )
)
_CODE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]|[A-Za-z][._#:/]+[A-Za-z]")
_REFERENCE = re.compile(r"[A-Z]+-\d+$|[0-9a-f]{7,40}$")
_STATES = (State.FIXED, State.DECLINED, State.DUPLICATE)


class RoughSentence(NamedTuple):
    middle: int
    """The position of its middle in the thread's text."""
    place: int
    text: bytes
    setting: tuple[float, ...]
    """Who wrote it and where, its length, and how the bug ended."""


def rough_sentences(thread: ThreadText) -> list[RoughSentence]:
    """The title, then what may be prose. Bytes split fastest, and every step here keeps the positions."""
    bug = thread.bug
    ending = [state is state_of(bug.status, bug.resolution) for state in _STATES]
    found = [RoughSentence(-1, -1, _plain(bug.title or "")[:_LONGEST], (1, 0, 0, 0, 0, 0, 0, 0, *ending))]
    for place in range(len(bug.comments) + 1):
        first, last = thread.span(place)
        if last - first < _SHORTEST or _OF_A_ROBOT.match(thread.lower, first, last):
            continue
        by_reporter = place and bug.comments[place - 1].author == (bug.reporter or "")
        where = 0, not place, by_reporter, place, len(bug.comments) - place
        text = _WRAPPED.sub(b" ", _plain(thread.text[first:last]))
        at = first
        for line in text.replace(b". ", b".\n").replace(b"? ", b"?\n").split(b"\n"):
            length = len(line)
            if _SHORTEST <= length < _LONGEST and _may_be_prose(line.strip()):
                setting = *where, (at - first) / 50, (last - at - length) / 50, length / 50, *ending
                found.append(RoughSentence(at + length // 2, place, line, setting))
                if len(found) > _MOST_SENTENCES:
                    return found
            at += length + 1
    return found


def _plain(text: str) -> bytes:
    return text.replace("’", "'").encode("ascii", "replace")


def _may_be_prose(line: bytes) -> bool:
    is_code = line.endswith((b";", b" {")) or line.count(b" ") < _FEWEST_SPACES
    return not (is_code or _OF_A_PROGRAM.match(line))


def readings(chunk: bytes) -> Iterator[tuple[str, str]]:
    """Each token of a chunk without spaces, and its sort, which stands in where the token is unknown."""
    for token in _TOKEN.findall(chunk.decode()):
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
    if _CODE.search(token):
        return "CODE"
    return "NUMBER" if token[-1].isdigit() else None


class _WordNumbers(dict[bytes, bytes]):
    """The word numbers of each chunk as bytes, so that a sentence is read by one join."""

    def __init__(self, words: list[str]) -> None:
        self._known = {word: number.to_bytes(2, "little") for number, word in enumerate(words) if number}

    def __missing__(self, chunk: bytes) -> bytes:
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        numbers = b"".join([self._known.get(word) or self._known[sort] for word, sort in readings(chunk)])
        if len(chunk) <= _LONGEST_CACHED:
            self[chunk] = numbers
        return numbers


@cache
def _fitted() -> tuple[_WordNumbers, dict[str, _Activations]]:
    with np.load(WEIGHTS) as stored:
        layers = {name: stored[name].astype(np.float32) for name in stored if name != "words"}
        return _WordNumbers(stored["words"].tobytes().decode().split("\n")), layers


def _layer(name: str, rows: _Activations) -> _Activations:
    weights = _fitted()[1]
    found: _Activations = rows @ weights[name]
    found += weights[f"{name}_bias"]
    return np.maximum(found, 0, out=found)


def _convolved(name: str, rows: _Activations, reach: int) -> _Activations:
    """Each row, beside those `reach` before and after it."""
    width = rows.shape[1]
    windows = np.zeros((len(rows), 3 * width), np.float32)
    windows[reach:, :width] = rows[:-reach]
    windows[:-reach, -width:] = rows[reach:]
    windows[:, width:-width] = rows
    return _layer(name, windows)


def chances(sentences: list[RoughSentence]) -> list[float]:
    """The probability that each sentence explains the failure. The first of them must be the title."""
    numbers, weights = _fitted()
    read = b"".join([b"".join(map(numbers.__getitem__, one.text.split())) + _END for one in sentences])
    words = np.frombuffer(read, "<u2")
    edges = np.concatenate(([0], (words == 0).nonzero()[0] + 1))
    starts = edges[:-1]
    sizes = edges[1:] - starts
    phrases = _convolved("near", weights["meanings"].take(words, axis=0), 1)
    phrases += _convolved("far", phrases, 2)
    sums = np.add.reduceat(phrases, starts) / np.sqrt(4 * sizes, dtype=np.float32)[:, None]
    settings = np.log1p(np.array([one.setting for one in sentences], np.float32))
    own = _layer("sentence", np.concatenate((np.maximum.reduceat(phrases, starts), sums, settings), axis=1))
    places = np.array([one.place for one in sentences])
    follows = (places[1:] == places[:-1])[:, None]
    # Each sentence sees itself, its two neighbours in the same comment, the title and the whole thread.
    seen = np.zeros((len(own), 5, own.shape[1]), np.float32)
    seen[:, 0] = own
    seen[1:, 1] = own[:-1] * follows
    seen[:-1, 2] = own[1:] * follows
    seen[:, 3] = own[0]
    seen[:, 4] = own.max(axis=0)
    both = np.concatenate((own, _layer("context", seen.reshape(len(own), -1))), axis=1)
    logits = (both @ weights["verdict"] + weights["verdict_bias"])[:, 0]
    found: list[float] = (0.5 + 0.5 * np.tanh(logits / 2)).tolist()
    return found
