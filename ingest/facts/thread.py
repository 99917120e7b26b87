"""A bug's texts as one string, in which trigger words are found first and sentences only then."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ingest.facts.wording import doubted
from ingest.model import Bug, Inference
from ingest.word_sieve import WordSieve

_REACH = 240
"""How far a sentence may extend on each side of what was found in it."""

_BREAK = re.compile(
    r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bcf\.)(?<!\beg\.)(?<!\bie\.)[\"')]?"
    r"(?:[ \t]++|(?=[\r\n]))"
    r"|\n"
    # What is left of the structure where line breaks were lost.
    r"| (?:~~~|```|\*\*\*|\+\+\+|---) "
    r"| (?=(?:Version-Release number|How reproducible|Steps to Reproduce|(?:Actual|Expected) results"
    r"|Additional info|Work-?around:))"
)
_WRAPPED_AFTER = re.compile(
    r" (?:by|in|of|to|the|a|as|is|with|and|or|that|bug|been|be|not|for|on|commit|revision)\s*$"
)
_ENDS_IN_CHANGE = re.compile(r"\b[0-9a-f]{40}\r?$")
_QUESTION = re.compile(r"\?(?:[\"')!. ]|</\w+>|\{html\})*$")
_QUOTE = re.compile(r"[ \t]*(?:>|&gt;|bq\. )")
_QUOTED_HEADING = re.compile(r"[ \t]*> ?(?:Description of|Version-Release|Additional info)")
_SIEVE = WordSieve()
_QUOTE_TAG = "{quote}"
_CLONE_HEADER = "this bug was initially created as a "
_COPIED_COMMENT = "--- additional comment from "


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


class Thread:
    def __init__(self, bug: Bug) -> None:
        self.bug = bug
        texts = bug.thread()
        self.text = "\n\n".join(texts)
        # The one letter that grows in lower case would shift every position after it.
        self.lower = self.text.replace("İ", "I").lower()
        self._sought, self._places = _SIEVE.places(self.lower)
        self._starts = [0]
        for text in texts:
            self._starts.append(self._starts[-1] + len(text) + 2)

    def find(self, *words: str) -> list[int]:
        """Where any of the lower-case words starts, in order."""
        places = self._places
        if not self._sought.issuperset(words):
            _SIEVE.learn(words)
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

    def sentence(self, start: int, end: int) -> Sentence:
        text, place = self.text, self.place(start)
        first, last = self.span(place)
        left, right = max(first, start - _REACH), min(last, end + _REACH)
        opening = text.find(" ", left, start) + 1 or left if left > first else left
        # The pattern is slow, so it starts at the last end that needs no second look.
        stop = text.rfind(". ", left, start)
        plain_end = max(left, text.rfind("\n\n", left, start), stop if text[stop - 3 : stop].isalpha() else 0)
        for found in _BREAK.finditer(text, plain_end, start + 20):
            if found.end() <= start and self._breaks(found):
                opening = found.end()
        closing = max(text.rfind(" ", end, right), end) if right < last else right
        for found in _BREAK.finditer(text, end, right):
            if self._breaks(found):
                closing = found.end() if found[0][0] in ".!?" else found.start()
                break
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
        fences = self._fences
        first = self._starts[self.place(position)] if fences else 0
        return (bisect_right(fences, position) - bisect_right(fences, first - 1)) % 2 == 1

    @cached_property
    def _fences(self) -> list[int]:
        return self.find("```", "{code", "{noformat", "<pre", "</pre>")

    def _breaks(self, found: re.Match[str]) -> bool:
        """Whether a possible end of a sentence is one, rather than a wrapped line or a list's number."""
        text, at = self.text, found.start()
        if found[0] != "\n":
            if text.endswith("..", 0, at) and text[found.end() : found.end() + 1].islower():
                return False
            return not (text[at - 1 : at].isdigit() and text[max(at - 2, 0) : at - 1] in ("", "\n"))
        following = text[at + 1 : at + 5]
        if not following[:1].isalnum():
            return True
        if _WRAPPED_AFTER.search(text, max(at - 8, 0), at):
            return False
        if _ENDS_IN_CHANGE.search(text, max(at - 41, 0), at):
            return True
        width = at - text.rfind("\n", max(at - 120, 0), at)
        return not (55 <= width <= 100 and following[0].islower() and following != "http")

    def _is_quoted(self, first: int, opening: int, start: int) -> bool:
        text, reach = self.text, max(first, start - 8 * _REACH)
        line = text.rfind("\n", reach, start) + 1 or reach
        if line > reach or reach == first:
            if _QUOTED_HEADING.match(text, line):
                return False
            if _QUOTE.match(text, line):
                return True
            if text.startswith("(In reply to", line) and (
                text.startswith("> ", opening) or text.find(" > ", opening, start) >= 0
            ):
                return True
        tags = self._quote_tags
        return bool(tags) and (bisect_right(tags, start) - bisect_right(tags, first - 1)) % 2 == 1

    @cached_property
    def _quote_tags(self) -> list[int]:
        return self.find(_QUOTE_TAG)

    @cached_property
    def _copied_from(self) -> int:
        end = self._starts[1]
        header = self.lower.find(_CLONE_HEADER, 0, end)
        position = self.lower.find(_COPIED_COMMENT, header, end) if header >= 0 else -1
        return position if position >= 0 else end
