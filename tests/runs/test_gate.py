"""Runs that the gate must stop, and runs that it must pass."""

import json
from xml.sax.saxutils import escape, quoteattr

import pytest

from kb import Bug, InputError, KnowledgeBase
from kb.cli import main
from tests.runs.making import CHUNK, LEASE, LEDGER, named

OPEN, FIXED, PANIC = f"Error: {LEASE}", f"Error: {CHUNK}", f"panic: {LEDGER}"
DECLINED = "Error: palette importer refuses swatches with a transparent gamut profile"
ON_QA = "Error: courier manifest names a depot that the router has retired"
CLOSED = "Error: glossary compiler met a circular synonym between two dialects"
OF_FIXED = "Error: thumbnail baker ran past the mosaic boundary of its atlas"
OF_OPEN = "Error: beacon scheduler skipped the heartbeat of a dormant lighthouse"
OF_UNHELD = "Error: invoice stapler misplaced the appendix of a merged statement"
CRASH = "Error: archive shredder lost the cursor of its retention queue\npanic: shredder blade is jammed by a tombstone"
THROWN = "System.InvalidOperationException: the basket was sealed before its coupon could be redeemed"
FRAME = "   at Shop.Basket.Redeem(Coupon coupon) in /src/Basket.cs:line 41"
STALLED = "java.util.concurrent.TimeoutException: replica never caught up with the elected leader"
ASSERTED = "AssertionError: tariff table forgot the surcharge of an island postcode"
CHECK = "java.lang.AssertionError: expected:<7> but was:<0>"
NPE = "java.lang.NullPointerException"
FLAKY = "com.example.LedgerTest.testRollbackAfterQuorumLoss"


def bug(number, text, status="NEW", resolution=None, title=None, **more):
    title = title or f"Fault {number}"
    return Bug(tracker="bugs.example.com", id=str(number), title=title, description=text, status=status, resolution=resolution, **more)  # fmt: skip


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("gate") / "bugs.db") as made:
        for one in (
            bug(1, FIXED, "CLOSED", "ERRATA", fixed_in=["4.14.30"]),
            bug(2, OPEN),
            bug(3, DECLINED, "CLOSED", "WONTFIX"),
            bug(4, ON_QA, "ON_QA"),
            bug(5, CLOSED, "CLOSED"),
            bug(6, OF_FIXED, "CLOSED", "DUPLICATE"),
            bug(7, OF_OPEN, "CLOSED", "DUPLICATE"),
            bug(8, OF_UNHELD, "CLOSED", "DUPLICATE"),
            bug(9, CRASH),
            bug(16, ASSERTED),
            bug(10, f"{THROWN}\n{FRAME}"),
            bug(11, "About once in ten runs.", title="LedgerTest.testRollbackAfterQuorumLoss is flaky"),
            bug(12, STALLED, title="ReplicaTest#testCatchesUp fails intermittently"),
            bug(13, "Now and then.", "RESOLVED", "FIXED", title="testEvictsOldestEntry is flaky"),
            bug(14, "It takes a minute.", title="Speed up testRebuildsWholeIndex"),
            bug(15, "On slow machines.", title='Flaky: "keeps the basket after a reload"'),
        ):
            made.add(one)
        made.mark("duplicate", 6, 1)
        made.mark("duplicate", 7, 2)
        made.mark("test", 2, "CartTest#sumsItems")
        made.mark("test", 1, "CartTest.dropsItems")
        yield made


def case(name="t", text=None, inner="", **attributes):
    said = "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items())
    failure = "" if text is None else f"<failure>{escape(text)}</failure>"
    return f"<testcase name={quoteattr(name)}{said}>{failure}{inner}</testcase>"


def suite(*cases, attributes=""):
    return f"<testsuite {attributes}>{''.join(cases)}</testsuite>"


def fails(text, name="t"):
    return {"a.xml": suite(case(name, text))}


def beside(text, file="b.xml"):
    return fails(OPEN, "renews") | {file: text}


def log(*lines):
    return {"job.log": "\n".join(lines) + "\n"}


def trx(message, summary=""):
    info = f"<ErrorInfo><Message>{message}</Message><StackTrace>{FRAME}</StackTrace></ErrorInfo>"
    result = f'<UnitTestResult testName="Redeems" testId="1" outcome="Failed"><Output>{info}</Output></UnitTestResult>'
    definition = '<UnitTest id="1"><TestMethod className="Shop.BasketTests" name="Redeems"/></UnitTest>'
    return f"<TestRun><Results>{result}</Results><TestDefinitions>{definition}</TestDefinitions>{summary}</TestRun>"


def told(message):
    return f"<failure><message>{message.replace(': ', ' : ', 1)}</message><stack-trace>{FRAME}</stack-trace></failure>"


