"""How likely each sentence of a thread is to explain the failure: a small network, run with NumPy.

Two convolutions read each sentence's words. Its summary is then weighed beside those of its neighbours, of
the title and of the whole thread. benchmarks/fit_causes.py holds the same network for fitting.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ingest.facts.thread import ThreadText
from ingest.facts.word_network import WordNetwork, plain
from ingest.state import State, state_of

WEIGHTS = Path(__file__).with_name("cause_weights.npz")

_MOST_SENTENCES = 150
_FEWEST_SPACES = 3
_SHORTEST = 20
_LONGEST = 700
_OF_A_ROBOT = re.compile(r"\W*(?:\w+: )?integrated in |.{0,20}[+-]1 overall")  # SUCCESS: Integrated in …
_WRAPPED = re.compile(rb"\n(?=[a-z])(?!at \S+ ?\()")
_OF_A_PROGRAM = re.compile(rb"at \S++ ?[(<]|[\[#/]?\d\d|[>}+@]|\{(?!html|\{)|#\d|//|[VDIWEF]/")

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
    found = [RoughSentence(-1, -1, plain(bug.title or "")[:_LONGEST], (1, 0, 0, 0, 0, 0, 0, 0, *ending))]
    for place in range(len(bug.comments) + 1):
        first, last = thread.span(place)
        if last - first < _SHORTEST or _OF_A_ROBOT.match(thread.lower, first, last):
            continue
        by_reporter = place and bug.comments[place - 1].author == (bug.reporter or "")
        where = 0, not place, by_reporter, place, len(bug.comments) - place
        text = _WRAPPED.sub(b" ", plain(thread.text[first:last]))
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


def _may_be_prose(line: bytes) -> bool:
    is_code = line.endswith((b";", b" {")) or line.count(b" ") < _FEWEST_SPACES
    return not (is_code or _OF_A_PROGRAM.match(line))


@cache
def _fitted() -> WordNetwork:
    return WordNetwork(WEIGHTS)


def chances(sentences: list[RoughSentence]) -> list[float]:
    """The probability that each sentence explains the failure. The first of them must be the title."""
    network = _fitted()
    summaries = network.summaries(one.text for one in sentences)
    settings = np.log1p(np.array([one.setting for one in sentences], np.float32))
    own = network.layer("sentence", np.concatenate((summaries, settings), axis=1))
    places = np.array([one.place for one in sentences])
    follows = (places[1:] == places[:-1])[:, None]
    # Each sentence sees itself, its two neighbours in the same comment, the title and the whole thread.
    seen = np.zeros((len(own), 5, own.shape[1]), np.float32)
    seen[:, 0] = own
    seen[1:, 1] = own[:-1] * follows
    seen[:-1, 2] = own[1:] * follows
    seen[:, 3] = own[0]
    seen[:, 4] = own.max(axis=0)
    both = np.concatenate((own, network.layer("context", seen.reshape(len(own), -1))), axis=1)
    found: list[float] = (0.5 + 0.5 * np.tanh(network.log_odds(both) / 2)).tolist()
    return found
