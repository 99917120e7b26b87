"""The part that the networks for causes and for workarounds share: two convolutions over a text's words."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ingest.logs.vocabulary import any_of

Activations = NDArray[np.float32]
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


def plain(text: str) -> bytes:
    return text.replace("’", "'").encode("ascii", "replace")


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


class WordNetwork:
    """Fitted layers, by name. `near` and `far` are the convolutions, and `verdict` is the last."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self._weights = {name: stored[name].astype(np.float32) for name in stored if name != "words"}
            self._numbers = _WordNumbers(stored["words"].tobytes().decode().split("\n"))

    def words(self, texts: Iterable[bytes]) -> NDArray[np.uint16]:
        """The word numbers of the texts, end to end."""
        read = b"".join([b"".join(map(self._numbers.__getitem__, text.split())) + _END for text in texts])
        return np.frombuffer(read, "<u2")

    def summaries(self, texts: Iterable[bytes]) -> Activations:
        """A row for each text: the peaks and the sums of its phrases."""
        words = self.words(texts)
        edges = np.concatenate(([0], (words == 0).nonzero()[0] + 1))
        starts = edges[:-1]
        sizes = edges[1:] - starts
        phrases = self._convolved("near", self._weights["meanings"].take(words, axis=0), 1)
        phrases += self._convolved("far", phrases, 2)
        sums = np.add.reduceat(phrases, starts) / np.sqrt(4 * sizes, dtype=np.float32)[:, None]
        return np.concatenate((np.maximum.reduceat(phrases, starts), sums), axis=1)

    def layer(self, name: str, rows: Activations) -> Activations:
        found: Activations = rows @ self._weights[name]
        found += self._weights[f"{name}_bias"]
        return np.maximum(found, 0, out=found)

    def log_odds(self, rows: Activations) -> Activations:
        found: Activations = (rows @ self._weights["verdict"] + self._weights["verdict_bias"])[:, 0]
        return found

    def _convolved(self, name: str, rows: Activations, reach: int) -> Activations:
        """Each row, beside those `reach` before and after it."""
        width = rows.shape[1]
        windows = np.zeros((len(rows), 3 * width), np.float32)
        windows[reach:, :width] = rows[:-reach]
        windows[:-reach, -width:] = rows[reach:]
        windows[:, width:-width] = rows
        return self.layer(name, windows)
