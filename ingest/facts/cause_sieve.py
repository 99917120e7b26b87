"""A first, cheap look at every sentence, so that only a few of a thread go to the cause classifier."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from ingest.facts.thread import Thread

WEIGHTS = Path(__file__).with_name("cause_words.json")

_FLOOR = 2.4
"""About one sentence in twenty passes. Each costs the classifier as much as the sieve spends on a thread."""
_MOST_READ = 100
_FEWEST_WORDS, _SHORTEST, _LONGEST = 4, 24, 700
_OF_A_ROBOT = re.compile(r"\W*(?:\w+: )?integrated in |.{0,20}[+-]1 overall")
_WRAPPED = re.compile(rb"\n(?=[a-z])(?!at \S+\()")
_PLAIN = bytes.maketrans(b',:;"*<>', b" " * 7)


def promising(thread: Thread) -> list[int]:
    """A position inside each sentence whose words may explain something, the likeliest first."""
    weight = _weights().get
    scored = [
        (score, position)
        for position, words in islice(rough_sentences(thread), _MOST_READ)
        if (score := sum(filter(None, map(weight, words)))) > _FLOOR
    ]
    return [position for _, position in sorted(scored, reverse=True)]


def rough_sentences(thread: Thread) -> Iterator[tuple[int, list[bytes]]]:
    """The middle and the words of each. Bytes split fastest, and every step here keeps the positions."""
    for place in range(len(thread.bug.comments) + 1):
        at, last = thread.span(place)
        if _OF_A_ROBOT.match(thread.lower, at, last):
            continue
        text = _WRAPPED.sub(b" ", thread.text[at:last].encode("ascii", "replace") + b" ")
        text = text.replace(b".\n", b" \n").replace(b". ", b" \n").replace(b"? ", b" \n")
        for line in text.lower().translate(_PLAIN).split(b"\n"):
            length = len(line)
            if _SHORTEST <= length < _LONGEST and len(words := line.split()) >= _FEWEST_WORDS:
                yield at + length // 2, words
            at += length + 1


@cache
def _weights() -> dict[bytes, float]:
    return {word.encode(): weight for word, weight in json.loads(WEIGHTS.read_text(encoding="utf-8")).items()}
