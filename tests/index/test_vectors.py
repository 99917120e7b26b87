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


def test_the_check_sees_lengths_that_are_lost_and_reindex_mends_them(base):
    run(base, "DELETE FROM kb_arrays WHERE name LIKE 'vector%'")
    assert "out of date" in base.check().faults[0]
    base.reindex()
    assert base.check().faults == []
