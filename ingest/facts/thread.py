"""A bug's texts as one string, in which trigger words are found first and sentences only then.

A passage is a sentence with the steps, commands and code that belong to it. The patterns for how people deny,
doubt and hedge read lower-case text.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from ahocorasick_rs import AhoCorasick, Implementation

from ingest.logs.vocabulary import any_of
from ingest.model import Bug, Inference

_REACH = 240
"""How far a sentence may extend on each side of what was found in it."""

_BREAK = re.compile(
    any_of(
        r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bcf\.)(?<!\beg\.)(?<!\bie\.)"  # "e.g." ends none.
        r"[\"')]?(?:[ \t]++|(?=[\r\n]))",
        r"\n",
        # Where line breaks were lost, a fence or a form's heading still shows where one stood.
        r" (?:~~~|```|\*\*\*|\+\+\+|---) ",
        r" (?=(?:Version-Release number|How reproducible|Steps to Reproduce|(?:Actual|Expected) results"
        r"|Additional info|Work-?around:))",
    )
)
"""What may end a sentence."""
_WRAPPED_AFTER = re.compile(
    r" (?:by|in|of|to|the|a|as|is|with|and|or|that|bug|been|be|not|for|on|commit|revision)\s*$"
)
_ENDS_IN_CHANGE = re.compile(r"\b[0-9a-f]{40}\r?$")
_QUESTION = re.compile(r"\?(?:[\"')!. ]|</\w+>|\{html\})*$")
_QUOTE = re.compile(r"[ \t]*(?:>|&gt;|bq\. )")
_QUOTED_HEADING = re.compile(r"[ \t]*> ?(?:Description of|Version-Release|Additional info)")
_QUOTE_TAG = "{quote}"
_CLONE_HEADER = "this bug was initially created as a "
_COPIED_COMMENT = "--- additional comment from "
_LONGEST_SIEVED = 200_000
"""The sieve lists every hit, which would take too much memory in a longer text."""

_LONGEST_PASSAGE = 4000

_FENCED = any_of(
    r"(?P<fence>```|~~~).*?(?:(?P=fence)|\Z)",
    r"\{(?P<tag>code|noformat)[^}]*\}.*?(?:\{(?P=tag)\}|\Z)",
    r"<pre\b.*?(?:</pre>|\Z)",
)
_BLOCK = re.compile(rf"(?s)[ \t]*(?:{_FENCED}|\S(?:(?!\n[ \t\r]*\n|```|~~~|\{{code|\{{noformat|<pre\b).)*)")
"""Fenced code, or a paragraph."""
_FENCE = re.compile(r"\s*(?:```|~~~|\{code|\{noformat|<pre\b)")
_LIST_ITEM = re.compile(r"\s*(?:\(?(?:\d{1,2}|[a-f])[.)]\s|[-*•$]\s|#\s[a-z]|step \d)", re.I)
_GOES_ON = re.compile(r"(?i)\s*(?:and |or |then|after that|afterwards|next|finally|alternatively|where )")
_NEXT_SECTION = re.compile(
    r"(?im)^[ \t]*"
    + any_of(
        r"#{2,} |# (?=steps to|expected|actual)",  # ## Logs
        r"h\d\.|={3}|\*\*\* |--+[ \t]*$|--- (?![ab]/)",  # h3. Logs, ---
        r"\*\*?\w[\w ]{2,40}:?\*\*?:?[ \t\r]*$",  # **Logs:**
        r"(?:thanks|thank you|cheers|(?:best )?regards)\b",
    )
    + r"|<h\d>"
    r"|(?:^|(?<= ))(?:additional info|(?:actual|expected) results?|result|consequence|steps to reproduce):"
)
_MARKUP = re.compile(r"\{html\}|</?(?:p|div|h\d|br|ul|ol|li|pre|code|blockquote)\b[^>]*>")
_WIKI_FENCE = re.compile(r"\{(?:code|noformat)[^}]*\}")

_CLAUSE_BREAK = re.compile(r"[,;:] | - |[()]| (?:but|however|although|though|because|so) ")
_DENIAL = re.compile(
    r"\b(?:not|no|never|nor|neither|cannot|unable|without|\w+n['’]t|(?:is|do|does|did|ca|wo)nt)\b"
)
_DOUBT = re.compile(
    r"\b(?:may|maybe|might|could|would|perhaps|possibl[ey]|potential(?:ly)?|probabl[ey]|likely|if|whether"
    r"|unless|wonder(?:ing)?|suspect(?:ed)?|guess(?:ing)?|doubt|hope(?:fully)?|not sure|unsure|unclear"
    r"|presumably|thought|supposed(?:ly)?|assum\w+|once|until|wrongly|incorrectly|mistakenly|accidentally)\b"
)
_HEDGE = re.compile(r"\b(?:think|believe|looks?|seems?|sounds?|appears?|apparently|almost|kind of|sort of)\b")
_PLAIN_WORD = re.compile(r"(?<!\S)[(\"']?[^\W\d_]{1,15}(?:['’-][a-z]+)?[)\"']?[.,:;!?]?(?!\S)")

ANOTHER_BUG = re.compile(  # a similar upgrade issue
    r"\b(?:similar|another|other|different|related|separate|unrelated|earlier|previous|that|original)"
    r" (?:\w+ )?(?:issue|bug|problem|bz|crash|ticket|error)"
)


def last_clause(before: str) -> str:
    return _CLAUSE_BREAK.split(before.rstrip(" :,(["))[-1]


def denied(text: str) -> bool:
    return _DENIAL.search(text) is not None


def doubted(text: str) -> bool:
    return _DOUBT.search(text) is not None


def hedged(text: str) -> bool:
    """A hedge, such as "I think", is softer than doubt: the writer holds it to be so."""
    return _HEDGE.search(text) is not None


def is_prose(text: str) -> bool:
    """Whether most of the text is ordinary words, unlike a log record or code."""
    return 2 * len(_PLAIN_WORD.findall(text)) >= len(text.split())


def subject_of(before_verb: str) -> str:
    """The clause that leads up to a verb. It is empty where the verb begins a clause."""
    return _CLAUSE_BREAK.split(before_verb)[-1]


def last_match(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return max(pattern.finditer(text), key=re.Match.start, default=None)


class _WordSieve:
    """Rules look for scores of words in every bug. One pass finds all that any rule has asked for so far."""

    def __init__(self, words: frozenset[str]) -> None:
        self.words = words
        self._listed = list(words)
        self._automaton = AhoCorasick(self._listed, implementation=Implementation.DFA)

    def places(self, text: str) -> tuple[frozenset[str], dict[str, list[int]]]:
        """The words that were looked for, and where each of those that stand in the text starts."""
        places: dict[str, list[int]] = defaultdict(list)
        if len(text) <= _LONGEST_SIEVED:
            with suppress(UnicodeEncodeError):
                for word, start, _ in self._automaton.find_matches_as_indexes(text, overlapping=True):
                    places[self._listed[word]].append(start)
                return self.words, places
        return frozenset(), places


@dataclass(frozen=True, slots=True)
class Sentence:
    """The sentence around something found. `before` and `after` are in lower case, with single spaces."""

    text: str
    before: str
    after: str
    start: int
    end: int
    place: int
    quoted: bool
    copied: bool
    """Whether it is in a parent's comments, which a clone carries in its description."""

    @property
    def own(self) -> bool:
        return not (self.quoted or self.copied)

    @property
    def asks(self) -> bool:
        return _QUESTION.search(self.after) is not None

    @property
    def unsure(self) -> bool:
        return self.quoted or self.asks or doubted(self.before)

    def infer(self, field: str, value: str) -> Inference:
        return Inference(field, value, self.text, self.place)


