"""Stage 5: a request in, an answer out."""

from collections.abc import Sequence

from ingest.runs import SAYS_SOMETHING
from kb.index.view import View
from kb.results import Answer, Match, QueryError
from kb.search.answer.explain import explanation
from kb.search.answer.reasons import conclude
from kb.search.judge import evidence, judge
from kb.search.judge.case import Candidate, Case
from kb.search.judge.odds import models
from kb.search.rank import compare_with_shortlist
from kb.search.rank.model import rankers
from kb.search.read.noise import without_noise
from kb.search.read.request import Request
from kb.search.retrieve.queries import queries_of
from kb.search.retrieve.seen_errors import SeenErrors
from kb.store.corrections import Corrections
from kb.store.family_facts import release_label

MOST_ERRORS = 200


def answer(
    view: View, request: Request, corrections: Corrections, limit: int, explain: bool = False
) -> Answer:
    case = judged(view, request, corrections, limit, explain)
    matches = [_match(case, candidate) for candidate in case.candidates]
    verdict, reason = conclude(matches, case)
    problems = [*request.files.problems, *request.baseline.problems]
    explained = explanation(case) if explain else None
    return Answer(verdict, reason, matches, _errors(case, matches), problems, explanation=explained)


def judged(view: View, request: Request, corrections: Corrections, limit: int, explain: bool = False) -> Case:
    request = without_noise(request, corrections)
    queries, errors = queries_of(view, request), SeenErrors(view, request.signatures)
    comparisons = [found for query in queries if (found := compare_with_shortlist(query, view, errors))]
    weights = rankers(view.connection), models(view.connection)
    case = Case(
        view, request, corrections, *weights, errors, queries, comparisons, fired=[] if explain else None
    )
    judge(case, limit)
    return case


def _match(case: Case, candidate: Candidate) -> Match:
    family, version = case.families[candidate.bug_id], case.request.hints.version
    product = case.request.hints.product_of_version
    shown = candidate.bug_id if candidate.is_named else family.for_release(candidate.bug_id, version, product)
    bug = family.members[shown]
    return Match(
        bug=bug,
        confidence=round(float(candidate.confidence), 4),
        evidence=evidence.of(case, candidate),
        release=release_label(bug, version, product),
        **family.facts(shown, version, product).for_verdict(candidate.verdict),
    )


def _errors(case: Case, matches: Sequence[Match]) -> list[QueryError]:
    """Those that name a bug, then those that match nothing, then the symptoms."""
    keys = {found.family: match.bug.key for found, match in zip(case.candidates, matches, strict=True)}
    errors = []
    for seen in case.errors.all:
        shown_by = next((key for family, key in keys.items() if seen.is_shown_by(family)), None)
        own, by_cause = len(seen.families), max(map(len, seen.cause_families.values()), default=0)
        # `telling` comes last: it is slow, and a large log has thousands of errors.
        errors.append(
            (seen.signature, shown_by, by_cause if by_cause > own and seen.telling < SAYS_SOMETHING else own)
        )
    errors.sort(key=lambda error: (error[2] > 1, error[1] is None))
    return [QueryError(**vars(error), bug=bug, families=count) for error, bug, count in errors[:MOST_ERRORS]]
