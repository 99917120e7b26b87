"""Text that was public when it was stored, and that a later copy calls private."""

import itertools

import pytest

from kb import Bug, Comment
from tests.intake.test_privacy import attachment, stored_bytes
from tests.store.making import ERROR, family, record, thread

LATER, LATEST = ({"last_change_time": f"2024-0{month}-01T00:00:00Z"} for month in (3, 4))
ADVICE = "Workaround: ask zebracorp to restart the lease keeper."
SECRET_ERROR = "error: cannot open the zebracorp vault: the seal is broken"


def with_thread(*texts, private=(), **fields):
    return record(1, description=None, comments=thread(*texts, private=private), **fields)


CHANGES = {
    "bug": (
        with_thread(SECRET_ERROR, ADVICE, summary="Zebracorp", groups=[]),
        with_thread(SECRET_ERROR, ADVICE, summary="Zebracorp", groups=["security"]),
        {"restricted bugs": 1},
    ),
    "description": (
        with_thread(SECRET_ERROR, "Seen here too."),
        with_thread(SECRET_ERROR, "Seen here too.", private=[0]),
        {"private comments": 1},
    ),
    "comment": (with_thread(ERROR, ADVICE), with_thread(ERROR, ADVICE, private=[1]), {"private comments": 1}),
    "edited comment": (
        with_thread(ERROR, ADVICE),
        with_thread(ERROR, f"{ADVICE} Twice.", private=[1]),
        {"private comments": 1},
    ),
    "attachment": (
        record(1, attachments=[attachment(SECRET_ERROR)]),
        record(1, attachments=[attachment(SECRET_ERROR, is_private=True)]),
        {"private attachments": 1},
    ),
}
every_change = pytest.mark.parametrize(("public", "private", "removed"), CHANGES.values(), ids=CHANGES)


def is_in(base):
    return b"ebracorp" in stored_bytes(base.path)


@every_change
@pytest.mark.parametrize("time", [LATER, {}], ids=["later", "same time"])
def test_no_byte_of_it_stays_and_an_older_copy_does_not_bring_it_back(
    base, load, public, private, removed, time
):
    load(public)
    assert is_in(base)
    assert load(private | time).removed == removed
    assert not is_in(base)
    assert (base.get(1) is None) == ("restricted bugs" in removed)
    assert load(public, public | {"severity": "low"}).removed == {}
    assert not is_in(base)
    load(public | LATEST)
    assert is_in(base)


@every_change
def test_the_newest_copy_decides_in_any_order(base, load, public, private, removed):
    for number, copies in enumerate(itertools.permutations([public, private | LATER]), 1):
        load(*(copy | {"id": number} for copy in copies))
    assert not is_in(base)
    for number, copies in enumerate(itertools.permutations([private, public | LATER]), 3):
        load(*(copy | {"id": number} for copy in copies))
        assert "zebracorp" in repr(base.get(number))


@every_change
def test_with_include_private_it_is_marked_and_stays(base, load, public, private, removed):
    def is_marked():
        bug = base.get(1)
        return any(part.private for part in (bug, *bug.comments, *bug.attachments))

    load(public)
    assert load(private | LATER, include_private=True).removed == {}
    assert is_marked() and "zebracorp" not in base.lookup("the vault's seal, the lease keeper").to_markdown()
    assert load(private | LATER | {"severity": "low"}).removed == {}
    assert is_marked() and is_in(base)
    load(public | LATEST)
    assert not is_marked()


def test_absence_from_an_export_means_nothing(base, load):
    load(with_thread(ERROR, ADVICE))
    assert load(with_thread(ERROR, **LATER)).removed == {}
    assert base.get(1).workarounds


def test_a_row_of_a_list_does_not_lift_a_restriction(base, load):
    load(record(1, groups=["security"]))
    report = load("bug_id,short_desc,bug_status,changeddate\n1,Zebracorp overflow,NEW,2024-06-01\n")
    assert (report.skipped, is_in(base)) == ({"restricted bugs": 1}, False)


def test_a_program_can_make_text_private_too(base):
    base.add(Bug(id=1, title="Stuck", comments=[Comment(ADVICE), Comment("Thanks.")]))
    base.add(Bug(id=1, title="Stuck", comments=[Comment(ADVICE, private=True)]))
    assert ([comment.text for comment in base.get(1).comments], is_in(base)) == (["Thanks."], False)


def test_the_pairs_of_triage_go_with_the_text_that_they_quote(base, load):
    load(with_thread(SECRET_ERROR, summary="Stuck"), with_thread(SECRET_ERROR, summary="Stuck") | {"id": 2})
    assert base.triage()
    load(*(with_thread(SECRET_ERROR, summary="Stuck", private=[0], **LATER) | {"id": n} for n in (1, 2)))
    assert not is_in(base)


@pytest.mark.parametrize("change", ["bug", "comment"])
def test_marks_are_kept_for_its_return_without_the_text_that_they_quote(base, load, change):
    public, private, _ = CHANGES[change]
    load(public, record(2))
    made = [base.mark("not-workaround", 1, "restart"), base.mark("workaround", 1, "Wait a day.", by="ana")]
    made.append(base.mark("duplicate", 2, 1))
    load(private | LATER)
    assert not is_in(base)
    assert len(base.corrections(history=True)) == (0 if change == "bug" else 3)
    load(public | LATEST)
    assert [(mark.id, mark.by) for mark in base.corrections()] == [(mark.id, mark.by) for mark in made]
    assert ([w.text for w in base.get(1).workarounds], family(base, 2)) == (["Wait a day."], {"1", "2"})


def test_forget_removes_the_hidden_marks(base, load):
    load(record(1))
    base.mark("workaround", 1, "Ask zebracorp.")
    load(record(1, groups=["security"]))
    base.forget(1)
    assert not is_in(base)


def test_the_next_write_finishes_a_wipe_that_was_interrupted(base, load, monkeypatch):
    public, private, _ = CHANGES["bug"]
    load(public)
    with monkeypatch.context() as interrupted:
        interrupted.setattr("kb.store.database.Database.checkpoint", lambda self: None)
        load(private)
    assert is_in(base)
    load(record(2))
    assert not is_in(base)
