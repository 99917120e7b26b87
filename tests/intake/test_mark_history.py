"""No mark destroys another, and a withdrawal takes just what it names."""

import pytest

from kb import Bug, Change, ConflictError, Link, Workaround
from tests.store.making import ERROR, PULL, contents, family, record

FIXED = {"status": "CLOSED", "resolution": "FIXED"}


@pytest.fixture(autouse=True)
def bugs(load):
    load(*map(record, range(1, 5)))


def workarounds(base, ref=1):
    return [workaround.text for workaround in base.family_facts(ref).workarounds]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("duplicate", 2, 1), ("not-duplicate", 1, 2)),
        (("duplicate", 2, 1), ("skip", 2, 1)),
        (("duplicate", 2, 1), ("duplicate", 2, 3)),
        (("duplicate", 2, 1), ("duplicate", 1, 2)),
        (("cause", 1, "The lease is taken twice."), ("not-cause", 1, "taken twice")),
        (("fix", 1, PULL), ("not-fix", 1, PULL)),
        (("fix", 1, PULL), ("cause", 1, PULL)),
        (("means", 1, ERROR), ("noise", ERROR)),
    ],
)
def test_a_mark_supersedes_its_rival_and_undo_restores_that(base, first, second):
    old = base.mark(*first, by="ana")
    before = contents(base.path)
    new = base.mark(*second, by="bo")
    assert base.corrections() == [new]
    assert new.notes == [f"It supersedes {old.citation}"] and "by ana" in old.citation
    with pytest.raises(ConflictError, match="superseded by correction 2 by bo"):
        base.undo(old.id)
    assert base.undo(new.id).notes == [f"That restores {old.citation}"]
    assert (base.corrections(), contents(base.path)) == ([old], before)
    assert [(mark.by, mark.state) for mark in base.corrections(history=True)] == [
        ("ana", "in force"),
        ("bo", "undone"),
    ]


def test_undo_does_not_restore_a_mark_that_a_later_one_contradicts(base):
    base.mark("duplicate", 2, 1)
    second = base.mark("duplicate", 2, 3)
    third = base.mark("not-duplicate", 1, 2)
    base.undo(second.id)
    assert base.corrections() == [third]
    base.undo(third.id)
    assert family(base, 2) == {"1", "2"}


@pytest.mark.parametrize(
    "marks",
    [
        [("duplicate", 2, 1), ("not-duplicate", 3, 2), ("duplicate", 3, 1)],
        [("duplicate", 2, 1), ("duplicate", 3, 2), ("not-duplicate", 1, 3)],
        [("duplicate", 1, 2), ("duplicate", 2, 3), ("duplicate", 3, 1)],
    ],
    ids=["across a parting", "through a chain", "in a circle"],
)
def test_a_mark_that_contradicts_others_says_so_or_is_refused_if_they_were_not_seen(base, marks):
    assert [base.mark(*mark, by="ana").notes for mark in marks[:2]] == [[], []]
    with pytest.raises(ConflictError, match="by ana"):
        base.mark(*marks[2], seen=0)
    assert len(base.corrections(history=True)) == 2
    last = base.mark(*marks[2], seen=2)
    said = [note for mark in base.corrections() for note in mark.notes]
    assert any("has no effect" in note for note in said)
    assert "contradicts" in last.notes[0] and "by ana" in last.notes[0]


def test_marks_on_other_bugs_do_not_make_a_decision_out_of_date(base):
    base.mark("duplicate", 4, 3)
    assert base.mark("duplicate", 2, 1, seen=0).notes == []


@pytest.mark.parametrize("place", [0, 1])
def test_withdrawing_a_workaround_leaves_those_that_share_its_words(base, place):
    texts = ["Restart the keeper", "Restart the keeper, then drain the node"]
    base.add(Bug(id=1, title="Failure 1", workarounds=[Workaround(text) for text in texts]))
    base.mark("not-workaround", 1, texts[place])
    base.reindex()
    assert workarounds(base) == [texts[1 - place]]


def test_withdrawing_a_person_s_words_leaves_the_passage_that_holds_them(base):
    base.add(Bug(id=1, title="Failure 1", workarounds=["Restart the keeper twice"]))
    base.mark("workaround", 1, "Restart the keeper")
    base.mark("not-workaround", 1, "Restart the keeper")
    assert workarounds(base) == ["Restart the keeper twice"]


def test_a_withdrawal_holds_for_the_family_as_it_grows_and_parts(base):
    def add(number, *links):
        fix = Change(PULL, "fix", state="merged")
        base.add(Bug(id=number, title="Stuck", changes=[fix], workarounds=["Wait"], links=links, **FIXED))

    def fixed():
        return sorted(bug.key for bug in base.search(fixed_by=PULL).bugs)

    add(11)
    add(12, Link("clone_of", "11"))
    made = base.mark("not-fix", 11, PULL)
    base.mark("not-workaround", 11, "Wait")
    add(13, Link("clone_of", "12"))
    assert (base.family_facts(12).fixes, workarounds(base, 13), fixed()) == ([], [], [])
    base.reindex()
    assert fixed() == []
    base.mark("not-duplicate", 13, 12)
    assert fixed() == ["local:13"]
    assert made.citation in base.mark("fix", 12, PULL).notes[0]
    assert fixed() == ["local:11", "local:12", "local:13"]
