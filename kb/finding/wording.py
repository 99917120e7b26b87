"""What a person typed into a search, as words and phrases."""

import re
from dataclasses import dataclass

from ingest.errors import LimitError
from kb.index.terms import STOP_WORDS, hashed, token_terms, tokens

MOST_CHARS = 1000

# A phrase in straight or typographic quotes: "power cut"
_PHRASE = re.compile(r'["“„]([^"“”„]*)["“”]')
_PIECE = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Word:
    text: str
    terms: tuple[int, ...]
    """The hashes of the word and of its parts. The index keeps none for a hash or an address in memory."""

    @property
    def own_terms(self) -> tuple[int, ...]:
        """Those that a text needs, to have the word. "Node" alone does not make "NameNode"."""
        return self.terms[:1] if self.text.isascii() else self.terms


@dataclass(frozen=True)
class Wording:
    words: list[Word]
    """Those of the phrases are among them."""
    phrases: list[str]


def read_wording(typed: str) -> Wording:
    if len(typed) > MOST_CHARS:
        raise LimitError(f"a search takes at most {MOST_CHARS:,} characters; look a longer text up instead")
    text = typed.replace("\0", " ").encode(errors="replace").decode()
    phrases = [phrase for phrase in _PHRASE.findall(text) if _PIECE.search(phrase)]
    telling = {token.lower(): token for token in tokens(text) if _says_something(token)}
    words = [Word(token, tuple(dict.fromkeys(hashed(token)[0].tolist()))) for token in telling.values()]
    if not words and not phrases and _PIECE.search(text):  # As in "to be or not to be".
        phrases = [text]
    return Wording(words, phrases)


def start_of(word: str) -> str:
    """The letters with which all forms of the word begin, in lower case."""
    lowered = word.lower()
    terms = token_terms(word) if word.isascii() else []
    stem = terms[0][0] if terms else lowered
    while not lowered.startswith(stem):  # The stem of "happy" is "happi".
        stem = stem[:-1]
    return stem or lowered


def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """Finds the phrase in lower-case text, with any endings, as the full-text index does."""
    return re.compile(r"[\W_]+".join(rf"{re.escape(start_of(w))}[^\W_]*" for w in _PIECE.findall(phrase)))


def _says_something(token: str) -> bool:
    is_one_letter = token.isascii() and len(token.strip("_")) < 2
    return not is_one_letter and token.lower() not in STOP_WORDS
