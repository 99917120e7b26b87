"""Replays the user's own tracker in time order, beside plain TF-IDF."""

from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from ingest.errors import InputError
from kb.index.packing import Integers
from kb.index.view import Index, View
from kb.learning import replay
from kb.results import Evaluation, Progress, Scores
from kb.search.answer import answer
from kb.search.retrieve.shortlist import best
from kb.store import search_queries
from kb.store.corrections import Corrections
from kb.store.database import Connection, Database

_DEPTH = 10
_MISSED = _DEPTH + 1


@dataclass(frozen=True)
class _Trial:
    rank: int
    confidence: float
    sure: bool | None


def evaluate(database: Database, index: Index, limit: int, progress: Progress | None) -> Evaluation:
    with database.reading() as connection:
        duplicates = replay.duplicates(connection, limit)
        if not duplicates:
            raise InputError(
                "nothing to replay: no dated bug is linked as a duplicate of an earlier one that is held"
            )
        asked = duplicates + replay.fresh(connection, duplicates, limit)
        peer, corrections, past = (
            _Tfidf(connection),
            Corrections(connection),
            replay.Replay(connection, index),
        )
        trials = {}
        for done, bug_id in enumerate(past.oldest_first(asked), 1):
            request, view = past.asked(bug_id)
            kin = np.flatnonzero(past.family == past.family[bug_id])
            keys = set(search_queries.keys(connection, kin.tolist()).values())
            found = answer(view, request, corrections, _DEPTH)
            rank = next((n for n, match in enumerate(found.matches, 1) if match.bug.key in keys), _MISSED)
            confidence = found.matches[0].confidence if found.matches else 0.0
            sure = found.verdict in ("known", "regression")
            trials[bug_id] = _Trial(rank, confidence, sure), peer.trial(bug_id, view, kin)
            if progress:
                progress(done, len(asked))
    ours, theirs = ([trials[bug_id][side] for bug_id in asked] for side in (0, 1))
    count = len(duplicates)
    return Evaluation(count, len(asked) - count, _scores(ours, count), _scores(theirs, count))


class _Tfidf:
    """What a user would write instead. Its word frequencies are those of the whole base."""

    def __init__(self, connection: Connection) -> None:
        self._ids = np.array([bug_id for bug_id, _ in search_queries.reports(connection)])
        texts = search_queries.reports(connection)
        vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words="english", dtype=np.float32)
        try:
            self._by_bug = vectorizer.fit_transform(text for _, text in texts)
        except ValueError:
            raise InputError("nothing to replay: the bugs hold no words") from None
        self._by_term = self._by_bug.T.tocsr()

    def trial(self, bug_id: int, view: View, kin: Integers) -> _Trial:
        row = self._by_bug[int(np.searchsorted(self._ids, bug_id))]
        scores = (row @ self._by_term).toarray()[0] * view.visible[self._ids]
        top = best(scores, 10 * _DEPTH)
        families = list(dict.fromkeys(view.family[self._ids[top[np.argsort(-scores[top])]]].tolist()))
        rank = next((n for n, family in enumerate(families, 1) if family in view.family[kin]), _MISSED)
        return _Trial(rank, float(scores.max()), None)


def _scores(trials: list[_Trial], duplicates: int) -> Scores:
    asked, fresh = trials[:duplicates], trials[duplicates:]
    judges = trials[0].sure is not None

    def share(hits: list[bool]) -> float:
        return round(float(np.mean(hits)), 3)

    alarm = np.quantile([trial.confidence for trial in fresh], 0.95) if fresh else None
    return Scores(
        recall_at_1=share([trial.rank == 1 for trial in asked]),
        recall_at_5=share([trial.rank <= 5 for trial in asked]),
        recall_at_10=share([trial.rank <= 10 for trial in asked]),
        caught_at_5_percent=None
        if alarm is None
        else share([t.rank == 1 and t.confidence > alarm for t in asked]),
        known_right=share([trial.rank == 1 and bool(trial.sure) for trial in asked]) if judges else None,
        known_false=share([bool(trial.sure) for trial in fresh]) if judges and fresh else None,
    )
