r"""Picks the lines that could matter, so that most lines of a log are never read.

A line is picked if it holds a failure word, or a cue that a tool declares. A cue is a word and its spelling:

    cues={"cont": r"=== CONT", "goroutine, traceback": ALWAYS, "*fail*": r"Active: failed"}

One pass over a block of lines finds the words, in any letter case. Only then is a word's spelling, a pattern,
searched in its line. A word between stars may be a part of a longer one. Both see the line's shape, in which
every digit is 0. tests/logs/test_cues.py proves that no line which a rule can read is left unpicked.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import accumulate, compress, count, repeat
from operator import add, not_
from string import ascii_letters, digits

from ahocorasick_rs import BytesAhoCorasick, Implementation

from ingest.logs.error_lines import CUES
from ingest.logs.joining import WIDTH
from ingest.logs.model import ALWAYS
from ingest.logs.shapes import CACHE_BYTES, ENTRY_BYTES
from ingest.logs.tools import TOOLS
from ingest.logs.vocabulary import any_of, entries

_WORDS_ONLY = bytes(
    ord(character.lower()) if character in ascii_letters + digits + "#" else ord(" ")
    for character in map(chr, range(256))
)
"""Translates a text to lower case, with a space in the place of each mark."""
_COLOUR = re.compile(rb"\[[0;]{1,20}+m")
_QUIET_LINE = re.compile(
    rb"(?:[A-Z][a-z]{2} [ 0]0 [0:.]++ \S++ \S++ )?"  # Mar 00 00:00:00 node0 shop[000]:
    rb"(?:[\[0][0TZ:.,/+ \]-]{7,}+\[?(?:INFO|DEBUG|TRACE)\b"  # 0000-00-00 00:00:00 INFO
    rb"|I0000 00:"
    rb'|(?:time="[^"]*+" )?level=(?:info|debug) )'
)
"""At these levels a failure word makes no error, so only the other cues count."""
_LONGEST_IN_PHRASE = 20
_TRIED_BLOCKS = 2
_RESTING_BLOCKS = 32
_UNKNOWN = object()

_Check = Callable[[bytes], object]


def _declared_cues(quiet: bool) -> Iterator[tuple[str, str]]:
    """Each word with a spelling. Several tools may spell one word."""
    for cues in (CUES, *({**tool.cues, **tool.quiet_cues} if quiet else tool.cues for tool in TOOLS)):
        yield from ((word, spelling) for listed, spelling in cues.items() for word in listed.split(", "))
    if not quiet:
        failure_words = ("*error*", "*fail*", "*exception*", *map(_longest_word, entries("failure-words")))
        yield from zip((*failure_words, *entries("failure-phrases")), repeat(ALWAYS))


def _longest_word(phrase: str) -> str:
    return max(re.sub(r"[^a-z]", " ", phrase).split(), key=len)


def _is_at_line_break(word: bytes, shape: bytes) -> bool:
    """Whether a phrase may be wrapped onto two lines, with this word at the break."""
    line = shape.rstrip()
    ends_full_line = len(line) > WIDTH - _LONGEST_IN_PHRASE and line.lower().endswith(word)
    return len(line) <= WIDTH and (line.startswith(word) or ends_full_line)


class _Prefilter:
    """The cues for lines at a quiet level, or those for all other lines."""

    def __init__(self, quiet: bool) -> None:
        spellings = defaultdict(list)
        for word, spelling in _declared_cues(quiet):
            spellings[word].append(spelling)
        words = list(spellings)
        # A spelling is compiled when its word is first found, so that a lookup starts quickly.
        self._checks: list[_Check | str] = [
            bool if ALWAYS in listed else any_of(*listed) for listed in spellings.values()
        ]
        for word in () if quiet else set(map(_longest_word, entries("failure-phrases"))):
            words.append(word)
            self._checks.append(partial(_is_at_line_break, word.encode()))
        sought = [word.strip("*") if word.startswith("*") else f" {word} " for word in words]
        self._automaton = BytesAhoCorasick(
            [word.encode().translate(_WORDS_ONLY) for word in sought], implementation=Implementation.DFA
        )

    def pick(self, shapes: list[bytes]) -> list[int]:
        """One pass finds the words, and only their lines reach Python code."""
        text = b" %b " % b"  ".join(shapes)
        ends = accumulate(map(add, map(len, shapes), repeat(2)))
        if b"0m" in text and _COLOUR.search(text):
            text = _COLOUR.sub(lambda colour: b" " * len(colour[0]), text)
            shapes = [_COLOUR.sub(b"", shape) for shape in shapes]
        hits = self._automaton.find_matches_as_indexes(text.translate(_WORDS_ONLY), overlapping=True)
        return self._confirmed(hits, shapes, list(ends)) if hits else []

    def _confirmed(self, hits: list[tuple[int, int, int]], shapes: list[bytes], ends: list[int]) -> list[int]:
        """The lines in which a word that was found is spelled as its cue says. Each line ends at `ends`."""
        picked = []
        tried: set[int] = set()
        index = end = 0
        is_picked = False
        for cue, start, _ in hits:
            if start >= end:
                index = bisect_right(ends, start, index)
                end = ends[index]
                is_picked = False
                tried.clear()
            if not is_picked and cue not in tried:
                tried.add(cue)
                if isinstance(check := self._checks[cue], str):
                    check = re.compile(check.encode()).search
                    self._checks[cue] = check
                if check(shapes[index]):
                    picked.append(index)
                    is_picked = True
        return picked


_prefilter = cache(_Prefilter)


def pick(shapes: list[bytes]) -> list[int]:
    """The indexes of the lines that hold a cue. A shape may end with its line break."""
    quiet = _are_quiet(shapes)
    if not any(quiet):
        return _prefilter(quiet=False).pick(shapes)
    picked = []
    for is_quiet, in_group in ((True, quiet), (False, list(map(not_, quiet)))):
        indexes = list(compress(range(len(shapes)), in_group))
        picked += [indexes[n] for n in _prefilter(quiet=is_quiet).pick(list(compress(shapes, in_group)))]
    return sorted(picked)


def _are_quiet(shapes: list[bytes]) -> list[bool]:
    """Most quiet lines of a log open alike, and comparing that is several times faster than the pattern."""
    if not (first := next(filter(None, map(_QUIET_LINE.match, shapes)), None)):
        return [False] * len(shapes)
    # The character after a level is compared too, or INFORMER would pass for INFO.
    opening = first.string[: first.end() + 1] if first[0][-1:].isalpha() else first[0]
    quiet = list(map(bytes.startswith, shapes, repeat(opening)))
    for index in compress(count(), map(not_, quiet)):
        quiet[index] = _QUIET_LINE.match(shapes[index]) is not None
    return quiet


class CueCache:
    """Does what `pick` does, looking at each shape only once. It rests while lines do not repeat."""

    def __init__(self) -> None:
        self._is_cued: dict[bytes, bool] = {}
        self._size = 0
        self._new_blocks = 0
        """How many blocks in a row had hardly a known shape."""

    def pick(self, shapes: list[bytes]) -> list[int]:
        if self._new_blocks > _TRIED_BLOCKS:
            self._new_blocks = (self._new_blocks + 1) % _RESTING_BLOCKS
            return pick(shapes)
        if self._size > CACHE_BYTES:
            self._is_cued = {}
            self._size = 0
        known = list(map(self._is_cued.get, shapes, repeat(_UNKNOWN)))
        cued_or_unknown = list(compress(count(), known))
        new = list({shapes[index] for index in cued_or_unknown if known[index] is _UNKNOWN})
        if not new:
            return cued_or_unknown
        self._new_blocks = self._new_blocks + 1 if len(new) > max(0.95 * len(shapes), 1000) else 0
        self._is_cued.update(zip(new, repeat(False)))
        self._is_cued.update((new[index], True) for index in pick(new))
        self._size += sum(map(len, new)) + ENTRY_BYTES * len(new)
        return [index for index in cued_or_unknown if known[index] is True or self._is_cued[shapes[index]]]
