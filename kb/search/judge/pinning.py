"""The rules above the ranker: an error that one family alone shows names that family, however old it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ingest.logs.vocabulary import NO_HEADER
from kb.index.view import View
from kb.search.judge.seen_errors import Lookalike, SeenError
from kb.search.rank.ranking import Candidate
from kb.search.read.lines import Line
from kb.search.read.query import Kind
from kb.search.read.request import identity
from kb.store import identity as references
from kb.store.corrections import Corrections

_RANKER_AGREES, _REPORT_AGREES = 0.3, 0.6
"""Among several errors, a shared one is mostly incidental unless the ranker leans towards its bug too."""
_FEW_ERRORS = 4
_UNSURE, _BY_RULE, _BY_MARK = 0.3, 0.8, 0.99


@dataclass
class Finding:
    candidate: Candidate
    kind: Kind
    lines: Sequence[Line] = ()
    """Of the log that found it."""
    pinned: bool = False
    sure: bool = False


def apply_marks(view: View, errors_seen: Sequence[SeenError], corrections: Corrections) -> None:
    meanings = {identity(text): key for text, key in corrections.meanings.items() if text}
    for seen in errors_seen if meanings else ():
        key = meanings.get(identity(seen.signature.text))
        found = references.find(view.connection, key, corrections) if key else None
        if found and view.visible[found[0]]:
            seen.marked = found[0]


def pin_holders(best: dict[int, Finding], errors_seen: Sequence[SeenError], about_errors: bool) -> None:
    """`best` is by family. `about_errors` says that the request holds little but its errors."""
    held: dict[int, list[tuple[SeenError, Lookalike]]] = {}
    for seen in errors_seen:
        if (holder := seen.only_holder) and not seen.is_generic:
            held.setdefault(holder.family, []).append((seen, holder))
    alone = about_errors and len(errors_seen) == 1
    for family, errors in held.items():
        finding = best.setdefault(family, Finding(Candidate(errors[0][1].bug_id, family, 0.0), "log"))
        confidence = finding.candidate.confidence
        telling = [(seen, holder) for seen, holder in errors if _is_telling(seen, alone)]
        if any(seen.marked is not None for seen, _ in errors):
            floor = _BY_MARK
        elif _suffice(telling, confidence, about_errors, alone):
            floor = _BY_RULE
        elif alone or (telling and about_errors):
            floor = _UNSURE
        else:
            continue
        finding.sure, finding.pinned = floor > _UNSURE, floor > _UNSURE or alone
        finding.candidate = replace(finding.candidate, confidence=floor + (1 - floor) * confidence)


def _is_telling(seen: SeenError, alone: bool) -> bool:
    """A trace without an exception is most often an idle thread in a dump."""
    return seen.is_telling and (alone or not seen.signature.text.startswith(NO_HEADER))


def _suffice(
    telling: list[tuple[SeenError, Lookalike]], confidence: float, about_errors: bool, alone: bool
) -> bool:
    if not telling or alone:
        return bool(telling)
    if not about_errors and all(seen.signature.file is None for seen, _ in telling):
        return confidence >= _REPORT_AGREES
    return confidence >= _RANKER_AGREES or len(telling) > 1 or telling[0][1].among <= _FEW_ERRORS
