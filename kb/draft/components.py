"""Which component a report belongs to, by ridge regression on the words of the base's latest bugs.

The usual way fits a weight for each word and component, which takes seconds. For one report it is enough to
solve (X Xᵀ + λ I) a = X q, where the rows of X are the bugs and q is the report. That writes the report as
a blend `a` of bugs, and a component's score is the share of its bugs. The words come from the index.
"""

import threading
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from kb.index.profile import LOG, PROSE, TITLE, profile
from kb.index.view import Floats, View
from kb.store import listing
from kb.store.sql import get_setting

_OFFERED = 3
_MOST_BUGS = 8000
_HALF_LIFE = 2000
"""In bugs. Components come and go, so the latest count most."""
_TITLE_WEIGHT = 3
_LOG_WEIGHT = 0.3
_PENALTY = 2.0
_STEPS = 4
"""Of the solver. More do not guess better."""
_MOST_KEPT = 8


class Classifier:
    def __init__(self, view: View, bugs: list[tuple[int, str | None, str]]) -> None:
        """Each bug is its row id, product and component, the newest first."""
        self._pairs = Counter((product, component) for _, product, component in bugs)
        places = {bug_id: place for place, (bug_id, _, _) in enumerate(bugs)}
        documents = view.documents(list(places))
        ages = np.array([places[bug_id] for bug_id in documents.ids.tolist()], int)
        self._names, self._labels = np.unique([bugs[age][2] for age in ages], return_inverse=True)
        recency = 0.5 ** (ages / _HALF_LIFE)
        self._weights = np.sqrt(recency / recency.mean()) if bugs else recency

        # X has one entry for each word of each bug.
        self._rows = documents.words.owners
        self._terms = documents.words.values[:, 0].astype(np.intp)
        self._idf = np.log((1 + len(bugs)) / (1 + np.bincount(self._terms))) + 1
        counts = np.ascontiguousarray(documents.words.values[:, 1], "<u4").view(np.uint8).reshape(-1, 4)
        values = _frequencies(counts) * self._idf[self._terms]
        lengths = np.sqrt(np.bincount(self._rows, values**2, len(ages)))
        self._values = values * self._weights[self._rows] / lengths[self._rows]

    def likeliest(self, view: View, title: str, text: str) -> list[str]:
        if not len(self._terms):
            return [str(name) for name in self._names[:_OFFERED]]
        overlaps = self._overlaps(self._report(view, title, text)) + self._weights
        blend = _solved(self._regularised, overlaps)
        scores = np.bincount(self._labels, blend * self._weights)
        return [str(name) for name in self._names[np.argsort(-scores, kind="stable")[:_OFFERED]]]

    def product_of(self, component: str) -> str | None:
        return next((product for (product, own), _ in self._pairs.most_common() if own == component), None)

    def _report(self, view: View, title: str, text: str) -> Floats:
        """q, by term."""
        words = profile(title, text)
        terms = view.terms(words.words)
        is_held = (terms > 0) & (terms < len(self._idf))
        report = np.zeros(len(self._idf))
        report[terms[is_held]] = _frequencies(words.counts[is_held]) * self._idf[terms[is_held]]
        return report / (np.linalg.norm(report) or 1)

    def _overlaps(self, by_term: Floats) -> Floats:
        """X times a vector."""
        return _sums(self._rows, self._values * by_term[self._terms], len(self._weights))

    def _regularised(self, blend: Floats) -> Floats:
        """(X Xᵀ + λ I) times a blend. Every text has one more word, which favours the common components."""
        by_term = _sums(self._terms, self._values * blend[self._rows])
        shared_word = self._weights * (self._weights @ blend)
        product: Floats = self._overlaps(by_term) + shared_word + _PENALTY * blend
        return product


class Classifiers:
    """Reading the bugs' words takes longer than a guess, so the latest few are kept."""

    def __init__(self) -> None:
        self._made: dict[object, Classifier] = {}
        self._lock = threading.Lock()

    def of(self, view: View, filters: listing.Filters) -> Classifier:
        name = get_setting(view.connection, "generation"), filters.tracker, filters.product, filters.before
        with self._lock:
            if name not in self._made:
                made = Classifier(view, listing.with_component(view.connection, filters, _MOST_BUGS))
                self._made = {**dict(list(self._made.items())[1 - _MOST_KEPT :]), name: made}
            return self._made[name]


def _sums(places: NDArray[np.integer], values: Floats, length: int = 0) -> Floats:
    return np.asarray(np.bincount(places, values, length), float)


def _frequencies(counts: NDArray[np.uint8]) -> Floats:
    """Of the words whose counts these rows are, damped so that a repeated word does not drown the others."""
    weighted = counts[:, [TITLE, PROSE, LOG]] @ np.array([_TITLE_WEIGHT, 1, _LOG_WEIGHT], float)
    damped: Floats = np.log1p(weighted)
    return damped


def _solved(multiply: Callable[[Floats], Floats], wanted: Floats) -> Floats:
    """By conjugate gradients. Importing SciPy's would take longer than all the rest of a draft."""
    solution: Floats = np.zeros_like(wanted)
    residual = wanted
    direction = wanted
    for _ in range(_STEPS):
        error = residual @ residual
        if error < 1e-12:
            break
        product = multiply(direction)
        step = error / (direction @ product)
        solution = solution + step * direction
        residual = residual - step * product
        direction = residual + (residual @ residual) / error * direction
    return solution
