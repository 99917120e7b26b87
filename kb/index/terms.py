"""Text into terms. A term is known by a 64-bit hash, so that workers need no shared vocabulary."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import starmap

import numpy as np
import Stemmer
from numpy.typing import NDArray

Hashes = NDArray[np.int64]

PLAIN, NUMBER, IDENTIFIER = 0, 1, 2
"""What sort of word a term is, kept in the lowest two bits of its hash."""

STOP_WORDS = frozenset(
    """a about also am an and any are as at be because been being both but by can could did do does doing
    each for from had has have having he her here hers him his how i if in into is it its itself just ll me
    might more most must my no nor not of on or other our ours re shall she should so some such than that
    the their theirs them then there these they this those to too us ve very was we were what when where
    which while who whom why will with would you your yours don doesn didn isn wasn aren hi hello thanks
    thank please http https www""".split()  # noqa: SIM905
)

_TEMPLATE = re.compile(
    "|".join(
        (
            r"description of (?:the )?problem",
            r"version-release number(?: of (?:selected|the following) components?)?(?: \(if applicable\))?",
            r"how reproducible(?::\s{0,4}(?:always|sometimes|100%))?",
            r"reproducible: (?:always|sometimes)",
            r"steps? to (?:reproduce|repro\b|replicate|recreate)",
            r"repro(?:duction)? steps",
            r"(?:actual|expected|observed) (?:results?|behaviou?r|outcome)",
            r"additional (?:info(?:rmation)?|context|notes)",
            r"problem description",
            r"describe the bug",
            r"what happened(?=[?:*])",
            r"what (?:did )?you expect(?:ed)? to happen",
            r"how to reproduce(?: it)?(?: \(as minimally and precisely as possible\))?",
            r"anything else we need to know",
            r"this bug was initially created as a (?:clone|copy) of bug",
        )
    )
)
_TEMPLATE_OPENINGS = (
    *("descri", "version-release", "how ", "repro", "step", "actual ", "expected ", "observed "),
    *("additional ", "problem d", "what ", "anything else", "this bug was"),
)
"""Every heading begins with one of these. Finding them is far quicker than a search with the pattern."""

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(r"\w++(?:(?<=\d)(?:\.\d++)++)?")
_PART = re.compile(r"[A-Z]++(?![a-z])|[A-Z]+(?=[A-Z][a-z])|[A-Z]?[a-z]++|\d++(?:\.\d++)*+")
_ONE_OFF = re.compile(r"0x(?!8[0-9a-f]{7}$)[0-9a-f]{5,}|\d{8,}|(?=\D*\d)[0-9a-f]{13,}")
_HEXADECIMAL = re.compile(r"[0-9a-f]{7,}")
_BREAKS_AS_SPACES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "._" else ord(" ") for byte in range(256)
)
"""Blanks the bytes of UTF-8 that no token can hold."""
_LONGEST_TOKEN = 100
_CACHED_TOKENS = 400_000

_EMPTY_HASH = blake2b(digest_size=8)  # A copy is quicker than a new one.
_stemmer = Stemmer.Stemmer("english", 0)


def tokens(text: str) -> list[str]:
    """The words as written, without the headings of bug templates."""
    return _TOKEN.findall(_normal(_without_headings(text)))


def _without_headings(text: str) -> str:
    lowered = text.lower()
    openings = [*filter(lowered.__contains__, _TEMPLATE_OPENINGS)]
    if openings and len(lowered) == len(text):
        kept, done = [], 0
        for start in sorted(_places(lowered, openings)):
            if start >= done and (heading := _TEMPLATE.match(lowered, start)):
                kept.append(text[done:start])
                done = heading.end()
        text = " ".join((*kept, text[done:]))
    return text


def _normal(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def _places(text: str, words: list[str]) -> Iterator[int]:
    for word in words:
        place = -1
        while (place := text.find(word, place + 1)) >= 0:
            yield place


def token_terms(token: str) -> list[tuple[str, int]]:
    """A word's terms, each with its sort: the stem, then the parts of an identifier."""
    terms, parts = _terms_and_parts(token)
    return terms + [term for part in parts for term in token_terms(part)]


