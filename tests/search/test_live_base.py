"""A base in use always holds a recent bug. An old bug's failure is known there all the same."""

import re
import shutil
from datetime import UTC, datetime

import pytest

from kb import Bug, Comment, KnowledgeBase
from tests.store.making import DATA

SURE = ("known", "regression")
TRACE = """java.io.IOException: till drawer reports a coin beyond the declared float
    at com.example.shop.Drawer.count(Drawer.java:{0}8)
    at com.example.shop.Closing.run(Closing.java:{0}1)"""
LONG_AGO = {"created": "2009-02-02", "closed": "2009-03-02", "status": "CLOSED", "resolution": "FIXED"}
OLD = Bug(
    id=1,
    title="Closing the till fails",
    description=f"It stops half way.\n{TRACE.format(8)}",
    versions=["1.4.2"],
    fixed_in=["1.4.7"],
    comments=[Comment("It only happens with the zx4410 coin sorter, so unplug that one first.")],
    **LONG_AGO,
)


def recent(
    number=99, title="Tooltip of the theme picker is cut off", text="Its last word is hidden.", **more
):
    return Bug(id=number, title=title, description=text, created=datetime.now(UTC), **more)


def first(answer):
    return answer.verdict, answer.matches[0].bug.id


@pytest.fixture
def live(base_of):
    """The recent bugs have some of the old one's words."""
    words = ("Drawer sticks", "The till drawer reports nothing when a coin jams, and the float is off.")
    return base_of(OLD, recent(), recent(98, *words), recent(97, "Declared float is rounded", "By a coin."))


@pytest.mark.parametrize(
    ("version", "verdict"), [(None, "known"), ("1.4.3", "known"), ("1.4.9", "regression")]
)
def test_an_old_fixed_bugs_failure_is_known(live, version, verdict):
    assert first(live.lookup(TRACE.format(9), version=version)) == (verdict, "1")


def test_routine_lines_around_the_error_leave_it_known(live):
    routine = [
        f"2026-03-01 10:00:0{n} INFO {doing}" for n, doing in enumerate(("opens shift", "prints receipt"))
    ]
    assert first(live.lookup("\n".join([*routine, TRACE.format(9), "INFO shutting down"]))) == ("known", "1")


@pytest.mark.parametrize("words", ["reports a coin beyond the declared float", "zx4410"])
def test_a_few_of_its_words_are_not_nothing_known(live, words):
    assert first(live.lookup(words)) in (("related", "1"), ("known", "1"))


@pytest.mark.parametrize("text", [TRACE.format(9), "the till drawer is stuck"])
def test_a_lookup_before_now_is_the_same_lookup(base_of, text):
    base = base_of(OLD)
    assert base.lookup(text, before=datetime.now(UTC)).to_dict() == base.lookup(text).to_dict()


def test_age_and_release_choose_among_bugs_with_the_same_failure(base_of):
    base = base_of(OLD, recent(2, OLD.title, OLD.description, versions=["5.0.1"], status="NEW"))
    asked = [base.lookup(TRACE.format(9), version=version) for version in (None, "5.0.1", "1.4.2", "1.4.3")]
    assert [answer.matches[0].bug.id for answer in asked] == ["2", "2", "1", "1"]


JAVA_CHAIN = """com.example.shop.StartException: the register could not switch to the selling role
    at com.example.shop.Register.open(Register.java:120)
    at com.example.shop.Shift.begin(Shift.java:77)
    at com.example.shop.Clock.tick(Clock.java:51)
Caused by: java.lang.{0}
    at com.example.shop.{1}.load({1}.java:33)"""
PYTHON_CHAIN = """Traceback (most recent call last):
  File "/srv/shop/{1}.py", line 3, in load
{0}

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/srv/shop/shift.py", line 9, in begin_shift
  File "/srv/shop/register.py", line 7, in open_register
shop.StartError: the register could not switch to the selling role"""
DOTNET_CHAIN = """Shop.StartException: the register could not switch to the selling role ---> System.{0}
   at Shop.{1}.Load () [0x00000] in <filename unknown>:0
   --- End of inner exception stack trace ---
   at Shop.Register.Open () [0x00000] in <filename unknown>:0
   at Shop.Shift.Begin () [0x00000] in <filename unknown>:0"""


