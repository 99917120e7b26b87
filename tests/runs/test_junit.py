import tracemalloc

import pytest

from ingest.runs.results.failed_tests import FailedTests
from ingest.runs.results.junit import read_junit
from tests.runs.making import CHUNK, LEDGER, failures, junit, named, read

SUREFIRE = """<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" name="com.example.StoreTest" tests="4">
  <properties><property name="java.version" value="21"/></properties>
  <testcase name="restores" classname="com.example.StoreTest" time="0.1">
    <error message="Restore failed" type="java.lang.RuntimeException"><![CDATA[java.lang.RuntimeException: Restore failed
\tat com.example.Store.restore(Store.java:40)
\tat com.example.StoreTest.restores(StoreTest.java:12)
Caused by: java.io.IOException: chunk index is truncated
\tat com.example.Index.read(Index.java:7)
\t... 2 more
]]></error>
    <rerunError message="Restore failed" type="java.lang.RuntimeException"><stackTrace>again</stackTrace></rerunError>
  </testcase>
  <testcase name="compacts" classname="com.example.StoreTest">
    <flakyFailure message="ledger was still locked by the compactor" type="java.lang.AssertionError">
      <stackTrace>java.lang.AssertionError: ledger was still locked by the compactor
\tat com.example.StoreTest.compacts(StoreTest.java:30)</stackTrace>
    </flakyFailure>
  </testcase>
  <testcase name="migrates" classname="com.example.StoreTest"><skipped message="Error: no migration driver here"/></testcase>
  <testcase name="rejects" classname="com.example.StoreTest"><system-out>ERROR bad manifest was rejected</system-out></testcase>
</testsuite>
"""
PYTEST = """<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest">
<testcase classname="tests.test_quota" name="test_compacts[big]"/>
<testcase classname="tests.test_quota" name="test_compacts[big]"><failure message="ValueError: quota ledger is negative after compaction">def test_compacts():
        expected = "Error: this string is only source code"
&gt;       compact()
#x1B[1m#x1B[31mE       ValueError: quota ledger is negative after compaction#x1B[0m

tests/test_quota.py:9: ValueError</failure></testcase>
<testcase classname="tests.test_db" name="test_opens"><error message="failed on setup with &quot;OSError: fixture database is on a frozen mount&quot;">@pytest.fixture
    def db():
&gt;       raise OSError(FROZEN)
E       OSError: fixture database is on a frozen mount</error></testcase>
</testsuite></testsuites>"""
GINKGO = """<testsuites><testsuite name="Storage Suite" package="/src/storage">
<testcase name="[It] restores a volume" classname="Storage Suite" status="failed">
<failure message="the restored volume lacks its superblock" type="failed">[FAILED] the restored volume lacks its superblock&#xA;In [It] at: /src/storage/restore_test.go:31 @ 01/02/25 10:00:00.1&#xA;</failure></testcase>
<testcase name="[It] grows a volume" classname="Storage Suite" status="passed"><system-err>[FAILED] resize controller saw a stale generation
In [It] at: /src/storage/grow_test.go:8 @ 01/02/25 10:00:01
Attempt #1 Failed.  Retrying ↺ @ 01/02/25 10:00:01</system-err></testcase>
<testcase name="[It] shrinks a volume" classname="Storage Suite" status="pending"><skipped message="pending"/></testcase>
</testsuite></testsuites>"""
GO = """<testsuites tests="3"><testsuite name="example.com/store/quota">
<testcase name="TestCompact" classname="example.com/store/quota"><failure message="Failed"></failure></testcase>
<testcase name="TestCompact/twice" classname="example.com/store/quota"><failure message="Failed"><![CDATA[    quota_test.go:21: second compaction resurrected a tombstone]]></failure></testcase>
<testcase name="[build failed]" classname="example.com/store/api"><error message="Build error"><![CDATA[api/routes.go:4:2: undefined: mountLedger]]></error></testcase>
</testsuite></testsuites>"""
OPENSHIFT = """<testsuite name="openshift-tests" tests="5"><property name="TestVersion" value="4.15.0"></property>
<testcase name="[sig-network] routes reach pods"><failure message="">fail [example.com/origin/test/router.go:88]: Jan  2 10:00:00.123: router never admitted the wildcard route</failure></testcase>
<testcase name="[sig-auth] tokens expire"><failure message="">flake: token outlived its inactivity window</failure></testcase>
<testcase name="[sig-auth] tokens expire"></testcase>
<testcase name="[sig-etcd] leaders stay"></testcase>
<testcase name="[sig-etcd] leaders stay"><failure message="">leader changed during the defragmentation</failure></testcase>
</testsuite>"""


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (
            SUREFIRE,
            [
                ("com.example.StoreTest.restores", "java.io.IOException: chunk index is truncated", 2, False),
                (
                    "com.example.StoreTest.compacts",
                    "java.lang.AssertionError: ledger was still locked by the compactor",
                    1,
                    True,
                ),
            ],
        ),
        (
            PYTEST,
            [
                ("tests.test_quota.test_compacts[big]", f"ValueError: {LEDGER}", 1, False),
                ("tests.test_db.test_opens", "OSError: fixture database is on a frozen mount", 1, False),
            ],
        ),
        (
            GINKGO,
            [
                ("[It] restores a volume", "the restored volume lacks its superblock", 1, False),
                ("[It] grows a volume", "resize controller saw a stale generation", 1, True),
            ],
        ),
        (
            GO,
            [
                (
                    "example.com/store/quota.TestCompact/twice",
                    "quota_test.go:21: second compaction resurrected a tombstone",
                    1,
                    False,
                ),
                (
                    "example.com/store/api.[build failed]",
                    "api/routes.go:4:2: undefined: mountLedger",
                    1,
                    False,
                ),
            ],
        ),
        (
            OPENSHIFT,
            [
                ("[sig-network] routes reach pods", "router never admitted the wildcard route", 1, False),
                ("[sig-auth] tokens expire", "token outlived its inactivity window", 1, True),
                ("[sig-etcd] leaders stay", "leader changed during the defragmentation", 1, True),
            ],
        ),
    ],
    ids=["surefire", "pytest", "ginkgo", "go", "openshift"],
)
def test_each_dialect_gives_its_failed_tests_and_flakes(report, expected):
    logs, found = read(named("results", report))
    assert [(f.name, f.error, f.count, f.flaky) for f in found] == expected
    assert not logs.problems
    assert not any("only source code" in s.sample or "rejected" in s.sample for s in logs.signatures)


