import pytest

from ingest.logs import causes, compare, mask

LIFECYCLE = "Sync of the power state failed after a lifecycle event from the hypervisor: VM {}"


def likeness(template, one, other):
    return compare(mask(template.format(one)), mask(template.format(other)))


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        (LIFECYCLE, "started", "paused"),
        (LIFECYCLE, "frozen", "asleep"),
        (LIFECYCLE, "up", "down"),
        ("transaction aborted by the database (SQLSTATE {})", 23505, 40001),
        ("transaction aborted by the database: SQLSTATE[{}]", "42P01", "08S01"),
        ("the helper for volume mounts failed with exit code {}", -1073741819, -1073741571),
        ("{}: the backup of the catalog failed", "RMAN-03009", "RMAN-06059"),
        ("{}: the deployment of the catalog failed", "WFLYCTL0013", "WFLYCTL0180"),
        ("required setting {} has no value", "shop.broker.listener.net", "shop.audit.sink.io"),
        ("cannot parse the value of {} in this file", "spring.cache.local", "spring.cache.internal"),
        ("ClassNotFoundException: {} | at a.B.c | at a.B.d", "com.example.Cart", "com.example.Till"),
        ("Failed to create the listener: unexpected status {}", 400, 409),
        ("Failed to create the listener: got {} from the API", 409, 504),
        ("Failed to create the listener ({})", 400, 504),
        ("kubelet.service: Failed with result '{}'.", "signal", "exit-code"),
        ("{}.service: Failed with result 'exit-code'.", "kubelet", "crio"),
        ("failed to initialize: Cluster operator {} is still updating", "console", "ingress"),
        ("the helper for volume mounts failed: exit status {}", 1, 32),
        ("the helper for volume mounts failed: {}", "ENOENT", "EACCES"),
        ("the helper for volume mounts failed over {}", "ipv4", "ipv6"),
        ("failed to reconcile the member list: server {}", "busy", "gone"),
        ("failed to reconcile the member list, reason={}", "Quota", "Policy"),
        ("failed to reconcile the member list: the lock is {}held", "", "not "),
    ],
)
def test_one_meaningful_difference_is_a_conflict(template, one, other):
    assert mask(template.format(one)) != mask(template.format(other))
    for found in (likeness(template, one, other), likeness(template, other, one)):
        assert found.conflict and not found.same


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("Login failed for user {} after too many tries", "Ann", "Ann Lee"),
        ("Login failed for user {} after too many tries", "bob", "Ann Lee"),
        ('Failed to open the project "{}" because its index is locked', "Alpha", "Web Shop"),
        ("Failed to renew the lease after {}", "5s", "5 seconds"),
        ("Failed to renew the lease on {} because it is locked", "10.0.0.1", "Main Office"),
        ("Failed to roll out logging-data-{}: waiting on update", "h8ayzwie", "u2ebkqxa"),
        ("failed to flush the write queue, shard={}: disk full", "alpha", "beta"),
        ("{} renew the lease of the scheduler: it is locked", "Failed to", "could not"),
    ],
)
def test_a_variable_part_is_no_difference(template, one, other):
    assert likeness(template, one, other).same and likeness(template, other, one).same


def test_a_longer_unit_name_is_another_unit():
    assert not likeness("Failed to start Machine Config {}", "Daemon", "Daemon Firstboot").same


def test_the_inner_cause_matches_under_new_wording():
    found = likeness(
        "{}: pinging the registry: i/o timeout", "error pulling image", "cannot fetch the release payload"
    )
    assert found.shared == "pinging the registry i/o timeout"
    assert not found.conflict and not found.same


def test_causes_run_from_the_whole_to_the_innermost():
    assert causes('Cannot start: open "ledger": EOF: <n>') == [
        "cannot start open ledger eof <n>",
        "open ledger eof <n>",
        "eof <n>",
    ]


def test_a_trace_shares_its_exception_with_the_bare_line():
    assert "ioerror disk is full" in causes("IOError: disk is full | at store.write")
