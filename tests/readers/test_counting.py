"""An ingest's numbers add up, and each refusal has its file and line."""

import json

import pytest

from kb import KnowledgeBase


@pytest.fixture
def ingest(tmp_path):
    def run(text):
        (path := tmp_path / "bugs").write_text(text)
        with KnowledgeBase(tmp_path / "kb.db") as base:
            return base.ingest(path)

    return run


def numbers(report):
    return (
        report.rows_read,
        report.added,
        report.updated,
        report.unchanged,
        report.rows_skipped,
        report.rows_refused,
    )


def test_every_fate_of_a_row(ingest, tmp_path):
    header = "id,title,status,created,private\n"
    ingest(f"{header}1,a,NEW,,\n2,b,NEW,,\n3,c,NEW,2020-01-01,\n")
    rows = "1,a,NEW,,\n2,b,CLOSED,,\n3,other,NEW,2024-01-01,\n4,d,NEW,,\n4,d,NEW,,\n4,e,NEW,,\n5,f,NEW,,yes\n6,g,NEW,soon,\n"
    report = ingest(header + rows)
    assert numbers(report) == (8, 1, 1, 1, 2, 3)
    assert sum(report.skipped.values()) == 2
    assert {problem.file for problem in report.problems} == {str(tmp_path / "bugs")}
    assert sorted(p.position for p in report.problems) == [
        "line 4 (bug 3)",
        "line 7 (bug 4)",
        "line 9 (bug 6)",
    ]


def test_a_refusal_in_an_array_has_its_number(ingest):
    report = ingest(
        json.dumps([{"id": 1, "title": "a"}, {"id": 2, "title": "b", "created": "soon"}], indent=1)
    )
    assert numbers(report) == (2, 1, 0, 0, 0, 1)
    assert report.problems[0].position == "record 2 (bug 2)"


def test_comments_are_a_row_only_without_their_bug(ingest):
    bug, comment = '{"id": 1, "title": "a"}\n', '{"bug_id": 1, "text": "%s"}\n'
    assert numbers(ingest(bug + comment % "b")) == (1, 1, 0, 0, 0, 0)
    assert numbers(ingest(comment % "c" + comment % "d")) == (1, 0, 1, 0, 0, 0)


def test_a_file_that_cannot_be_read_has_no_rows(ingest):
    report = ingest("")
    assert (numbers(report), len(report.problems)) == ((0,) * 6, 1)


def test_words_in_a_link_column_get_one_note(ingest):
    (note,) = ingest("id,title,blocks\n1,a,N/A\n2,b,the release\n3,c,all of QA\n").notes
    assert "line 3: blocks 'the release'" in note


@pytest.mark.parametrize(
    "header",
    [
        "issue.number,issue.title,issue.body,comment.user,comment.created_at,comment.body",
        "Bug ID,Summary,Description,Comment Author,Comment Date,Comment Text",
        "id,title,description,Commenter,Comment Date,Comment",
    ],
)
def test_a_table_with_one_row_for_each_comment(ingest, tmp_path, header):
    rows = [
        "5,Spool fills,It sends nothing.,,,",
        "5,Spool fills,It sends nothing.,ada,2024-03-25,Seen on two hosts.",
        "6,Login loops,After the upgrade.,bo,2024-03-25,Which browser?",
        ",,,ada,2024-03-26,Any.",
        "5,,,ada,2024-03-25,Now on three.",
    ]
    report = ingest("\n".join((header, *rows, "")))
    assert (numbers(report), report.notes) == ((5, 2, 0, 0, 3, 0), [])
    with KnowledgeBase(tmp_path / "kb.db") as base:
        assert base.get(5).thread() == ["It sends nothing.", "Seen on two hosts.", "Now on three."]
        assert [(c.author, c.created.day) for c in base.get(6).comments] == [("bo", 25), ("ada", 26)]


def test_a_private_comment_in_a_row_of_its_own_is_left_out(ingest):
    report = ingest("id,title,comment text,comment private\n5,a,Open.,no\n5,a,Secret.,yes\n")
    assert report.skipped["private comments"] == 1


@pytest.mark.parametrize("heading", ["Remark", "description", "Workaround"])
def test_a_repeated_row_that_loses_text_is_named(ingest, heading):
    (note,) = ingest(f"id,title,{heading}\n5,a,First.\n6,b,Other.\n6,b,Other.\n5,a,Second.\n").notes
    assert "line 5: " in note
    assert f"{heading} 'Second.'" in note
