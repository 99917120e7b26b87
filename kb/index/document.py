"""A bug as the index holds it."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from ingest.model import Bug
from kb.index.profile import LOG, PROSE, TITLE, Trait, field_traits, profile, run_starts, signature_traits
from kb.index.terms import Hashes, packed_terms, unpacked

INDEX_VERSION = 1
"""Raised whenever the same bug would give another Document."""

ENTRY = np.dtype([("term", "<u4"), ("payload", "<u4")])
"""One term of one bug. The payload is a word's counts, or a trait's kind below its `minute`."""
KIND_BITS = 4

SEGMENT_BITS = 14
"""Postings are kept in rows of one term and 2**14 bugs, so that an addition rewrites little."""

FULL_IMPACT = 30_000
ERROR_CHARS = 250

_THREAD_MARK = 0x5BD1E9955BD1E994
_THREAD_CHARS, _COMMENT_CHARS = 200_000, 5000
"""A longer comment is a log, whose errors are indexed as signatures."""
_FUZZY_ERRORS = 30
_TITLE_SHARE = 0.6
_SHORT_TEXT_PIVOT = 20.0

SUBLINEAR = np.concatenate(([0], 1 + np.log(np.arange(1, 2048)))).astype(np.float32)
"""1 + ln(count), by count."""


@dataclass
class Document:
    hashes: bytes
    """The words, then the traits, then the words that only the comments hold."""
    payloads: bytes
    impacts: bytes
    """Each term's weight in the postings; 0 for none."""
    word_count: int
    trait_count: int
    pairs: bytes
    grams: bytes
    errors: str
    """Lines of `minute signature`, for fuzzy matching."""
    created: float
    closed: float | None


def thread_terms(words: Hashes) -> Hashes:
    """A word in a comment is a term of its own, so that talk does not dilute the reports."""
    return words ^ _THREAD_MARK


def minute(moment: datetime | None) -> int:
    """When a comment's evidence became known, rounded up; 0 is "from the start"."""
    return min(max(int(moment.timestamp() // 60) + 1, 0), 2**28 - 1) if moment else 0


def document(bug: Bug) -> Document:
    text = profile(bug.title or "", bug.description or "")
    minutes = [0, *(minute(comment.created) for comment in bug.comments)]
    traits = {
        h: int(kind) for h, kind in field_traits(bug.title or "", bug.product, bug.components, bug.versions)
    }
    errors = []
    for signature in bug.signatures:
        known = minutes[signature.comment or 0]
        errors.append(f"{known} {' '.join(signature.text[:ERROR_CHARS].split())}")
        for trait, kind in signature_traits(signature):
            traits.setdefault(trait, known << KIND_BITS | kind)
    trait_payloads = np.fromiter(traits.values(), "<u4", len(traits))
    fetches = (trait_payloads & (2**KIND_BITS - 1)) < Trait.PRODUCT
    talk, talk_minutes = _thread_words(bug, minutes, text.words)
    impacts = np.concatenate((_impacts(text.counts), fetches * FULL_IMPACT, np.full(len(talk), FULL_IMPACT)))
    return Document(
        hashes=text.words.tobytes() + np.fromiter(traits, "<i8", len(traits)).tobytes() + talk.tobytes(),
        payloads=text.counts.tobytes() + trait_payloads.tobytes() + talk_minutes.tobytes(),
        impacts=impacts.astype("<u2").tobytes(),
        word_count=len(text.words),
        trait_count=len(traits),
        pairs=text.pairs.tobytes(),
        grams=text.grams.tobytes(),
        errors="\n".join(errors[:_FUZZY_ERRORS]),
        created=bug.created.timestamp() if bug.created else float("nan"),
        closed=bug.closed.timestamp() if bug.closed and bug.resolution else None,
    )


def _impacts(counts: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Length-normalised without IDF, so that a posting never goes stale as other bugs arrive."""
    title = SUBLINEAR[counts[:, TITLE]]
    whole = SUBLINEAR[counts[:, TITLE].astype(np.intp) + counts[:, PROSE] + counts[:, LOG]]
    weights = whole / np.sqrt(whole @ whole + _SHORT_TEXT_PIVOT)
    weights += _TITLE_SHARE * title / np.sqrt(title @ title + 1)
    return np.asarray(np.ceil(weights * FULL_IMPACT), np.float32)


def _thread_words(bug: Bug, minutes: list[int], reported: Hashes) -> tuple[Hashes, NDArray[np.uint32]]:
    texts = [(comment.text, known) for comment, known in zip(bug.comments, minutes[1:], strict=True)]
    texts += [(s.text, 0) for s in bug.signatures if s.comment is None]
    parts, known_at, room = [reported.tobytes()], [0], _THREAD_CHARS
    for text, known in texts:
        read = text[: min(room, _COMMENT_CHARS)]
        parts.append(packed_terms(read, templated=False))
        known_at.append(known)
        room -= len(read)
    terms = unpacked(b"".join(parts))[0]
    order = terms.argsort()
    first = np.minimum.reduceat(order, run_starts(terms[order]).nonzero()[0])
    fresh = first[first >= len(reported)]
    times = np.array(known_at, "<u4").repeat([len(part) // 8 for part in parts])
    return thread_terms(terms[fresh]), times[fresh] << KIND_BITS