@pytest.mark.parametrize("chain", [JAVA_CHAIN, PYTHON_CHAIN, DOTNET_CHAIN], ids=["Java", "Python", ".NET"])
def test_a_shared_wrapper_is_known_only_with_the_same_root_cause(base_of, chain):
    stored, other = chain.format("StateError: no prices", "Prices"), chain.format("KeyError: 'vat'", "Taxes")
    base = base_of(recent(1, "The register does not open", stored))
    assert first(base.lookup(stored)) == ("known", "1")
    assert base.lookup(other).verdict not in SURE


def test_two_go_tests_that_time_out_are_not_one_failure(base_of):
    dump = "panic: test timed out after 10m0s\n\trunning tests:\n\t\t{} (9m58s)\n\ngoroutine 71 [running]:\ntesting.(*M).startAlarm.func1()\n\t/usr/local/go/src/testing/testing.go:2366 +0x385\n"
    base = base_of(recent(1, "TestRefund hangs", dump.format("TestRefund")))
    assert base.lookup(dump.format("TestVoucher")).verdict not in SURE


def test_an_error_names_only_a_bug_that_shows_it(base_of):
    line = "ERROR order-writer: transaction aborted by the database (SQLSTATE {})"
    answer = base_of(recent(1, "Orders are inserted twice", line.format(23505))).lookup(line.format(40001))
    assert (answer.matches[0].bug.id, [error.bug for error in answer.errors]) == ("1", [None])


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's base, as it comes and with a bug of today."""
    folder = tmp_path_factory.mktemp("demo")
    with KnowledgeBase(folder / "quiet.db") as base:
        base.ingest(DATA / "bugs")
    with KnowledgeBase(shutil.copy(folder / "quiet.db", folder / "live.db")) as live:
        live.add(recent())
        with KnowledgeBase(folder / "quiet.db") as quiet:
            yield quiet, live


def test_a_recent_bug_changes_no_verdict_on_the_demos_own_errors(demo):
    errors = [signature.sample for bug in demo[0].bugs() for signature in bug.signatures]
    before, after = ([base.lookup(error).verdict for error in errors] for base in demo)
    assert before == after
    assert after.count("known") > len(errors) / 2


def test_the_reason_names_the_first_match(demo):
    bugs = list(demo[1].bugs())
    texts = [bug.title for bug in bugs if bug.title] + [bug.description for bug in bugs if bug.description]
    for answer in map(demo[1].lookup, texts):
        assert answer.verdict == answer.matches[0].verdict
        if answer.verdict not in ("new", "generic"):
            assert re.search(r"bug (\S+)|the report", answer.reason)[1] == answer.matches[0].bug.id


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"text": "cannot add member: peer certificate does not cover advertised address"}, ("related", "7210")),
        ({"title": "Install hangs", "files": DATA / "failed-install.log", "version": "2.4.6"}, ("known", "7210")),
        ({"files": DATA / "failed-install.log", "version": "2.4.6"}, ("known", "7210")),
        ({"title": "Install hangs, etcd-join restarts"}, ("known", "7210")),
    ],
)  # fmt: skip
def test_the_manuals_examples_give_their_verdicts(demo, asked, expected):
    verdict, number = expected
    answer = demo[1].lookup(**asked)
    assert answer.verdict == verdict
    assert f"bugzilla.example.com:{number}" in answer.matches[0].family


def test_a_stray_recent_bug_does_not_age_the_others(base_of):
    base = base_of(OLD)

    def clock():
        with base._database.reading() as connection:
            return datetime.fromtimestamp(base._index.view(connection).now, UTC).date()

    assert str(clock()) == "2024-06-01"
    base.add(recent())
    assert str(clock()) == "2024-06-01"
    base.add(recent(98))
    assert clock().year > 2024


def test_a_rare_word_outranks_recent_bugs_that_have_a_part_of_it(base_of):
    parts = [recent(n, f"The zx{n} scanner is slow", "Any ZX model is.") for n in (96, 97, 98)]
    assert first(base_of(OLD, *parts).lookup("zx4410")) == ("related", "1")
