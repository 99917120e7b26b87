"""Stage 4: how sure to be of each family."""

from collections.abc import Iterator

import numpy as np

from kb.results.answer import FiredRule
from kb.search.judge.case import Candidate, Case, Standing
from kb.search.judge.rules import RULES, Rule
from kb.search.judge.signals import signals
from kb.search.rank.features import Comparison, timeless_features
from kb.store import search_queries
from kb.store.family_facts import load_families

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


def _candidates(case: Case, comparison: Comparison, count: int) -> Iterator[Candidate]:
    kind, families = comparison.terms.query.kind, case.view.family[comparison.ids]
    features = comparison.features | timeless_features(comparison)
    scores = case.rankers[kind].scores(features)
    # However low it ranks, the rules must see the only family that shows the only error.
    holders = case.errors.all[0].families if len(case.errors.all) == 1 else ()
    depth = len(families) if len(holders) == 1 else count
    places, found = signals(kind, features, comparison.leading_weight, scores, families, depth)
    # The ranker has the better view of the order.
    chances = np.minimum.accumulate(case.odds.chances(found))
    for row, (place, chance) in enumerate(zip(places.tolist(), chances.tolist(), strict=True)):
        family = int(families[place])
        if row < count or family in holders:
            yield Candidate(
                int(comparison.ids[place]), family, chance, Standing(comparison, place, found, row)
            )


def _apply_rules(case: Case, stage: str) -> None:
    for rule in (rule for rule in RULES if rule.stage == stage):
        if case.fired is None:
            rule.apply(case)
        else:
            case.fired += _traced(case, rule)


def _traced(case: Case, rule: Rule) -> list[FiredRule]:
    """Apply the rule, and give what it changed."""
    before = {id(c): (round(c.confidence, 4), c.verdict, c.leads) for c in case.candidates}
    rule.apply(case)
    fired = []
    for candidate in case.candidates:
        was, said, led = before.get(id(candidate), (0.0, "new", False))
        now, verdict = round(candidate.confidence, 4), candidate.verdict
        if (was, said, led) != (now, verdict, candidate.leads):
            key = search_queries.keys(case.view.connection, [candidate.bug_id])[candidate.bug_id]
            fired.append(FiredRule(rule.name, rule.reason, key, was, now, said, verdict))
    return fired
