"""Columns that tell a bug's cause, workaround, fix and identity."""

import pytest

from kb import KnowledgeBase

PULL = "https://github.com/example/widget/pull/3"


@pytest.fixture
def load(tmp_path):
    def ingest(*tables):
        with KnowledgeBase(tmp_path / "bugs.db") as base:
            for text in tables:
                (path := tmp_path / "export.csv").write_text(text)
                assert base.ingest(path).problems == []
            return [base.get(bug.key) for bug in base.bugs()]

    return ingest


def test_jira_s_custom_fields_and_status_category(load):
    (bug,) = load(
        "Summary,Issue key,Status,Status Category,Fix Version/s,Custom field (Workaround),"
        "Custom field (Release Note Text),Custom field (Git Pull Request)\n"
        f"Hang,GEAR-1,Shipped,Done,2.5,Restart the kubelet,Cause: The unit starts too early.,{PULL}\n"
    )
    assert (bug.workarounds[0].text, bug.causes[0].text) == (
        "Restart the kubelet",
        "The unit starts too early.",
    )
    assert (bug.fixed_in, [(change.url, change.role) for change in bug.changes]) == (
        ("2.5",),
        [(PULL, "fix")],
    )


def test_bugzilla_s_doc_text_and_crash_signature(load):
    (bug,) = load(
        "Bug ID,Summary,Doc Text,Crash Signature\n5,Hang,Cause: It starts too early.,[@ a::b::Split]\n"
    )
    assert (bug.causes[0].text, len(bug.signatures)) == ("It starts too early.", 1)


def test_a_moved_issue_is_one_bug(load):
    head = "Summary,Issue key,Issue id,Created,Updated\n"
    rows = "Hang,GEAR-1,100,2029-01-01,2030-01-01", "Hangs,COG-7,100,2029-01-01,2030-01-02"
    (bug,) = load(*(head + row for row in rows))
    assert (bug.id, bug.aliases) == ("COG-7", ("GEAR-1",))


def test_one_number_in_two_undated_exports_is_two_bugs(load):
    head = "Summary,Issue key,Issue id\n"
    assert len(load(f"{head}Hang,GEAR-1,10001", f"{head}Typo,COG-7,10001")) == 2
