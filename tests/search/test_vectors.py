import json
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from kb import Bug, Comment, KnowledgeBase, Link
from kb.index import vector_upkeep
from kb.index.terms import hashed
from kb.learning.replay import Replay
from kb.search.rank import compare_with_shortlist
from kb.search.retrieve.queries import queries_of
from kb.search.retrieve.seen_errors import SeenErrors

START = datetime(2020, 1, 1, tzinfo=UTC)
TOPICS = 150


def word(number):
    return "".join(random.Random(number).choices("bcdfgklmnprtvz", k=7))


def export(path, numbers):
    """A topic has one word for titles and another for descriptions."""
    rows = []
    for n in numbers:
        filler = [word(random.Random(n * 9 + k).randrange(1000, 1300)) for k in range(6)]
        title, text = [word(n % TOPICS), filler[0]], [word(500 + n % TOPICS), *filler[1:]]
        rows.append({"id": n + 1, "summary": " ".join(title), "comments": [{"count": 0, "text": " ".join(text)}],
                     "creation_time": (START + timedelta(hours=n)).isoformat()})  # fmt: skip
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.fixture
def base(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_upkeep, "LEAST_BUGS", 600)
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        yield base


def stored(base):
    with base._database.reading() as connection:
        view = base._index.view(connection)
        return view.vectors, [view.terms(hashed(word(n))[0])[0] for n in (7, 507, 508)]


def test_vectors_come_with_enough_bugs_learn_synonyms_and_follow_the_growth(base, tmp_path):
    base.ingest(export(tmp_path / "a.jsonl", range(599)))
    assert stored(base)[0] is None and base.lookup(word(7)).matches
    base.ingest(export(tmp_path / "b.jsonl", range(599, 600)))
    vectors, terms = stored(base)
    asked, synonym, other = (row / np.linalg.norm(row) for row in vectors.rows[vectors.places(terms)])
    assert asked @ synonym > 0.5 > asked @ other
    base.ingest(export(tmp_path / "c.jsonl", range(600, 749)))
    assert stored(base)[0].bugs == 600
    base.ingest(export(tmp_path / "d.jsonl", range(749, 750)))
    assert stored(base)[0].bugs == 750
    base.reindex()
    assert stored(base)[0].bugs == 750 and not base.check().faults


def test_a_replayed_bug_sees_nothing_that_happened_after_it(base, tmp_path):
    def day(number):
        return START + timedelta(days=100 + number)

    def features():
        with base._database.reading() as connection:
            (row,) = connection.execute("SELECT id FROM bugs WHERE key = 'local:9002'").fetchone()
            replay = Replay(connection, base._index)
            request, view = replay.asked(row)
            found = compare_with_shortlist(
                queries_of(view, request)[0], view, SeenErrors(view, request.signatures)
            )
            assert view.vectors
            return {name: values.round(4).tolist() for name, values in found.features.items()}

    text = f"{word(507)} {word(1001)}\nERROR cannot renew lease for volume ledger: quorum token was revoked"
    twins = [{"id": 9000 + n, "title": word(7), "description": text, "created": day(n)} for n in range(4)]
    base.ingest(export(tmp_path / "a.jsonl", range(600)))
    for twin in twins[:3]:
        base.add(Bug(**twin, status="NEW"))
    then = features()
    ended = {"status": "CLOSED", "closed": day(5), "comments": [Comment(f"{text} again", created=day(4))]}
    base.add(Bug(**twins[0], **ended, resolution="FIXED"))
    base.add(Bug(**twins[1], **ended, resolution="DUPLICATE", links=[Link("duplicate_of", "9000")]))
    base.add(Bug(**twins[3]))
    base.ingest(export(tmp_path / "b.jsonl", range(3000, 3200)))
    assert features() == then
