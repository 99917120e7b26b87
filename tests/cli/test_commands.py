import gzip
import json
import sqlite3
from contextlib import closing
from importlib.metadata import version

import pytest

from kb import KnowledgeBase
from tests.store.making import ERROR, OTHER_ERROR, PULL, export, invented_tracker, record, thread
from tests.trackers.conftest import waits  # noqa: F401 (no pauses, and no real credentials)
from tests.trackers.servers import FakeJira


def test_version_and_help(bugkb):
    assert bugkb("--version") == (0, f"bugkb {version('bugkb')}\n", "")
    assert "lookup" in bugkb("--help").out
    assert (bugkb().status, bugkb("lokup").status) == (2, 2)


def test_the_list_of_commands_cuts_no_summary_short(bugkb):
    assert "..." not in bugkb("--help").out.partition("Commands:")[2]


def test_ingest_tells_done_partly_and_nothing_usable(bugkb, tmp_path):
    export(tmp_path / "good.json", record(1))
    (tmp_path / "junk").write_bytes(bytes(range(256)) * 9)
    (tmp_path / "empty").touch()
    (tmp_path / "cut.gz").write_bytes(gzip.compress(json.dumps(record(2)).encode())[:40])
    total = "1 row read = 1 added + 0 updated + 0 unchanged + 0 skipped + 0 refused\n"
    assert bugkb("ingest", "good.json") == (0, f"1 added, 0 updated, 0 unchanged\n{total}", "")
    status, out, _ = bugkb("ingest", "good.json", "junk")
    assert (status, out.splitlines()[0]) == (1, "0 added, 0 updated, 1 unchanged, 1 problem")
    status, _, err = bugkb("ingest", "junk", "empty", "cut.gz", "gone", "\udcff")
    assert status == 2
    assert {line.split(": ")[1] for line in err.splitlines()} == {"junk", "empty", "cut.gz", "gone", "\ufffd"}


def test_ingest_reads_standard_input_with_a_tracker_and_a_format(bugkb):
    note = "Volumes\n\nThey stay detached."
    assert bugkb("ingest", stdin=note).status == 2
    assert bugkb("ingest", "-", "--format", "text", "--json", stdin=note).json["added"] == 1
    bugkb("ingest", "--tracker", "bugs.example.com", stdin=gzip.compress(json.dumps(record(1)).encode()))
    assert bugkb("show", "1", "--json").json["key"] == "bugs.example.com:1"
    assert "unknown format" in bugkb("ingest", "-", "--format", "pdf").err


def test_ingest_says_what_it_redacted_and_left_out(bugkb, tmp_path):
    comments = thread("See https://joe:hunter2x9@proxy.example.com", "Internal", private=[1])
    export(
        tmp_path / "bugs.json",
        {"id": 1, "summary": "Proxy", "comments": comments},
        record(2, groups=["security"]),
    )
    out = bugkb("ingest", "bugs.json").out
    for line in ("1 secret redacted", "private comments: 1", "restricted bugs: 1"):
        assert line in out
    assert bugkb("ingest", "bugs.json", "--include-private").out.startswith("1 added, 1 updated")


@pytest.mark.parametrize(
    "command",
    [
        "lookup x",
        "show 1",
        "serve",
        "eval",
        "train",
        "triage",
        "mark list",
        "mark noise x",
        "forget 1",
        "reindex",
        "check",
        "sync",
    ],
)
def test_other_commands_create_no_database(bugkb, tmp_path, command):
    status, _, err = bugkb(*command.split())
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert "bugs.db does not exist" in err


def test_the_database_is_the_flag_else_the_variable(bugkb, tmp_path, monkeypatch):
    monkeypatch.setenv("BUGKB_DB", "variable.db")
    bugkb("ingest", stdin=json.dumps(record(1)))
    bugkb("ingest", "--db", "flag.db", stdin=json.dumps(record(1)))
    assert {path.name for path in tmp_path.iterdir()} == {"variable.db", "flag.db"}


def test_demo_uses_its_own_database_and_finds_its_bug(bugkb, tmp_path, monkeypatch, filled):
    before = filled.read_bytes()
    monkeypatch.setenv("BUGKB_DB", "bugs.db")
    status, out, err = bugkb("demo")
    assert (status, err) == (0, "")
    assert "\nKNOWN  " in out
    assert bugkb("demo").out == out
    assert bugkb("check", "--db", "demo.db").status == 0
    assert "holds other bugs" in bugkb("demo", "--db", "bugs.db").err
    assert filled.read_bytes() == before


