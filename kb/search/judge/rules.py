"""Every rule that changes a confidence or a verdict, in the order in which they apply."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ingest.logs.vocabulary import exception_in
from ingest.runs import SAYS_SOMETHING, TELLING
from ingest.runs.identity import has_telling_message, is_distinctive
from ingest.runs.naming import is_called
from kb.errors import AmbiguousBugError
from kb.search.judge import evidence, named_tests
from kb.search.judge.case import Candidate, Case
from kb.search.read.request import failure_asked, identity
from kb.store import failure_lines, names
from kb.store import identity as references

KNOWN, KNOWN_BY_WORDS, RELATED = 0.75, 0.8, 0.12
"""The confidences from which the verdicts start. Words prove less than an error that both show."""
SYMPTOM, DOUBTFUL, CERTAIN = 0.25, 0.5, 0.99
"""The confidences at which rules leave a family."""

VERY_TELLING = 0.8
"""An error says this much with seven words of its own."""
AS_GOOD = 0.1
"""Errors cannot tell two bugs apart whose chances are this close."""
COPY = 0.97
"""The cosine from which two reports are one."""
PHRASE_PAIRS = 3
"""From so many pairs of neighbouring words, a phrase is seldom shared by chance."""
LEAST_EXPLAINED = 0.3
"""The share of the query's errors that a bug must show for its words to count in full."""
DISTANT_LINES = 4
"""So many minor lines later, the same error has often found another cause."""


@dataclass(frozen=True)
class Rule:
    name: str
    stage: Literal["order", "verdict"]
    apply: Callable[[Case], None]
    reason: str


def _same_failure(case: Case) -> None:
    for comparison in case.comparisons:
        ranked = [c for c in case.candidates if c.standing and c.standing.comparison is comparison]
        proven = [(c, c.proof.chance) for c in ranked if c.proof and c.proof.shared.telling >= TELLING]
        best = max((chance for _, chance in proven), default=0)
        if best < DOUBTFUL:
            continue
        # The ranker knows each bug's age, state and release, so it chooses among equals.
        first = next(candidate for candidate, chance in proven if chance >= best - AS_GOOD)
        first.confidence = max(first.confidence, best)
        for candidate, chance in proven:
            if candidate is not first:
                candidate.confidence = min(max(candidate.confidence, chance), first.confidence - 1e-6)


def _main_error(case: Case) -> None:
    for candidate in case.candidates:
        shared = candidate.proof.shared if candidate.proof else None
        if shared and shared.is_main_error and shared.telling >= VERY_TELLING:
            candidate.confidence = max(candidate.confidence, KNOWN)


def _word_for_word(case: Case) -> None:
    for compared in case.comparisons:
        features, kind = compared.features, compared.terms.query.kind
        chosen, floor = features["same_title"] > 0, DOUBTFUL
        if kind == "report":
            chosen &= (features["whole"] >= COPY) & (features["body_body"] > 0)
            floor = KNOWN_BY_WORDS
        elif not chosen.any() and not case.errors.all:
            if len(compared.terms.profile.pairs) >= PHRASE_PAIRS:
                chosen = features["quoted"] > 1 - 1e-6
            elif kind == "title":
                has_words = features["holds_all_words"] > 0
                is_alone = len(set(case.view.family[compared.ids[has_words]].tolist())) == 1
                chosen, floor = has_words & is_alone, RELATED
        found = compared.ids[np.flatnonzero(chosen)].tolist()
        families = set(case.view.family[found].tolist())
        if len(families) == 1 or (families and kind == "title"):
            for candidate in map(case.candidate, found[-3:]):
                candidate.leads = True
                candidate.confidence = max(candidate.confidence, floor / len(families))
                if len(families) > 1:
                    candidate.confidence = min(candidate.confidence, DOUBTFUL)


def _lesser_passage(case: Case) -> None:
    for candidate in case.candidates:
        candidate.confidence *= candidate.query.weight if candidate.query else 1


def _name_alone(case: Case) -> None:
    for candidate in case.candidates if case.request.is_name else ():
        candidate.confidence *= DOUBTFUL


def _about_the_test(case: Case) -> None:
    test = case.request.test
    for bug_id, bug in named_tests.open_bugs_about(case, test) if test else ():
        candidate = case.candidate(bug_id)
        if named_tests.fails_otherwise(case, bug):
            for same in (c for c in case.candidates if c.family == candidate.family):
                same.confidence = min(max(same.confidence, RELATED), DOUBTFUL)
        elif not any(c.proof and c.confidence >= KNOWN for c in case.candidates):  # An error proves more.
            _settle(case, candidate, max(candidate.confidence, KNOWN))