@pytest.mark.parametrize(
    "report",
    [
        '<testsuite><testcase name="t">{0}{1}</testcase></testsuite>',
        '<testsuite><testcase name="t">{0}</testcase><testcase name="t">{1}</testcase></testsuite>',
        '<testsuite name="t"><testcase name="t">{0}</testcase>{1}</testsuite>',
        '<testsuite xmlns="http://example.com/junit"><testcase name="t">{0}{1}</testcase></testsuite>',
    ],
    ids=["one test", "its teardown", "its suite", "a namespace"],
)
def test_a_second_failure_is_not_hidden_by_the_first(report):
    text = report.format(f'<failure message="Error: {CHUNK}"/>', f'<error message="panic: {LEDGER}"/>')
    assert [(f.name, f.error) for f in failures(named("j.xml", text))] == [
        ("t", f"Error: {CHUNK}"),
        ("t", f"panic: {LEDGER}"),
    ]


def test_a_report_in_latin_1():
    report = '<?xml version="1.0" encoding="ISO-8859-1"?><testsuite><testcase name="prüft"><failure/></testcase></testsuite>'
    assert [f.name for f in failures(named("j.xml", report.encode("latin-1")))] == ["prüft"]


def test_escaped_colour_codes_in_a_long_report_are_no_damage():
    output = "&#27;[0m" * 100_000 + "x"
    report = f'<testsuite><testcase name="t"><system-out>{output}{output}</system-out><failure/></testcase></testsuite>'
    logs, found = read(named("j.xml", report))
    assert (len(found), logs.problems) == (1, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_saved_on_windows_reads_the_same(encoding):
    saved = SUREFIRE.replace("\n", "\r\n").encode(encoding)
    on_windows = failures(named("TEST.xml", saved))
    assert list(map(vars, on_windows)) == list(map(vars, failures(named("TEST.xml", SUREFIRE))))


def test_a_failure_has_its_line_in_the_report():
    assert [(f.file, f.line) for f in failures(named("TEST.xml", SUREFIRE))] == [
        ("TEST.xml", 5),
        ("TEST.xml", 15),
    ]


def test_colour_codes_that_xml_forbids_are_no_damage():
    logs, (found,) = read(junit(compacts=f"\x1b[31mpanic: {LEDGER}\x1b[0m"))
    assert (found.error, logs.problems) == (f"panic: {LEDGER}", [])


def test_a_report_that_is_cut_off_gives_what_it_has_and_says_so():
    logs, found = read(named("junit.xml", OPENSHIFT[: OPENSHIFT.index("inactivity")]))
    assert found[0].name == "[sig-network] routes reach pods"
    assert "failed tests may be missing" in logs.problems[0].cause


def test_entities_are_never_resolved(tmp_path):
    (tmp_path / "private").write_text("kept private")
    doctype = f'<!DOCTYPE testsuite [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    (found,) = failures(
        named(
            "j.xml", f'{doctype}<testsuite><testcase name="t"><failure>a &x;</failure></testcase></testsuite>'
        )
    )
    assert "private" not in found.text


