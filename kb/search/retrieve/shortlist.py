"""Retrieval: the hundred or two bugs that are worth comparing in full."""

from dataclasses import dataclass

import numpy as np

from kb.index.documents import StoredDocuments
from kb.index.packing import Column as Column
from kb.index.profile import FLAGS, LEADS, PROSE, TITLE, Trait
from kb.index.view import Floats, View
from kb.index.writer import Integers
from kb.search.retrieve.query_terms import Terms

_BEST, _BEST_RECENT, _BEST_BY_TRAITS = 30, 130, 12
_WIDER_FOR_OUTPUT = 1.6
"""Many bugs quote the same log lines, so the right one stands lower among them."""
_MOST_POSTINGS = 3_000_000
"""Past this the commonest words, which weigh least, are left to the exact comparison."""
_FEW_POSTINGS, _SPARED_WEIGHT = 30_000, 0.01
"""Past this, a report spares the words that cost most for their weight: most postings, for this share."""
_BY_IMPORTANCE = 0.8
_THREAD_WORDS = 12
_THREAD_SHARE = 0.05


@dataclass(frozen=True)
class Shortlist:
    ids: Integers
    retrieval: Floats
    rivals: int
    """How many bugs share anything with the query."""
    closed: Floats
    words: Column
    pairs: Column
    traits: Column
    thread: Column
    documents: StoredDocuments
    sources: dict[str, tuple[Integers, Floats]]
    """The bugs that each way of retrieval has brought, with their scores."""


def best(scores: Floats, count: int) -> Integers:
    """The bugs with the highest positive scores, in no order."""
    # A sample's high mark discards most of a million scores before the partition.
    sample = scores[::16]
    sample = sample[sample > 0]  # Partition is slow among ties.
    floor = np.partition(sample, -count)[-count] if len(sample) > count else 0.0
    found = np.flatnonzero(scores >= floor if floor else scores > 0)
    return found[np.argpartition(scores[found], -count)[-count:]] if len(found) > count else found


def affordable(view: View, terms: Integers, budget: int = _MOST_POSTINGS) -> Integers:
    """The places of the rarest terms whose postings fit the budget."""
    frequency = view.frequency[terms]
    order = np.argsort(frequency, kind="stable")
    order = order[frequency[order] > 0]
    return order[: max(int(np.searchsorted(np.cumsum(frequency[order]), budget)), 1)]


def shortlist(terms: Terms, holders: list[int]) -> Shortlist | None:
    """`holders` show an error of the query."""
    view = terms.view
    weights = _retrieval_weights(terms)
    used = (
        _worth_fetching(terms, weights)
        if terms.query.kind in ("report", "text")
        else affordable(view, terms.words)
    )
    scores = view.scores(terms.words[used], weights[used])
    width = _WIDER_FOR_OUTPUT if terms.query.is_output else 1
    sources = {
        "words": _with_scores(scores, round(width * _BEST)),
        "words, recent first": _with_scores(scores * view.recency, round(width * _BEST_RECENT)),
        "errors, frames and comments": _by_traits(terms, round(width * _BEST_BY_TRAITS)),
    }
    showing = np.unique(np.array(holders, np.int64))[-_BEST:]
    sources["the same error"] = showing, scores[showing]
    ids = np.unique(np.concatenate([chosen for chosen, _ in sources.values()]))
    if not len(ids):
        return None
    held = view.documents(ids.tolist())
    columns = held.words, held.pairs, held.traits, held.thread
    rivals = max(len(ids), int(np.count_nonzero(scores > 0)))
    return Shortlist(ids, scores[ids], rivals, held.closed, *columns, held, sources)


def _with_scores(scores: Floats, count: int) -> tuple[Integers, Floats]:
    chosen = best(scores, count)
    return chosen, scores[chosen]


def _worth_fetching(terms: Terms, weights: Floats) -> Integers:
    """The places of the words whose postings are read."""
    held = np.flatnonzero(terms.view.frequency[terms.words])
    costs, worth = terms.view.frequency[terms.words[held]], np.square(weights[held])
    order = np.argsort(-worth / costs, kind="stable")
    spent, gained = costs[order].cumsum(), worth[order].cumsum()
    needed = max(
        gained.searchsorted((1 - _SPARED_WEIGHT) * worth.sum()) + 1, spent.searchsorted(_FEW_POSTINGS)
    )
    chosen: Integers = held[order[:needed]]
    return chosen[affordable(terms.view, terms.words[chosen])]


def _retrieval_weights(terms: Terms) -> Floats:
    """Half for the whole query and half for how it opens, so that a long log does not drown the title."""
    counts = terms.profile.counts
    opening = terms.idf * (
        (counts[:, TITLE] > 0) + 0.4 * (counts[:, FLAGS] >= LEADS) + 0.15 * (counts[:, PROSE] > 0)
    )
    halves = [terms.weights, opening] if terms.query.kind != "log" else [terms.weights]
    if not terms.query.is_one_line:  # One line has no boilerplate.
        halves = [half * (terms.importance / terms.idf) ** _BY_IMPORTANCE for half in halves]
    weights: Floats = sum(half / (np.linalg.norm(half) or 1) for half in halves) * terms.idf.astype(float)
    return weights


def _by_traits(terms: Terms, count: int) -> tuple[Integers, Floats]:
    """Shared errors, frames and title, and the query's rarest words where they stand in comments."""
    view = terms.view
    fetching = terms.traits[terms.trait_kinds < Trait.PRODUCT]
    traits = fetching[affordable(view, fetching, _MOST_POSTINGS // 10)]
    talked = np.flatnonzero(view.frequency[terms.thread] > 0)
    talked = talked[np.argsort(-terms.thread_idf[talked], kind="stable")[:_THREAD_WORDS]]
    talked = talked[affordable(view, terms.thread[talked], _MOST_POSTINGS // 10)]
    weights = np.concatenate(
        (1 / np.sqrt(view.frequency[traits]), _THREAD_SHARE * terms.thread_idf[talked] / 10)
    )
    scores = view.scores(np.concatenate((traits, terms.thread[talked])), weights)
    found = np.flatnonzero(scores > 0)
    chosen, scores = _with_scores(scores[found] * view.recency[found] ** 0.1, count)
    return found[chosen], scores
