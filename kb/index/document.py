"""A bug as the index holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from ingest.fields import kind_of
from ingest.model import Bug
from kb.index.profile import Profile, field_traits, profiles, run_starts, signature_traits
from kb.index.terms import Hashes, packed_terms, unpacked

INDEX_VERSION = 2
"""Raised whenever the same bug would give another Document."""

KIND_BITS = 4
"""A term's payload is a word's counts, or a trait's kind below its `minute`."""

FULL_IMPACT = 30_000
ERROR_CHARS = 250

_THREAD_MARK = 0x5BD1E9955BD1E994
_THREAD_CHARS, _COMMENT_CHARS = 200_000, 5000
"""A longer comment is a log, whose errors are indexed as signatures."""

SUBLINEAR = np.concatenate(([0], 1 + np.log(np.arange(1, 2048)))).astype(np.float32)
"""1 + ln(count), by count."""


@dataclass
class Document:
    hashes: bytes
    """The words, then the traits, then the words that only the comments hold."""
    payloads: bytes
    sizes: tuple[int, int, int]
    pairs: bytes
    created: float
    closed: float | None


def thread_terms(words: Hashes) -> Hashes:
    """A word in a comment is a term of its own, so that talk does not dilute the reports."""
    return words ^ _THREAD_MARK


def minute(moment: datetime | None) -> int:
    """When a comment's evidence became known, rounded up; 0 is "from the start"."""
    return min(max(int(moment.timestamp() // 60) + 1, 0), 2**28 - 1) if moment else 0


def documents_of(bugs: Sequence[Bug]) -> list[Document]:
    reports = profiles([bug.title or "" for bug in bugs], [*map(_report, bugs)])
    minutes = [[0, *(minute(comment.created) for comment in bug.comments)] for bug in bugs]
    talks = [*map(_talk, bugs, minutes)]
    traits = [*map(_traits, bugs, minutes)]
    return [*map(_document, bugs, reports, traits, talks)]


def _report(bug: Bug) -> str:
    crashes = [field.text for field in bug.fields if kind_of(field.name) == "crash signature"]
    return "\n".join([bug.description or "", *crashes])


def _traits(bug: Bug, minutes: list[int]) -> dict[int, int]:
    """The payload of each."""
    traits = {
        h: int(kind) for h, kind in field_traits(bug.title or "", bug.product, bug.components, bug.versions)
    }
    for signature in bug.signatures:
        known = minutes[signature.comment or 0]
        for trait, kind in signature_traits(signature):
            traits.setdefault(trait, known << KIND_BITS | kind)
    return traits


def _document(bug: Bug, text: Profile, traits: dict[int, int], said: list[tuple[bytes, int]]) -> Document:
    trait_payloads = np.fromiter(traits.values(), "<u4", len(traits))
    talk, talk_minutes = _thread_words(said, text.words)
    return Document(
        hashes=text.words.tobytes() + np.fromiter(traits, "<i8", len(traits)).tobytes() + talk.tobytes(),
        payloads=text.counts.tobytes() + trait_payloads.tobytes() + talk_minutes.tobytes(),
        sizes=(len(text.words), len(traits), len(talk)),
        pairs=text.pairs.tobytes(),
        created=bug.created.timestamp() if bug.created else float("nan"),
        closed=bug.closed.timestamp() if bug.closed and bug.resolution else None,
    )


def _talk(bug: Bug, minutes: list[int]) -> list[tuple[bytes, int]]:
    """The terms of each text beside the report, and when it became known."""
    texts = [(comment.text, known) for comment, known in zip(bug.comments, minutes[1:], strict=True)]
    texts += [(field.text, minute(bug.closed)) for field in bug.fields]
    texts += [(s.text, 0) for s in bug.signatures if s.comment is None]
    said, room = [], _THREAD_CHARS
    for text, known in texts:
        read = text[: min(room, _COMMENT_CHARS)]
        said.append((packed_terms(read, templated=False), known))
        room -= len(read)
    return said


def _thread_words(said: list[tuple[bytes, int]], reported: Hashes) -> tuple[Hashes, NDArray[np.uint32]]:
    if not said:
        return reported[:0], np.zeros(0, "<u4")
    parts, known_at = zip((reported.tobytes(), 0), *said, strict=True)
    terms = unpacked(b"".join(parts))[0]
    order = terms.argsort()
    first = np.minimum.reduceat(order, run_starts(terms[order]).nonzero()[0])
    fresh = first[first >= len(reported)]
    times = np.array(known_at, "<u4").repeat([len(part) // 8 for part in parts])
    return thread_terms(terms[fresh]), times[fresh] << KIND_BITS
