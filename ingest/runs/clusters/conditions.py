"""The resources that tell their trouble in conditions: operators, the ClusterVersion, nodes and pools."""

from collections.abc import Iterator, Mapping
from typing import Any

from ingest.logs.vocabulary import Lazy
from ingest.runs.clusters.documents import Resource, items_at, text_at, time_at
from ingest.runs.clusters.trouble import Rank, Subject, Trouble, stated
from ingest.runs.incidents import FailureKind, Incident

# Each table has the statuses that show trouble. A condition that says why precedes one that says only what.
_OF_AN_OPERATOR = {"Degraded": ("true",), "Failing": ("true",), "Available": ("false",)}
_OF_THE_VERSION = {"Failing": ("true",), "ReleaseAccepted": ("false",)}
_OF_A_POOL = {"RenderDegraded": ("true",), "NodeDegraded": ("true",), "Degraded": ("true",)}
_OF_A_NODE = {
    "Ready": ("false", "unknown"),
    "DiskPressure": ("true",),
    "MemoryPressure": ("true",),
    "PIDPressure": ("true",),
    "NetworkUnavailable": ("true",),
}

_CONDITION_PREFIX = Lazy(r"(?m)^\w{0,80}(?:Degraded|Available|Failing): ")
_FOUNDATIONS = (
    *("etcd", "network", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "machine-config"),
    *("dns", "machine-api", "openshift-apiserver", "storage", "ingress", "authentication"),
)
"""Operators that others need, the most needed first."""
_BLAMES_OPERATORS = ("Cluster operator", "Some cluster operators", "Multiple errors are preventing")
_VERSION = Subject("ClusterOperator", "version")  # Alerts call it so.
_WAITS_FOR_NETWORK = ("NetworkPluginNotReady", "NetworkReady=false")


def operator_troubles(operator: Resource) -> Iterator[Trouble]:
    if conditions := _bad_conditions(operator, _OF_AN_OPERATOR):
        name = operator.name
        depth = _FOUNDATIONS.index(name) if name in _FOUNDATIONS else len(_FOUNDATIONS)
        since = _since(conditions)
        incident = _incident("operator", name, operator, conditions)
        suspects = tuple(Subject("Namespace", namespace) for namespace in _namespaces_of(operator))
        yield Trouble(
            incident, Rank.OPERATOR, Subject(operator.kind, name), (depth, since or 0), since, suspects
        )


def _namespaces_of(operator: Resource) -> list[str]:
    related = items_at(operator.fields, "status.relatedObjects")
    return [text_at(item, "name") for item in related if item.get("resource") == "namespaces"]


def version_troubles(version: Resource) -> Iterator[Trouble]:
    if conditions := _bad_conditions(version, _OF_THE_VERSION):
        incident = _incident("operator", "cluster-version", version, conditions)
        suspects = (Subject("Namespace", "openshift-cluster-version"),)
        yield Trouble(incident, Rank.VERSION, _VERSION, since=_since(conditions), suspects=suspects)


def blames_operators(trouble: Trouble) -> bool:
    return trouble.rank is Rank.VERSION and any(blame in trouble.incident.text for blame in _BLAMES_OPERATORS)


def unfinished_installation(version: Resource) -> Trouble | None:
    """No version is available yet. How far it has got is told by the condition Progressing."""
    if not (unavailable := _bad_conditions(version, {"Available": ("false",)})):
        return None
    conditions = [*_bad_conditions(version, {"Progressing": ("true",)}), *unavailable]
    incident = _incident("operator", "cluster-version", version, conditions)
    return Trouble(incident, Rank.VERSION, _VERSION)


def node_troubles(node: Resource) -> Iterator[Trouble]:
    if conditions := _bad_conditions(node, _OF_A_NODE):
        incident = _incident("node", node.name, node, conditions)
        waits = any(sign in incident.text for sign in _WAITS_FOR_NETWORK)
        subject = Subject(node.kind, node.name)
        since = _since(conditions)
        rank = Rank.NODE_WITHOUT_NETWORK if waits else Rank.NODE
        yield Trouble(incident, rank, subject, (since or 0,), since, (subject,))


def pool_troubles(pool: Resource) -> Iterator[Trouble]:
    if conditions := _bad_conditions(pool, _OF_A_POOL):
        incident = _incident("pool", pool.name, pool, conditions)
        suspects = (Subject("Namespace", "openshift-machine-config-operator"),)
        subject = Subject(pool.kind, pool.name)
        yield Trouble(incident, Rank.POOL, subject, since=_since(conditions), suspects=suspects)


def _bad_conditions(resource: Resource, bad: Mapping[str, tuple[str, ...]]) -> list[Any]:
    return [
        condition
        for kind, statuses in bad.items()
        for condition in items_at(resource.fields, "status.conditions")
        if text_at(condition, "type") == kind and text_at(condition, "status").lower() in statuses
    ]


def _since(conditions: list[Any]) -> float | None:
    return min(
        filter(None, (time_at(condition, "lastTransitionTime") for condition in conditions)), default=None
    )


def _incident(kind: FailureKind, name: str, resource: Resource, conditions: list[Any]) -> Incident:
    messages = [message for condition in conditions if (message := text_at(condition, "message"))]
    if not messages:
        messages = [f"{each['type']} is {each['status']} {text_at(each, 'reason')}" for each in conditions]
    plain = [_CONDITION_PREFIX.re.sub("", message) for message in messages]
    return stated(kind, name, plain, resource.file, resource.line_of(messages[0]))
