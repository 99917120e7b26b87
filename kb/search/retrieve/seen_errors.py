"""Where each error of the request has been seen before: exactly, nearly, or by its inner cause."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from rapidfuzz import fuzz, process

from ingest.logs import Likeness, causes, compare, informativeness
from ingest.model import Signature
from kb.index.document import ERROR_CHARS
from kb.index.profile import Trait, trait_hash
from kb.index.view import View
from kb.store import search_queries

_VERIFIED_BUGS, _COUNTED_BUGS = 12, 5000
_ALIKE_RATIO = 60
_COMPARED_ERRORS = 300
_WHOLE_CAUSE = 0.9


@dataclass(frozen=True)
class Lookalike:
    """A bug's signature that resembles one of the request's."""

    bug_id: int
    family: int
    sample: str
    comment: int | None
    position: int
    """Among the bug's signatures, from 0."""
    among: int
    """How many signatures the bug has."""
    likeness: Likeness


@dataclass
class SeenError:
    signature: Signature
    families: set[int] = field(default_factory=set)
    """Those that show the same error."""
    cause_families: dict[str, set[int]] = field(default_factory=dict)
    """Those that show each of its causes, from the whole error inwards."""
    lookalikes: list[Lookalike] = field(default_factory=list)

    @cached_property
    def telling(self) -> float:
        """How much it says in any tracker, from 0 for a stock line to 1."""
        return informativeness(self.signature)


class SeenErrors:
    """The request's errors, by their text. A bug is compared with all of them, once."""

    def __init__(self, view: View, signatures: Sequence[Signature]) -> None:
        self._view = view
        self._compared: set[int] = set()
        self.by_text = {signature.text: SeenError(signature) for signature in signatures}
        self.all = list(self.by_text.values())
        if self.all:
            self.compare_with(self._count_holders())

    def _count_holders(self) -> set[int]:
        """Count the families behind each cause. Gives the bugs of the errors that few show."""
        view = self._view
        parts = [(e, depth, cause) for e in self.all for depth, cause in enumerate(causes(e.signature.text))]
        terms = view.terms(np.array([trait_hash(Trait.CAUSE, cause) for _, _, cause in parts], np.int64))
        holders = view.holders(terms[terms > 0])
        few: set[int] = set()
        for (error, depth, cause), term in zip(parts, terms.tolist(), strict=True):
            bugs = holders.get(term, terms[:0])[-_COUNTED_BUGS:]
            families = error.cause_families[cause] = set(view.family[bugs].tolist())
            if depth == 0 and len(bugs) > _VERIFIED_BUGS:
                error.families |= families
            if len(families) == 1 or (depth == 0 and len(bugs) <= _VERIFIED_BUGS):
                few.update(bugs[:_VERIFIED_BUGS].tolist())
        return few

    def compare_with(self, bug_ids: Iterable[int]) -> None:
        """Add these bugs' lookalikes to the errors."""
        new = set(bug_ids) - self._compared
        if not new or not self.all:
            return
        self._compared |= new
        holders: dict[str, list[tuple[int, str, int | None, int]]] = {}
        shown: Counter[int] = Counter()
        rows = search_queries.signatures_before(self._view.connection, new, self._view.cutoff)
        for text, bug_id, sample, comment in rows:
            holders.setdefault(text, []).append((bug_id, sample, comment, shown[bug_id]))
            shown[bug_id] += 1
        for error, text in self._resembling(list(holders)):
            likeness = compare(error.signature.text, text)
            # An error that is all of a bug's inner cause is that bug's error, pasted without its wrapping.
            if likeness.shared == next(iter(error.cause_families)) and not likeness.conflict:
                likeness = Likeness(max(likeness.score, _WHOLE_CAUSE), same=True)
            for bug_id, *where in holders[text]:
                family = int(self._view.family[bug_id])
                error.lookalikes.append(Lookalike(bug_id, family, *where, shown[bug_id], likeness))  # type: ignore[call-arg, arg-type]
                if likeness.same:
                    error.families.add(family)

    def _resembling(self, texts: list[str]) -> Iterable[tuple[SeenError, str]]:
        by_cause: dict[str, list[int]] = {}
        for place, text in enumerate(texts):
            for cause in causes(text):
                by_cause.setdefault(cause, []).append(place)
        ratios = process.cdist(
            [error.signature.text[:ERROR_CHARS] for error in self.all[:_COMPARED_ERRORS]],
            [text[:ERROR_CHARS] for text in texts],
            scorer=fuzz.ratio,
            score_cutoff=_ALIKE_RATIO,
        )
        for number, error in enumerate(self.all):
            places = {place for cause in error.cause_families for place in by_cause.get(cause, ())}
            places.update(np.flatnonzero(ratios[number]).tolist() if number < len(ratios) else ())
            yield from ((error, texts[place]) for place in sorted(places))
