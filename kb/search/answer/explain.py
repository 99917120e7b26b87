"""What `--explain` shows."""

from collections.abc import Mapping

import numpy as np

from kb.results.answer import CandidateSource, Contribution, Explanation, MatchReasons, QueryReading
from kb.search.judge.case import Candidate, Case
from kb.search.rank.features import Comparison
from kb.search.read.query import Query
from kb.store import search_queries

_SHOWN = 8


def explanation(case: Case) -> Explanation:
    compared = {id(each.terms.query): each for each in case.comparisons}
    return Explanation(
        [_reading(query, compared.get(id(query))) for query in case.queries],
        [_reasons(case, candidate) for candidate in case.candidates],
        case.fired or [],
    )


def _reading(query: Query, comparison: Comparison | None) -> QueryReading:
    words, sources = [], []
    if comparison:
        terms = comparison.terms
        heaviest = terms.profile.words[np.argsort(-terms.weights * terms.importance, kind="stable")].tolist()
        words = list(dict.fromkeys(terms.spelled[word] for word in heaviest if word in terms.spelled))
        for name, (ids, scores) in comparison.shortlist.sources.items():
            best = ids[np.argsort(-scores, kind="stable")[:_SHOWN]].tolist()
            keys = search_queries.keys(comparison.view.connection, best)
            sources.append(CandidateSource(name, len(ids), [keys[bug_id] for bug_id in best]))
    file, line = next(((line.file, line.number) for line in query.lines), (None, None))
    errors = [signature.text for signature in query.signatures[:_SHOWN]]
    return QueryReading(query.kind, query.title, file, line, words[:_SHOWN], errors, sources)


def _reasons(case: Case, candidate: Candidate) -> MatchReasons:
    ranking, confidence = [], []
    if standing := candidate.standing:
        ranker, features = case.rankers[standing.comparison.terms.query.kind], standing.comparison.features
        scores = {name: ranker.scores({name: features[name]}) for name in ranker.weights}
        lifts = {name: each[standing.place] - each.mean() for name, each in scores.items()}
        ranking = _largest(lifts, {name: candidate.feature(name) for name in lifts})
        odds = case.models.by_standing
        signals = {name: float(values[standing.rank]) for name, values in standing.signals.items()}
        if candidate.proof and candidate.proof.chance > odds.chances(signals):
            odds, signals = case.models.by_failure, candidate.proof.shared.signals
        confidence = _largest({name: w * signals[name] for name, w in odds.weights.items()}, signals)
    return MatchReasons(case.bug(candidate).key, ranking, confidence)


def _largest(parts: Mapping[str, float], values: Mapping[str, float]) -> list[Contribution]:
    names = sorted(parts, key=lambda name: -abs(parts[name]))[:_SHOWN]
    return [Contribution(name, round(float(values[name]), 3), round(float(parts[name]), 3)) for name in names]
