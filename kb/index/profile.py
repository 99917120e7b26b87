"""What is compared of a text. A query and a stored bug both become a Profile, by the same code."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ingest.logs import causes, split_prose
from ingest.model import Signature
from ingest.versions import parse_version
from kb.index.terms import Hashes, packed_terms, term_hash, unpacked

TITLE, PROSE, LOG, FLAGS = range(4)
"""The columns of `Profile.counts`. FLAGS holds the word's sort, and LEADS if it opens the report."""
LEADS = 4

PAIR_BITS = 20
"""Two reports of usual length then seem to share a pair by chance once in sixty times."""

_LEAD_TERMS = 30
_PAIR_TERMS = 700
_TEXT_CHARS = 200_000
_TITLE_CHARS = 1000
_TOP_FRAMES = 3


class Trait(IntEnum):
    """Kinds of term that are not words. The last three are hints, which never fetch a bug."""

    SIGNATURE = 0
    CAUSE = 1
    FRAME = 2
    TOP_FRAME = 3
    TITLE = 4
    PRODUCT = 5
    COMPONENT = 6
    VERSION = 7
    RELEASE = 8


@lru_cache(maxsize=20_000)
def trait_hash(kind: Trait, text: str) -> int:
    return term_hash(f"{kind.name} {text}")


@dataclass(frozen=True)
class Profile:
    words: Hashes
    """Distinct and sorted."""
    counts: NDArray[np.uint8]
    pairs: NDArray[np.uint32]
    """Hashes of neighbouring words, distinct and sorted."""


def profile(title: str, text: str) -> Profile:
    return profiles([title], [text])[0]


def profiles(titles: Sequence[str], texts: Sequence[str]) -> list[Profile]:
    """Each step is taken for all texts before the next, which keeps its code in the processor's caches."""
    titles = [title[:_TITLE_CHARS] for title in titles]
    parts = [split_prose(text[:_TEXT_CHARS]) for text in texts]
    fields = [
        (packed_terms(title), packed_terms(prose), packed_terms(_each_line_once(log), templated=False))
        for title, (prose, log) in zip(titles, parts, strict=True)
    ]
    return [*map(_counted, fields)]


def _each_line_once(log: str) -> str:
    return "\n".join(dict.fromkeys(log.splitlines()))


def _counted(fields: Sequence[bytes]) -> Profile:
    terms, sorts = unpacked(b"".join(fields))
    title_end = len(fields[TITLE]) // 8
    prose_end = title_end + len(fields[PROSE]) // 8
    words = _distinct(terms)
    rows = words.searchsorted(terms) * 4
    cells = rows.copy()
    cells[title_end:prose_end] += PROSE
    cells[prose_end:] += LOG
    counts = np.minimum(np.bincount(cells, minlength=len(words) * 4), 255).astype(np.uint8)
    flags = rows + FLAGS
    counts[flags] = sorts
    counts[flags[: title_end + _LEAD_TERMS]] |= LEADS
    opening = np.concatenate((terms[: min(prose_end, _PAIR_TERMS)], terms[prose_end:][:_PAIR_TERMS]))
    return Profile(words, counts.reshape(-1, 4), _distinct(word_pairs(opening)))


def run_starts(ordered: NDArray[Any]) -> NDArray[np.bool_]:
    """Which values differ from the one before."""
    starts = np.empty(len(ordered), bool)
    starts[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def _distinct(values: NDArray[Any]) -> NDArray[Any]:
    """As `np.unique`, which takes several times as long on short arrays."""
    ordered = values.copy()
    ordered.sort()
    return ordered[run_starts(ordered)]


def word_pairs(terms: Hashes) -> NDArray[np.uint32]:
    return ((terms[:-1] * 31 + terms[1:]) >> 16).astype(np.uint32) % np.uint32(2**PAIR_BITS)


def signature_traits(signature: Signature) -> list[tuple[int, Trait]]:
    """The whole error first."""
    parts = causes(signature.text) or [signature.text]
    found = [(Trait.SIGNATURE, parts[0]), *((Trait.CAUSE, part) for part in parts)]
    found += [(Trait.FRAME, frame) for frame in signature.frames]
    found += [(Trait.TOP_FRAME, frame) for frame in signature.frames[:_TOP_FRAMES]]
    return [(trait_hash(kind, text), kind) for kind, text in found]


def field_traits(
    title: str, product: str | None, components: Iterable[str], versions: Sequence[str]
) -> list[tuple[int, Trait]]:
    releases = [str(parsed.release) for version in versions if (parsed := parse_version(version))]
    values = {
        Trait.TITLE: [title],
        Trait.PRODUCT: [product or ""],
        Trait.COMPONENT: components,
        Trait.VERSION: versions,
        Trait.RELEASE: releases,
    }
    return [
        (trait_hash(kind, " ".join(value.casefold().split())), kind)
        for kind, texts in values.items()
        for value in texts
        if value.strip()
    ]