def test_tests_fold_on_a_telling_error_but_not_on_a_common_one():
    found = failures(junit(a=f"Error: {CHUNK}", b=f"Error: {CHUNK}", c="timed out", d="timed out"))
    assert [(f.name, f.count, f.also) for f in found] == [("a", 2, ["b"]), ("c", 1, []), ("d", 1, [])]


def test_a_failure_that_says_nothing_takes_the_last_error_that_its_test_printed():
    report = f'<testsuite><testcase name="t"><failure message="Failed"/><system-err>panic: {LEDGER}</system-err></testcase></testsuite>'
    assert [f.error for f in failures(named("j.xml", report))] == [f"panic: {LEDGER}"]


def test_an_error_that_a_test_logged_does_not_excuse_its_failed_assertion():
    report = f'<testsuite><testcase name="t"><failure message="assert 3 == 4"/><system-out>ERROR {CHUNK}</system-out></testcase></testsuite>'
    assert [f.error for f in failures(named("j.xml", report))] == ["assert 3 == 4"]


@pytest.mark.parametrize(
    ("said", "error"),
    [
        (f'[FAILED] Unexpected error:\n    <*errors.errorString | 0xc01>: \n    {CHUNK}\n    {{\n        s: "x",\n    }}\noccurred', CHUNK),
        (f'Unexpected error:\n    <*errors.errorString | 0xc01>: {{\n        s: "x",\n    }}\n    {CHUNK}\noccurred', CHUNK),
        ("[FAILED] Expected\n    <int>: 3\nto equal\n    <int>: 4\nIn [It] at: /src/a_test.go:31", "Expected 3 to equal 4"),
        (f"    a_test.go:9: \n        \tError Trace:\t/src/a_test.go:9\n        \tError:      \tReceived unexpected error:\n        \t            \t{CHUNK}\n        \tTest:       \tTestA", CHUNK),
    ],
    ids=["gomega", "older gomega", "gomega values", "testify"],
)  # fmt: skip
def test_an_assertions_message_is_found_below_its_lead_in(said, error):
    assert [f.error for f in failures(junit(t=said))] == [error]


def test_a_pass_in_another_report_is_no_retry():
    (found,) = failures(
        junit(t=f"Error: {CHUNK}"), named("arm.xml", '<testsuite><testcase name="t"/></testsuite>')
    )
    assert not found.flaky


def test_the_job_log_adds_only_what_no_test_accounts_for():
    log = f"""ERROR bad manifest was rejected
[ERROR] com.example.StoreTest.restores  Time elapsed: 0.1 s  <<< ERROR!
panic: {LEDGER}
make: *** [Makefile:3: test] Error 1
"""
    found = failures(named("TEST.xml", SUREFIRE), named("job.log", log))
    assert [(f.kind, f.flaky) for f in found] == [("test", False), ("error", False), ("test", True)]
    assert found[1].error == f"panic: {LEDGER}"


@pytest.mark.parametrize("wrapped", ["{}", "<![CDATA[{}]]>"], ids=["text", "CDATA"])
def test_memory_does_not_grow_with_what_a_test_printed(wrapped):
    def peak(pieces):
        opening, closing = wrapped.split("{}")
        chunks = [
            f'<testsuite><testcase name="t"><failure/><system-out>{opening}',
            *["INFO warmed a shard\n" * 10_000] * pieces,
            f"panic: {LEDGER}{closing}</system-out></testcase></testsuite>",
        ]
        failed = FailedTests()
        tracemalloc.start()
        try:
            read_junit(chunks, "j.xml", failed)
            assert [failure.error for failure in failed.failures()] == [f"panic: {LEDGER}"]
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3) * 1.5 > peak(30)
