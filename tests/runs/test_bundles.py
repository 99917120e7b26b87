import json

import pytest
import yaml

from kb import Environment
from tests.runs.making import CHUNK, LEASE, LEDGER, archive, failures, named, read

CONFIG = "must-gather.local.7/image/cluster-scoped-resources/config.openshift.io"
NAMESPACE = "must-gather.local.7/image/namespaces/openshift-quota"
POD = "quota-operator-6d4cf56db6-x7k2p"


def resource(kind, name, **status):
    return {
        "apiVersion": "v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": "openshift-quota"},
        "status": status,
    }


def listed(*items):
    return {"apiVersion": "v1", "items": list(items), "kind": "List"}


def operator(name, kind, status, message):
    return resource(
        "ClusterOperator", name, conditions=[{"type": kind, "status": status, "message": message}]
    )


def version(*history, **status):
    entries = [{"state": state, "version": number} for state, number in history]
    return resource(
        "ClusterVersion", "version", desired={"version": history[0][1]}, history=entries, **status
    )


def looping(name):
    status = {
        "name": "manager",
        "ready": False,
        "restartCount": 9,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"exitCode": 2, "reason": "Error"}},
    }
    return resource("Pod", name, containerStatuses=[status])


STORAGE = operator("storage", "Degraded", "True", f"RestoreControllerDegraded: {CHUNK}")
MUST_GATHER = {
    f"{NAMESPACE}/pods/{POD}/manager/manager/logs/previous.log": (
        "2025-01-02T10:00:00.1Z E0102 10:00:00.1 1 watch.go:9] failed to warm the tenant cache from its mirror\n"
        + "2025-01-02T10:00:01.1Z I0102 10:00:01.1 1 sync.go:4] synced\n" * 3000
        + f"2025-01-02T10:00:02.1Z panic: {LEDGER}\n"
    ),
    f"{NAMESPACE}/pods/{POD}/{POD}.yaml": "---\n" + yaml.dump(looping(POD)),
    f"{NAMESPACE}/core/pods.yaml": yaml.dump(listed(looping(POD))),
    f"{NAMESPACE}/pods/web-0/web/web/logs/current.log": "E0102 10:00:00.1 1 a.go:1] failed to refresh the tenant banner from upstream\n",
    f"{CONFIG}/clusterversions.yaml": yaml.dump(
        listed(
            version(
                ("Completed", "4.14.31"),
                conditions=[
                    {"type": "Failing", "status": "True", "message": "Cluster operator storage is degraded"}
                ],
            )
        )
    ),
    f"{CONFIG}/infrastructures/cluster.yaml": yaml.dump(
        resource("Infrastructure", "cluster", platformStatus={"type": "AWS"})
    ),
    f"{CONFIG}/clusteroperators/storage.yaml": yaml.dump(STORAGE, width=40),
    f"{CONFIG}/clusteroperators.yaml": yaml.dump(
        listed(
            operator(
                "console", "Available", "False", "RouteHealthAvailable: console route has no admitted ingress"
            ),
            operator("dns", "Degraded", "False", f"error: {LEASE}"),
            STORAGE,
        )
    ),
}


@pytest.mark.parametrize("order", [1, -1])
def test_a_must_gather_gives_its_containers_then_its_operators_in_any_order_of_files(order):
    logs, found = read(archive(dict(list(MUST_GATHER.items())[::order])))
    assert logs.reported.environment == Environment("OpenShift", "4.14.31", "AWS")
    assert [(f.kind, f.name, f.error, f.count) for f in found] == [
        ("container", "openshift-quota/quota-operator/manager", f"panic: {LEDGER}", 9),
        ("operator", "storage", CHUNK, 1),
        ("operator", "console", "console route has no admitted ingress", 1),
    ]
    assert (found[0].file.rpartition("/")[2], found[0].line) == ("previous.log", 3002)
    assert not any("lease keeper" in signature.text for signature in logs.signatures)


def test_with_all_logs_a_crash_in_a_pod_that_is_well_is_a_failure_too():
    logged = f"E0102 10:00:00.1 1 a.go:1] {LEASE}\npanic: shard map has a hole at its seam\n"
    bundle = archive({**MUST_GATHER, f"{NAMESPACE}/pods/db-0/db/db/logs/current.log": logged})
    found = read(bundle, all_logs=True)[1]
    assert [f.error for f in found if f.kind == "error"] == ["panic: shard map has a hole at its seam"]


