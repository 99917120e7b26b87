"""What a cluster's resources say: its version and platform, and its failing operators and containers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ingest.logs.vocabulary import Lazy
from ingest.runs.declaring import declared
from ingest.runs.documents import items_at, line_of, load, number_at, text_at
from ingest.runs.model import Environment, Incident
from ingest.runs.tails import Tails

_KIND = Lazy(
    r"""(?m)(?:^(?:- |  )?kind: ["']?|"kind": ?")"""
    r"(ClusterVersion|ClusterOperator|Infrastructure|Pod)(?:List)?\b"
)
_STUCK = ("CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull", "CreateContainer", "RunContainerError")
_TROUBLE = {("Degraded", "true"), ("Failing", "true"), ("Available", "false")}
_CONDITION_PREFIX = Lazy(r"(?m)^\w{0,80}(?:Degraded|Available|Failing): ")
_BLAMES_OPERATORS = ("Cluster operator", "Some cluster operators", "Multiple errors are preventing")
_FOUNDATIONS = (
    *("etcd", "network", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "machine-config"),
    *("dns", "machine-api", "openshift-apiserver", "storage", "ingress", "authentication"),
)
"""Operators that others need, the most needed first."""
_RESTARTS_OF_A_LOOP = 2
_SIGNS_OF_A_LOOP = Lazy(r'exitCode"?: ?[1-9]'), Lazy(r'restartCount"?: ?[1-9]'), Lazy(r'ready"?: ?false')
_NAMES_OF_OWNERS = Lazy(r"(?:-[bcdfghj-np-tv-z2-9]{8,10})?-[bcdfghj-np-tv-z2-9]{5}$")


def resource_kind(head: str) -> str | None:
    found = _KIND.re.search(head)
    return found[1] if found and ("apiVersion" in head or "status" in head) else None


def may_be_failing(pods: str) -> bool:
    """Spares parsing the many pods that are well."""
    return any(reason in pods for reason in _STUCK) or all(sign.re.search(pods) for sign in _SIGNS_OF_A_LOOP)


def product_of(version: str) -> str:
    return "OKD" if "okd" in version else "OpenShift"


class Cluster:
    """A resource can stand in a file of its own and in a list, and counts once."""

    def __init__(self) -> None:
        self.environment = Environment()
        self._operators: dict[str, tuple[tuple[int, str], Incident]] = {}
        self._version_failure: Incident | None = None
        self._containers: dict[tuple[str, str, str], Incident] = {}

    def read(self, text: str, file: str) -> bool:
        """Whether the file holds any of these resources. Raises InputError."""
        readers = {
            "ClusterVersion": self._read_version,
            "ClusterOperator": self._read_operator,
            "Infrastructure": self._read_platform,
            "Pod": self._read_pod,
        }
        found = [(readers[kind], resource) for kind, resource in _resources(text) if kind in readers]
        for read, resource in found:
            read(resource, text, file)
        return bool(found)

    def _read_version(self, resource: Any, text: str, file: str) -> None:
        # During an update the cluster cannot yet be trusted to have the new release's fixes.
        reached = (
            entry for entry in items_at(resource, "status.history") if entry.get("state") == "Completed"
        )
        version = text_at(next(reached, None), "version") or text_at(resource, "status.desired.version")
        if version and not self.environment.version:
            self.environment = replace(self.environment, product=product_of(version), version=version)
        failing = [c for c in _troubles(resource) if text_at(c, "type") == "Failing"]
        if failing:
            self._version_failure = _operator("cluster-version", failing, text, file)

    def _read_platform(self, resource: Any, _text: str, _file: str) -> None:
        platform = text_at(resource, "status.platformStatus.type") or text_at(resource, "status.platform")
        self.environment = replace(self.environment, platform=self.environment.platform or platform or None)

    def _read_operator(self, resource: Any, text: str, file: str) -> None:
        name = text_at(resource, "metadata.name")
        if name not in self._operators and (troubles := _troubles(resource)):
            depth = _FOUNDATIONS.index(name) if name in _FOUNDATIONS else len(_FOUNDATIONS)
            since = min(text_at(condition, "lastTransitionTime") for condition in troubles)
            self._operators[name] = (depth, since), _operator(name, troubles, text, file)

    def _read_pod(self, resource: Any, text: str, file: str) -> None:
        namespace, pod = text_at(resource, "metadata.namespace"), text_at(resource, "metadata.name")
        for status in (
            *items_at(resource, "status.initContainerStatuses"),
            *items_at(resource, "status.containerStatuses"),
        ):
            key = namespace, pod, text_at(status, "name")
            if key not in self._containers and (account := _container_trouble(status)):
                # Without the generated part of the pod's name, it is the same in the next run.
                name = "/".join(filter(None, (namespace, _NAMES_OF_OWNERS.re.sub("", pod), key[2])))
                failure = declared("container", name, account, file, line_of(text, pod))
                self._containers[key] = replace(failure, count=number_at(status, "restartCount") or 1)

    def failures(self, tails: Tails) -> Iterator[Incident]:
        for (namespace, pod, container), failure in self._containers.items():
            folder = f"{namespace}/pods/{pod}/{container}"
            yield tails.explain(failure, f"{folder}/previous", f"{folder}/current")
        yield from (failure for _, failure in sorted(self._operators.values(), key=lambda found: found[0]))
        update = self._version_failure
        if update and not (self._operators and any(blame in update.text for blame in _BLAMES_OPERATORS)):
            yield update


def _resources(text: str) -> Iterator[tuple[str, Any]]:
    for document in load(text):
        kind = text_at(document, "kind")
        yield kind, document
        for item in items_at(document, "items"):
            yield text_at(item, "kind") or kind.removesuffix("List"), item


def _troubles(resource: Any) -> list[Any]:
    """Degraded first: it says why, and Available only what."""
    found = [
        condition
        for condition in items_at(resource, "status.conditions")
        if (text_at(condition, "type"), text_at(condition, "status").lower()) in _TROUBLE
    ]
    return sorted(found, key=lambda condition: condition["type"] == "Available")


def _operator(name: str, troubles: list[Any], text: str, file: str) -> Incident:
    messages = [
        text_at(c, "message") or f"{c['type']} is {c['status']} {text_at(c, 'reason')}" for c in troubles
    ]
    lines = dict.fromkeys(_CONDITION_PREFIX.re.sub("", "\n".join(messages)).split("\n"))
    account = "\n".join(f"error: {line}" if line[:1].strip() else line for line in lines if line.strip())
    return declared("operator", name, account, file, line_of(text, messages[0]))


def _container_trouble(status: Any) -> str:
    """Why the container does not run; empty if it does, or has only just failed."""
    waiting = text_at(status, "state.waiting.reason")
    ended = "state.terminated" if text_at(status, "state.terminated.exitCode") else "lastState.terminated"
    code = number_at(status, f"{ended}.exitCode")
    # A looping container is caught running, or just ended, for a part of each round.
    is_looping = waiting == "CrashLoopBackOff" or (
        code
        and number_at(status, "restartCount") >= _RESTARTS_OF_A_LOOP
        and text_at(status, "ready").lower() == "false"
    )
    if not is_looping:
        stuck = waiting.startswith(_STUCK)
        return f"error: {waiting}: {text_at(status, 'state.waiting.message')}".rstrip(": ") if stuck else ""
    reason = text_at(status, f"{ended}.reason")
    ending = f"CrashLoopBackOff: the container failed with exit code {code}" if code else "CrashLoopBackOff"
    ending += f" ({reason})" if reason not in ("", "Error") else ""
    return f"{text_at(status, f'{ended}.message')}\nerror: {ending}"
