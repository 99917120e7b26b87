"""Picks the lines that could be an error or a frame, so that most lines of a log are never read."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from itertools import accumulate, compress, count, repeat
from operator import add, not_
from string import ascii_letters, digits

from ahocorasick_rs import BytesAhoCorasick, Implementation

from ingest.logs.joining import WIDTH
from ingest.logs.shapes import CACHE_BYTES, ENTRY_BYTES
from ingest.logs.vocabulary import entries

_WORDS_ONLY = bytes(
    ord(character.lower()) if character in ascii_letters + digits + "#" else ord(" ")
    for character in map(chr, range(256))
)
_PARTS_OF_WORDS = (b"error", b"fail", b"exception", b"notfound", b"0x")

# All patterns here see shapes, in which every digit is 0.
_COLOUR = re.compile(rb"\[[0;]{1,20}+m")
_QUIET = re.compile(
    rb"(?:[A-Z][a-z]{2} [ 0]0 [0:.]++ \S++ \S++ )?"
    rb'(?:[\[0][0TZ:.,/+ \]-]{7,}+\[?(?:INFO|DEBUG|TRACE)\b|I0000 00:|(?:time="[^"]*+" )?level=(?:info'
    rb"|debug) )"
)
"""At these levels a failure word makes no error, so only the other cues count."""
_AS_LEVEL = rb"""(?<=[\[<=\"':].....)|(?<=npm .....)|\t|: \["""
"""After "error" or "fatal"."""
_AS_TYPE = rb"""(?:\$\w++)?(?: ?:|\W*+$|[\\"#&<{`]| \(0x| \[| --->| was thrown|\s++at )"""
"""After "Exception" or the like."""
_LEVEL_LETTER = rb"%b(?:(?<!\w.)[/:]|(?<=0 .) )"
_ADDRESSED_FRAME = rb"x(?:(?<=\[0x)|(?<=\+0x)\w++(?:/0x|\])|(?<=\s0x)\w{6}(?<!0x0{6}:))"
_NUMBERED_FRAME = rb"#0++:?\s++(?:0x|pc |<signal|\[internal|[^\s(]++ ?\()"
_COMMON_WORDS = {
    b"at": rb"at(?:\s++(?:\(wrapper|(?:new |async )?(?:[^\s./\\<(]*+(?:[./\\<]\S| ?\(| \[as )|<))|\s*+$)",
    b"tat": rb"\\tat ",
    b"0x": _ADDRESSED_FRAME,
    **dict.fromkeys((b"#0", b"#00", b"#000"), _NUMBERED_FRAME + rb"|\S#000|#000[\w#]|#000  "),
    b"bug": rb"BUG[: ]",
    b"inline": rb"\[inline\]",
    b"trace": rb"Call [Tt]race:|Full Stack Trace",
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
    b"run": rb"R(?:UN(?<=[=\[] RUN)|un (?:(?<=^Run )|(?<=\]Run )|(?<=0Z Run )))",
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
    b"py": rb'\.py(?:::|", line 0++ in )',
    b"current": rb"Current thread 0x",
    b"rb": rb"\.rb:0++:in ",
    b"notfound": rb"::\w*NotFound \(",
    b"went wrong": rb"What went wrong:",
    b"test go": rb"_test\.go:0",
    b"seconds": rb"\xe2\x80\xa2 \[",
    b"successes": rb"successes:",
    b"test result": rb"test result: ",
    b"caught signal": rb"\* Caught signal",
    b"referenced": rb'", referenced from',
    b"definition": rb"multiple definition of",
    b"free": rb"free\(\): |double free or",
    b"malloc": rb"malloc\w*+\(\): ",
    b"unbound": rb": unbound variable",
    b"substitution": rb": bad substitution",
    b"conflict": rb"CONFLICT \(",
    b"selinux": rb"SELinux is preventing",
    b"violation": rb"EXCEPTION_ACCESS_VIOLATION \(",
    **dict.fromkeys(
        (b"stops with", b"crashes with", b"dies with", b"aborts with", b"exits with"),
        rb"s with(?: error)?:? [\"'`{\xe2]",
    ),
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
    b"warning": rb"WARNING|warning(?<=[=\[]warning)|Warning(?:['\"]|\s++[A-Z])",
    b"error": rb"ERROR|rror(?:%b|(?<=[\w.]Error)%b)" % (_AS_LEVEL, _AS_TYPE),
    b"fatal": rb"FATAL|atal(?:%b)" % _AS_LEVEL,
    b"fail": rb"FAIL|Fail(?:ing: |ures: |ure%b)|failed(?:: \[|(?<=Active: failed))" % _AS_TYPE,
    b"exception": rb"Exception%b|inner exception" % _AS_TYPE,
    b"warn": rb"WARN|[=\[]warn",
    b"w0000": rb"W0000 ",
    b"degraded": rb"Degraded: ",
    b"avc": rb"avc: ",
    b"err": rb"npm ERR|ERR_PNPM_",
    b"java": rb"\.java:0++\)\s*+$",
    b"native": rb"\(Native Method\)\s*+$",
    b"js": rb"\.js(?:\?\S{1,99}?)?:0++:0++\s*+$",
    **{letter.lower(): _LEVEL_LETTER % letter for letter in (b"C", b"E", b"F")},
}
"""Words that are a cue only as these patterns spell them."""


_AT_A_QUIET_LEVEL = {
    b"at": rb"at(?:\s++(?:\(wrapper|(?:new |async )?[^\s(]++(?: ?\(| \[as | [<\[]0x|\s*+$)"
    rb"|.*:0++\)?\s*+$)|\s*+$)"
}
"""There no sentence holds a frame, so the line must have a frame's whole form."""
_LONGEST_IN_PHRASE = 20
_TRIED_BLOCKS, _RESTING_BLOCKS = 2, 32
_LOUD_LEVELS = (b"warn", b"w0000")
"""Cues only inside a line at a quiet level."""
_PICKED = -1
_UNKNOWN = object()
_Check = Callable[[bytes], object]


def _longest_word(cue: str) -> bytes:
    return max(cue.encode().translate(_WORDS_ONLY).split(), key=len)


def _ends_with(word: bytes) -> _Check:
    """A phrase may be wrapped onto two lines, with this word at the break."""

    def check(shape: bytes) -> bool:
        if len(line := shape.rstrip()) > WIDTH:
            return False
        return line.startswith(word) or (
            len(line) > WIDTH - _LONGEST_IN_PHRASE and line.lower().endswith(word)
        )

    return check


class _Cues:
    """Words to look for, each with what else must hold for its line. A pattern is compiled when needed."""

    def __init__(self, cues: list[tuple[bytes, _Check | bytes]]) -> None:
        patterns = [word if word in _PARTS_OF_WORDS else b" %b " % word for word, _ in cues]
        self._automaton = BytesAhoCorasick(patterns, implementation=Implementation.DFA)
        self._checks = [check for _, check in cues]

    def pick(self, shapes: list[bytes]) -> list[int]:
        """One pass finds the words, and only their lines reach Python code."""
        text, plain = b" %b " % b"  ".join(shapes), shapes
        if b"0m" in text and _COLOUR.search(text):
            text = _COLOUR.sub(lambda colour: b" " * len(colour[0]), text)
            plain = [_COLOUR.sub(b"", shape) for shape in shapes]
        if not (
            hits := self._automaton.find_matches_as_indexes(text.translate(_WORDS_ONLY), overlapping=True)
        ):
            return []
        ends = list(accumulate(map(add, map(len, shapes), repeat(2))))
        picked, checks = [], self._checks
        tried: set[int] = set()
        index = end = 0
        for cue, start, _ in hits:
            if start >= end:
                end = ends[index := bisect_right(ends, start, index)]
                tried.clear()
            if cue not in tried and _PICKED not in tried:
                if isinstance(check := checks[cue], bytes):
                    check = checks[cue] = re.compile(check).search
                if check(plain[index]):
                    picked.append(index)
                    tried.add(_PICKED)
                tried.add(cue)
        return picked


@cache
def _cues(quiet: bool) -> _Cues:
    cues: list[tuple[bytes, _Check | bytes]] = [
        (word, len) for word in set(map(_longest_word, entries("structure-cues")))
    ]
    if not quiet:
        phrases = entries("failure-phrases")
        cues += [(word, len) for word in {*map(_longest_word, entries("failure-words")), b"exception"}]
        cues += [(phrase.encode().translate(_WORDS_ONLY), len) for phrase in phrases]
        cues += [(word, _ends_with(word)) for word in set(map(_longest_word, phrases))]
    certain = {word for word, check in cues if check is len}
    return _Cues(
        cues
        + [
            (word, source)
            for word, source in (_COMMON_WORDS | _AT_A_QUIET_LEVEL if quiet else _COMMON_WORDS).items()
            if word not in certain and (quiet or word not in _LOUD_LEVELS)
        ]
    )


def pick(shapes: list[bytes]) -> list[int]:
    """The indexes of the lines that hold a cue. A shape may end with its line break."""
    quiet = _are_quiet(shapes)
    if not any(quiet):
        return _cues(quiet=False).pick(shapes)
    picked = []
    for is_quiet, group in ((True, quiet), (False, list(map(not_, quiet)))):
        indexes = list(compress(range(len(shapes)), group))
        picked += [indexes[n] for n in _cues(quiet=is_quiet).pick(list(compress(shapes, group)))]
    return sorted(picked)


def _are_quiet(shapes: list[bytes]) -> list[bool]:
    """Most quiet lines of a log open alike, and comparing that is several times faster than the pattern."""
    if not (first := next(filter(None, map(_QUIET.match, shapes)), None)):
        return [False] * len(shapes)
    opening = first.string[: first.end() + 1] if first[0][-1:].isalpha() else first[0]
    quiet = list(map(bytes.startswith, shapes, repeat(opening)))
    for index in compress(count(), map(not_, quiet)):
        quiet[index] = _QUIET.match(shapes[index]) is not None
    return quiet


class CueCache:
    """Does what `pick` does, looking at each shape only once. It rests while lines do not repeat."""

    def __init__(self) -> None:
        self._cued: dict[bytes, bool] = {}
        self._size = self._misses = 0

    def pick(self, shapes: list[bytes]) -> list[int]:
        if self._misses > _TRIED_BLOCKS:
            self._misses = (self._misses + 1) % _RESTING_BLOCKS
            return pick(shapes)
        if self._size > CACHE_BYTES:
            self._cued, self._size = {}, 0
        cued = list(map(self._cued.get, shapes, repeat(_UNKNOWN)))
        picked = list(compress(count(), cued))
        if not (novel := list({shapes[index] for index in picked if cued[index] is _UNKNOWN})):
            return picked
        self._misses = self._misses + 1 if len(novel) > max(0.95 * len(shapes), 1000) else 0
        self._cued.update(zip(novel, repeat(False)))
        self._cued.update((novel[index], True) for index in pick(novel))
        self._size += sum(map(len, novel)) + ENTRY_BYTES * len(novel)
        return [index for index in picked if cued[index] is True or self._cued[shapes[index]]]