def nunit(message, site="Child"):
    test = f'<test-case fullname="Shop.BasketTests.Redeems" result="Failed">{told(message)}</test-case>'
    fixture = f'<test-suite name="BasketTests" result="Failed" site="{site}">{told("It had errors")}{test}</test-suite>'
    return f'<test-run result="Failed">{fixture}</test-run>'


def nunit2(message):
    test = f'<test-case name="Shop.BasketTests.Redeems" result="Error" success="False">{told(message)}</test-case>'
    return f'<test-results><test-suite result="Failure"><results>{test}</results></test-suite></test-results>'


def xunit(message, errors=""):
    test = f'<test name="Shop.BasketTests.Redeems" result="Fail">{told(message)}</test>'
    return f'<assemblies><assembly failed="1"><errors>{errors}</errors><collection>{test}</collection></assembly></assemblies>'


ABORTED = '<ResultSummary outcome="Failed"><RunInfos><RunInfo outcome="Error"><Text>The active test run was aborted.</Text></RunInfo></RunInfos></ResultSummary>'
COUNTED = '<ResultSummary outcome="Failed"><Counters failed="1"/><RunInfos><RunInfo outcome="Error"><Text>Redeems [FAIL]</Text></RunInfo></RunInfos></ResultSummary>'
UNKNOWN, IS_FIXED, FOLLOWED, UNREAD = "no known bug", "is fixed", "what followed", "could not be read"

# Each is the run's files, what the gate must say, and further arguments of the lookup.
STOPS = {
    "an unknown failure": (fails(PANIC), UNKNOWN),
    "an unknown failure after a known one": (beside(suite(case("u", PANIC))), UNKNOWN),
    "a fixed bug, no version": (fails(FIXED), "names no version"),
    "a fixed bug, a version with the fix": (fails(FIXED), "come back", {"version": "4.14.31"}),
    "a fixed bug, a version that tells nothing": (fails(FIXED), "not known to lack", {"version": "main"}),
    "a fixed bug in a log": (log(FIXED), IS_FIXED),
    "a fix that waits for its test": (fails(ON_QA), IS_FIXED),
    "a bug that is closed and no more": (fails(CLOSED), "is closed"),
    "a duplicate of a fixed bug": (fails(OF_FIXED), IS_FIXED),
    "a duplicate of who knows what": (fails(OF_UNHELD), "not held"),
    "then a panic": (fails(f"{OPEN}\n{PANIC}"), LEDGER),
    "then Go's check": (fails(f"{OPEN}\n    cart_test.go:12: total: got 41, want 42"), "want 42"),
    "then Java's assertion": (fails(f"{OPEN}\n{CHECK}"), "AssertionError"),
    "then a bare assertion": (fails(f"{OPEN}\nAssertionError"), "AssertionError"),
    "then pytest's assertion": (fails(f"{OPEN}\n\nassert 41 == 42"), FOLLOWED),
    "then an exception": (fails(f"{OPEN}\n{NPE}\n\tat com.example.Cart.sum(Cart.java:3)"), "NullPointer"),
    "then a kill": (fails(f"{OPEN}\nsignal: killed"), "killed"),
    "then a kill, in one of two tests": ({"a.xml": suite(case("a", OPEN), case("b", f"{OPEN}\nKilled"))}, "Killed"),
    "then a panic in the log": (log(OPEN, PANIC), UNKNOWN),
    "then an assertion in the log": (log(OPEN, "AssertionError"), "AssertionError"),
    "then a kill in the log": (log(OPEN, "INFO compacting", "Killed"), "Killed"),
    "then the shell's kill": (log(OPEN, "./ci.sh: line 4:  812 Killed                  ./suite"), "Killed"),
    "then status 137": (log(OPEN, "make: *** [Makefile:3: test] Error 137"), "137"),
    "a kill in the log beside a report": (beside("Killed\n", "job.log"), "Killed"),
    "an error that the baseline has": (beside(suite(case("u", f"ERROR {LEDGER}"))), UNKNOWN, {"baseline": f"ERROR {LEDGER}"}),
    "a known error that the baseline has": (fails(OPEN), UNKNOWN, {"baseline": OPEN}),
    "a suite that crashed": (beside(suite(f"<system-err>{PANIC}</system-err>", attributes='errors="1"')), LEDGER),
    "a suite that counts more than it lists": ({"a.xml": suite(case("t", OPEN), attributes='failures="1" errors="1"')}, UNKNOWN),
    "suites that count more": (beside(f'<testsuites errors="1">{suite(case())}</testsuites>'), UNKNOWN),
    "only a status": (beside(suite(case(status="failed"))), UNKNOWN),
    "only a status, and a known error printed": (beside(suite(case(status="failed", inner=f"<system-out>{DECLINED}</system-out>"))), UNKNOWN),
    "an empty file": (beside(""), UNREAD),
    "a report without tests": (beside('<testsuites><testsuite name="pytest" tests="0"/></testsuites>'), UNREAD),
    "a report that is cut off": (beside(suite(case())[:-5]), UNREAD),
    "no failure": (log("INFO all is well"), "No failure"),
    "only a flake": ({"a.xml": suite(case("t", PANIC), case("t"))}, "Only flakes"),
    "one name in two files": (beside(suite(case("u", PANIC, file="a.js"), case("u", file="b.js"))), UNKNOWN),
    "one name in two browsers": (beside(f"<testsuites>{suite(case('u', PANIC))}{suite(case('u'))}</testsuites>"), UNKNOWN),
    "one name in two rows": (beside(suite(case("u", PANIC, value_param="1"), case("u", value_param="2"))), UNKNOWN),
    "one name in three rows": (beside(suite(case("u"), case("u", PANIC), case("u"))), UNKNOWN),
    "one name in two of Jest's rows": (beside(suite(case("u", PANIC, classname="u"), case("u", classname="u"))), UNKNOWN),
    "TRX": (beside(trx("Assert.AreEqual failed. Expected:41. Actual:42."), "b.trx"), "Shop.BasketTests.Redeems"),
    "TRX of a host that crashed": ({"a.trx": trx(THROWN, ABORTED)}, "was aborted"),
    "NUnit 3": ({"a.xml": nunit("Expected: 41").replace("Basket.Redeem", "Till.Sum")}, UNKNOWN),
    "NUnit 3, a teardown": ({"a.xml": nunit(THROWN, "TearDown")}, "It had errors"),
    "NUnit 2": (beside(nunit2(PANIC)), LEDGER),
    "xUnit": (beside(xunit(PANIC)), LEDGER),
    "xUnit, a cleanup": ({"a.xml": xunit(THROWN, f'<error type="assembly-cleanup">{told(PANIC)}</error>')}, LEDGER),
    "a named test that panics": (fails(PANIC, FLAKY), UNKNOWN),
    "a named test with another exception": (fails(NPE, "ReplicaTest.testCatchesUp"), UNKNOWN),
    "a named test with a check, where the bug times out": (fails(CHECK, "ReplicaTest.testCatchesUp"), UNKNOWN),
    "the name in another class": (fails(CHECK, FLAKY.replace("LedgerTest", "QuotaTest")), UNKNOWN),
    "a longer name": (fails(CHECK, FLAKY + "Twice"), UNKNOWN),
    "a name in a fixed bug": (fails(CHECK, "CacheTest.testEvictsOldestEntry"), UNKNOWN),
    "a name in a wish": (fails(CHECK, "IndexTest.testRebuildsWholeIndex"), UNKNOWN),
    "a named test, and another that fails alike": ({"a.xml": suite(case(FLAKY, f"Error: {LEDGER}"), case("other", f"Error: {LEDGER}"))}, "other"),
    "a test that is tied to a fixed bug": (fails(CHECK, "com.example.CartTest.dropsItems"), IS_FIXED),
    "a marked name in another class": (fails(CHECK, "com.example.BigCartTest.sumsItems"), UNKNOWN),
}  # fmt: skip

