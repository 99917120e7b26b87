"""Where each error of the request has been seen before: exactly, nearly, or by its inner cause."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from rapidfuzz import fuzz, process

from ingest.logs import Likeness, causes, compare, informativeness
from ingest.logs.vocabulary import FRAME_SEPARATOR, NO_HEADER
from ingest.model import Signature
from ingest.runs import TELLING
from kb.index.document import ERROR_CHARS
from kb.index.profile import Trait, trait_hash
from kb.index.view import View
from kb.store import search_queries

_VERIFIED_BUGS, _COUNTED_BUGS = 12, 5000
_LISTED_BUGS = 25
_ALIKE_RATIO = 60
_COMPARED_ERRORS = 300
_WHOLE_CAUSE = 0.9


@dataclass(frozen=True)
class Lookalike:
    """A bug's signature that resembles one of the request's."""

    bug_id: int
    family: int
    text: str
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
    showing: dict[int, int] = field(default_factory=dict)
    """By family, a bug that shows the error or a cause of it. Those with the whole error come first."""
    lookalikes: list[Lookalike] = field(default_factory=list)

    @cached_property
    def telling(self) -> float:
        """How much it says in any tracker, from 0 for a stock line to 1."""
        return informativeness(self.signature)

    def shown_in(self, other: Lookalike) -> float | None:
        """How much the part says that the other signature shows of this error. None if it is another error.

        One error may stand under different wrappers, but two traces must agree in their frames as well.
        """
        likeness = other.likeness
        if likeness.same:
            lacks_first_line = other.text.startswith(NO_HEADER)
            return min(self.telling, informativeness(other.text)) if lacks_first_line else self.telling
        are_traces = FRAME_SEPARATOR in self.signature.text and FRAME_SEPARATOR in other.text
        if likeness.conflict or are_traces or not likeness.shared:
            return None
        # A cause is kept in lower case, which hides the names in it. The bug's whole text does not.
        is_whole = likeness.shared == causes(other.text)[0]
        telling = min(self.telling, informativeness(other.text if is_whole else likeness.shared))
        return telling if is_whole or telling >= TELLING else None

    def is_shown_by(self, family: int) -> bool:
        own = (other for other in self.lookalikes if other.family == family)
        return family in self.families or any((self.shown_in(other) or 0) >= TELLING for other in own)


class SeenErrors:
    """The request's errors, by their text. A bug is compared with all of them, once."""

    def __init__(self, view: View, signatures: Sequence[Signature]) -> None:
        self._view = view
        self._compared: set[int] = set()
        self.of_bugs: dict[int, list[tuple[str, int | None]]] = {}
        """The text and the comment of every signature of the bugs that were compared."""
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
            for bug_id in bugs[::-1][:_LISTED_BUGS].tolist():
                error.showing.setdefault(int(view.family[bug_id]), bug_id)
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
            self.of_bugs.setdefault(bug_id, []).append((text, comment))
        for error, text in self._resembling(list(holders)):
            likeness = compare(error.signature.text, text)
            # An error that is all of a bug's inner cause is that bug's error, pasted without its wrapping.
            if likeness.shared == next(iter(error.cause_families)) and not likeness.conflict:
                likeness = Likeness(max(likeness.score, _WHOLE_CAUSE), same=True)
            for bug_id, *where in holders[text]:
                family = int(self._view.family[bug_id])
                error.lookalikes.append(Lookalike(bug_id, family, text, *where, shown[bug_id], likeness))  # type: ignore[call-arg, arg-type]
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
