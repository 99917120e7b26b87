import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from kb import Bug, Change, Comment, DatabaseError, InputError, KnowledgeBase, Link, Workaround
from tests.store.making import DATA, ERROR, PULL, contents, export, invented_tracker, links


def test_an_added_bug_is_found_at_once_and_added_once(base):
    bug = Bug(id=1, title="Volumes stay detached", description=ERROR, created=datetime.now(UTC))
    assert base.lookup(ERROR).matches == []
    assert (base.add(bug).added, base.add(bug).unchanged) == (1, 1)
    assert base.lookup(ERROR).matches[0].bug.id == "1"


def test_adding_what_get_gave_changes_nothing(base):
    base.ingest(DATA / "bugs")
    first, second = base.bugs()[:2]
    base.mark("duplicate", first.key, second.key)
    base.mark("fix", first.key, PULL)
    before = contents(base.path)
    assert [bug.key for bug in base.bugs() if not base.add(bug).unchanged] == []
    assert contents(base.path) == before


def test_bugs_can_be_copied_to_another_base(base, tmp_path):
    base.ingest(DATA / "bugs")
    with KnowledgeBase(tmp_path / "copy.db") as copy:
        for bug in base.bugs():
            copy.add(bug)
    assert contents(copy.path) == contents(base.path)


def test_an_edit_of_what_get_gave_drops_the_facts_of_the_old_text(base):
    base.add(Bug(id=1, title="Old", description=f"{ERROR}\n\nWorkaround: restart the node."))
    assert base.get(1).workarounds
    assert base.add(replace(base.get(1), title="New", description="Nothing to see.")).updated == 1
    bug = base.get(1)
    assert (bug.title, bug.workarounds, bug.signatures) == ("New", (), ())


def test_the_callers_own_facts_last(base):
    own = {"workarounds": [Workaround("Drain it."), "Wait."], "changes": [Change(PULL, "fix")]}
    base.add(Bug(id=1, title="Volumes", links=[Link("duplicate_of", "9")], **own))
    base.add(replace(base.get(1), comments=[Comment("More.")]))
    base.reindex()
    bug = base.get(1)
    assert [(w.text, w.inferred) for w in bug.workarounds] == [("Drain it.", False), ("Wait.", False)]
    assert (bug.changes, links(bug)) == ((Change(PULL, "fix"),), {("duplicate_of", "local:9")})


@pytest.mark.parametrize(
    ("bug", "cause"),
    [
        ({"id": 1}, "expected a Bug"),
        (Bug(), "needs an id, a title or a description"),
        (Bug(id=1, title=7), "Bug.title must be"),
        (Bug(id=1, tracker=7), "Bug.tracker must be"),
        (Bug(id=1, versions=[4.6]), "versions must be a str"),
        (Bug(id=1, comments=[Comment(None)]), "Comment.text must be"),
        (Bug(id=1, comments=[Comment("x", number=2**70)]), "too large"),
        (Bug(id=1, links=[Link("twin", "2")]), "Link.kind must be one of"),
        (Bug(id=1, links=[Link("related", "https://example.com/x")]), "a link's target"),
        (Bug(id=1, changes=[Change(PULL, state="open")]), "Change.state must be one of"),
    ],
)
def test_a_malformed_bug_is_refused_with_the_cause(base, bug, cause):
    with pytest.raises(InputError, match=cause):
        base.add(bug)
    assert base.bugs() == []


@pytest.mark.parametrize("bug_id", ["1", "a\0b\ud800", None])
def test_nuls_and_lone_surrogates_are_stored(base, bug_id):
    text = "a\0b \ud800 é 漢字"
    bug = Bug(id=bug_id, title=text, description=f"error: {text} failed", comments=[text], keywords=[text])
    assert (base.add(bug).added, base.add(bug).unchanged) == (1, 1)
    assert base.bugs()[0].title == "ab \ufffd é 漢字"


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (":memory:", "is a file"),
        ("a/b.db", "folder a does not exist"),
        (".", "is a folder"),
        ("x" * 300, "too long"),
    ],
)
def test_a_path_that_cannot_hold_a_base(tmp_path, monkeypatch, path, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DatabaseError, match=cause):
        KnowledgeBase(path)
    assert list(tmp_path.iterdir()) == []


def test_any_file_name_will_do(tmp_path):
    name = "50% of bugs? #1 é.db"
    with KnowledgeBase(tmp_path / name) as base:
        base.add(Bug(id=1, title="One"))
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_read_only_never_writes_and_closed_is_closed(base):
    with KnowledgeBase(base.path, read_only=True) as reader, pytest.raises(DatabaseError, match="read-only"):
        reader.add(Bug(id=1, title="One"))
    with pytest.raises(DatabaseError, match="closed"):
        reader.get(1)


def test_a_script_needs_no_main_guard_and_workers_change_no_result(tmp_path, monkeypatch):
    bugs = export(tmp_path / "bugs.jsonl", *invented_tracker(700))
    script = "from kb import KnowledgeBase\nprint(KnowledgeBase('workers.db').ingest('bugs.jsonl').added)"
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("700\n", "")

    def no_processes(most):
        raise OSError("no shared memory")

    monkeypatch.setattr("kb.intake.workers.start_workers", no_processes)
    with KnowledgeBase(tmp_path / "alone.db") as base:
        thresholds = gc.get_threshold()
        base.ingest(bugs)
        assert gc.get_threshold() == thresholds
        assert [bug.id for bug in base.bugs()[498:502]] == ["499", "500", "501", "502"]
    assert contents(tmp_path / "alone.db") == contents(tmp_path / "workers.db")


def test_one_object_serves_threads_that_write_and_read(base):
    def work(number):
        word = f"gadget{'abcdefghijklmnopqrstuvwx'[number] * 3}"
        base.add(Bug(id=number, title=f"The {word} hangs"))
        base.add(Bug(id="shared", title="Shared", comments=[f"Also the {word}."]))
        return base.lookup(title=f"The {word} hangs").matches[0].bug.id

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(24))) == [str(number) for number in range(24)]
    assert len(base.get("shared").comments) == 24
