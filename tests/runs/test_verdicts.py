import pytest
from markdown_it import MarkdownIt

from kb import Bug
from kb.cli import main
from kb.runs import verdicts as stage
from tests.runs.making import CHUNK, LEASE, LEDGER, junit, named

KNOWN, OPEN, PANIC = f"Error: {CHUNK}", f"Error: {LEASE}", f"panic: {LEDGER}"
FLAKE = f'<testcase name="f"><flakyFailure message="{PANIC}"/></testcase>'


def test_each_failure_gets_its_own_verdict(base):
    answer = base.lookup(files=junit(restores=KNOWN, compacts=PANIC, renews=OPEN)).to_dict()
    assert [(f["name"], f["verdict"], f["bug"]) for f in answer["failures"]] == [
        ("restores", "known", "bugs.example.com:1"),
        ("compacts", "new", None),
        ("renews", "known", "bugs.example.com:2"),
    ]
    assert answer["verdict"] == "known" and answer["reason"].endswith("3 failures; 1 of the others is known.")
    assert answer["environment"] == {"product": None, "version": None, "platform": None}


@pytest.mark.parametrize(
    "asking",
    [
        lambda first, second: {"files": junit(a=first, b=second)},
        lambda first, second: {"files": named("job.log", f"{first}\n{second}")},
        lambda first, second: {"text": f"{first}\n{second}"},
    ],
    ids=["report", "log", "paste"],
)
@pytest.mark.parametrize(
    ("first", "second", "is_known", "others"),
    [
        (PANIC, KNOWN, False, "known"),
        (OPEN, KNOWN, True, "known"),
        (KNOWN, OPEN, True, "known"),
        (KNOWN, f"Error: {LEDGER}", True, "not known"),
    ],
)
def test_the_answer_follows_the_first_failure(base, asking, first, second, is_known, others):
    answer = base.lookup(**asking(first, second))
    assert (answer.failures[0].error, answer.failures[0].verdict) == (first, answer.verdict)
    assert (answer.verdict == "known") == is_known
    assert answer.reason.endswith(f"the first of 2 failures; the other is {others}.")
    for match in answer.matches[:1]:
        assert match.verdict == answer.verdict and answer.failures[0].bug in (None, match.bug.key)


def test_a_later_failures_bug_does_not_set_the_exit_code(base):
    assert main(["lookup", "--db", str(base.path), "--exit-code", f"{PANIC}\n{KNOWN}"]) == 0


def test_a_comment_tells_a_later_failures_bug_from_the_first_failure(base):
    base.add(Bug(tracker="bugs.example.com", id="3", title="The quota page is slow"))
    comment = base.lookup(files=junit(a=PANIC, b=KNOWN)).to_markdown()
    assert comment.startswith("### Nothing known matches the first failure")
    assert "Restore fails" in comment.partition("The bugs of later failures:")[2]


def test_a_report_given_as_text_is_read_as_one(base):
    assert [f.name for f in base.lookup(junit(restores=KNOWN).read().decode()).failures] == ["restores"]


def test_a_test_finds_the_bug_that_has_its_name(base):
    base.add(Bug(tracker="bugs.example.com", id="3", title="TestShardRebalancer fails intermittently"))
    (failure,) = base.lookup(files=junit(TestShardRebalancer="expected 3 but was 4")).failures
    assert failure.bug == "bugs.example.com:3"


def test_a_baseline_and_a_noise_mark_take_errors_away_but_no_failed_test(base):
    base.mark("noise", OPEN)
    answer = base.lookup(f"{KNOWN}\n{PANIC}\n{OPEN}", baseline=junit(b=PANIC))
    assert [f.error for f in answer.failures] == [KNOWN]
    answer = base.lookup(files=junit(a=KNOWN, b=PANIC, c=OPEN), baseline=junit(b=PANIC))
    assert [(f.name, f.verdict == "known") for f in answer.failures] == [
        ("a", True),
        ("b", False),
        ("c", False),
    ]


@pytest.mark.parametrize(
    ("asked", "listed"),
    [
        ({"text": KNOWN}, 1),
        ({"title": "Restore fails"}, 0),
        ({"title": "Restore fails", "text": f"{KNOWN}\n{PANIC}"}, 1),
    ],
)
def test_a_report_a_title_or_one_error_is_looked_up_once(base, monkeypatch, asked, listed):
    calls, answer = [], stage.answer
    monkeypatch.setattr(stage, "answer", lambda *arguments: calls.append(1) or answer(*arguments))
    found = base.lookup(**asked)
    assert len(calls) == 1 and [f.verdict for f in found.failures] == [found.verdict] * listed


