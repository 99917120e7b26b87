"""How likely each sentence of a thread is to explain the failure: a small network, run with NumPy.

Two convolutions read each sentence's words. Its summary is then weighed beside those of its neighbours, of
the title and of the whole thread. benchmarks/fit_causes.py holds the same network for fitting.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ingest.facts.cause_input import Rough, readings

WEIGHTS = Path(__file__).with_name("cause_weights.npz")

_Matrix = NDArray[np.float32]
_CACHED_RUNS, _LONGEST_CACHED = 100_000, 40
_END = bytes(2)
"""Word 0 closes each sentence."""


class _Numbers(dict[bytes, bytes]):
    """The word numbers of each run of characters as bytes, so that a sentence is read by one join."""

    def __init__(self, words: list[str]) -> None:
        self._known = {word: number.to_bytes(2, "little") for number, word in enumerate(words) if number}

    def __missing__(self, run: bytes) -> bytes:
        if len(self) >= _CACHED_RUNS:
            self.clear()
        numbers = b"".join([self._known.get(word) or self._known[sort] for word, sort in readings(run)])
        if len(run) <= _LONGEST_CACHED:
            self[run] = numbers
        return numbers


@cache
def _fitted() -> tuple[_Numbers, dict[str, _Matrix]]:
    with np.load(WEIGHTS) as stored:
        layers = {name: stored[name].astype(np.float32) for name in stored if name != "words"}
        return _Numbers(stored["words"].tobytes().decode().split("\n")), layers


def _layer(name: str, rows: _Matrix) -> _Matrix:
    weights = _fitted()[1]
    found: _Matrix = rows @ weights[name]
    found += weights[f"{name}_bias"]
    return np.maximum(found, 0, out=found)


def _convolved(name: str, rows: _Matrix, reach: int) -> _Matrix:
    """Each row, beside those `reach` before and after it."""
    width = rows.shape[1]
    windows = np.zeros((len(rows), 3 * width), np.float32)
    windows[reach:, :width], windows[:-reach, -width:] = rows[:-reach], rows[reach:]
    windows[:, width:-width] = rows
    return _layer(name, windows)


def chances(sentences: list[Rough]) -> list[float]:
    """`sentences` begins with the title."""
    numbers, weights = _fitted()
    read = b"".join([b"".join(map(numbers.__getitem__, one.text.split())) + _END for one in sentences])
    words = np.frombuffer(read, "<u2")
    edges = np.concatenate(([0], (words == 0).nonzero()[0] + 1))
    starts, sizes = edges[:-1], edges[1:] - edges[:-1]
    phrases = _convolved("near", weights["meanings"].take(words, axis=0), 1)
    phrases += _convolved("far", phrases, 2)
    sums = np.add.reduceat(phrases, starts) / np.sqrt(4 * sizes, dtype=np.float32)[:, None]
    settings = np.log1p(np.array([one.setting for one in sentences], np.float32))
    own = _layer("sentence", np.concatenate((np.maximum.reduceat(phrases, starts), sums, settings), axis=1))
    places = np.array([one.place for one in sentences])
    follows = (places[1:] == places[:-1])[:, None]
    seen = np.zeros((len(own), 5, own.shape[1]), np.float32)
    seen[:, 0], seen[:, 3], seen[:, 4] = own, own[0], own.max(axis=0)
    seen[1:, 1], seen[:-1, 2] = own[:-1] * follows, own[1:] * follows
    both = np.concatenate((own, _layer("context", seen.reshape(len(own), -1))), axis=1)
    logits = (both @ weights["verdict"] + weights["verdict_bias"])[:, 0]
    found: list[float] = (0.5 + 0.5 * np.tanh(logits / 2)).tolist()
    return found
