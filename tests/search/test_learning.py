import json
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from kb import Bug, InputError, KnowledgeBase, Link
from kb.learning.examples import Examples
from kb.search.rank.model import shipped_rankers
from kb.search.read.query import KINDS


def tracker(path, late_rule):
    """Titles mislead here: a duplicate shares its component with the original, and its title with another bug."""
    chance = random.Random(7)
    start = datetime(2020, 1, 1, tzinfo=UTC)
    rows = []

    def file(title, text, component, master=None):
        created = (start + timedelta(days=len(rows))).isoformat()
        state = (
            {"status": "CLOSED", "resolution": "DUPLICATE", "dupe_of": master}
            if master
            else {"status": "NEW"}
        )
        rows.append({"id": len(rows) + 1, "summary": title, "component": component, "creation_time": created,
                     "comments": [{"count": 0, "text": text}], **state})  # fmt: skip
        return len(rows)

    def words(count):
        return " ".join("".join(chance.choices("bcdfgklmnprtvz", k=7)) for _ in range(count))

    for number in range(60):
        title, topic = words(5), words(2)
        original = file(words(5), f"{topic} {words(6)}", f"part{number}")
        decoy = file(title, f"{topic} {words(6)}", "elsewhere")
        file(title, f"{topic} {words(6)}", f"part{number}", original if number < 45 or late_rule else decoy)
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_training_learns_a_trackers_own_habits_and_lasts(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        base.ingest(tracker(tmp_path / "bugs.jsonl", late_rule=True))
        before = base.evaluate(limit=15)
        report = base.train()
    assert (report.kept, report.duplicates, report.held_out) == (True, 60, 15)
    assert report.trained_score > report.default_score
    with KnowledgeBase(tmp_path / "bugs.db", read_only=True) as base:
        after = base.evaluate(limit=15)
    assert (after.duplicates, after.fresh, after.tfidf) == (15, 14, before.tfidf)
    assert (after.tfidf.recall_at_1, after.tfidf.recall_at_5) == (0, 1)
    assert after.bugkb.recall_at_1 > before.bugkb.recall_at_1 + 0.5


def test_a_fit_that_loses_on_the_most_recent_duplicates_is_dropped(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        base.ingest(tracker(tmp_path / "bugs.jsonl", late_rule=False))
        report = base.train()
    assert report.trained_score < report.default_score
    with closing(sqlite3.connect(tmp_path / "bugs.db")) as connection:
        (stored,) = connection.execute("SELECT value FROM kb_settings WHERE name = 'ranker'").fetchone()
    assert "report" not in json.loads(stored)


def test_too_few_duplicates_are_named_as_the_cause(base_of):
    base = base_of()
    report = base.train()
    assert (report.kept, "needs 40" in report.reason) == (False, True)
    with pytest.raises(InputError, match="nothing to replay"):
        base.evaluate()


def test_weights_are_shipped_for_every_kind_of_query():
    assert shipped_rankers().keys() == set(KINDS)


def test_marks_decide_what_training_sees(base_of):
    noise = "ERROR telemetry upload failed: the collector rejected the batch"
    base = base_of(
        *(Bug(id=n, title="Lease is lost", description=noise, created=f"2024-07-0{n}") for n in (1, 2))
    )

    def taught():
        with base._database.reading() as connection:
            examples = Examples(connection, base._index).at_filing(10, 0)
            return {example.kind for example in examples if example.has_twin}

    assert taught() == set()
    base.mark("duplicate", 2, 1)
    assert taught() == {"title", "report", "error"}
    base.mark("noise", noise)
    assert taught() == {"title"}
    base.mark("not-duplicate", 2, 1)
    assert taught() == set()


def test_a_stored_ranker_of_other_features_is_reported_and_passed_over(base_of):
    base = base_of()
    shipped = base.lookup(title="Logo is blurry").to_dict()
    stale = {"title": {"weights": {"moon_phase": [9, 9]}, "calibration": {"bias": 9}, "known": 0.1}}
    with closing(sqlite3.connect(base.path)) as connection, connection:
        connection.execute("INSERT INTO kb_settings VALUES ('ranker', ?)", (json.dumps(stale),))
    assert base.check().outdated_ranker
    assert base.lookup(title="Logo is blurry").to_dict() == shipped


def test_late_askers_meet_each_error_with_and_without_its_bug(base_of):
    error = "ERROR cannot renew the ledger's lease: quorum token was revoked by the arbiter"
    base = base_of(
        Bug(id=1, title="Lease is lost", description=f"It says\n{error}", created="2024-07-01"),
        Bug(id=2, title="The arbiter is slow", description="Each quorum takes long.", created="2024-07-02"),
        Bug(id=3, title="The arbiter lags", links=[Link("duplicate_of", "2")], created="2024-07-03"),
    )
    with base._database.reading() as connection:
        examples = [e for e in Examples(connection, base._index).late(6) if not e.in_small_base]
    met_again = [(e.has_twin, e.right.any(), len(e.shared)) for e in examples if e.asker == "met again"]
    assert met_again == [(True, True, 1), (False, False, 0)]
    assert {example.asker for example in examples} == {"met again", "typed", "late report"}
