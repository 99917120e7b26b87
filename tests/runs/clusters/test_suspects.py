"""The logs of what is unhealthy."""

import pytest

from tests.runs.clusters.gathering import SHIM, condition, logged, members, node, operator, waiting
from tests.runs.making import CHUNK, LEASE, LEDGER, archive, failures

DEGRADED = operator(condition("Degraded", "True", CHUNK))
LOOPING = waiting("CrashLoopBackOff")


def errors_with(*changes):
    return [found.error for found in failures(archive(members(*changes)))]


@pytest.mark.parametrize("name", ["previous", "previous.insecure", "current", "current.insecure"])
def test_a_crash_loop_is_explained_by_any_of_its_logs(name):
    assert errors_with(LOOPING, logged(("11:55:00", "E", SHIM), name=name)) == [SHIM]


@pytest.mark.parametrize(
    "lines",
    [
        [("11:55:00", "F", SHIM), ("11:55:01", "E", LEDGER + " failed")],
        [("11:54:00", "E", SHIM), ("11:54:30", "E", LEASE), ("11:55:00", "E", SHIM)],
        [("11:55:00", "E", SHIM), ("11:55:01", "W", f"failed: {LEASE}")],
    ],
)
def test_a_container_was_ended_by_its_fatal_error_or_else_its_last(lines):
    assert errors_with(LOOPING, logged(*lines, name="previous")) == [SHIM]


@pytest.mark.parametrize(
    "said", ["forward: every upstream is outside the allowed ranges", "Error: disk is read-only"]
)
def test_a_last_line_explains_a_crash_although_it_says_little(said):
    [name] = logged(name="previous")
    assert errors_with(
        LOOPING, {name: f"2025-01-02T11:55:00.1Z starting\n2025-01-02T11:55:01.1Z {said}\n"}
    ) == [said]


def test_a_crash_is_not_blamed_on_an_error_that_had_stopped():
    assert errors_with(LOOPING) == ["CrashLoopBackOff: the container failed with exit code 2"]


def test_a_kill_for_memory_and_a_failed_pull_are_not_blamed_on_the_log():
    log = logged(("11:59:00", "E", LEASE), name="previous")
    assert "OOMKilled" in errors_with(waiting("CrashLoopBackOff", ended="OOMKilled"), log)[0]
    assert errors_with(waiting("ErrImagePull", SHIM), log) == [f"ErrImagePull: {SHIM}"]


def test_an_operator_is_followed_by_the_errors_that_go_on_in_its_namespaces():
    chronic = "failed to refresh the tenant banner from upstream"
    log = logged(
        *[("10:00:00", "E", chronic), ("11:20:00", "E", LEASE)] * 20,
        *[("11:31:00", "E", SHIM), ("11:59:00", "E", chronic), ("11:59:10", "E", SHIM)],
        *[("11:59:20", "E", f"sync failed: {CHUNK}"), ("11:59:30", "I", "synced")],
    )
    elsewhere = {
        "namespaces/shop/pods/till-0/till/till/logs/current.log": f"2025-01-02T11:59:00Z panic: {LEDGER}\n"
    }
    found = failures(archive(members(DEGRADED, log, elsewhere)))
    assert [f.error for f in found] == [CHUNK, SHIM, chronic]
    assert (found[1].name, found[1].line, found[1].count) == ("openshift-quota/quota/manager", 41, 2)


@pytest.mark.parametrize(
    ("time", "expected"), [("11:29:00", [CHUNK, SHIM]), ("10:00:00", [CHUNK]), ("11:40:00", [CHUNK])]
)
def test_a_logs_last_words_count_if_they_came_as_the_trouble_began(time, expected):
    assert errors_with(DEGRADED, logged((time, "E", SHIM))) == expected


def test_an_operator_that_says_little_gets_the_error_of_its_log():
    vague = operator(condition("Degraded", "True", "timed out waiting for the condition"))
    [found] = failures(archive(members(vague, logged(("11:31:00", "E", SHIM), ("11:59:00", "E", SHIM)))))
    assert (found.name, found.error, found.also) == ("storage", SHIM, ["timed out waiting for the condition"])


def test_of_a_shared_journal_a_node_gets_its_own_lines():
    lines = [
        ("10:00:00", "worker-0", LEASE),
        ("11:59:00", "worker-01", LEDGER),
        ("11:59:10", "worker-0", SHIM),
    ]
    journal = "".join(f"Jan 02 {time}.1 {host} kubelet[7]: error: {said}\n" for time, host, said in lines)
    changes = (
        node(condition("Ready", "False", CHUNK)),
        {"host_service_logs/workers/kubelet_service.log": journal},
    )
    found = failures(archive(members(*changes)))
    assert [(f.error, f.line) for f in found[1:]] == [(SHIM, 3)]


def test_a_secret_in_a_suspects_log_is_redacted():
    log = logged(("11:59:00", "E", f"{SHIM}: password=hunter2Secret99"))
    found = failures(archive(members(DEGRADED, log)))
    assert SHIM in found[1].text
    assert "hunter2" not in repr(found)