@pytest.mark.parametrize(("asked", "verdict"), [(None, "regression"), ("4.14.12", "known")])
def test_the_clusters_version_counts_unless_one_is_given(base, asked, verdict):
    answer = base.lookup(files=archive(MUST_GATHER), version=asked)
    assert [f.verdict for f in answer.failures if f.name == "storage"] == [verdict]
    assert answer.environment.version == "4.14.31"


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([("Partial", "4.15.2"), ("Completed", "4.14.12")], Environment("OpenShift", "4.14.12")),
        (
            [("Partial", "4.15.0-0.okd-2024-03-10-010116")],
            Environment("OKD", "4.15.0-0.okd-2024-03-10-010116"),
        ),
    ],
)
def test_an_unfinished_update_has_not_reached_its_version(history, expected):
    assert read(named("version.json", json.dumps(version(*history))))[0].reported.environment == expected


def record(*results):
    ends = [
        {"phase": "service end", "result": result, "errorMessage": f"Rendering manifests...\nError: {CHUNK}"}
        for result in results
    ]
    return json.dumps([*ends, {"phase": "service start"}], indent=2)


def journal(unit, message):
    return f"Jan 02 10:00:00 n.example.com {unit}[7]: {message}\nJan 02 10:00:01 n.example.com systemd[1]: {unit}.service: Failed with result 'exit-code'.\n"


def inspected(attempt, code):
    return json.dumps({"status": {"metadata": {"attempt": attempt, "name": "etcd"}, "exitCode": code}})


def test_an_installers_bundle_gives_the_bootstrap_nodes_units_first():
    failed = "  UNIT  LOAD  ACTIVE SUB  DESCRIPTION\n* {}.service loaded failed failed A unit\n\n1 loaded units listed.\n"
    members = {
        "control-plane/192.0.2.5/failed-units.txt": failed.format("pivot"),
        "control-plane/192.0.2.5/containers/etcd-a1.inspect": inspected(4, 1),
        "control-plane/192.0.2.5/containers/etcd-a1.log": f"panic: {LEDGER}\n",
        "control-plane/192.0.2.6/containers/etcd-b1.inspect": inspected(1, 1),
        "control-plane/192.0.2.6/containers/etcd-b2.inspect": inspected(2, 0),
        "failed-units.txt": failed.format("approve-csr"),
        "unit-status/approve-csr.service.log": journal("approve-csr", f"error: {LEASE}"),
        "bootstrap/services/bootkube.json": record("failure", "failure"),
        "bootstrap/services/release-image.json": record("failure", "success"),
        "resources/clusterversion.json": json.dumps(listed(version(("Partial", "4.16.3"))), indent=4),
        "resources/clusteroperators.json": "",
        "rendered-assets/openshift/manifests/cluster-infrastructure-02-config.yml": yaml.dump(
            resource("Infrastructure", "cluster", platform="GCP")
        ),
    }
    logs, found = read(archive({f"log-bundle-1/{name}": text for name, text in members.items()}))
    assert logs.reported.environment == Environment("OpenShift", "4.16.3", "GCP")
    assert [(f.name, f.error, f.count) for f in found] == [
        ("approve-csr.service", LEASE, 1),
        ("bootkube.service", f"Error: {CHUNK}", 2),
        ("etcd", f"panic: {LEDGER}", 4),
        ("pivot.service", "the unit failed", 1),
    ]


def test_without_service_records_the_journal_tells_that_a_unit_failed():
    found = failures(archive({"bootstrap/journals/bootkube.log": journal("bootkube", f"Error: {CHUNK}")}))
    assert [(f.kind, f.name, f.line) for f in found] == [("unit", "bootkube.service", 1)]


def test_the_installers_log_names_the_version():
    log = 'time="2025-01-02T10:00:00Z" level=debug msg="OpenShift Installer v4.12.7"\n'
    assert read(named(".openshift_install.log", log))[0].reported.environment == Environment(
        "OpenShift", "4.12.7"
    )


@pytest.mark.parametrize(
    ("rest", "cause"),
    [("status: [", "ill-formed YAML on line"), ("status: " + "[" * 300 + "]" * 300, "nested more than")],
)
def test_a_damaged_resource_is_reported_and_read_as_a_log(rest, cause):
    logs, found = read(
        named("co.yaml", f"apiVersion: v1\nkind: ClusterOperator\nmessage: 'Error: {CHUNK}'\n{rest}")
    )
    assert cause in logs.problems[0].cause
    assert CHUNK in found[0].error


@pytest.mark.parametrize(
    "status", [None, "text", [1], {"conditions": {"a": 1}}, {"conditions": [None, {"type": []}]}]
)
def test_a_resource_of_another_shape_gives_nothing(status):
    assert (
        failures(
            named("co.json", json.dumps({"apiVersion": "v1", "kind": "ClusterOperator", "status": status}))
        )
        == []
    )
