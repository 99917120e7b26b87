"""An older file is read without being written, and migrated by its first write."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from kb import Bug, KnowledgeBase, UnknownBugError
from kb.index import format_1
from kb.index.writer import IndexWriter
from kb.store import migrations
from kb.store.database import Database
from kb.store.format import Migration
from tests.store.making import ERROR

LATER = Migration(
    "later",
    "CREATE TABLE notes (text TEXT); CREATE TABLE titles (title TEXT);"
    "INSERT INTO titles SELECT title FROM bugs; ALTER TABLE sources ADD COLUMN tries INTEGER DEFAULT 3",
    stand_ins={"titles": "SELECT title FROM main.bugs"},
)
QUERY = "SELECT (SELECT count(*) FROM notes), (SELECT count(*) FROM titles), label, tries FROM sources"


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, LATER])
    return Path(shutil.copy(Path(__file__).parents[1] / "fixtures" / "format-1.db", tmp_path))


def lacking(path):
    with closing(sqlite3.connect(path)) as connection:
        return migrations.pending(connection)


@pytest.mark.parametrize("read_only", [True, False])
def test_reading_an_old_file_does_not_write_it(old, read_only):
    before = old.read_bytes()
    with KnowledgeBase(old, read_only=read_only) as base:
        assert base.lookup(ERROR).matches[0].bug.id == "1"
        assert base.similar(3).matches[0].bug.id == "4"
        assert len(base.get(1).comments) == 2
        assert (base.check().faults, base.check().format) == ([], 1)
    assert old.read_bytes() == before


def test_a_reader_sees_stand_ins_until_another_migrates(old):
    with closing(Database(old, read_only=True, create=False)) as reader:
        with reader.reading() as connection:
            assert connection.execute(QUERY).fetchall() == [(0, 5, "bugs.example.com", 3)]
        with closing(Database(old, read_only=False, create=False)) as writer, writer.writing() as connection:
            connection.execute("INSERT INTO notes VALUES ('first')")
        with reader.reading() as connection:
            assert connection.execute(QUERY).fetchall() == [(1, 5, "bugs.example.com", 3)]


def test_only_a_write_that_succeeds_migrates(old):
    before = lacking(old)
    with KnowledgeBase(old) as base:
        with pytest.raises(UnknownBugError):
            base.mark("duplicate", 1, 404)
        assert lacking(old) == before
        base.add(Bug(id=6, title="New"))
        assert not lacking(old)
        assert (base.check().faults, base.check().format) == ([], migrations.FORMAT_VERSION)


def test_the_converted_index_gives_the_old_one_s_answer(old):
    def ranked():
        return [(match.bug.id, match.confidence) for match in base.similar(3).matches]

    with KnowledgeBase(old) as base:
        before = ranked()
        with base._database.writing() as connection:
            IndexWriter(connection)
            assert not format_1.is_in_use(connection)
        assert ranked() == [(number, pytest.approx(confidence, abs=0.01)) for number, confidence in before]
