"""Every rule that changes a confidence or a verdict, in the order in which they apply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ingest.logs import Likeness
from ingest.logs.vocabulary import NO_HEADER
from kb.search.judge import evidence
from kb.search.judge.case import Case
from kb.search.judge.seen_errors import Lookalike, SeenError
from kb.search.rank.ranking import Candidate
from kb.search.read.lines import distinct_lines

RELATED, EVEN = 0.25, 0.5

_SIMILARITIES = ("tfidf", "title_title", "title_body", "fuzzy_error", "causes", "top_frames", "pairs_covered")


@dataclass(frozen=True)
class Rule:
    name: str
    stage: Literal["ranking", "order", "verdict"]
    apply: Callable[[Case], None]
    reason: str


def _few_bugs(case: Case) -> None:
    for ranking in case.rankings:
        similarity = min(max(ranking.signals[name] for name in _SIMILARITIES) / 0.5, 1.0)
        doubt = 1 - min(len(ranking.comparison.ids) / 200, 1.0)
        ranking.confidences = ranking.confidences * float(0.96 * similarity) ** (3 * doubt)


def _same_words(case: Case) -> None:
    for ranking in case.rankings:
        found = ranking.signals
        is_copy = found["same_title"] and found["whole"] >= 0.97 and found["body_body"]
        floor = 0.9 if is_copy else float(np.interp(found["gist"], (0.45, 0.9), (0.0, EVEN)))
        ranking.confidences = max(ranking.confidences[0], floor) * ranking.unscaled


def _recurring_title(case: Case) -> None:
    for ranking in case.rankings:
        titled = ranking.comparison.ids[ranking.comparison.features["same_title"] > 0]
        if len(set(case.view.family[titled])) > 1:
            ranking.confidences = ranking.confidences * EVEN


def _word_for_word(case: Case) -> None:
    for ranking in case.rankings:
        compared, families = ranking.comparison, case.view.family[ranking.comparison.ids]
        titled, quoting = compared.features["same_title"] > 0, compared.features["pairs_covered"] > 1 - 1e-6
        quotable = len(compared.terms.profile.pairs) >= 3 and not titled.any()
        chosen = np.flatnonzero(quoting if quotable and len(set(families[quoting])) == 1 else titled)
        if compared.terms.query.kind != "report" and len(chosen):
            place_of, sure = {families[place]: place for place in chosen[::-1]}, ranking.confidences
            is_chosen = np.isin(families[ranking.places], list(place_of))
            sure = np.where(is_chosen, np.maximum(sure, EVEN + sure / 100), sure * EVEN)
            order = np.argsort(-sure, kind="stable")
            ranking.places = np.array([place_of.get(families[at], at) for at in ranking.places[order]])
            ranking.confidences = sure[order]


def _lesser_passage(case: Case) -> None:
    for ranking in case.rankings:
        ranking.confidences = ranking.confidences * ranking.comparison.terms.query.weight


def _log_without_errors(case: Case) -> None:
    for candidate in case.candidates if case.is_log and not case.errors else ():
        candidate.confidence *= 0.2


def _only_holder(case: Case) -> None:
    held: dict[int, list[tuple[SeenError, Lookalike]]] = {}
    for error in case.errors:
        if (holder := error.only_holder) and not error.is_generic:
            held.setdefault(holder.family, []).append((error, holder))
    alone = case.about_errors and len(case.errors) == 1
    for family, errors in held.items():
        if not (candidate := next((c for c in case.candidates if c.family == family), None)):
            case.candidates.append(candidate := Candidate(errors[0][1].bug_id, family, 0.0))
        # A trace without an exception is most often an idle thread in a dump.
        telling = [
            (e, holder)
            for e, holder in errors
            if e.is_telling and (alone or not e.signature.text.startswith(NO_HEADER))
        ]
        if not telling or alone:
            suffice = bool(telling)
        elif not case.about_errors and all(e.signature.file is None for e, _ in telling):
            suffice = candidate.confidence >= 0.6
        else:
            suffice = candidate.confidence >= 0.3 or len(telling) > 1 or telling[0][1].among <= 4
        marked = any(error.marked is not None for error, _ in errors)
        if marked or suffice or alone or (telling and case.about_errors):
            floor = 0.99 if marked else 0.8 if suffice else 0.3
            candidate.confidence = floor + (1 - floor) * candidate.confidence
            candidate.verdict = "known" if marked or suffice else "new"
            candidate.leads = marked or suffice or alone


def _undecided(case: Case) -> list[Candidate]:
    return [c for c in case.candidates if c.verdict == "new" and (case.errors or not case.is_log)]


def _only_symptoms(case: Case) -> bool:
    return case.about_errors and all(error.is_generic for error in case.errors)


def _confident(case: Case) -> None:
    for first in case.candidates[:1]:
        query = first.query
        if first.verdict != "new" or not query or query.kind == "log" or _only_symptoms(case):
            continue
        if query.kind == "title":
            says_the_same = first.feature("title_title") >= 0.8
        else:
            has_rivals = first.comparison is not None and len(first.comparison.ids) >= 100
            says_the_same = has_rivals or max(map(first.feature, ("gist", "body_body"))) >= 0.6
        if first.confidence < case.models[query.kind].known or not says_the_same:
            continue
        alike = [likeness for _, likeness in case.likenesses(first)]
        conflict = any(each.conflict for each in alike) and not any(each.same for each in alike)
        lines = evidence.of_lines(distinct_lines([(None, query.text[:20_000])]), case.bug(first))
        if not conflict and not any(map(evidence.differs_in_meaning, (*evidence.of(case, first), *lines))):
            first.verdict = "known"


def _is_close(error: SeenError, likeness: Likeness) -> bool:
    """The same error, the same in other words, or one with the same cause."""
    families = len(error.cause_families.get(likeness.shared, ()))
    by_cause = error.is_generic if families > 1 else families == 1 and len(likeness.shared.split()) > 2
    return likeness.same or likeness.score >= 0.75 or by_cause


def _close(case: Case) -> None:
    for candidate in _undecided(case):
        close = [error for error, likeness in case.likenesses(candidate) if _is_close(error, likeness)]
        likely, symptom = candidate.confidence >= RELATED, any(error.is_generic for error in close)
        if _only_symptoms(case):
            candidate.verdict = "generic" if close or likely else "new"
        elif any(error.is_telling and not error.is_generic for error in close):
            candidate.verdict = "related"
        elif symptom and (case.about_errors or not likely):
            candidate.verdict = "generic"
        elif likely:
            candidate.verdict = "related"


def _unproven(case: Case) -> None:
    ceiling = 1.0
    for candidate in case.candidates:
        shows_one = any(candidate.family in error.families for error in case.errors)
        unproven = candidate.verdict != "known" and case.about_errors and not shows_one
        most = RELATED if candidate.verdict == "generic" else EVEN if unproven else 1.0
        ceiling = candidate.confidence = min(ceiling, candidate.confidence, most)


def _regression(case: Case) -> None:
    for candidate in case.candidates:
        if candidate.verdict == "known" and case.families[candidate.bug_id].has_fix(
            case.request.hints.version
        ):
            candidate.verdict = "regression"


RULES = (
    Rule(
        "few-bugs", "ranking", _few_bugs, "Among a few bugs one always stands out, however little it shares."
    ),
    Rule("same-words", "ranking", _same_words, "Whoever has a bug's words wants to read it, however old."),
    Rule("recurring-title", "ranking", _recurring_title, "A title of unrelated bugs is a chore, or vague."),
    Rule("word-for-word", "ranking", _word_for_word, "The bug that has the query word for word goes first."),
    Rule("lesser-passage", "ranking", _lesser_passage, "A passage counts by how well some bug fits it."),
    Rule("log-without-errors", "order", _log_without_errors, "Such a log holds no failure to match."),
    Rule("only-holder", "order", _only_holder, "An error that one family shows, or is marked for, names it."),
    Rule(
        "confident", "verdict", _confident, "Fresh reports seldom get this far, and nothing contradicts it."
    ),
    Rule("close", "verdict", _close, "A likely family, or one with a like error, is worth reading."),
    Rule("unproven", "verdict", _unproven, "A symptom, or no shared error at all, is no proof."),
    Rule("regression", "verdict", _regression, "The asker's release holds the fix."),
)
