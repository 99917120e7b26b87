"""A small must-gather of a healthy cluster, and faults to put into it."""

import json

import yaml

from tests.runs.making import LEASE

ROOT = "must-gather.local.7/image"
NODE = "worker-0.example.com"
POD = "quota-6d4cf56db6-x7k2p"
SHIM = "volume shim lost the handle of a detached scratch disk"


def resource(kind, name, namespace=None, **status):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "status": status}


def written(*items, kind="List"):
    return "---\n" + yaml.dump({"apiVersion": "v1", "items": list(items), "kind": kind})


def condition(kind, status, message="", since="11:30:00", **more):
    changed = f"2025-01-02T{since}Z"
    return {"type": kind, "status": status, "message": message, "lastTransitionTime": changed, **more}


def cluster_scoped(folder, kind, name, *conditions, **status):
    text = yaml.dump(resource(kind, name, conditions=list(conditions), **status))
    return {f"cluster-scoped-resources/{folder}/{name}.yaml": f"---\n{text}"}


def operator(*conditions, name="storage"):
    related = [{"resource": "namespaces", "name": "openshift-quota"}]
    folder = "config.openshift.io/clusteroperators"
    return cluster_scoped(folder, "ClusterOperator", name, *conditions, relatedObjects=related)


def version(*conditions):
    folder = "config.openshift.io/clusterversions"
    return cluster_scoped(folder, "ClusterVersion", "version", *conditions, desired={"version": "4.14.31"})


def node(*conditions):
    return cluster_scoped("core/nodes", "Node", NODE, *conditions)


def pool(*conditions):
    folder = "machineconfiguration.openshift.io/machineconfigpools"
    return cluster_scoped(folder, "MachineConfigPool", "worker", *conditions)


def pod(namespace="openshift-quota", **status):
    well = resource("Pod", "web-0", namespace, phase="Running")
    own = resource("Pod", POD, namespace, **status)
    return {
        f"namespaces/{namespace}/core/pods.yaml": written(well, own, kind="PodList"),
        f"namespaces/{namespace}/pods/{POD}/{POD}.yaml": yaml.dump(own),
    }


def waiting(reason, message="", namespace="openshift-quota", ended="Error"):
    status = {
        "name": "manager",
        "ready": False,
        "restartCount": 9,
        "state": {"waiting": {"reason": reason, "message": message}},
        "lastState": {"terminated": {"exitCode": 2, "reason": ended}},
    }
    return pod(namespace, containerStatuses=[status])


def logged(*lines, name="current", of=POD):
    """Each line is a time of day, a level and a message."""
    text = "".join(
        f"2025-01-02T{time}.1Z {level}0102 {time}.1 1 a.go:9] {said}\n" for time, level, said in lines
    )
    return {f"namespaces/openshift-quota/pods/{of}/manager/manager/logs/{name}.log": text}


def event(message, first="11:00:00", last="11:58:00", count=40, reason="FailedMount", **more):
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "type": "Warning",
        "reason": reason,
        "message": message,
        "count": count,
        "firstTimestamp": first and f"2025-01-02T{first}Z",
        "lastTimestamp": last and f"2025-01-02T{last}Z",
        "involvedObject": {"kind": "Pod", "name": POD, "namespace": "openshift-quota"},
    } | more


def events(*items):
    return {"namespaces/openshift-quota/core/events.yaml": written(*items, kind="EventList")}


def alert(name, severity, description=SHIM, state="firing", **labels):
    labels |= {"alertname": name, "severity": severity}
    return {"state": state, "labels": labels, "annotations": {"description": description}}


def alerts(*items):
    usual = [alert("Watchdog", "none"), alert("AlertmanagerReceiversNotConfigured", "warning")]
    rules = [{"alerts": [item]} for item in (*usual, *items)]
    return {"monitoring/prometheus/rules.json": json.dumps({"data": {"groups": [{"rules": rules}]}})}


HEALTHY = {
    "timestamp": "2025-01-02 13:00:00.5 +0100 CET m=+0.3\n2025-01-02 13:02:00.5 +0100 CET m=+120.3\n",
    "event-filter.html": f"<html>\n<td>Error: {LEASE}</td>\n</html>\n",
    "cluster-scoped-resources/apiextensions.k8s.io/customresourcedefinitions/quotas.yaml": (
        "apiVersion: v1\nkind: CustomResourceDefinition\nnote: |\n  Error: the share is no number\n"
    ),
    "host_service_logs/masters/kubelet_service.log": f"Jan 02 10:00:00.1 worker-0 kubelet[7]: error: {LEASE}\n",
    "ingress_controllers/default/haproxy.config": "error: the backend pool has no server left to drain\n",
    **operator(condition("Degraded", "False"), condition("Available", "True")),
    **version(condition("Available", "True"), condition("RetrievedUpdates", "False", "no channel is set")),
    **node(condition("Ready", "True"), condition("DiskPressure", "False")),
    **pool(condition("Degraded", "False")),
    **pod(phase="Running"),
    **logged(("10:00:00", "E", LEASE), ("11:59:00", "I", "synced")),
    **events(event(SHIM, first="10:00:00", last="10:05:00")),
    **alerts(),
}


def members(*changes):
    merged = dict(HEALTHY)
    for change in changes:
        merged |= change
    return {f"{ROOT}/{name}": text for name, text in merged.items()}
