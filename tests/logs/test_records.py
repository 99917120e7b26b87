import textwrap

import pytest

from ingest.logs import explain_signature, find_signatures, messages, split_prose
from tests.logs.reading import texts

ERROR = "failed to open the ledger: disk is full"
JOURNAL = "Mar 04 10:11:12 node1.example.com shop[812]: "
KLOG = "E0304 10:11:12.123456     812 store.go:41] "


WRAPPINGS = {
    "bare": ERROR,
    "klog in journald": JOURNAL + KLOG + ERROR,
    "quoted": f"> > {KLOG}{ERROR}",
    "Jira code": f"{{code:java}}{KLOG}{ERROR}{{code}}",
    "Jira noformat": f"{{noformat}}\n{ERROR}\n{{noformat}}",
    "Markdown": f"```text\n{ERROR}\n```",
    "colour": f"\x1b[31mERROR\x1b[0m \x1b[1m{ERROR}\x1b[0m",
    "in a sentence": f'After the upgrade we see "{ERROR}" on every start.',
    "after a colon": f"I restarted it and it says: {ERROR}",
}


@pytest.mark.parametrize("text", WRAPPINGS.values(), ids=WRAPPINGS)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "  \n"])
def test_every_wrapping_gives_the_same_signature(text, ending):
    assert texts(f"{text}\n".replace("\n", ending)) == [ERROR]


@pytest.mark.parametrize(
    "line",
    [
        "node1 : ok=12 changed=3 unreachable=0 failed=0",
        "Failing: False",
        JOURNAL + "Failing: False",
        JOURNAL + "sync finished with 0 errors",
        JOURNAL + "12 passed, 0 failed",
        JOURNAL + "no errors found",
        JOURNAL + "error count: 0",
        JOURNAL + "Started Crash recovery kernel arming.",
        JOURNAL + "<info>  [1614852672.1234] dhcp4: beginning transaction (timeout in 45 seconds)",
        JOURNAL + "+ echo 'failed to start'",
        JOURNAL + "re-mounted. Opts: errors=remount-ro",
        'level=info msg="retrying after error: connection refused"',
        'time="2021-03-04T10:11:12Z" level=debug msg="Still waiting: i/o timeout"',
        '{"level":"info","msg":"request failed, retrying"}',
        "I0304 10:11:12.123456 812 store.go:41] lookup failed, using the default",
        "5m   Normal   Pulling   pod/web-0   image not found here",
        "[INFO] Tests run: 3, Failures: 0, Errors: 0",
        '10.0.0.1 - - [04/Mar/2021:10:11:12 +0000] "GET /error HTTP/1.1" 200 12',
        "  error: null",
        "  failurePolicy: Fail",
        "  terminationMessagePolicy: FallbackToLogsOnError",
        "  description: Deletion policy. The field\n    cannot be updated once set.",
        '  "description": "Cannot be updated once set.",',
        "error: function(e) {",
        "E/AndroidRuntime(  812): FATAL EXCEPTION: main",
        "[ERROR] Re-run Maven using the -X switch to enable full debug logging.",
        "com.example.TestDiskFailure",
        "I think the upgrade failed because we forgot the proxy.",
        "Why does it fail with an error?",
        "",
    ],
)
def test_chatter_is_no_error(line):
    assert texts(line) == []


@pytest.mark.parametrize(
    "line",
    [
        "x509: certificate has expired or is not yet valid",
        "context deadline exceeded",
        "Segmentation fault (core dumped)",
        "NullPointerException",
        "ImagePullBackOff",
        "bash: oc: command not found",
        "Object reference not set to an instance of an object",
        "error[E0308]: mismatched types",
        "terminate called after throwing an instance of 'std::bad_alloc'",
        "Kernel panic - not syncing: Attempted to kill init",
    ],
)
def test_an_error_pasted_alone_is_found(line):
    assert texts(line) == [line]


def test_one_failure_among_zero_counts_is_an_error():
    assert texts(JOURNAL + "0 errors in the index, but the upload failed") != []


@pytest.mark.parametrize("padding", range(0, 60, 7))
def test_a_record_wrapped_at_80_columns_is_joined(padding):
    line = f"{KLOG}{'very ' * (padding // 5)}slow start: cannot mount the shared volume of the ledger: secret not found in the vault"
    assert texts("\n".join(textwrap.wrap(line, 80))) == texts(line) != []


def test_records_run_together_are_split():
    found = find_signatures(f"{KLOG}{ERROR} {KLOG}lease was lost {KLOG}{ERROR}")
    assert [(one.text, one.count) for one in found] == [(ERROR, 2), ("lease was lost", 1)]
    assert found[1].sample == f"{KLOG}lease was lost"


def test_explain_names_each_rule_that_acted():
    [found] = find_signatures(f"{JOURNAL}{KLOG}dial tcp 10.0.0.1:443: i/o timeout")
    steps = explain_signature(found)
    assert [rule for rule, _ in steps] == ["journald", "klog", "ip"]
    assert steps[-1][1] == found.text == "dial tcp <ip>: i/o timeout"


def test_messages_keep_their_line_numbers():
    assert list(messages(f"\n{JOURNAL}leader changed\n")) == [(2, "leader changed")]


def test_prose_is_told_from_logs_and_code():
    prose = ["It stops at night.", "at least once a week (or so)"]
    machine = [
        KLOG + ERROR,
        "\tat com.example.Store.open(Store.java:4)",
        "int x = 1;",
        "```",
        "some fenced words",
        "```",
    ]
    assert split_prose("\n".join([prose[0], *machine, prose[1]])) == (
        "\n".join(prose),
        "\n".join(line for line in machine if line != "```"),
    )