class ThreadText:
    """A place is 0 for the description and n for the nth comment. A position is an index into `text`."""

    _sieve = _WordSieve(frozenset())
    """It is replaced and never changed, so that several threads of a server can share it."""

    def __init__(self, bug: Bug) -> None:
        self.bug = bug
        texts = bug.thread()
        self.text = "\n\n".join(texts)
        # The one letter that grows in lower case would shift every position after it.
        self.lower = self.text.replace("İ", "I").lower()
        self._sought, self._places = self._sieve.places(self.lower)
        self._starts = [0]
        for text in texts:
            self._starts.append(self._starts[-1] + len(text) + 2)

    def find(self, *words: str) -> list[int]:
        """Where any of the lower-case words starts, in order."""
        places = self._places
        if not self._sought.issuperset(words):
            if not self._sieve.words.issuperset(words):
                ThreadText._sieve = _WordSieve(self._sieve.words.union(words))
            for word in set(words) - self._sought:
                places[word] = [found.start() for found in re.finditer(re.escape(word), self.lower)]
        present = places.keys() & words
        return sorted(position for word in present for position in places[word]) if present else []

    def matches(self, pattern: re.Pattern[str], *words: str) -> Iterator[re.Match[str]]:
        """The pattern's matches in the lower-case text, tried only where one of the words starts."""
        for position in self.find(*words):
            if found := pattern.match(self.lower, position, position + 2 * _REACH):
                yield found

    def place(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def span(self, place: int) -> tuple[int, int]:
        return self._starts[place], self._starts[place + 1] - 2

    def sentences_with(self, pattern: re.Pattern[str], *words: str) -> Iterator[Sentence]:
        """The sentence round each of `matches`."""
        return (self.sentence(*found.span()) for found in self.matches(pattern, *words))

    def sentence(self, start: int, end: int) -> Sentence:
        """The sentence round what was found from `start` to `end`."""
        text = self.text
        place = self.place(start)
        first, last = self.span(place)
        left = max(first, start - _REACH)
        right = min(last, end + _REACH)
        # A sentence that is longer than the reach is cut between two words.
        opening = left if left == first else max(text.find(" ", left, start) + 1, left)
        closing = right if right == last else max(text.rfind(" ", end, right), end)
        # The pattern is slow, so it starts at the last end that needs no second look.
        stop = text.rfind(". ", left, start)
        plain_end = max(left, text.rfind("\n\n", left, start), stop if text[stop - 3 : stop].isalpha() else 0)
        for found in _BREAK.finditer(text, plain_end, start + 20):
            if found.end() <= start and self._breaks(found):
                opening = found.end()
        for found in _BREAK.finditer(text, end, right):
            if self._breaks(found):
                closing = found.end() if found[0][0] in ".!?" else found.start()
                break
        # The bar keeps the space that stands next to what was found.
        return Sentence(
            text=" ".join(text[opening:closing].split())[: 3 * _REACH],
            before=" ".join((self.lower[opening:start] + "|").split())[:-1],
            after=" ".join(("|" + self.lower[end:closing]).split())[1:],
            start=opening,
            end=closing,
            place=place,
            quoted=self._is_quoted(first, opening, start),
            copied=self._copied_from <= start < self._starts[1],
        )

    def previous(self, sentence: Sentence) -> Sentence | None:
        """The sentence before, within the same comment."""
        left = max(self._starts[sentence.place], sentence.start - _REACH)
        end = left + len(self.text[left : sentence.start].rstrip(" \t\r\n.!?"))
        return self.sentence(end - 1, end) if end > left else None

    def following(self, sentence: Sentence) -> Sentence | None:
        """The sentence after, within the same comment."""
        rest = self.text[sentence.end : min(self.span(sentence.place)[1], sentence.end + _REACH)]
        start = sentence.end + len(rest) - len(rest.lstrip())
        return self.sentence(start, start + 1) if rest.strip() else None

    def is_code(self, position: int) -> bool:
        """Whether the position is inside a fenced block."""
        return self._is_between(self._fences, position)

    def _is_between(self, marks: list[int], position: int) -> bool:
        """Whether an odd number of the marks stand before the position, in its own comment."""
        first = self._starts[self.place(position)] if marks else 0
        return (bisect_right(marks, position) - bisect_right(marks, first - 1)) % 2 == 1

    @cached_property
    def _fences(self) -> list[int]:
        return self.find("```", "{code", "{noformat", "<pre", "</pre>")

    def _breaks(self, found: re.Match[str]) -> bool:
        """Whether a possible end of a sentence is one, rather than a wrapped line or a list's number."""
        text = self.text
        at = found.start()
        if found[0] != "\n":
            if text.endswith("..", 0, at) and text[found.end() : found.end() + 1].islower():
                return False
            numbers_an_item = text[at - 1 : at].isdigit() and text[max(at - 2, 0) : at - 1] in ("", "\n")
            return not numbers_an_item
        following = text[at + 1 : at + 5]
        if not following[:1].isalnum():
            return True
        if _WRAPPED_AFTER.search(text, max(at - 8, 0), at):
            return False
        if _ENDS_IN_CHANGE.search(text, max(at - 41, 0), at):
            return True
        width = at - text.rfind("\n", max(at - 120, 0), at)
        is_wrapped = 55 <= width <= 100 and following[0].islower() and following != "http"
        return not is_wrapped

    def _is_quoted(self, first: int, opening: int, start: int) -> bool:
        text = self.text
        reach = max(first, start - 8 * _REACH)
        line = text.rfind("\n", reach, start) + 1 or reach
        if line > reach or reach == first:
            if _QUOTED_HEADING.match(text, line):
                return False
            if _QUOTE.match(text, line):
                return True
            # Where line breaks were lost, a reply and what it quotes share one line.
            has_mark = text.startswith("> ", opening) or " > " in text[opening:start]
            if has_mark and text.startswith("(In reply to", line):
                return True
        return self._is_between(self._quote_tags, start)

    @cached_property
    def _quote_tags(self) -> list[int]:
        return self.find(_QUOTE_TAG)

    @cached_property
    def _copied_from(self) -> int:
        end = self._starts[1]
        header = self.lower.find(_CLONE_HEADER, 0, end)
        position = self.lower.find(_COPIED_COMMENT, header, end) if header >= 0 else -1
        return position if position >= 0 else end


def steps_after(thread: ThreadText, position: int, *, promised: bool) -> int:
    """Where the steps that follow a position end. Unless `promised`, only code or a list counts as steps."""
    end = position
    in_steps = False
    last = min(thread.span(thread.place(position))[1], position + 2 * _LONGEST_PASSAGE)
    for block in _BLOCK.finditer(thread.text, position, last):
        text = block[0].rstrip()
        fenced = _FENCE.match(text) is not None
        section = None if fenced else _NEXT_SECTION.search(text)
        text = text[: section.start()].rstrip() if section else text
        if _MARKUP.sub("", text).strip(" \t\r\n-=*_:"):
            own_line = "\n" in thread.text[end : block.start() + 1]
            is_step = fenced or (own_line and (_LIST_ITEM.match(text) or _looks_like_code(text)))
            continues = in_steps and (_GOES_ON.match(text) or text.lstrip()[0].islower())
            if not (promised or is_step or continues):
                break
            end = block.start() + len(text)
            in_steps = True
            promised = text.endswith(":")
        if section:
            break
    return end


def quote(thread: ThreadText, start: int, end: int) -> str:
    """A passage with its line breaks, which commands and lists need. One that is too long says so."""
    text = _WIKI_FENCE.sub("```", _MARKUP.sub("", thread.text[start:end])).replace("\r", "").strip()
    text = re.sub(r"\n\s*\n", "\n\n", re.sub(r"^(?:#{2,}|h\d\.) ", "", text))
    if len(text) > _LONGEST_PASSAGE:
        return f"{text[: _LONGEST_PASSAGE - 50].rpartition(' ')[0]}\n[… the rest is in the bug]"
    return text


def _looks_like_code(text: str) -> bool:
    indented = text.startswith(("  ", "\t"))
    return not text.lstrip().startswith((">", "http", "(", "[")) and (indented or not is_prose(text))
