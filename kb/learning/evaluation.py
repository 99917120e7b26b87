"""Replays the user's own tracker in time order, beside plain TF-IDF."""

from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from ingest.errors import InputError
from kb.index.view import Index, View
from kb.learning import replay
from kb.results import Evaluation, Progress, Scores
from kb.search.answer import answer, as_request
from kb.search.retrieve.shortlist import best
from kb.store import search_queries
from kb.store.corrections import Corrections
from kb.store.database import Connection, Database
from kb.store.family_facts import load_families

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
        peer, corrections = _Tfidf(connection), Corrections(connection)
        ours, theirs = [], []
        for done, (bug_id, bug, view) in enumerate(replay.replay(connection, index, asked), 1):
            kin = load_families(connection, [bug_id])[bug_id].keys
            found = answer(view, as_request(bug), corrections, _DEPTH)
            rank = next((n for n, m in enumerate(found.matches, 1) if m.bug.key in kin), _MISSED)
            confidence = found.matches[0].confidence if found.matches else 0.0
            ours.append(_Trial(rank, confidence, found.verdict in ("known", "regression")))
            theirs.append(peer.trial(bug_id, view))
            if progress:
                progress(done, len(asked))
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

    def trial(self, bug_id: int, view: View) -> _Trial:
        row = self._by_bug[int(np.searchsorted(self._ids, bug_id))]
        scores = (row @ self._by_term).toarray()[0] * view.visible[self._ids]
        top = best(scores, 10 * _DEPTH)
        families = list(dict.fromkeys(view.family[self._ids[top[np.argsort(-scores[top])]]].tolist()))
        own = int(view.family[bug_id])
        return _Trial(families.index(own) + 1 if own in families else _MISSED, float(scores.max()), None)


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
