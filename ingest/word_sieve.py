"""Rules look for scores of words in every bug. One pass tells which they need not look for."""

from collections.abc import Iterable
from contextlib import suppress

from ahocorasick_rs import AhoCorasick, Implementation

_LONGEST_TEXT = 200_000
"""Every hit is listed, which would take too much memory in a longer one."""
_MOST_WORDS = 500


class WordSieve:
    def __init__(self, words: Iterable[str] = ()) -> None:
        self._built = _build(frozenset(words))

    def learn(self, words: Iterable[str]) -> None:
        known = self._built[0]
        if not known.issuperset(words) and len(known) < _MOST_WORDS:
            self._built = _build(known.union(words))

    def places(self, text: str) -> tuple[frozenset[str], dict[str, list[int]]]:
        """The words that were looked for, and where each of those that stand in the text starts."""
        words, listed, automaton = self._built
        places: dict[str, list[int]] = {}
        if len(text) <= _LONGEST_TEXT:
            with suppress(UnicodeEncodeError):
                for word, start, _ in automaton.find_matches_as_indexes(text, overlapping=True):
                    places.setdefault(listed[word], []).append(start)
                return words, places
        return frozenset(), places


def _build(words: frozenset[str]) -> tuple[frozenset[str], list[str], AhoCorasick]:
    """One value, so that other threads never see the words of one build with the automaton of another."""
    listed = list(words)
    return words, listed, AhoCorasick(listed, store_patterns=True, implementation=Implementation.DFA)
