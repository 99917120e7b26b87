"""The stretch of a text that holds most of what a search asked for."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ingest.model import Bug
from kb.finding.wording import Word, Wording, phrase_pattern, start_of
from kb.index.terms import hashed
from kb.results.brief import Excerpt

ROW_CHARS = 200

_MOST_HITS = 8
_MOST_TRIES = 100
"""Both hold for one word in one text, which may be a log that repeats it without end."""
_PHRASE_WEIGHT = 100.0
_LEAD_SHARE = 0.1
"""So much of an excerpt stands before its first match."""
_LONGEST_WORD = 100
# Where a word or a part of an identifier starts, as at "Node" in "NameNode" and "DNSNode".
_WORD_START = re.compile(r"(?<![A-Za-z])|(?<=[a-z])[A-Z]|[A-Z][a-z]|\d")
_WORD_END = re.compile(r"\w*")
_SPACE = re.compile(r"\s")


class _Hit(NamedTuple):
    start: int
    end: int
    sought: str


class _Found(NamedTuple):
    weight: float
    excerpt: Excerpt


class Excerpts:
    def __init__(self, wording: Wording, rarities: Mapping[str, float] | None = None) -> None:
        self._words = [(word, start_of(word.text)) for word in wording.words]
        self._phrases = {f'"{phrase}"': phrase_pattern(phrase) for phrase in wording.phrases}
        self._weights = {word.text: (rarities or {}).get(word.text, 1.0) for word in wording.words}
        self._weights |= dict.fromkeys(self._phrases, _PHRASE_WEIGHT)

    def best_of(self, bug: Bug) -> Excerpt | None:
        """On one line. A row shows the title anyway, so that is quoted only if nothing else matches."""
        others = [Excerpt(field.text, source=field.name, private=bug.private) for field in bug.fields]
        title = Excerpt(bug.title or "", source="title", private=bug.private)
        found = self._within([*_posts(bug), *others], ROW_CHARS) or self._within([title], ROW_CHARS)
        if not found:
            return None
        best = max(found, key=lambda one: (one.weight, not one.excerpt.private)).excerpt
        return replace(best, text=" ".join(best.text.split()))

    def of_thread(self, bug: Bug, chars: int) -> list[Excerpt]:
        """One for each post that has a word and all the phrases, the best first."""
        posts = [
            post
            for post in _posts(bug)
            if all(pattern.search(_lowered(post.text)) for pattern in self._phrases.values())
        ]
        return [one.excerpt for one in sorted(self._within(posts, chars), key=lambda one: -one.weight)]

    def _within(self, texts: list[Excerpt], chars: int) -> list[_Found]:
        return [self._cut(whole, hits, chars) for whole in texts if (hits := self._hits(whole.text))]

    def _hits(self, text: str) -> list[_Hit]:
        lowered = _lowered(text)
        hits: list[_Hit] = []
        for word, start in self._words:
            if start in lowered:
                hits += islice(_places(word, start, text, lowered), _MOST_HITS)
        for phrase, pattern in self._phrases.items():
            hits += [_Hit(*found.span(), phrase) for found in islice(pattern.finditer(lowered), _MOST_HITS)]
        return sorted(hits)

    def _cut(self, whole: Excerpt, hits: list[_Hit], chars: int) -> _Found:
        lead = int(_LEAD_SHARE * chars)
        windows = [
            [hit for hit in hits[place:] if hit is first or hit.end <= first.start + chars - lead]
            for place, first in enumerate(hits)
        ]
        best = max(windows, key=self._weight)
        text = whole.text
        # A narrow screen shows only the start, so even a short text is cut if it matches late.
        is_whole = len(text) <= chars and best[0].start < chars // 3
        start = 0 if is_whole else max(best[0].start - lead, 0)
        if start and (space := _SPACE.search(text, start, best[0].start)):
            start = space.end()
        end = start + chars
        shown = ("…" if start else "") + text[start:end].strip() + ("…" if text[end:].strip() else "")
        matched = dict.fromkeys(" ".join(text[hit.start : hit.end][:chars].split()) for hit in best)
        return _Found(self._weight(best), replace(whole, text=shown, matched=list(matched)))

    def _weight(self, hits: list[_Hit]) -> float:
        return sum(self._weights[sought] for sought in sorted({hit.sought for hit in hits}))


def _posts(bug: Bug) -> Iterator[Excerpt]:
    yield Excerpt(bug.description or "", 0, 0, private=bug.private)
    for place, post in enumerate(bug.comments, 1):
        yield Excerpt(post.text, place, post.number or place, private=bug.private or post.private)


def _lowered(text: str) -> str:
    """Every character keeps its place. The dotted capital I alone would become two."""
    return text.replace("İ", "I").lower()


def _places(word: Word, start_of_word: str, text: str, lowered: str) -> Iterator[_Hit]:
    """Where the text has a form of the word, alone or as a part of an identifier."""
    for found in islice(re.finditer(re.escape(start_of_word), lowered), _MOST_TRIES):
        start, end = found.span()
        if word.text.isascii() and word.terms:
            is_inside_word = not _WORD_START.match(text, start)
            rest = _WORD_END.match(text, end, end + _LONGEST_WORD)
            end = rest.end() if rest else end
            if is_inside_word or word.terms[0] not in hashed(text[start:end])[0].tolist():
                continue
        yield _Hit(start, end, word.text)