PASSES = {
    "an open bug": (fails(OPEN),),
    "a declined bug": (fails(DECLINED),),
    "both, in a log": (log(OPEN, DECLINED),),
    "a duplicate of an open bug": (fails(OF_OPEN),),
    "a fixed bug, on a version without the fix": (fails(FIXED), {"version": "4.14.2"}),
    "a panic that the bug shows": (fails(CRASH),),
    "an assertion with its details": (fails(f"{ASSERTED}\nassert False"),),
    "a plain exit code": (log(OPEN, "make: *** [Makefile:3: test] Error 1"),),
    "Jest's totals": (beside("Test Suites: 1 failed, 1 passed, 2 total\nTests:       1 failed, 8 passed, 9 total\n", "job.log"),),
    "pytest's totals": (beside("=========== 1 failed, 8 passed in 0.31s ===========\n", "job.log"),),
    "Maven's totals": (beside("[ERROR] Tests run: 9, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE\n", "job.log"),),
    "Gradle's totals": (beside("9 tests completed, 1 failed\n> Task :test FAILED\nFAILURE: Build failed with an exception.\nBUILD FAILED in 4s\n", "job.log"),),
    "Go's totals": (beside("FAIL\nexit status 1\nFAIL\texample.com/shop\t0.012s\n", "job.log"),),
    "the totals of dotnet test": (beside("Failed!  - Failed:     1, Passed:     8, Skipped:     0, Total:     9, Duration: 41 ms - Shop.dll (net8.0)\n", "job.log"),),
    "a suite's own totals": ({"a.xml": f'<testsuites failures="1">{suite(case("t", OPEN), attributes="failures=" + quoteattr("1"))}</testsuites>'},),
    "a retried test": (beside(suite(case("u", PANIC, time="1"), case("u", time="2"))),),
    "Surefire's flake": (beside(suite(case("u", inner=f'<flakyFailure message="{PANIC}"/>'))),),
    "Surefire's outer class": (beside(suite(attributes='name="a.CartTest" tests="0"'), "TEST-a.CartTest.xml"),),
    "noise that the baseline has": (log(f"ERROR {LEDGER}", OPEN), {"baseline": f"ERROR {LEDGER}"}),
    "TRX": ({"a.trx": trx(THROWN, COUNTED)},),
    "NUnit 3": ({"a.xml": nunit(THROWN)},),
    "NUnit 2": ({"a.xml": nunit2(THROWN)},),
    "xUnit": ({"a.xml": xunit(THROWN)},),
    "a named test": (fails(CHECK, FLAKY),),
    "a named test with a message of its own": (fails(f"java.lang.AssertionError: {LEDGER}", FLAKY),),
    "a named test with a bare assertion": (fails("AssertionError", FLAKY),),
    "a named test's data row": (fails(CHECK, f"{FLAKY}[2]"),),
    "a named test that times out as its bug does": (fails("test timed out after 30 seconds", "ReplicaTest.testCatchesUp"),),
    "a test whose name is a sentence": (fails("expected 1 to equal 2", "keeps the basket after a reload"),),
    "a marked test": (fails(CHECK, "com.example.CartTest.sumsItems"),),
    "a marked test that panics": (fails(PANIC, "com.example.CartTest.sumsItems(int)[1]"),),
}  # fmt: skip


