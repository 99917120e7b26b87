"""The passages that may tell a way past a bug: each sentence with a cue, and the steps that belong to it.

The cues are broad. A model then weighs each passage.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from ingest.facts.thread import Sentence, ThreadText, is_prose, quote, steps_after
from ingest.logs.vocabulary import any_of

_MOST_CUES = 300

NAMED = re.compile(
    r"\b"
    + any_of(
        r"work(?:ed|s|ing)?[ -]?arounds?|workarounded|mitigat(?:ion|e)|w/a|wa(?=:)|g[eo]t around",
        r"temporary (?:fix|solution)",
    )
    + r"\b(?![./_=]\w|\((?!s\))\w)"  # A name in code, such as workaround.sh, does not count.
)
_NAMING_WORDS = ("work", "mitigat", "w/a", "wa:", "temporary ", "get around", "got around")

_CURES = r"(?:fix(?:e[sd])?|(?:re)?solve[sd]?|avoid(?:s|ed)?|prevent|overc[oa]me|clear(?:s|ed)(?: up)?)"
_THE_TROUBLE = r"(?:the|that|my|our) (?:\w+ )?(?:issue|problem|error|crash|bug|hang)e?s?"
_REMEDY = re.compile(
    r"\b"
    + any_of(
        rf"{_CURES} (?:it|this|things|by|{_THE_TROUBLE})",
        r"(?:go|goes|went|gone) away|(?:is|was) (?:gone|solved)|no longer (?:occurs|happens|crashes)",
        r"(?:(?<=issue )|(?<=problem )|(?<=error )|(?<=crash ))disappear(?:s|ed)?",
        r"work(?:s|ed) for (?:me|us)|(?:did|does) the trick",
        r"g[eo]t (?:it working|it to work|past|rid of th)\w*",
        r"works? (?:fine |again |correctly )?(?:if|once|after) (?:i|we|you)",
        r"help(?:s|ed)(?=[.,!]|\s*$| for| me| us| a lot| and)|what (?:worked|helped)|ended up",
        r"in the mean ?time|for the time being",
        r"(?:for now|until (?:[^,.]|\.\d){1,40}),? (?:you|users|please|just|use)",  # until 2.5 is out, use
        r"to recover|recover(?:s|ed)|unblock(?:ed)?|back to normal|(?:brings?|brought) (?:\w+ ){1,3}back",
        r"(?:allow(?:s|ed)|made|makes) (?:\w+ ){1,4}(?:continue|succeed|complete|proceed|finish|work)",
    )
    + r"\b"
)
_REMEDY_WORDS = (
    *("fix", "solve", "resolve", "avoid", "prevent", "overc", "clear", "go away", "goes away", "went away"),
    *("gone away", "is gone", "was gone", "is solved", "was solved", "no longer", "disappear", "work"),
    *("did the", "does the", "get it", "got it", "get past", "got past", "get rid", "got rid", "help"),
    *("what ", "ended up", "in the mean", "for the time", "for now", "until ", "to recover", "recover"),
    *("unblock", "back to", "bring", "brought", "allow", "made ", "makes "),
)
"""The pattern is tried only where one of these starts."""
_WORKS = re.compile(
    r"\b"
    + any_of(
        r"work(?:s|ed| fine| again| correctly| as expected)|succeed(?:s|ed)|completed|continued",
        r"(?:start(?:s|ed)|ran|runs) (?:well|fine|again|ok|normally)",
        r"came up|became (?:ready|healthy|available)",
    )
    + r"\b"
)
_WORKING_WORDS = ("work", "came up", "start", "ran ", "runs ", "became", "succeed", "completed", "continued")
_UNDOING = re.compile(
    r"\b(?:reboot|restart|delet|remov|disabl|clear|clean|reinstall|downgrad|re-?creat|kill|uninstall|rebuild"
    r"|drain|approv|reset|revert|roll\w* back|pinn|drop|unset|uncheck|turn\w* off|switch)"
)
"""That something works is said in every other bug, so it is a cue only beside one of these acts."""

_LEADS_IN = re.compile(
    r"(?:[:,]|\.\.\.| -|\b(?:following|follows|below|this way|like (?:this|so))\.?)(?:</\w+>|\W)*$(?<!\.\))"
    r"|\b(?:to|set|add|run|use|from|with|by|is|the|in|and|have)$"  # The sentence goes on in the next line.
    r"|: \d\.$"  # A list's first number looks like a sentence's end.
)
_HEADING = re.compile(  # h3. Possible workarounds (2.x)
    r"(?i)\W*(?:h\d\W+|<\w+>)*(?:\w+ ){0,2}work[ -]?arounds?(?:\(s\))?(?: ?\([^()]*\))?(?:</\w+>|[\W_])*"
)
_UNDERLINE = re.compile(r"[ \t\r]*\n[-=~]{3,}|\s*\n#+ (?=option)")
_NEXT_STEP = re.compile(r"(?:then|after that|afterwards|next|finally|alternatively)\b", re.I)


@dataclass(frozen=True)
class Offer:
    thread: ThreadText
    sentence: Sentence
    """Its first sentence, which has the cue."""
    end: int
    is_named: bool
    """Whether its writer calls it a workaround."""
    reads_on: bool = False
    """Whether it takes in the next sentence, as "There is a workaround." needs."""

    @cached_property
    def text(self) -> str:
        return quote(self.thread, self.sentence.start, self.end)

    @cached_property
    def opening(self) -> str:
        """The first words in lower case. Code and logs may follow them, and say anything."""
        return " ".join(self.text[:400].partition("```")[0].lower().split())


def find_offers(thread: ThreadText) -> Iterator[Offer]:
    """In the thread's order. Of two that start together, the shorter comes first."""
    named = _by_start(thread.sentences_with(NAMED, *_NAMING_WORDS))
    remedies = _by_start(one for one in _remedies(thread) if is_prose(one.text))
    for start, sentence in sorted((remedies | named).items()):
        if sentence.quoted or sentence.asks or thread.is_code(start + len(sentence.before)):
            continue
        end = _extent(thread, sentence, promised=bool(_HEADING.fullmatch(sentence.text)))
        if end:
            yield Offer(thread, sentence, end, start in named)
        if start in named and end == sentence.end and (further := _with_the_next(thread, sentence)):
            yield Offer(thread, sentence, further, is_named=True, reads_on=True)


