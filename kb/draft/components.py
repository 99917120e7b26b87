"""Which component a report belongs to, learned from the base's latest bugs."""

import threading
from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from kb.store import listing
from kb.store.database import Connection
from kb.store.sql import get_setting

_OFFERED = 3
_MOST_BUGS = 8000
_TEXT_CHARS = 1500
_HALF_LIFE = 2000
"""In bugs. Components come and go, so the latest count most."""
_MOST_KEPT = 8


class Classifier:
    def __init__(self, bugs: Sequence[tuple[str, str, str | None, str]]) -> None:
        """Each bug is its title, text, product and component, the newest first."""
        self._pairs = Counter((product, component) for _, _, product, component in bugs)
        labels = [component for *_, component in bugs]
        self._commonest = [component for component, _ in Counter(labels).most_common(_OFFERED)]
        self._words = TfidfVectorizer(sublinear_tf=True, stop_words="english")
        self._model = None
        texts = [_text(title, text) for title, text, *_ in bugs]
        if len(self._commonest) > 1 and any(map(self._words.build_analyzer(), texts)):
            weights = 0.5 ** (np.arange(len(bugs)) / _HALF_LIFE)
            self._model = LinearSVC(C=0.2, tol=0.1, dual=True, random_state=0)
            self._model.fit(self._words.fit_transform(texts), labels, weights / weights.mean())

    def likeliest(self, title: str, text: str) -> list[str]:
        if self._model is None:
            return self._commonest
        scores = self._model.decision_function(self._words.transform([_text(title, text)]))[0]
        if not np.ndim(scores):  # Two classes share one score.
            scores = np.array([-scores, scores])
        return [str(name) for name in self._model.classes_[np.argsort(-scores)[:_OFFERED]]]

    def product_of(self, component: str) -> str | None:
        return next((product for (product, own), _ in self._pairs.most_common() if own == component), None)


class Classifiers:
    """Fitting takes a second or two, so the latest few are kept."""

    def __init__(self) -> None:
        self._fitted: dict[object, Classifier] = {}
        self._lock = threading.Lock()

    def of(self, connection: Connection, filters: listing.Filters) -> Classifier:
        count = listing.count_with_component(connection, filters)
        # Leaving out a large base's very latest bugs lets nearby values of `before` share a fit.
        skipped = count % 64 if count > _HALF_LIFE else 0
        name = get_setting(connection, "generation"), filters.tracker, filters.product, count - skipped
        with self._lock:
            if name not in self._fitted:
                bugs = listing.with_component(connection, filters, _MOST_BUGS, skipped, _TEXT_CHARS)
                self._fitted = {**dict(list(self._fitted.items())[1 - _MOST_KEPT :]), name: Classifier(bugs)}
            return self._fitted[name]


def _text(title: str, text: str) -> str:
    return f"{title} {title} {title} {text[:_TEXT_CHARS]}"
