"""An older file is read through a migrated copy, and migrated itself by its first write."""

import sqlite3
import tempfile
from contextlib import closing

import pytest

from kb import Bug, KnowledgeBase
from kb.store import migrations
from tests.intake.test_privacy import left_in
from tests.store.making import ERROR
from tests.store.older import RELEASED, SECRET, older_file, plant_secret


@pytest.fixture(params=RELEASED)
def version(request):
    return request.param


@pytest.fixture
def old(tmp_path, version):
    path = older_file(tmp_path, version)
    plant_secret(path)
    return path


@pytest.mark.parametrize("read_only", [True, False])
def test_reading_writes_nothing_shows_no_secret_and_leaves_no_copy(old, version, read_only, monkeypatch):
    (temporary := old.parent / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    before = old.read_bytes()
    with KnowledgeBase(old, read_only=read_only) as base:
        answer = base.lookup(ERROR)
        assert "Log in with" in answer.matches[0].workarounds[0].text
        assert base.similar(3).matches[0].bug.id == "4"
        assert len(base.failures().failures) == version - 1
        assert SECRET not in repr([answer, *base.bugs(), base.corrections(), base.failures()])
        assert (base.check().faults, base.check().format, base.needs_reindex()) == ([], version, True)
        assert len(list(temporary.iterdir())) == 1
    assert (old.read_bytes(), list(temporary.iterdir())) == (before, [])


@pytest.mark.parametrize(
    "write",
    [
        lambda base: base.add(Bug(id=6, title="New")),
        lambda base: base.mark("skip", 3, 4),
        KnowledgeBase.reindex,
    ],
    ids=["add", "mark", "reindex"],
)
def test_the_first_write_leaves_today_s_file_without_a_byte_of_the_secret(old, write):
    assert left_in(old, [SECRET[4:]])
    with KnowledgeBase(old) as base:
        write(base)
        assert not left_in(old, [SECRET[4:]])
        report = base.check()
        assert (report.faults, report.format, report.outdated_rules) == ([], migrations.FORMAT_VERSION, False)


def test_a_reader_follows_the_file_whichever_release_writes_it(old):
    with KnowledgeBase(old, read_only=True) as reader, KnowledgeBase(old) as writer:
        assert reader.lookup(ERROR).matches[0].bug.id == "1"
        with closing(sqlite3.connect(old, isolation_level=None)) as earlier_release:
            earlier_release.execute("UPDATE bugs SET title = 'Sprockets wobble' WHERE number = '3'")
        assert reader.lookup(title="Sprockets wobble").matches[0].bug.id == "3"
        writer.add(Bug(id=6, title="Flanges corrode"))
        assert reader.lookup(title="Flanges corrode").matches[0].bug.id == "6"


def test_a_step_that_is_added_reaches_a_file_of_the_same_format(tmp_path, monkeypatch):
    KnowledgeBase(tmp_path / "bugs.db").close()
    monkeypatch.setitem(migrations.MIGRATIONS, "later", lambda db: db["notes"].insert({"text": "first"}))
    with KnowledgeBase(tmp_path / "bugs.db") as base, closing(sqlite3.connect(base.readable_file())) as sql:
        assert sql.execute("SELECT text FROM notes").fetchall() == [("first",)]
