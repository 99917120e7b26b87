"""The word vectors through the life of a base."""

import io
import json
import sqlite3
from contextlib import closing

import pytest

from kb import Bug, KnowledgeBase
from tests.store.making import invented_tracker


@pytest.fixture
def base(tmp_path, monkeypatch):
    monkeypatch.setattr("kb.index.vector_upkeep.LEAST_BUGS", 100)
    monkeypatch.setattr("kb.index.vector_fitting.DIMENSIONS", 4)
    with KnowledgeBase(tmp_path / "bugs.db") as made:
        made.ingest(io.BytesIO(json.dumps(invented_tracker(120)).encode()))
        yield made


def run(base, statement):
    with closing(sqlite3.connect(base.path)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_a_small_change_keeps_the_fit_and_passes_the_check(base):
    fitted = run(base, "SELECT * FROM kb_vectors")
    assert fitted[0][0] == 120
    base.add(Bug(id=900, title=f"{base.get(1).title} again"))
    base.add(Bug(id=901, description="the"))
    base.forget(2)
    assert run(base, "SELECT * FROM kb_vectors") == fitted
    assert base.check().faults == []


def test_the_check_sees_vectors_that_are_damaged_and_reindex_mends_them(base):
    run(base, "UPDATE kb_vectors SET vectors = substr(vectors, 2)")
    assert "cannot be read" in base.check().faults[0]
    base.reindex()
    assert base.check().faults == []


def test_a_fit_that_finds_too_few_words_waits_for_growth_too(base, monkeypatch):
    tried = []
    monkeypatch.setattr("kb.index.vector_upkeep.fit", lambda view: tried.append(view.count))
    base.reindex()
    base.add(Bug(id=900, title="One more"))
    assert tried == [120]