def _terms_and_parts(token: str) -> tuple[list[tuple[str, int]], Iterable[str]]:
    if not token.isascii():
        return _foreign_terms(token), ()
    whole = token.lower().strip("_")
    if len(whole) < 2 or len(whole) > _LONGEST_TOKEN or whole in STOP_WORDS:
        return [], ()
    if token.isalpha() and token[1:].islower():
        return [(_stemmer.stemWord(whole), PLAIN)], ()
    if _ONE_OFF.fullmatch(whole):
        return [], ()
    if whole[0].isdigit() or (whole[0] == "v" and whole[1].isdigit()):
        number = whole.lstrip("v")
        release = ".".join(number.split(".")[:2])
        return [(number, NUMBER)] + [(release, NUMBER)] * (release != number), ()
    parts = _PART.findall(token)
    terms = [(_stemmer.stemWord(whole.replace("_", "")), IDENTIFIER if len(parts) > 1 else PLAIN)]
    return terms, map(str.lower, parts) if len(parts) > 1 and not _HEXADECIMAL.fullmatch(whole) else ()


def _foreign_terms(token: str) -> list[tuple[str, int]]:
    """Accents are dropped. Scripts without spaces give each character and each pair."""
    terms: list[tuple[str, int]] = []
    for place, run in enumerate(re.split(f"([{_CJK}]+)", token)):
        if place % 2:
            terms += [
                (run[at : at + n], PLAIN) for at in range(len(run)) for n in (1, 2) if at + n <= len(run)
            ]
        elif run:
            bare = "".join(c for c in unicodedata.normalize("NFKD", run) if not unicodedata.combining(c))
            bare = bare if bare.isascii() else bare.casefold()
            terms += token_terms(bare) if bare.isascii() else [(bare[:_LONGEST_TOKEN], PLAIN)]
    return terms


def term_hash(term: str) -> int:
    hasher = _EMPTY_HASH.copy()
    hasher.update(term.encode(errors="replace"))
    return int.from_bytes(hasher.digest(), "little", signed=True) & ~3


class _PackedTerms(dict[bytes, bytes]):
    """The term hashes of each run of tokens as bytes, so that a whole text is hashed by one join."""

    def __missing__(self, run: bytes) -> bytes:
        if len(self) >= _CACHED_TOKENS:
            self.clear()
        text = run.decode()
        parts: Iterable[str]
        if run.isalnum() or (parts := _TOKEN.findall(text)) == [text]:
            terms, parts = _terms_and_parts(text)
            packed = b"".join(starmap(_packed_term, terms))
        else:
            packed = b""
        if parts:
            packed += b"".join(map(self.__getitem__, map(str.encode, parts)))
        if len(run) <= _LONGEST_TOKEN:
            self[run] = packed
        return packed


def _packed_term(term: str, sort: int) -> bytes:
    return (term_hash(term) | sort).to_bytes(8, "little", signed=True)


_packed = _PackedTerms()


def packed_terms(text: str, *, templated: bool = True) -> bytes:
    """The text's terms in order, for `unpacked`. Logs and comments are not `templated`."""
    runs = (
        _normal(_without_headings(text) if templated else text)
        .encode(errors="replace")
        .translate(_BREAKS_AS_SPACES)
        .split()
    )
    return b"".join(map(_packed.__getitem__, runs))


def unpacked(packed: bytes) -> tuple[Hashes, NDArray[np.int64]]:
    marked = np.frombuffer(packed, "<i8")
    return marked & ~3, marked & 3


def hashed(text: str) -> tuple[Hashes, NDArray[np.int64]]:
    """The text's terms in order, and the sort of each."""
    return unpacked(packed_terms(text))


def spellings(text: str) -> dict[int, str]:
    """For each term of the text, the shortest word that gave it."""
    found: dict[int, str] = {}
    for token in sorted(dict.fromkeys(tokens(text)), key=len):
        packed = _packed[token.encode()]
        for at in range(0, len(packed), 8):
            found.setdefault(int.from_bytes(packed[at : at + 8], "little", signed=True) & ~3, token)
    return found