def ask(base, files, more=None):
    more = dict(more or {})
    if "baseline" in more:
        more["baseline"] = named("good.log", more["baseline"])
    return base.lookup(files=[named(*file) for file in files.items()], **more)


@pytest.mark.parametrize("name", STOPS)
def test_the_gate_stops_and_says_why(base, name):
    files, why, *more = STOPS[name]
    answer = ask(base, files, *more)
    said = [f"{f.name} {f.error} {f.objection}" for f in answer.failures if f.objection]
    assert not answer.all_known
    assert why in " ".join([*answer.gate.objections, *said])


@pytest.mark.parametrize("name", PASSES)
def test_the_gate_passes(base, name):
    answer = ask(base, *PASSES[name])
    assert [(f.error, f.objection) for f in answer.failures if f.objection] == []
    assert answer.all_known


def test_every_output_names_the_failure_that_stops_the_run(base, tmp_path, capsys):
    (tmp_path / "a.xml").write_text(suite(case("renews", OPEN), case("restores", FIXED)))
    said = []
    for form in ([], ["--markdown"], ["--json"]):
        assert main(["lookup", "--db", str(base.path), "--file", str(tmp_path), "--fail-on-new", *form]) == 4
        said.append(capsys.readouterr().out)
    why = "Its bug is fixed, and the run names no version."
    for text in (said[0].partition("The gate stops")[2], said[1].partition("###")[0]):
        assert "restores" in text and why in text and "renews" not in text
    data = json.loads(said[2])
    assert data["gate"] == {"passes": False, "objections": ["1 failure is not accounted for."]}
    assert [failure["objection"] for failure in data["failures"]] == [None, why]


@pytest.mark.parametrize(
    "mark",
    [
        ("means", 2, "com.example.CartTest.sumsItems"),
        ("means", 2, "com.example.CartTest.testFailure"),
        ("means", 2, "keeps the basket after a reload"),
        ("noise", "INFO the cache is warm"),
        ("test", 2, " "),
        ("test", 2, "one\nand another"),
        ("test", 2, "x" * 501),
    ],
)
def test_a_mark_that_can_match_nothing_is_refused(base, mark):
    with pytest.raises(InputError, match="test"):
        base.mark(*mark)


def test_a_message_without_an_error_word_can_be_marked_as_the_refusal_says(base):
    message = "router never admitted the wildcard route"
    mark = base.mark("means", 3, f"error: {message}")
    assert ask(base, fails(message)).all_known
    base.undo(mark.id)


def test_a_test_has_one_bug_at_a_time(base):
    def its_bug():
        return ask(base, fails(CHECK, "com.example.CartTest.sumsItems")).failures[0].bug

    mark = base.mark("test", 3, "CartTest.sumsItems")
    base.reindex()
    assert its_bug() == "bugs.example.com:3"
    base.undo(mark.id)
    assert its_bug() == "bugs.example.com:2"
