"""Where each error of the query has been seen before: exactly, nearly, or by its inner cause."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from rapidfuzz import fuzz, process

from ingest.logs import Likeness, causes, compare
from ingest.model import Signature
from kb.index.document import ERROR_CHARS
from kb.index.profile import Trait, trait_hash
from kb.index.view import View
from kb.index.writer import Integers
from kb.search.judge.symptoms import is_distinctive
from kb.search.rank.features import Comparison
from kb.search.read.request import identity
from kb.store import identity as references
from kb.store import search_queries
from kb.store.corrections import Corrections

WIDESPREAD = 2
"""This many unrelated families make an error a symptom."""

_VERIFIED_BUGS = 12
_COUNTED_BUGS = 5000
_NEAR_BUGS, _NEAR_RATIO = 6, 70
_ALIKE_RATIO = 60
_COMPARED_SIGNATURES = 300


@dataclass(frozen=True)
class Lookalike:
    """A bug's signature that resembles one of the query's."""

    bug_id: int
    family: int
    sample: str
    comment: int | None
    among: int
    """How many errors the bug shows."""
    likeness: Likeness


@dataclass
class SeenError:
    signature: Signature
    families: set[int] = field(default_factory=set)
    """Those that show the same error."""
    cause_families: dict[str, set[int]] = field(default_factory=dict)
    """Those that show each of its causes, from the whole error inwards."""
    lookalikes: list[Lookalike] = field(default_factory=list)
    marked: int | None = None
    """The bug that a person has said this error means."""

    @property
    def widespread_causes(self) -> list[str]:
        return [cause for cause, families in self.cause_families.items() if len(families) >= WIDESPREAD]

    @property
    def is_generic(self) -> bool:
        widespread = self.widespread_causes
        if self.marked is not None:
            return False
        return len(self.families) >= WIDESPREAD or (
            bool(widespread) and not is_distinctive(self.signature, widespread)
        )

    @property
    def only_holder(self) -> Lookalike | None:
        """The one family that shows this error."""
        same = [other for other in self.lookalikes if other.likeness.same]
        if self.marked is not None:
            return next((other for other in same if other.bug_id == self.marked), None)
        return max(same, key=lambda other: other.likeness.score) if same and len(self.families) == 1 else None

    @property
    def is_telling(self) -> bool:
        """Whether it is enough to name its holder."""
        return self.marked is not None or is_distinctive(self.signature, self.widespread_causes)


def find_errors(
    view: View,
    signatures: Sequence[Signature],
    comparisons: Iterable[Comparison],
    ranked: Collection[int],
    corrections: Corrections,
) -> list[SeenError]:
    """`ranked` bugs are compared with every error; any other is found by the index or by fuzzy matching."""
    errors = [SeenError(signature) for signature in signatures]
    if not errors:
        return []
    wanted = {*ranked, *_by_index(view, errors)}
    for comparison in comparisons:
        owners, ratios = comparison.error_ratios
        for row in ratios:
            near = np.argsort(-row, kind="stable")[:_NEAR_BUGS]
            wanted.update(comparison.ids[owners[near[row[near] >= _NEAR_RATIO]]].tolist())
    _add_lookalikes(view, errors, wanted)
    meanings = {identity(text): key for text, key in corrections.meanings.items() if text}
    for seen in errors if meanings else ():
        key = meanings.get(identity(seen.signature.text))
        found = references.find(view.connection, key, corrections) if key else None
        if found and view.visible[found[0]]:
            seen.marked = found[0]
    return errors


def _by_index(view: View, errors: list[SeenError]) -> set[int]:
    """Count the families behind each cause. Gives the bugs of the errors that few show."""
    parts = [(seen, n, cause) for seen in errors for n, cause in enumerate(causes(seen.signature.text))]
    terms = view.terms(np.array([trait_hash(Trait.CAUSE, cause) for _, _, cause in parts], np.int64))
    holders = view.holders(terms[terms > 0])
    few: set[int] = set()
    for (seen, depth, cause), term in zip(parts, terms.tolist(), strict=True):
        bugs: Integers = holders.get(term, terms[:0])[:_COUNTED_BUGS]
        families = seen.cause_families[cause] = set(view.family[bugs].tolist())
        if depth == 0 and len(bugs) > _VERIFIED_BUGS:
            seen.families |= families
        if len(families) < WIDESPREAD or (depth == 0 and len(bugs) <= _VERIFIED_BUGS):
            few.update(bugs[:_VERIFIED_BUGS].tolist())
    return few


def _add_lookalikes(view: View, errors: list[SeenError], bug_ids: set[int]) -> None:
    rows = search_queries.signatures_before(view.connection, bug_ids, view.cutoff)
    holders: dict[str, list[tuple[int, str, int | None]]] = {}
    shown: Counter[int] = Counter()
    for text, bug_id, sample, comment in rows:
        holders.setdefault(text, []).append((bug_id, sample, comment))
        shown[bug_id] += 1
    texts = list(holders)
    by_cause: dict[str, list[int]] = {}
    for place, text in enumerate(texts):
        for cause in causes(text):
            by_cause.setdefault(cause, []).append(place)
    ratios = process.cdist(
        [seen.signature.text[:ERROR_CHARS] for seen in errors[:_COMPARED_SIGNATURES]],
        [text[:ERROR_CHARS] for text in texts],
        scorer=fuzz.ratio,
        score_cutoff=_ALIKE_RATIO,
    )
    for number, seen in enumerate(errors):
        places = {place for cause in seen.cause_families for place in by_cause.get(cause, ())}
        places.update(np.flatnonzero(ratios[number]).tolist() if number < len(ratios) else ())
        for place in sorted(places):
            likeness = _widened(compare(seen.signature.text, texts[place]), seen)
            for bug_id, sample, comment in holders[texts[place]]:
                other = Lookalike(bug_id, int(view.family[bug_id]), sample, comment, shown[bug_id], likeness)
                seen.lookalikes.append(other)
                if other.likeness.same:
                    seen.families.add(other.family)


def _widened(likeness: Likeness, seen: SeenError) -> Likeness:
    """An error that is all of a bug's inner cause is that bug's error, pasted without its wrapping."""
    if likeness.shared and likeness.shared == next(iter(seen.cause_families)) and not likeness.conflict:
        return Likeness(max(likeness.score, 0.9), same=True)
    return likeness
