"""Stage 4: how likely each family is to be the same failure."""

from collections.abc import Iterator

import numpy as np

from kb.results import Verdict
from kb.results.answer import FiredRule
from kb.search.judge.case import Candidate, Case, Proof, Standing
from kb.search.judge.rules import RULES, Rule
from kb.search.judge.shared_failure import shared_failures
from kb.search.judge.standing import contest_of, standings
from kb.search.rank.features import Comparison
from kb.store import search_queries
from kb.store.family_facts import load_families

SURENESS: dict[Verdict, int] = {"known": 3, "regression": 3, "related": 2, "generic": 1, "new": 0}

_JUDGED = 10
"""The rules look at this many families at least, so that `limit` does not change the first."""


def judge(case: Case, limit: int) -> None:
    """Fill the case's candidates, best first, each with its confidence and verdict."""
    count = max(limit, _JUDGED)
    case.candidates = [found for each in case.comparisons for found in _candidates(case, each, count)]
    _apply_rules(case, "order")
    best: dict[int, Candidate] = {}
    for candidate in sorted(case.candidates, key=lambda c: (not c.leads, -c.confidence)):
        best.setdefault(candidate.family, candidate)
    case.candidates = list(best.values())[:limit]
    ids = [candidate.bug_id for candidate in case.candidates]
    case.errors.compare_with(ids)
    case.families = load_families(case.view.connection, ids, case.view.visible.item)
    _apply_rules(case, "verdict")
    # The answer's verdict speaks of the first match.
    case.candidates.sort(key=lambda candidate: -SURENESS[candidate.verdict])


def _candidates(case: Case, comparison: Comparison, count: int) -> Iterator[Candidate]:
    """The best families in the ranker's order, and those that share a failure, however low they rank."""
    contest = contest_of(comparison)
    scores = case.rankers[comparison.terms.query.kind].scores(contest.features)
    places, signals = standings(contest, scores)
    # The ranker has the better view of the order.
    chances = np.minimum.accumulate(case.models.by_standing.chances(signals))
    proofs = _proofs(case, comparison)
    for rank, family in enumerate(contest.families[places].tolist()):
        if rank < count or family in proofs:
            standing = Standing(comparison, int(places[rank]), rank, signals)
            bug_id = int(comparison.ids[standing.place])
            yield Candidate(bug_id, family, float(chances[rank]), standing, proofs.get(family))


def _proofs(case: Case, comparison: Comparison) -> dict[int, Proof]:
    """By family, the member whose errors speak most for it."""
    chances = case.models.by_failure.chances
    found = [Proof(shared, float(chances(shared.signals))) for shared in shared_failures(comparison)]
    found.sort(key=lambda proof: proof.chance)
    return {int(case.view.family[comparison.ids[proof.shared.place]]): proof for proof in found}


def _apply_rules(case: Case, stage: str) -> None:
    for rule in (rule for rule in RULES if rule.stage == stage):
        if case.fired is None:
            rule.apply(case)
        else:
            case.fired += _traced(case, rule)


def _traced(case: Case, rule: Rule) -> list[FiredRule]:
    """Apply the rule, and give what it changed."""
    before = {id(c): (round(c.confidence, 4), c.verdict, c.leads, c.shows_symptom) for c in case.candidates}
    rule.apply(case)
    fired = []
    for candidate in case.candidates:
        was, said, *placed = before.get(id(candidate), (0.0, "new", False, False))
        now, verdict = round(candidate.confidence, 4), candidate.verdict
        if (was, said, *placed) != (now, verdict, candidate.leads, candidate.shows_symptom):
            key = search_queries.keys(case.view.connection, [candidate.bug_id])[candidate.bug_id]
            fired.append(FiredRule(rule.name, rule.reason, key, was, now, said, verdict))
    return fired