def _symptom(case: Case) -> None:
    if case.request.test or not (case.about_errors and case.errors.all and _is_all_stock(case)):
        return
    by_errors = {candidate.family for candidate in _found_by_errors(case)}
    if any(c.confidence >= RELATED and c.family not in by_errors for c in case.candidates):
        return  # The title says more than the errors do.
    showing: set[int] = set()
    for error in case.errors.all:
        showing.update(error.families, *error.cause_families.values())
        for bug_id in error.showing.values():
            case.candidate(bug_id)
    for candidate in case.candidates:
        candidate.shows_symptom = candidate.family in showing or candidate.feature("quoted") > 1 - 1e-6
    if any(candidate.shows_symptom for candidate in case.candidates):
        case.candidates = [c for c in case.candidates if c.shows_symptom or c.leads]


def _named(case: Case) -> None:
    text = f"{case.request.title} {case.request.text}".strip()
    named = names.resolve(case.view.connection, text, case.corrections)
    is_clear = named and named.keys and (named.kind != "bug" or len(named.keys) == 1)
    if named and is_clear and (bug_id := _visible_bug(case, named.keys[0])):
        candidate = case.candidate(bug_id)
        candidate.bug_id, candidate.standing, candidate.is_named = bug_id, None, True
        for other in case.candidates:
            other.confidence = min(other.confidence, DOUBTFUL)
        _put_first(case, candidate, DOUBTFUL)


def _marked(case: Case) -> None:
    meanings = {identity(text): key for text, key in case.corrections.meanings.items() if text}
    for error in case.errors.all if meanings else ():
        if (key := meanings.get(identity(error.signature.text))) and (bug_id := _visible_bug(case, key)):
            _settle(case, case.candidate(bug_id), CERTAIN)


def _identified(case: Case) -> None:
    is_marked = any(c.verdict == "known" and c.confidence == CERTAIN for c in case.candidates)
    if is_marked or not (failure := failure_asked(case.request, case.is_log)):
        return
    connection = case.view.connection
    holders = list(
        filter(case.view.visible.item, failure_lines.holders(connection, failure, case.view.cutoff))
    )
    if holders:
        candidate = case.candidate(failure_lines.open_first(connection, holders)[0])
        for other in case.candidates:
            other.verdict, other.confidence = "new", min(other.confidence, DOUBTFUL)
        candidate.is_identified = True
        _settle(case, candidate, CERTAIN)


def _marked_test(case: Case) -> None:
    test = case.request.test
    for name, key in case.corrections.tests.items():
        if test and is_called(test, name) and (bug_id := _visible_bug(case, key)):
            _settle(case, case.candidate(bug_id), CERTAIN)


def _visible_bug(case: Case, reference: str) -> int | None:
    with suppress(AmbiguousBugError):
        found = references.find(case.view.connection, reference, case.corrections)
        return found[0] if found and case.view.visible[found[0]] else None
    return None


def _settle(case: Case, candidate: Candidate, confidence: float) -> None:
    """Make the family known and first, whatever the models say."""
    candidate.verdict = "known"
    _put_first(case, candidate, confidence)


def _put_first(case: Case, candidate: Candidate, confidence: float) -> None:
    for other in case.candidates:
        other.leads = other.verdict == "known"
    candidate.leads, candidate.confidence = True, confidence


def _undecided(case: Case) -> list[Candidate]:
    return [c for c in case.candidates if c.verdict == "new" and not c.is_named]


def _found_by_errors(case: Case) -> list[Candidate]:
    """Those for which the request's errors have to speak, as it says nothing else that fits them."""
    undecided = _undecided(case) if case.about_errors and case.errors.all else []
    return [c for c in undecided if case.is_log or c.feature("title_title") < evidence.ALIKE_TITLE]


def _is_all_stock(case: Case) -> bool:
    return all(error.telling < SAYS_SOMETHING for error in case.errors.all)


def _is_healthy_log(case: Case) -> bool:
    return case.is_log and not case.errors.all and not exception_in(case.request.text)


def _no_failure(case: Case) -> None:
    undecided = _undecided(case) if _is_healthy_log(case) else []
    # Where the bug's own log shows no error either, these lines may be all that the failure prints.
    is_context = bool(undecided) and any(s.comment == 0 for s in case.bug(undecided[0]).signatures)
    for candidate in undecided:
        candidate.confidence *= RELATED if is_context else DOUBTFUL


def _only_stock(case: Case) -> None:
    if _is_all_stock(case):
        for candidate in _found_by_errors(case):
            if candidate.shows_symptom or candidate.confidence >= RELATED or case.lookalikes(candidate):
                candidate.verdict, candidate.confidence = "generic", min(candidate.confidence, SYMPTOM)


