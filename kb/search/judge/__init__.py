"""Stage 4: how sure to be of each family."""

from kb.results import Verdict
from kb.results.explanation import FiredRule
from kb.search.judge.case import Case
from kb.search.judge.rules import RULES
from kb.search.judge.seen_errors import find_errors
from kb.search.rank.ranking import Candidate
from kb.store import search_queries
from kb.store.corrections import Corrections
from kb.store.family_facts import load_families

_JUDGED = 10
"""The rules look at this many families, so that `limit` does not change the first."""


def judge(case: Case, corrections: Corrections, limit: int) -> None:
    """Fill the case's candidates, best first, each with its confidence and verdict."""
    apply_rules(case, "ranking")
    best: dict[int, Candidate] = {}
    for ranking in case.rankings:
        for candidate in ranking.candidates(max(limit, _JUDGED)):
            if candidate.family not in best or candidate.confidence > best[candidate.family].confidence:
                best[candidate.family] = candidate
    case.candidates = list(best.values())
    leaders = [c.bug_id for c in sorted(case.candidates, key=lambda c: -c.confidence)[:_JUDGED]]
    comparisons = [ranking.comparison for ranking in case.rankings]
    case.errors = find_errors(case.view, case.request.signatures, comparisons, leaders, corrections)
    apply_rules(case, "order")
    case.candidates = sorted(case.candidates, key=lambda c: (not c.leads, -c.confidence))[:limit]
    ids = [candidate.bug_id for candidate in case.candidates]
    case.families = load_families(case.view.connection, ids, case.view.visible.item)
    apply_rules(case, "verdict")


def apply_rules(case: Case, stage: str) -> None:
    def state() -> list[tuple[int, float, Verdict]]:
        held = case.candidates or [c for ranking in case.rankings for c in ranking.candidates(1)]
        return [(c.bug_id, round(float(c.confidence), 4), c.verdict) for c in held]

    for rule in (rule for rule in RULES if rule.stage == stage):
        before = state()
        rule.apply(case)
        for bug_id, confidence, verdict in (now for now in state() if now not in before):
            _, was, said = next((old for old in before if old[0] == bug_id), (0, 0.0, "new"))
            key = search_queries.keys(case.view.connection, [bug_id])[bug_id]
            case.fired.append(FiredRule(rule.name, rule.reason, key, was, confidence, said, verdict))
