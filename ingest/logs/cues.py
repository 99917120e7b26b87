"""Picks the lines that could be an error or a frame, so that most lines of a log are never read."""

import re
from functools import cache
from itertools import compress, count
from operator import not_
from string import ascii_letters, digits

from ingest.logs.joining import WIDTH
from ingest.logs.shapes import CACHE_BYTES, ENTRY_BYTES
from ingest.logs.vocabulary import entries

_WORDS_ONLY = bytes(
    ord(character.lower()) if character in ascii_letters + digits + "#\n" else ord(" ")
    for character in map(chr, range(256))
)
_PARTS_OF_WORDS = (b"error", b"fail", b"exception", b"0x")

# All patterns here see shapes, in which every digit is 0.
_COLOUR = re.compile(rb"\[[0;]{1,20}+m")
_LEVEL_LETTER = rb"%b(?:(?<!\w.)[/:]|(?<=0 .) )"
_ADDRESSED_FRAME = rb"0(?:x(?:(?<=\[0x)|(?<=\+0x)\w++/0x)|:?\s++(?:\S++\s++){0,3}?0x\w{6}(?<!0x0{6}:))"
_COMMON_WORDS = {
    b"at": rb"at(?:\s++(?:\(wrapper|(?:new |async )?(?:[^\s./\\<(]*+(?:[./\\<]\S| ?\(| \[as )|<))|\s*+$)",
    b"tat": rb"\\tat ",
    b"0x": _ADDRESSED_FRAME,
    b"bug": rb"BUG[: ]",
    b"inline": rb"\[inline\]",
    b"trace": rb"Call [Tt]race:",
    b"pid": rb"CPU: 0++ PID: 0++ at ",
    b"blocked": rb"blocked for more than",
    b"die": rb"die for more than",
    b"detected": rb"rcu_\w++ \S*detected|WARNING: .*detected|INFO: possible",
    b"lock": rb"(?:WARNING|INFO): (?:inconsistent |held )?lock ",
    b"rcu": rb"suspicious RCU",
    b"static": rb"non-static key",
    b"fault": rb"protection fault",
    b"segment": rb"stack segment: ",
    b"race": rb"DATA RACE|data race",
    b"provides": rb"nothing provides",
    b"package": rb"package \S++ (?:from \S++ )?(?:requires|conflicts|obsoletes)|conflicts with file",
    b"argument": rb"No match for",
    b"depends": rb"Depends: ",
    b"run": rb"=== RUN|\[ RUN |(?:^|\]|0Z )Run ",
    b"cont": rb"=== CONT",
    b"name": rb"=== NAME",
    b"running": rb"Running \w++\.",
    b"pass": rb"PASS",
    b"passed": rb"PASSED|' passed|passed.*===",
    b"passes": rb"= PASSES",
    b"skip": rb"--- SKIP",
    b"ok": rb" OK \]",
    b"standard": rb"STANDARD_OUT",
    b"started": rb"' started",
    b"py": rb"\.py::",
    b"summary": rb"summary.*===",
    b"suites": rb"Test Suites: ",
    b"shell": rb"shell: ",
    b"contents": rb"Script contents:",
    b"output": rb"Starting Command Output",
    b"ignoring": rb"\.\.\.ignoring",
    b"make": rb"make(?:\[0++\])?: \*",
    b"task": rb"TASK \[|task '",
    b"handler": rb"RUNNING HANDLER",
    b"status": rb"status=",
    b"signal": rb"ignal (?:0|SIG)",
    b"warning": rb"Warning(?:['\"]|\s++[A-Z])",
    b"java": rb"\.java:0++\)\s*+$",
    b"native": rb"\(Native Method\)\s*+$",
    b"js": rb"\.js(?:\?\S{1,99}?)?:0++:0++\s*+$",
    **{letter.lower(): _LEVEL_LETTER % letter for letter in (b"C", b"E", b"F")},
}
"""Words that are a cue only as these patterns spell them."""


def _words(text: str) -> list[bytes]:
    return text.encode().translate(_WORDS_ONLY).split()


class _Cues:
    def __init__(self) -> None:
        listed = (*entries("failure-words"), *entries("structure-cues"))
        self._certain = frozenset(max(_words(cue), key=len) for cue in listed)
        self._spellings = {word: re.compile(source) for word, source in _COMMON_WORDS.items()}
        self._phrases: dict[bytes, list[bytes]] = {}
        for phrase in map(_words, entries("failure-phrases")):
            self._phrases.setdefault(max(phrase, key=len), []).append(b" ".join(phrase))
        self._all = frozenset((*self._certain, *self._spellings, *self._phrases))

    def pick(self, shapes: list[bytes]) -> list[int]:
        plain = _COLOUR.sub(b" ", b"\n".join(shapes)).translate(_WORDS_ONLY)
        for part in _PARTS_OF_WORDS:
            plain = plain.replace(part, b" %b " % part)
        lines = plain.split(b"\n")
        # Only the lines that hold a cue word at all reach Python code.
        likely = compress(count(), map(not_, map(self._all.isdisjoint, map(bytes.split, lines))))
        return [index for index in likely if self._stand_in(shapes[index], lines[index].split())]

    def _stand_in(self, shape: bytes, words: list[bytes]) -> bool:
        if not self._certain.isdisjoint(words):
            return True
        if b"0m" in shape:
            shape = _COLOUR.sub(b"", shape)
        for word in self._all.intersection(words):
            if word in self._spellings and self._spellings[word].search(shape):
                return True
            if phrases := self._phrases.get(word):
                ends = shape.lower().split() if len(shape.rstrip()) <= WIDTH else []
                may_be_wrapped = word in (end.strip(b".,:") for end in ends[:1] + ends[-1:])
                if may_be_wrapped or any(map(b" ".join(words).__contains__, phrases)):
                    return True
        return False


_cues = cache(_Cues)


def pick(shapes: list[bytes]) -> list[int]:
    """The indexes of the lines that hold a cue."""
    return _cues().pick(shapes)


class CueCache:
    """Does what `pick` does, looking at each shape only once."""

    def __init__(self) -> None:
        self._cued: dict[bytes, bool] = {}
        self._size = 0

    def pick(self, shapes: list[bytes]) -> list[int]:
        if self._size > CACHE_BYTES:
            self._cued, self._size = {}, 0
        if novel := list(set(shapes).difference(self._cued)):
            self._cued |= dict.fromkeys(novel, False) | {novel[index]: True for index in pick(novel)}
            self._size += sum(map(len, novel)) + ENTRY_BYTES * len(novel)
        return list(compress(count(), map(self._cued.__getitem__, shapes)))
