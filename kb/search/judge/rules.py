"""Every rule that changes a confidence or a verdict, in the order in which they apply."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ingest.logs.vocabulary import NO_HEADER
from kb.errors import AmbiguousBugError
from kb.search.judge import evidence
from kb.search.judge.case import Candidate, Case
from kb.search.rank.features import is_stale
from kb.search.read.query import Kind
from kb.search.read.request import identity
from kb.store import identity as references

KNOWN: dict[Kind, float] = {"report": 0.75, "text": 0.75, "log": 0.76, "error": 0.75, "title": 0.78}
RELATED: dict[Kind, float] = {"report": 0.12, "text": 0.12, "log": 0.107, "error": 0.095, "title": 0.089}
"""Both are confidences. One line gives less to go on, so its right answers get lower ones."""

SYMPTOM, DOUBTFUL, CERTAIN = 0.25, 0.5, 0.99
"""The confidences at which rules leave a family."""

TELLING, STOCK = 0.5, 0.3
"""How much an error says."""

ENOUGH_RIVALS = 150
SAME_GIST = 0.85
COPY = 0.97
SOME_LIKENESS = 0.15

_LIKENESSES = ("same_error", "same_cause", "frames_from_top", "error_quoted", "reworded_error")


@dataclass(frozen=True)
class Rule:
    name: str
    stage: Literal["order", "verdict"]
    apply: Callable[[Case], None]
    reason: str


def _few_bugs(case: Case) -> None:
    ceiling = 1.0
    for c in case.candidates:
        if c.standing and (rivals := c.standing.comparison.shortlist.rivals / ENOUGH_RIVALS) < 1:
            by_words = max(c.feature("gist"), c.feature("body_body") ** 2) / SAME_GIST
            by_errors = max(c.feature("same_error") / TELLING, 0.6 * max(map(c.feature, _LIKENESSES)))
            own = rivals**2 + 0.95 * min(max(by_words, by_errors), 1) ** 3 * c.standing.share
            ceiling = c.confidence = min(c.confidence, own, ceiling if c.standing.row else 1)


def _lesser_passage(case: Case) -> None:
    for candidate in case.candidates:
        candidate.confidence *= candidate.query.weight if candidate.query else 1


def _word_for_word(case: Case) -> None:
    for compared in case.comparisons:
        features, kind = compared.features, compared.terms.query.kind
        chosen, floor = features["same_title"] > 0, DOUBTFUL
        if kind == "report":
            chosen &= (features["whole"] >= COPY) & (features["body_body"] > 0)
            floor = KNOWN[kind]
        elif not chosen.any() and len(compared.terms.profile.pairs) >= 3 and not case.errors.all:
            chosen = features["pairs_covered"] > 1 - 1e-6
        found = [compared.ids[place] for place in np.flatnonzero(chosen)]
        if len(families := set(case.view.family[found].tolist())) == 1 or (families and kind == "title"):
            for candidate in [case.candidate(int(bug_id)) for bug_id in found[-3:]]:
                candidate.leads = True
                candidate.confidence = max(candidate.confidence, floor / len(families))


def _same_error(case: Case) -> None:
    # A short log gives the ranker more to go on than its error, unless the dates say nothing.
    if len(case.errors.all) != 1 or ([q.kind for q in case.queries] == ["log"] and not is_stale(case.view)):
        return
    if case.about_errors and (error := case.errors.all[0]).telling >= TELLING:
        for candidate in case.candidates:
            candidate.leads |= candidate.family in error.families


def _only_holder(case: Case) -> None:
    for c in case.candidates if case.about_errors and is_stale(case.view) else ():
        whole = c.feature("only_holder") >= TELLING and c.feature("errors_explained") >= 0.5
        wrapped = c.feature("same_rare_cause") >= TELLING and len(case.errors.all) == 1
        if (whole or wrapped) and c.is_first_of_its_query:
            c.confidence = max(c.confidence, _least_known(case))


def _named(case: Case) -> None:
    text = f"{case.request.title} {case.request.text}".strip()
    if 0 < len(text.split()) <= 2 and (bug_id := _visible_bug(case, text)):
        candidate = case.candidate(bug_id)
        candidate.bug_id, candidate.standing, candidate.is_named = bug_id, None, True
        for other in case.candidates:
            other.confidence = min(other.confidence, DOUBTFUL)
        _put_first(case, candidate, DOUBTFUL)


def _marked(case: Case) -> None:
    meanings = {identity(text): key for text, key in case.corrections.meanings.items() if text}
    for error in case.errors.all if meanings else ():
        if (key := meanings.get(identity(error.signature.text))) and (bug_id := _visible_bug(case, key)):
            candidate = case.candidate(bug_id)
            candidate.verdict = "known"
            _put_first(case, candidate, CERTAIN)


def _visible_bug(case: Case, reference: str) -> int | None:
    with suppress(AmbiguousBugError):
        found = references.find(case.view.connection, reference, case.corrections)
        return found[0] if found and case.view.visible[found[0]] else None
    return None


def _put_first(case: Case, candidate: Candidate, confidence: float) -> None:
    for other in case.candidates:
        other.leads = other.verdict == "known"
    candidate.leads, candidate.confidence = True, confidence


def _undecided(case: Case) -> list[Candidate]:
    return [c for c in case.candidates if c.verdict == "new" and not c.is_named]


def _least_known(case: Case) -> float:
    return KNOWN[case.queries[0].kind]


def _least_related(case: Case) -> float:
    return RELATED[case.queries[0].kind]


def _found_by_errors(case: Case) -> list[Candidate]:
    """Those for which the request's errors have to speak, as it says nothing else that fits them."""
    undecided = _undecided(case) if case.about_errors and case.errors.all else []
    return [c for c in undecided if case.is_log or c.feature("title_title") < evidence.ALIKE_TITLE]


