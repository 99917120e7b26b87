"""Retrieval: the hundred or two bugs that are worth comparing in full."""

from dataclasses import dataclass

import numpy as np

from kb.index.documents import StoredDocuments
from kb.index.packing import Column as Column
from kb.index.packing import Integers
from kb.index.profile import FLAGS, LEADS, PROSE, TITLE, Trait
from kb.index.view import Floats, View
from kb.search.retrieve.query_terms import Terms

_BEST = 30
_BEST_RECENT = 130
_BEST_BY_TRAITS = 12
_WIDER_FOR_OUTPUT = 1.6
"""Many bugs quote the same log lines, so the right one stands lower among them."""
_MOST_POSTINGS = 3_000_000
"""Past this many postings, the commonest words are left to the exact comparison, since they weigh least."""
_FEW_POSTINGS = 30_000
_SPARED_WEIGHT = 0.01
"""Past few postings, a report skips the costliest words, up to this share of its weight."""
_BY_IMPORTANCE = 0.8
"""How far a word's weight follows its importance rather than its rarity alone."""
_COMMENT_WORDS = 12
_COMMENT_WEIGHT = 0.005


@dataclass(frozen=True)
class Shortlist:
    ids: Integers
    retrieval: Floats
    """Each bug's score by the query's words."""
    closed: Floats
    words: Column
    pairs: Column
    traits: Column
    thread: Column
    documents: StoredDocuments
    sources: dict[str, tuple[Integers, Floats]]
    """The bugs that each way of retrieval has brought, with their scores."""


def shortlist(terms: Terms, holders: list[int]) -> Shortlist | None:
    """The closest bugs by words or by traits, and the `holders`, which show an error of the query."""
    view = terms.view
    weights = _retrieval_weights(terms)
    is_prose = terms.query.kind in ("report", "text")
    used = _worth_fetching(terms, weights) if is_prose else affordable(view, terms.words)
    scores = view.scores(terms.words[used], weights[used])
    width = _WIDER_FOR_OUTPUT if terms.query.is_output else 1
    latest_holders = np.unique(np.array(holders, np.int64))[-_BEST:]
    sources = {
        "words": _best_with_scores(scores, round(width * _BEST)),
        "words, recent first": _best_with_scores(scores * view.recency, round(width * _BEST_RECENT)),
        "errors, frames and comments": _by_traits(terms, round(width * _BEST_BY_TRAITS)),
        "the same error": (latest_holders, scores[latest_holders]),
    }
    ids = np.unique(np.concatenate([chosen for chosen, _ in sources.values()]))
    if not len(ids):
        return None
    held = view.documents(ids.tolist())
    return Shortlist(
        ids, scores[ids], held.closed, held.words, held.pairs, held.traits, held.thread, held, sources
    )


def best(scores: Floats, count: int) -> Integers:
    """The bugs with the highest positive scores, in no order."""
    # The high mark of a sample discards most of a million scores before they are partitioned.
    sample = scores[::16]
    sample = sample[sample > 0]  # A partition is slow among ties.
    floor = np.partition(sample, -count)[-count] if len(sample) > count else 0.0
    found = np.flatnonzero(scores >= floor if floor else scores > 0)
    if len(found) <= count:
        return found
    return found[np.argpartition(scores[found], -count)[-count:]]


def _best_with_scores(scores: Floats, count: int) -> tuple[Integers, Floats]:
    chosen = best(scores, count)
    return chosen, scores[chosen]


def affordable(view: View, terms: Integers, budget: int = _MOST_POSTINGS) -> Integers:
    """The places of the rarest terms whose postings fit the budget. The very rarest always fits."""
    frequency = view.frequency[terms]
    rarest_first = np.argsort(frequency, kind="stable")
    held = rarest_first[frequency[rarest_first] > 0]
    fitting = int(np.searchsorted(np.cumsum(frequency[held]), budget))
    return held[: max(fitting, 1)]


def _worth_fetching(terms: Terms, weights: Floats) -> Integers:
    """The places of the words whose postings are read: those that weigh most for what they cost."""
    held = np.flatnonzero(terms.view.frequency[terms.words])
    costs = terms.view.frequency[terms.words[held]]
    worth = np.square(weights[held])
    order = np.argsort(-worth / costs, kind="stable")
    for_the_weight = worth[order].cumsum().searchsorted((1 - _SPARED_WEIGHT) * worth.sum()) + 1
    cheap_anyway = costs[order].cumsum().searchsorted(_FEW_POSTINGS)
    chosen: Integers = held[order[: max(for_the_weight, cheap_anyway)]]
    return chosen[affordable(terms.view, terms.words[chosen])]


def _retrieval_weights(terms: Terms) -> Floats:
    """Half for the whole query and half for how it opens, so that a long log does not drown the title."""
    counts = terms.profile.counts
    in_title = counts[:, TITLE] > 0
    leads = counts[:, FLAGS] >= LEADS
    in_prose = counts[:, PROSE] > 0
    halves = [terms.weights]
    if terms.query.kind != "log":
        halves.append(terms.idf * (in_title + 0.4 * leads + 0.15 * in_prose))
    if not terms.query.is_one_line:  # One line has no boilerplate to play down.
        halves = [half * (terms.importance / terms.idf) ** _BY_IMPORTANCE for half in halves]
    unit_halves = [half / (np.linalg.norm(half) or 1) for half in halves]
    weights: Floats = sum(unit_halves) * terms.idf.astype(float)
    return weights


def _by_traits(terms: Terms, count: int) -> tuple[Integers, Floats]:
    """Shared errors, frames and title, and the query's rarest words where they stand in comments."""
    view = terms.view
    budget = _MOST_POSTINGS // 10
    traits = terms.traits[terms.trait_kinds < Trait.PRODUCT]
    traits = traits[affordable(view, traits, budget)]
    in_comments = np.flatnonzero(view.frequency[terms.thread] > 0)
    rarest = in_comments[np.argsort(-terms.thread_idf[in_comments], kind="stable")[:_COMMENT_WORDS]]
    rarest = rarest[affordable(view, terms.thread[rarest], budget)]
    weights = np.concatenate(
        (1 / np.sqrt(view.frequency[traits]), _COMMENT_WEIGHT * terms.thread_idf[rarest])
    )
    scores = view.scores(np.concatenate((traits, terms.thread[rarest])), weights)
    found = np.flatnonzero(scores > 0)
    # Age only breaks the ties among bugs that share the same traits.
    chosen, scores = _best_with_scores(scores[found] * view.recency[found] ** 0.1, count)
    return found[chosen], scores
