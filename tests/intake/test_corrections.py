import pytest

from kb import InputError
from tests.store.making import ERROR, OTHER_ERROR, PULL, contents, family, record, thread

OTHER_PULL = "https://github.com/example/widget/pull/13"
FIXED = {"status": "CLOSED", "resolution": "FIXED"}
RECORDS = [
    record(
        1,
        summary="Volumes stay detached",
        description=ERROR,
        comments=thread(ERROR, f"Fixed by {PULL}"),
        **FIXED,
    ),
    record(2, status="CLOSED", resolution="DUPLICATE", dupe_of=1),
    record(3),
    record(4, status="CLOSED", resolution="DUPLICATE", dupe_of=2),
]


def fixes(base):
    return [change.url for change in base.get(1).changes if change.role == "fix"]


def known_as(base, line):
    answer = base.lookup(line)
    return answer.matches[0].bug.id if answer.verdict == "known" else None


CASES = {
    "duplicate": ((3, 1), lambda base: "3" in family(base, 1)),
    "not-duplicate": ((1, 2), lambda base: "2" not in family(base, 1)),
    "fix": ((1, f"{OTHER_PULL}/files"), lambda base: OTHER_PULL in fixes(base)),
    "not-fix": ((1, f"{PULL}#discussion_r1"), lambda base: fixes(base) == []),
    "noise": ((ERROR,), lambda base: not base.get(1).signatures and known_as(base, ERROR) is None),
    "means": ((3, OTHER_ERROR), lambda base: known_as(base, OTHER_ERROR) == "3"),
}


@pytest.mark.parametrize("kind", CASES)
def test_a_correction_outranks_extraction_survives_and_can_be_undone(base, load, kind):
    arguments, holds = CASES[kind]
    newer = [one | {"last_change_time": "2024-09-01T00:00:00Z", "severity": "low"} for one in RECORDS]
    load(*RECORDS)
    assert not holds(base)
    made = base.mark(kind, *arguments)
    assert holds(base)
    assert base.mark(kind, *arguments) == made
    assert load(*newer).updated == len(RECORDS)
    assert holds(base)
    base.reindex()
    assert holds(base)
    assert base.corrections() == [made]
    assert base.undo(made.id) == made
    assert not holds(base)
    assert base.corrections() == []


@pytest.mark.parametrize("kind", CASES)
def test_undo_restores_every_bug(base, load, kind):
    load(*RECORDS)
    before = contents(base.path)
    base.undo(base.mark(kind, *CASES[kind][0]).id)
    assert contents(base.path) == before


def test_not_duplicate_also_cuts_a_chain(base, load):
    load(*RECORDS)
    base.mark("not-duplicate", 4, 1)
    assert family(base, 1) == {"1", "2"}


def test_a_correction_replaces_the_one_that_it_contradicts(base, load):
    load(*RECORDS)
    base.mark("duplicate", 3, 1)
    base.mark("not-duplicate", 1, 3)
    base.mark("not-fix", 1, PULL)
    base.mark("fix", 1, PULL)
    assert [correction.kind for correction in base.corrections()] == ["not-duplicate", "fix"]
    assert (family(base, 3), fixes(base)) == ({"3"}, [PULL])


def test_a_marked_duplicate_leaves_its_former_master(base, load):
    load(*RECORDS)
    base.mark("duplicate", 4, 3)
    assert (family(base, 1), family(base, 3)) == ({"1", "2"}, {"3", "4"})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("twin", 1, 2), "is no correction"),
        (("duplicate", 1), "takes a bug and"),
        (("duplicate", 1, 1), "both references"),
        (("duplicate", 1, 99), "no bug 99"),
        (("fix", 99, PULL), "no bug 99"),
        (("fix", 1, "javascript:alert(1)"), "not the web address"),
        (("noise", " "), "empty"),
        (("noise", f"{ERROR}\n{OTHER_ERROR}"), "one at a time"),
        (("same-tracker", "a", "a"), "one tracker already"),
    ],
)
def test_a_bad_correction_is_refused_with_the_cause(base, load, arguments, cause):
    load(*RECORDS)
    with pytest.raises(InputError, match=cause):
        base.mark(*arguments)
    assert base.corrections() == []
