import itertools
import json

import pytest

from kb import Attachment, Bug, KnowledgeBase
from tests.store.making import ERROR, OTHER_ERROR, contents, export, family, links, record, thread

OLD = record(5, summary="Old title", keywords=["Triaged"], comments=thread(ERROR, "Looking."))
NEW = record(
    5,
    summary="New title",
    status="CLOSED",
    resolution="WONTFIX",
    keywords=[],
    last_change_time="2024-03-01T00:00:00Z",
    comments=thread(ERROR, "Looking.", "Workaround: restart the node."),
)


def counts(report):
    return report.added, report.updated, report.unchanged


def test_a_newer_copy_updates_and_an_older_one_changes_nothing(base, load):
    assert [counts(load(copy)) for copy in (OLD, OLD, NEW, OLD)] == [
        (1, 0, 0),
        (0, 0, 1),
        (0, 1, 0),
        (0, 0, 1),
    ]
    bug = base.get(5)
    assert (bug.title, bug.resolution, bug.keywords, len(bug.comments)) == ("New title", "WONTFIX", (), 2)
    assert "restart the node" in bug.workarounds[0].text


def test_copies_give_the_same_bug_in_any_order_and_in_one_file(tmp_path):
    results = []
    for place, copies in enumerate(itertools.permutations([OLD, NEW, OLD | {"severity": "high"}])):
        with KnowledgeBase(tmp_path / f"{place}.db") as base:
            assert counts(base.ingest(export(tmp_path / "copies", *copies))) == (1, 0, 0)
        results.append(contents(base.path))
    assert all(result == results[0] for result in results)
    assert results[0]["local:5"][0]["severity"] == "high"


@pytest.mark.parametrize("status", ["CLOSED", "Fixed", "RELEASE_PENDING"])
def test_a_poorer_copy_erases_nothing_though_it_is_newer(base, load, status):
    load(NEW)
    before = base.get(5)
    load(f"Bug ID,Summary,Status,Changed\n5,New title,{status},2024-06-01 00:00:00\n")
    after = base.get(5)
    assert after.status.upper() == status.upper()
    for name in ("description", "comments", "resolution", "created", "signatures", "workarounds"):
        assert getattr(after, name) == getattr(before, name)


def test_a_fuller_copy_fills_in_a_row_of_a_list_though_it_is_older(base, load):
    load("Bug ID,Summary,Status,Changed\n5,Listed title,ASSIGNED,2024-06-01 00:00:00\n")
    load(OLD)
    bug = base.get(5)
    assert (bug.title, bug.status, len(bug.comments), len(bug.signatures)) == (
        "Listed title",
        "ASSIGNED",
        1,
        1,
    )


def test_a_reopened_bug_leaves_its_family_though_the_notes_stay(base, load):
    master = record(
        1, comments=thread("It fails.", "*** Bug 2 has been marked as a duplicate of this bug. ***")
    )
    notes = thread("It fails.", "*** This bug has been marked as a duplicate of bug 1 ***")
    load(master, record(2, status="CLOSED", resolution="DUPLICATE", dupe_of=1, comments=notes))
    assert family(base, 1) == {"1", "2"}
    load(record(2, status="REOPENED", dupe_of=None, comments=notes, last_change_time="2024-05-01T00:00:00Z"))
    assert (family(base, 1), base.get(2).resolution) == ({"1"}, None)
    assert {kind for ref in (1, 2) for kind, _ in links(base.get(ref))} <= {"mentions"}


def test_an_edit_replaces_the_comment_and_what_was_found_in_it(base, load):
    load(record(5, comments=thread("It fails.", ERROR)))
    load(record(5, comments=thread("It fails.", OTHER_ERROR), last_change_time="2024-05-01T00:00:00Z"))
    bug = base.get(5)
    assert [c.text for c in bug.comments] == [s.sample for s in bug.signatures] == [OTHER_ERROR]
    assert base.lookup(ERROR).verdict == "new"


def test_two_people_can_write_the_same_words(base, load):
    load(record(5, comments=thread("It fails.", "+1")))
    load(record(5, comments=thread("It fails.", "+1", "+1")))
    assert len(base.get(5).comments) == 2


def test_attachments_merge_by_id_or_else_by_name(base):
    base.add(Bug(id=1, title="One", attachments=[Attachment("a.log"), Attachment("b.log", "2")]))
    more = [Attachment("a.log", "1", ERROR), Attachment("a.log", "3"), Attachment("b.log")]
    base.add(Bug(id=1, attachments=more))
    bug = base.get(1)
    assert [(one.name, one.id) for one in bug.attachments] == [("a.log", "1"), ("b.log", "2"), ("a.log", "3")]
    assert [signature.file for signature in bug.signatures] == ["a.log"]


def test_fractions_of_a_second_do_not_make_another_comment(base, load):
    for day, text in ((2, "Frist."), (3, "First.")):
        comments = [{"count": 1, "text": text, "creation_time": "2024-01-01T11:00:00.250Z"}]
        load(record(5, comments=comments, last_change_time=f"2024-01-0{day}T00:00:00Z"))
    assert [comment.text for comment in base.get(5).comments] == ["First."]


def comments_reply(path, number):
    path.write_text(json.dumps({"bugs": {number: {"comments": thread("It fails.", ERROR)}}, "comments": {}}))
    return path


def test_a_file_of_comments_may_come_before_its_bugs(base, tmp_path):
    files = [comments_reply(tmp_path / "comments.json", 5), export(tmp_path / "bugs.json", record(5))]
    assert counts(base.ingest(files, "bugs.example.com")) == (1, 0, 0)
    assert len(base.get(5).signatures) == 1
    assert counts(base.ingest(files[:1])) == (0, 0, 1)


def test_comments_of_a_restricted_bug_are_left_out_with_it(base, tmp_path):
    files = [
        export(tmp_path / "bugs.json", record(5, groups=["security"])),
        comments_reply(tmp_path / "c.json", 5),
    ]
    report = base.ingest(files, "bugs.example.com")
    assert (report.problems, report.skipped["comments of bugs that were left out"]) == ([], 1)


def test_a_file_of_comments_with_an_id_that_cannot_be_stored(base, tmp_path):
    assert len(base.ingest(comments_reply(tmp_path / "comments.json", "\ud800")).problems) == 1


def test_a_file_of_comments_makes_no_bug_and_never_guesses(base, load, tmp_path):
    reply = comments_reply(tmp_path / "comments.json", 5)
    assert "not held" in base.ingest(reply).problems[0].cause
    assert base.bugs() == []
    load(record(5), tracker="a.example.com")
    load(record(5), tracker="b.example.com")
    assert "--tracker" in base.ingest(reply).problems[0].cause
    base.ingest(reply, "b.example.com")
    assert [len(bug.comments) for bug in base.bugs()] == [0, 1]