@pytest.mark.parametrize(
    ("content", "flags", "status"),
    [
        (f"{KNOWN}\n{OPEN}", ["--version", "4.14.2"], 0),
        (f"{KNOWN}\n{OPEN}", [], 4),
        (OPEN, ["--exit-code"], 3),
        (f"{KNOWN}\n{PANIC}", [], 4),
        (f"{KNOWN}\n{PANIC}", ["--exit-code"], 4),
        (KNOWN, ["--version", "4.14.31"], 4),
        ("INFO all is well", [], 4),
        (f'<testsuite><testcase name="t"><failure>{OPEN}</failure></testcase>{FLAKE}</testsuite>', [], 0),
        (f"<testsuite>{FLAKE}</testsuite>", [], 4),
        (f'<testsuite><testcase name="t"><failure>{OPEN}</failure></testcase><testc', [], 1),
    ],
    ids=[
        "known",
        "fixed, no version",
        "known, both flags",
        "new",
        "new, both flags",
        "regression",
        "none",
        "flake",
        "only a flake",
        "cut off",
    ],
)
def test_fail_on_new_passes_only_a_run_of_known_bugs(base, tmp_path, content, flags, status):
    (tmp_path / "run").write_text(content)
    assert (
        main(["lookup", "--db", str(base.path), "--file", str(tmp_path / "run"), "--fail-on-new", *flags])
        == status
    )


def test_exit_code_alone_still_tells_that_a_bug_is_known(base, capsys):
    assert main(["lookup", "--db", str(base.path), "--exit-code", f"{KNOWN}\n{PANIC}"]) == 3
    table = capsys.readouterr().out.partition("2 failures (1 known):\n")[2].split("\n")
    assert [line.split()[:2] for line in table[:4:3]] == [["known", "#1"], ["new", "-"]]


def test_a_tests_text_cannot_leave_its_cell(base):
    hostile = "panic: ledger | @ann <b>broke</b> `it` \\| [here](https://example.com)"
    html = MarkdownIt().enable("table").render(base.lookup(files=junit(a=KNOWN, b=hostile)).to_markdown())
    row = html.partition("</table>")[0].rpartition("<tr>")[2]
    assert (
        row.count("<td>") == 5
        and "<b>" not in row
        and "<a " not in row
        and "@ann" in row.rpartition("<code>")[2]
    )


def test_a_known_message_does_not_hide_the_unknown_trace_below_it(base):
    log = f"ERROR {CHUNK}\njava.lang.IllegalStateException: {LEDGER}\n\tat com.example.Ledger.compact(Ledger.java:3)\n"
    assert [f.verdict for f in base.lookup(files=named("job.log", log)).failures] == ["known", "new"]


def in_a_journal(dumped):
    routine = [f"I0102 10:00:{n % 60:02}.1 1 sync.go:4] synced tenant {n}" for n in range(100)]
    lines = [*routine, *dumped, *routine]
    return named("node.log", "".join(f"Jan 02 10:00:00 n1 store[7]: {line}\n" for line in lines))


DUMP = [
    f"java.io.IOException: {LEDGER}",
    "\tat com.example.Ledger.compact(Ledger.java:3)",
    "\tat com.example.Janitor.sweep(Janitor.java:9)",
    "Error: janitor abandoned its sweep of the tombstone shelf",
]


def test_what_a_process_dumped_into_a_long_log_is_answered_as_if_pasted(base):
    base.add(Bug(tracker="bugs.example.com", id="3", title="The janitor dies", description="\n".join(DUMP)))
    pasted, buried = base.lookup("\n".join(DUMP)), base.lookup(files=in_a_journal(DUMP))
    assert (buried.verdict, buried.matches[0].bug.id) == (pasted.verdict, "3")
    assert [(f.line, f.bug) for f in buried.failures] == [(101, "bugs.example.com:3")]
    assert {(e.file, e.line in range(101, 105)) for e in buried.matches[0].evidence if e.line} == {
        ("node.log", True)
    }


def test_a_dump_leads_a_long_log_though_a_routine_error_above_it_is_known(base):
    routine = f"Jan 02 10:00:00 n1 store[7]: E0102 10:00:00.1 1 sync.go:4] {KNOWN}\n" * 30
    answer = base.lookup(routine + in_a_journal(DUMP[:3]).read().decode())
    assert [(f.line, f.verdict == "known") for f in answer.failures] == [(131, False), (1, True)]
    assert answer.verdict != "known"


def test_what_a_passing_test_dumped_is_no_failure(base):
    base.add(Bug(tracker="bugs.example.com", id="3", title="The janitor dies", description="\n".join(DUMP)))
    answer = base.lookup(
        files=in_a_journal(
            ["=== RUN   TestSweep", *DUMP, "--- PASS: TestSweep (0.00s)", PANIC[:7] + "no shard map"]
        )
    )
    assert answer.verdict != "known" and [f.known_bug for f in answer.failures] == [None]
