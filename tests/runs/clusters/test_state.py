"""What a must-gather's state shows to be wrong, and in which order."""

import json

import pytest

from tests.runs.clusters.gathering import (
    NODE,
    POD,
    SHIM,
    alert,
    alerts,
    condition,
    event,
    events,
    members,
    node,
    operator,
    pod,
    pool,
    version,
    waiting,
)
from tests.runs.making import CHUNK, LEDGER, archive, failures, read

UNSCHEDULED = condition("PodScheduled", "False", SHIM, reason="Unschedulable")
SERIES = {"count": 30, "lastObservedTime": "2025-01-02T11:59:30.000001Z"}
OF_THE_POD = "FailedMount of Pod openshift-quota/quota"


def found_with(*changes):
    return failures(archive(members(*changes)))


@pytest.mark.parametrize(
    ("change", "kind", "name"),
    [
        (operator(condition("Degraded", "True", f"SyncDegraded: {SHIM}")), "operator", "storage"),
        (version(condition("Failing", "True", SHIM)), "operator", "cluster-version"),
        (version(condition("ReleaseAccepted", "False", SHIM)), "operator", "cluster-version"),
        (version(condition("Available", "False"), condition("Progressing", "True", SHIM)), "operator", "cluster-version"),
        (node(condition("Ready", "False", SHIM)), "node", NODE),
        (node(condition("Ready", "Unknown", SHIM)), "node", NODE),
        (node(condition("Ready", "True"), condition("DiskPressure", "True", SHIM)), "node", NODE),
        (pool(condition("Degraded", "True"), condition("NodeDegraded", "True", SHIM)), "pool", "worker"),
        (pod(conditions=[UNSCHEDULED]), "pod", "openshift-quota/quota"),
        (waiting("ErrImagePull", SHIM), "container", "openshift-quota/quota/manager"),
        (waiting("CreateContainerConfigError", SHIM), "container", "openshift-quota/quota/manager"),
        (alerts(alert("ShimLost", "critical")), "alert", "ShimLost"),
        (alerts(alert("ShimLost", "warning")), "alert", "ShimLost"),
        ({"monitoring/alerts.json": json.dumps({"data": {"alerts": [alert("A", "critical")]}})}, "alert", "A"),
        (events(event(SHIM)), "event", OF_THE_POD),
        (events(event(SHIM, first=None, last=None, count=None, series=SERIES)), "event", OF_THE_POD),
        (events(event(SHIM)) | {"timestamp": ""}, "event", OF_THE_POD),
    ],
)  # fmt: skip
def test_a_fault_is_the_only_failure(change, kind, name):
    [found] = found_with(change)
    assert (found.kind, found.name) == (kind, name)
    assert found.error.endswith(SHIM)


@pytest.mark.parametrize(
    "change",
    [
        {},
        operator(condition("Progressing", "True", SHIM), condition("Upgradeable", "False", SHIM)),
        pool(condition("Updating", "True", SHIM)),
        pod(conditions=[condition("PodScheduled", "False", SHIM, reason="SchedulingGated")]),
        waiting("ContainerCreating") | pod(phase="Pending"),
        alerts(alert("ShimLost", "critical", state="pending"), alert("ShimOld", "info")),
        alerts(alert("CannotRetrieveUpdates", "warning")),
        events(event(SHIM, type="Normal", reason="Warning")),
        events(event(SHIM, last="11:45:00")),
        events(event(SHIM, last="11:59:59", count=3)),
        events(event(SHIM, first="11:56:00", last="11:56:30")),
    ],
)
def test_what_is_no_fault_leaves_the_cluster_healthy(change):
    logs, found = read(archive(members(change)))
    assert (found, logs.signatures, logs.texts) == ([], [], [])
    assert logs.reported.cluster.healthy


def test_the_likeliest_root_comes_first_even_if_it_says_little():
    other = {"kind": "Deployment", "name": "till", "namespace": "shop"}
    found = found_with(
        alerts(alert("Slow", "warning", "the till answers slowly"), alert("Down", "critical", LEDGER)),
        events(event(CHUNK, involvedObject=other)),
        waiting("InvalidImageName", "the tag has a space", namespace="shop"),
        operator(condition("Degraded", "True", "the restore controller has no workers")),
        pod(conditions=[UNSCHEDULED]),
        pool(condition("Degraded", "True", "the rendered config names a missing unit")),
        node(condition("Ready", "Unknown", "timed out")),
    )
    assert [f.kind for f in found] == [
        "node",
        "pool",
        "pod",
        "operator",
        "container",
        "alert",
        "event",
        "alert",
    ]
    assert found[-1].name == "Slow"


@pytest.mark.parametrize("order", [1, -1])
def test_a_resource_counts_once_and_is_cited_in_its_own_file(order):
    files = list(members(pod(conditions=[UNSCHEDULED])).items())[::order]
    [found] = failures(archive(dict(files)))
    assert (found.count, found.file.rpartition("/")[2]) == (1, f"{POD}.yaml")


def test_a_node_that_waits_for_its_network_follows_the_containers():
    not_ready = node(condition("Ready", "False", "runtime network not ready: NetworkReady=false"))
    assert [f.kind for f in found_with(not_ready, waiting("CrashLoopBackOff"))] == ["container", "node"]


def test_events_and_alerts_about_a_failed_pod_fold_into_it():
    echo = alert("KubePodCrashLooping", "warning", "the pod is waiting", pod=POD, namespace="openshift-quota")
    backing_off = events(event("Back-off restarting failed container", reason="BackOff"))
    [found] = found_with(waiting("CrashLoopBackOff"), alerts(echo), backing_off)
    assert found.also == ["Back-off restarting failed container", "the pod is waiting"]


def test_an_event_tells_why_a_pull_backs_off_and_is_cited_by_its_line():
    pull = event(f"Failed to pull image shop: {SHIM}", last="11:02:00", count=4, reason="Failed")
    listed = events(event(CHUNK, count=1), pull)
    [found] = found_with(waiting("ImagePullBackOff", 'Back-off pulling image "shop"'), listed)
    assert (found.kind, found.error) == ("container", pull["message"])
    [text] = listed.values()
    assert "Failed to pull" in text.split("\n")[found.line - 1]


def test_items_that_share_a_value_through_an_alias_are_read():
    subject = {"kind": "Node", "name": NODE}
    listed = events(event(CHUNK, count=1, involvedObject=subject), event(SHIM, involvedObject=subject))
    assert "*id001" in next(iter(listed.values()))
    assert [f.name for f in found_with(listed)] == [f"FailedMount of Node {NODE}"]
