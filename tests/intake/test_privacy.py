import base64
import sqlite3
from contextlib import closing

import pytest

from kb import Bug, BusyError, KnowledgeBase, UnknownBugError
from tests.redact.table import rows
from tests.store.making import ERROR, family, invented_tracker, record, thread

TOKEN = "ghp_" + "a1B2" * 9
DIGEST = "sha256:" + "0123456789abcdef" * 4


def stored_bytes(path):
    return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*")).lower()


def attachment(text, **fields):
    return {
        "id": 1,
        "file_name": "run.log",
        "content_type": "text/plain",
        "data": base64.b64encode(text.encode()).decode(),
        **fields,
    }


def test_secrets_are_counted_and_never_reach_the_file(base, load):
    comments = thread("It fails.", f"error: pull of {DIGEST} failed with {TOKEN}")
    bug = record(
        1, summary=f"Leaks {TOKEN}", comments=comments, attachments=[attachment(f"error: bad token {TOKEN}")]
    )
    assert load(bug).redacted == 3
    assert DIGEST in base.get(1).comments[0].text
    base.mark("means", 1, f"error: login failed with {TOKEN}")
    base.add(Bug(id=TOKEN, title="An id can be a secret too"))
    assert base.add(Bug(id=TOKEN, title="An id can be a secret too")).unchanged == 1
    base.forget(base.bugs()[1].key)
    assert b"a1b2a1b2" not in stored_bytes(base.path)


def left_in(path, values):
    """The full-text index holds words in lower case, and shares their first letters with a neighbour."""
    stored = stored_bytes(path)
    return [value for value in values if len(value) >= 10 and value[2:10].lower().encode() in stored]


def test_no_form_reaches_the_file_or_an_answer(base, load):
    table = [*rows("forms")]
    load(
        *(
            record(n, comments=thread(f"error: login failed: \n{text}"))
            for n, (_, text, _) in enumerate(table, 1)
        )
    )
    values = [value for _, _, invented in table for value in invented]
    assert left_in(base.path, values) == []
    answer = str(base.lookup("\n\n".join(f"error: refused\n{text}" for _, text, _ in table)).to_dict())
    assert [value for value in values if value in answer] == []


def test_reindex_leaves_no_trace_of_what_earlier_rules_let_in(base, load, monkeypatch):
    values = [word + "7Zr2Lx9Vb4" for word in ("qa", "wb", "ec", "rd", "tf", "yg", "uh")]
    lines = [f"error: cannot run mysql -uroot -p{value} shop" for value in values]
    with monkeypatch.context() as earlier:
        earlier.setattr("ingest.redact._spans", lambda text: ())
        for number in (1, 2):
            comments = thread(lines[0], f"Workaround: run mysql -p{values[1]} again.")
            fields = {"summary": lines[2], "comments": comments, "attachments": [attachment(lines[3])]}
            load(record(number, description=None, **fields))
        for line in lines[4:6]:
            base.add(Bug(title="No id", description=line))
        base.mark("duplicate", base.bugs()[2].key, 1)
        base.mark("noise", lines[6])
        assert base.triage()
    assert left_in(base.path, values) == values
    assert base.reindex() == 3
    assert left_in(base.path, values) == []
    assert base.check().faults == []
    assert base.add(Bug(title="No id", description=lines[4])).unchanged == 1
    assert len(base.family(1)) == 2


def test_private_parts_are_left_out_unless_asked_for(base, load):
    comments = thread("It fails.", "Customer Zebracorp is affected.", "Public.", private=[1])
    bugs = [
        record(1, comments=comments, attachments=[attachment("error: zebracorp failed", is_private=True)]),
        record(2, groups=["security"], summary="Zebracorp overflow"),
    ]
    report = load(*bugs)
    assert report.skipped == {"private comments": 1, "private attachments": 1, "restricted bugs": 1}
    assert base.add(Bug(id=3, title="Zebracorp", private=True)).skipped == {"restricted bugs": 1}
    assert b"zebracorp" not in stored_bytes(base.path)
    assert load(*bugs, include_private=True).skipped == {}
    assert [comment.private for comment in base.get(1).comments] == [True, False]
    load(record(2, last_change_time="2025-01-01T00:00:00Z"))
    assert base.get(2).private


def test_forget_leaves_no_byte_and_the_bug_stays_out(base, load):
    def copy(word, day):
        comments = thread(f"error: cannot open {word} vault", f"Workaround: ask {word}.")
        fields = {"creator": f"{word}@example.com", "last_change_time": f"2024-02-0{day}T00:00:00Z"}
        return record(
            500,
            summary=word,
            description=None,
            comments=comments,
            dupe_of=1,
            resolution="DUPLICATE",
            **fields,
        )

    load(*invented_tracker(60), copy("zebracorp", 1), record(501, dupe_of=500, resolution="DUPLICATE"))
    load(copy("quaggaworks", 2))
    base.mark("means", 500, "error: okapilabs refused the connection")
    base.triage()
    assert b"quaggawork" in stored_bytes(base.path)
    made = base.forget(500)
    assert not [
        word for word in (b"zebracorp", b"quaggawork", b"okapilab") if word in stored_bytes(base.path)
    ]
    assert (base.get(500), base.lookup("quaggaworks").matches, family(base, 501)) == (None, [], {"501"})
    assert load(copy("quaggaworks", 3)).skipped == {"forgotten bugs": 1}
    assert base.forget("local:500") == made
    base.undo(made.id)
    assert load(copy("quaggaworks", 3)).added == 1
    with pytest.raises(UnknownBugError):
        base.forget(999)


def test_forget_says_so_when_a_reader_keeps_the_old_pages(tmp_path, monkeypatch):
    monkeypatch.setattr("kb.store.database._READER_SECONDS", 0.0)
    monkeypatch.setattr("kb.store.database._POLL_SECONDS", 0.01)
    with KnowledgeBase(tmp_path / "held.db") as held:
        held.add(Bug(id=1, title="Zebracorp", description=ERROR))
        with closing(sqlite3.connect(held.path, isolation_level=None)) as reader:
            reader.executescript("BEGIN; SELECT * FROM bugs")
            with pytest.raises(BusyError, match="still in the file"):
                held.forget(1)
        held.forget(1)
        assert b"zebracorp" not in stored_bytes(held.path)