def _no_failure(case: Case) -> None:
    undecided = _undecided(case) if case.is_log and not case.errors.all else []
    # Where the bug's own log shows no error either, these lines may be all that the failure prints.
    is_context = bool(undecided) and any(s.comment == 0 for s in case.bug(undecided[0]).signatures)
    for candidate in undecided:
        candidate.confidence *= _least_related(case) if is_context else DOUBTFUL


def _only_stock(case: Case) -> None:
    if all(error.telling < STOCK for error in case.errors.all):
        for candidate in _found_by_errors(case):
            if candidate.confidence >= _least_related(case) or case.lookalikes(candidate):
                candidate.verdict, candidate.confidence = "generic", min(candidate.confidence, SYMPTOM)


def _unproven(case: Case) -> None:
    for candidate in _found_by_errors(case):
        lacking = candidate.feature("more_telling_error") > 0 and candidate.feature("same_error") < STOCK
        # A trace without an exception is most often an idle thread in a dump.
        idle = [e.signature.text.startswith(NO_HEADER) for e, _ in case.lookalikes(candidate)]
        lacking |= bool(idle) and all(idle) and len(case.errors.all) > len(idle)
        if lacking or max(map(candidate.feature, _LIKENESSES)) < SOME_LIKENESS:
            candidate.confidence = min(candidate.confidence, DOUBTFUL)


def _contradiction(case: Case) -> None:
    for candidate in _undecided(case):
        if candidate.confidence > DOUBTFUL and evidence.contradicts(case, candidate):
            candidate.confidence = DOUBTFUL


def _known(case: Case) -> None:
    for c in _undecided(case):
        is_best = c is case.candidates[0] or c.is_first_of_its_query
        if is_best and c.confidence >= _least_known(case):
            c.verdict = "known"
    # The verdict speaks of the first match, so an earlier rule's choice gives way.
    case.candidates.sort(key=lambda c: c.verdict != "known")


def _related(case: Case) -> None:
    for c in (c for c in case.candidates if c.verdict == "new"):
        shares = max(c.feature("same_error"), c.feature("same_cause")) >= TELLING
        if shares or c.confidence >= _least_related(case):
            c.verdict = "related"


def _regression(case: Case) -> None:
    hints = case.request.hints
    for c in case.candidates:
        if c.verdict == "known" and case.families[c.bug_id].has_fix(hints.version, hints.product_of_version):
            c.verdict = "regression"


RULES = (
    Rule("few-bugs", "order", _few_bugs, "Among a few bugs one always stands out, however little it shares."),
    Rule("word-for-word", "order", _word_for_word, "The bug that has the query word for word goes first."),
    Rule("lesser-passage", "order", _lesser_passage, "A passage counts by how well some bug fits it."),
    Rule("same-error", "order", _same_error, "The bugs that show the one telling error go first."),
    Rule(
        "only-holder", "order", _only_holder, "Where dates say nothing, a telling error names its one family."
    ),
    Rule("named", "order", _named, "The query is this bug's id or address, which may be chance."),
    Rule("marked", "order", _marked, "A person has said that this error means this bug."),
    Rule("no-failure", "verdict", _no_failure, "A log without errors may well be a healthy one."),
    Rule("only-stock", "verdict", _only_stock, "A line that any failure prints names no bug."),
    Rule("unproven", "verdict", _unproven, "The bug shows nothing like the telling error."),
    Rule("contradiction", "verdict", _contradiction, "Texts that look alike differ in a code or a number."),
    Rule("known", "verdict", _known, "Fresh reports seldom get this far."),
    Rule("related", "verdict", _related, "A possible family, or one with the same error, is worth reading."),
    Rule("regression", "verdict", _regression, "The asker's release holds the fix."),
)
