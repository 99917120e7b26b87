"""Stage 5: a request in, an answer out."""

from collections.abc import Sequence

from ingest.model import Bug
from kb.index.view import View
from kb.results import LookupResult, Match, QueryError
from kb.search.answer.explain import explanation
from kb.search.answer.reasons import conclude
from kb.search.judge import evidence, judge
from kb.search.judge.case import Case
from kb.search.rank.model import models
from kb.search.rank.ranking import Candidate, compare_with_shortlist, rank
from kb.search.read.noise import without_noise
from kb.search.read.query import Hints
from kb.search.read.request import Request, read_request
from kb.search.retrieve.queries import queries_of
from kb.store.corrections import Corrections
from kb.store.family_facts import release_label

MOST_ERRORS = 200


def answer(
    view: View, request: Request, corrections: Corrections, limit: int, explain: bool = False
) -> LookupResult:
    case = judged(view, request, corrections, limit)
    matches = [_match(case, candidate) for candidate in case.candidates]
    verdict, reason = conclude(matches, case)
    problems = [*request.files.problems, *request.baseline.problems]
    explained = explanation(case) if explain else None
    return LookupResult(verdict, reason, matches, _errors(case, matches), problems, explanation=explained)


def judged(view: View, request: Request, corrections: Corrections, limit: int) -> Case:
    request, fitted = without_noise(request, corrections), models(view.connection)
    queries = queries_of(view, request)
    comparisons = filter(None, (compare_with_shortlist(query, view) for query in queries))
    case = Case(view, request, fitted, queries, [rank(c, fitted[c.terms.query.kind]) for c in comparisons])
    judge(case, corrections, limit)
    return case


def as_request(bug: Bug, version: str | None = None) -> Request:
    """What its reporter would have asked."""
    hints = Hints(bug.product, next(iter(bug.components), None), version or next(iter(bug.versions), None))
    return read_request(bug.description or "", bug.title or "", hints)


def _match(case: Case, candidate: Candidate) -> Match:
    family, version = case.families[candidate.bug_id], case.request.hints.version
    shown = family.for_release(candidate.bug_id, version)
    bug = family.members[shown]
    return Match(
        bug=bug,
        verdict=candidate.verdict,
        confidence=round(float(candidate.confidence), 4),
        evidence=evidence.of(case, candidate),
        release=release_label(bug, version),
        **vars(family.facts(shown, version)),
    )


def _errors(case: Case, matches: Sequence[Match]) -> list[QueryError]:
    """Those that name a bug, then those that match nothing, then the symptoms."""
    keys = {found.family: match.bug.key for found, match in zip(case.candidates, matches, strict=True)}
    errors = []
    for seen in case.errors:
        shown_by = next((key for family, key in keys.items() if family in seen.families), None)
        counts = [len(seen.families), *(map(len, seen.cause_families.values()) if seen.is_generic else ())]
        errors.append(QueryError(**vars(seen.signature), bug=shown_by, families=max(counts)))
    return sorted(errors, key=lambda error: (error.families > 1, error.bug is None))[:MOST_ERRORS]