def test_show(bugkb, filled):
    out = bugkb("show", "1").out
    for part in ("local:1  Volumes stay detached", "CLOSED ERRATA", PULL, "4.6.2", "Comment 2"):
        assert part in out
    with KnowledgeBase(filled) as base:
        assert bugkb("show", "1", "--json").json == base.get(1).to_dict()
    assert bugkb("show", "99") == (2, "", "bugkb: no bug 99 in this knowledge base\n")


def test_sync_and_the_age_of_its_source(bugkb):
    with FakeJira() as server:
        server.add(1)
        assert bugkb("sync", server.url + server.browser_path, "--since", "2020-01-01").out.startswith(
            "1 added"
        )
        server.add(2, 100)
        assert bugkb("sync", "--json").json["added"] == 1
        server.intercept = lambda request: (503, "Down")
        assert bugkb("sync").status == 2
    assert "synced less than an hour ago" in bugkb("check").out


def test_mark_list_undo_and_forget(bugkb, filled):
    assert bugkb("mark", "list").out == "No corrections\n"
    assert bugkb("mark", "not-fix", "1", PULL).out == f"Made correction 1: local:1 is not fixed by {PULL}\n"
    assert bugkb("mark", "noise", ERROR, "--json").json["id"] == 2
    assert bugkb("mark", "undo", "1").status == 0
    assert bugkb("forget", "1").status == 0
    assert [one["kind"] for one in bugkb("mark", "list", "--json").json] == ["noise", "forget"]
    assert "local:1 is forgotten" in bugkb("mark", "list").out
    assert bugkb("signatures", ERROR, "--db", filled, "--json").json == []
    for arguments in (["undo", "1"], ["undo", "x"], ["undo"], ["list", "1"], ["twin"], []):
        assert bugkb("mark", *arguments).status == 2


def test_a_database_made_with_older_rules_says_so_until_reindexed(bugkb, filled):
    with closing(sqlite3.connect(filled)) as connection, connection:
        connection.execute(
            "UPDATE kb_settings SET value = json_set(value, '$.signatures', 0) WHERE name = 'rules'"
        )
    assert "bugkb reindex" in bugkb("lookup", ERROR).err
    assert "bugkb reindex" in bugkb("ingest", stdin=json.dumps(record(2))).err
    assert "bugkb reindex" in bugkb("check").out
    assert bugkb("reindex").out.startswith("Reindexed ")
    assert bugkb("lookup", ERROR).err == ""
    assert bugkb("check", "--json").json["outdated_rules"] is False


def test_eval_train_and_triage(bugkb, tmp_path):
    twin = {"summary": "Volumes stay detached", "description": ERROR}
    bugkb(
        "ingest",
        export(tmp_path / "bugs.json", *invented_tracker(45), record(101, **twin), record(102, **twin)),
    )
    assert bugkb("eval", "--limit", "5", "--json").json["duplicates"] == 5
    assert "TF-IDF" in bugkb("eval").out
    assert "there are 15" in bugkb("train").out
    assert bugkb("train", "--json").json["kept"] is False
    assert bugkb("triage", "--json").json["pairs"] >= 1
    printed = bugkb("triage", "--limit", "50").out
    assert "probably duplicates" in printed and "%  102  Volumes stay detached\n   of  101  " in printed


def test_signatures_of_text_files_and_standard_input(bugkb, tmp_path):
    line = "Jan 09 16:14:05 node1 kubelet[3057]: error: cannot reach 192.0.2.7: no route to host"
    (tmp_path / "a.log").write_text(f"{line}\n{OTHER_ERROR}\n{line}\n")
    assert bugkb("signatures", "a.log").out == bugkb("signatures", "--file", "a.log").out
    assert [(s["count"], s["line"]) for s in bugkb("signatures", "a.log", "--json").json] == [(2, 1), (1, 2)]
    assert "cannot reach <ip>" in bugkb("signatures", stdin=line).out
    steps = bugkb("signatures", line, "--explain", "--json").json[0]["steps"]
    assert {"journald", "ip"} <= {step["rule"] for step in steps}
    assert "journald" in bugkb("signatures", line, "--explain").out
    assert bugkb("signatures", "all is well") == (0, "", "bugkb: no errors found\n")