def _by_start(sentences: Iterator[Sentence]) -> dict[int, Sentence]:
    """A sentence with several cues counts once, with its first."""
    found: dict[int, Sentence] = {}
    for sentence in islice(sentences, _MOST_CUES):
        found.setdefault(sentence.start, sentence)
    return found


def _remedies(thread: ThreadText) -> Iterator[Sentence]:
    yield from thread.sentences_with(_REMEDY, *_REMEDY_WORDS)
    for found in thread.matches(_WORKS, *_WORKING_WORDS):
        if _UNDOING.search(thread.lower, max(found.start() - 200, 0), found.end() + 60):
            sentence = thread.sentence(*found.span())
            if _UNDOING.search(sentence.text.lower()):
                yield sentence


def _extent(thread: ThreadText, sentence: Sentence, *, promised: bool = False) -> int:
    """Where the advice that starts with this sentence ends; 0 for a lead-in whose steps never come."""
    while not promised and not _LEADS_IN.search(sentence.text):
        following = thread.following(sentence)
        if following is None or following.start < sentence.end or not _NEXT_STEP.match(following.text):
            return steps_after(thread, sentence.end, promised=False)
        sentence = following
    underline = _UNDERLINE.match(thread.lower, sentence.end)
    start = underline.end() if underline else sentence.end
    end = steps_after(thread, start, promised=True)
    return end if end > start else 0


def _with_the_next(thread: ThreadText, sentence: Sentence) -> int:
    """Where the next sentence and its steps end; 0 if there is none, or it is an offer of its own."""
    following = thread.following(sentence)
    if following is None or following.start < sentence.end or following.quoted:
        return 0
    if (
        NAMED.search(following.text.lower())
        or steps_after(thread, sentence.end, promised=True) == sentence.end
    ):
        return 0
    return _extent(thread, following)