def _unproven(case: Case) -> None:
    for candidate in _undecided(case) if case.is_log else _found_by_errors(case):
        explained = candidate.proof.shared.signals["errors_explained"] if candidate.proof else 0
        if explained < LEAST_EXPLAINED:
            candidate.confidence = min(candidate.confidence, DOUBTFUL)


def _contradiction(case: Case) -> None:
    for candidate in _undecided(case):
        if candidate.confidence > DOUBTFUL and evidence.contradicts(case, candidate):
            candidate.confidence = DOUBTFUL


def _other_failure(case: Case) -> None:
    for candidate in _undecided(case) if case.request.failure or case.about_errors else ():
        if candidate.confidence <= DOUBTFUL:
            continue
        is_proven = any(
            has_telling_message(error.signature)
            or (is_distinctive(error.signature) and candidate.family in error.families)
            for error, _ in case.lookalikes(candidate)
        )
        if not is_proven and failure_lines.held_by(case.view.connection, [candidate.bug_id]):
            candidate.confidence = DOUBTFUL


def _known(case: Case) -> None:
    answered: list[object] = []
    for candidate in _undecided(case):
        is_best_of_its_query = not any(candidate.query is query for query in answered)
        answered.append(candidate.query)
        least = KNOWN if candidate.proof and case.about_errors else KNOWN_BY_WORDS
        if is_best_of_its_query and candidate.confidence >= least:
            candidate.verdict = "known"


def _related(case: Case) -> None:
    for candidate in (c for c in case.candidates if c.verdict == "new"):
        shows_error = max(candidate.feature("same_error"), candidate.feature("same_cause")) >= TELLING
        has_words = candidate is case.candidates[0] and candidate.feature("holds_all_words")
        if candidate.confidence >= RELATED or shows_error or (has_words and not _is_healthy_log(case)):
            candidate.verdict = "related"


def _older_release(case: Case) -> None:
    hints = case.request.hints
    for candidate in (c for c in case.candidates if c.verdict == "known" and not c.is_identified):
        if (
            case.families[candidate.bug_id]
            .releases(hints.product_of_version)
            .is_older_than_bug(hints.version)
        ):
            candidate.verdict = "related"


def _distant_release(case: Case) -> None:
    hints = case.request.hints
    for candidate in (c for c in case.candidates if c.verdict == "known" and not c.is_identified):
        family = case.families[candidate.bug_id]
        is_distant = family.releases(hints.product_of_version).lines_since(hints.version) >= DISTANT_LINES
        if is_distant and family.is_closed_without_known_fix:
            candidate.verdict = "related"


def _regression(case: Case) -> None:
    hints = case.request.hints
    for c in case.candidates:
        if c.verdict == "known" and case.families[c.bug_id].has_fix(hints.version, hints.product_of_version):
            c.verdict = "regression"


RULES = (
    Rule("same-failure", "order", _same_failure, "The errors alone make it likely, whatever the bug's age."),
    Rule("main-error", "order", _main_error, "Both have this one error, whatever stands around it."),
    Rule("word-for-word", "order", _word_for_word, "The bug with this title, phrase or report goes first."),
    Rule("lesser-passage", "order", _lesser_passage, "Another passage of the log is closer to a bug."),
    Rule("name-alone", "order", _name_alone, "A test's name points to a bug, but proves nothing."),
    Rule("about-the-test", "order", _about_the_test, "An open bug says that this very test fails."),
    Rule("symptom", "order", _symptom, "Stock lines alone bring the bugs that show them, and no others."),
    Rule("named", "order", _named, "The query names this bug, its advisory or its fix, maybe by chance."),
    Rule("marked", "order", _marked, "A person has said that this error means this bug."),
    Rule("marked-test", "order", _marked_test, "A person has said that this test's failures are this bug."),
    Rule("identified", "order", _identified, "The bug holds the line that identifies this failure."),
    Rule("no-failure", "verdict", _no_failure, "A log without errors may well be a healthy one."),
    Rule("only-stock", "verdict", _only_stock, "A line that any failure prints names no bug."),
    Rule("unproven", "verdict", _unproven, "The bug is alike in words, but does not show the errors."),
    Rule("contradiction", "verdict", _contradiction, "The two differ in a root cause, a code or a number."),
    Rule("other-failure", "verdict", _other_failure, "The bug names another failure; this error is common."),
    Rule("known", "verdict", _known, "It is very likely the same failure."),
    Rule("related", "verdict", _related, "It may be the bug, or it has the error or every word."),
    Rule("older-release", "verdict", _older_release, "The asker's release is older than the bug."),
    Rule(
        "distant-release", "verdict", _distant_release, "It was closed many releases ago, with no fix known."
    ),
    Rule("regression", "verdict", _regression, "The asker's release holds the fix."),
)
