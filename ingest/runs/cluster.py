"""A cluster's bundle: its version and platform, and its failing operators, containers and units.

The shape of its YAML and JSON files is never trusted.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

from ingest.errors import InputError
from ingest.limits import MB, NESTING_DEPTH
from ingest.logs.vocabulary import Lazy
from ingest.runs.incidents import Environment, Incident, declared, ended_by

LONG_TAIL = 64 * 1024
SHORT_TAIL = 4 * 1024
_ALL_TAILS = 64 * MB

_KIND = Lazy(  # kind: ClusterOperator, or "kind": "PodList"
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
_GENERATED_SUFFIX = Lazy(r"(?:-[bcdfghj-np-tv-z2-9]{8,10})?-[bcdfghj-np-tv-z2-9]{5}$")  # -5d8f7c9b6d-x7k2l

_FAILED_UNIT = Lazy(r"(?m)^\W{0,4}(\w\S{0,200}\.[a-z]{4,9}) ++\S++ ++failed\b")  # a.service loaded failed
_UNIT_RESULT = Lazy(r"(?m): (\S{1,200}\.service): (Failed with result.*|Succeeded|Deactivated successfully)")
_FAILED = "the unit failed"
_ENDINGS = ("service end", "pre-command end", "post-command end")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


@dataclass
class Tail:
    """Passes a stream on, and keeps the last `size` bytes."""

    file: str
    size: int
    stream: Readable | None
    kept: bytes = b""
    line_breaks: int = 0

    def read(self, size: int, /) -> bytes:
        data = self.stream.read(size) if self.stream else b""
        self.line_breaks += data.count(b"\n")
        self.kept = (self.kept + data[-self.size :])[-self.size :]
        return data

    @property
    def text(self) -> str:
        whole_lines = self.kept.partition(b"\n")[2] if len(self.kept) == self.size else self.kept
        return whole_lines.decode(errors="replace").replace("\0", "").replace("\r\n", "\n")

    @property
    def first_line(self) -> int:
        return self.line_breaks - self.text.count("\n") + 1


class Tails:
    """Keeps the end of each container's and unit's log, since the status may come later."""

    def __init__(self) -> None:
        self._tails: dict[str, Tail] = {}
        self._last: Tail | None = None
        self._room = _ALL_TAILS

    def watch(self, key: str, file: str, stream: Readable, size: int) -> Readable:
        if self._last:
            self._room -= len(self._last.kept)
            self._last.stream = None
        self._last = self._tails[key] = Tail(file, size if self._room > 0 else SHORT_TAIL, stream)
        return self._last

    def get(self, key: str) -> Tail | None:
        return self._tails.get(key)

    def explain(self, failure: Incident, *keys: str) -> Incident:
        """The failure with the last error of the first of these logs that has one."""
        for tail in filter(None, map(self.get, keys)):
            if (explained := ended_by(failure, tail.text, tail.file, tail.first_line)) is not failure:
                return explained
        return failure


def resource_kind(head: str) -> str | None:
    found = _KIND.re.search(head)
    return found[1] if found and ("apiVersion" in head or "status" in head) else None


def may_be_failing(pods: str) -> bool:
    """Whether any of the pods may be failing. Asking this spares parsing the many that are well."""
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
            entry for entry in _items_at(resource, "status.history") if entry.get("state") == "Completed"
        )
        version = _text_at(next(reached, None), "version") or _text_at(resource, "status.desired.version")
        if version and not self.environment.version:
            self.environment = replace(self.environment, product=product_of(version), version=version)
        failing = [c for c in _troubles(resource) if _text_at(c, "type") == "Failing"]
        if failing:
            self._version_failure = _operator("cluster-version", failing, text, file)

    def _read_platform(self, resource: Any, _text: str, _file: str) -> None:
        platform = _text_at(resource, "status.platformStatus.type") or _text_at(resource, "status.platform")
        self.environment = replace(self.environment, platform=self.environment.platform or platform or None)

    def _read_operator(self, resource: Any, text: str, file: str) -> None:
        name = _text_at(resource, "metadata.name")
        if name not in self._operators and (troubles := _troubles(resource)):
            depth = _FOUNDATIONS.index(name) if name in _FOUNDATIONS else len(_FOUNDATIONS)
            since = min(_text_at(condition, "lastTransitionTime") for condition in troubles)
            self._operators[name] = (depth, since), _operator(name, troubles, text, file)

    def _read_pod(self, resource: Any, text: str, file: str) -> None:
        namespace = _text_at(resource, "metadata.namespace")
        pod = _text_at(resource, "metadata.name")
        for status in (
            *_items_at(resource, "status.initContainerStatuses"),
            *_items_at(resource, "status.containerStatuses"),
        ):
            key = namespace, pod, _text_at(status, "name")
            if key not in self._containers and (account := _container_trouble(status)):
                # Without the generated part of the pod's name, it is the same in the next run.
                name = "/".join(filter(None, (namespace, _GENERATED_SUFFIX.re.sub("", pod), key[2])))
                failure = declared("container", name, account, file, _line_of(text, pod))
                self._containers[key] = replace(failure, count=_number_at(status, "restartCount") or 1)

    def failures(self, tails: Tails) -> Iterator[Incident]:
        for (namespace, pod, container), failure in self._containers.items():
            folder = f"{namespace}/pods/{pod}/{container}"
            yield tails.explain(failure, f"{folder}/previous", f"{folder}/current")
        yield from (failure for _, failure in sorted(self._operators.values(), key=lambda found: found[0]))
        update = self._version_failure
        if update and not (self._operators and any(blame in update.text for blame in _BLAMES_OPERATORS)):
            yield update


def _resources(text: str) -> Iterator[tuple[str, Any]]:
    for document in _load(text):
        kind = _text_at(document, "kind")
        yield kind, document
        for item in _items_at(document, "items"):
            yield _text_at(item, "kind") or kind.removesuffix("List"), item


def _troubles(resource: Any) -> list[Any]:
    """The conditions that show trouble. Degraded comes first: it says why, and Available only what."""
    found = [
        condition
        for condition in _items_at(resource, "status.conditions")
        if (_text_at(condition, "type"), _text_at(condition, "status").lower()) in _TROUBLE
    ]
    return sorted(found, key=lambda condition: condition["type"] == "Available")


def _operator(name: str, troubles: list[Any], text: str, file: str) -> Incident:
    messages = [
        _text_at(c, "message") or f"{c['type']} is {c['status']} {_text_at(c, 'reason')}" for c in troubles
    ]
    lines = dict.fromkeys(_CONDITION_PREFIX.re.sub("", "\n".join(messages)).split("\n"))
    account = "\n".join(f"error: {line}" if line[:1].strip() else line for line in lines if line.strip())
    return declared("operator", name, account, file, _line_of(text, messages[0]))


def _container_trouble(status: Any) -> str:
    """Why the container does not run; empty if it does, or has only just failed."""
    waiting = _text_at(status, "state.waiting.reason")
    ended = "state.terminated" if _text_at(status, "state.terminated.exitCode") else "lastState.terminated"
    code = _number_at(status, f"{ended}.exitCode")
    # A looping container is caught running, or just ended, for a part of each round.
    is_looping = waiting == "CrashLoopBackOff" or (
        code
        and _number_at(status, "restartCount") >= _RESTARTS_OF_A_LOOP
        and _text_at(status, "ready").lower() == "false"
    )
    if not is_looping:
        stuck = waiting.startswith(_STUCK)
        return f"error: {waiting}: {_text_at(status, 'state.waiting.message')}".rstrip(": ") if stuck else ""
    reason = _text_at(status, f"{ended}.reason")
    ending = f"CrashLoopBackOff: the container failed with exit code {code}" if code else "CrashLoopBackOff"
    ending += f" ({reason})" if reason not in ("", "Error") else ""
    return f"{_text_at(status, f'{ended}.message')}\nerror: {ending}"


class Nodes:
    """A node is named by its folder. That of the bootstrap node is the bundle's own."""

    def __init__(self) -> None:
        self._units: dict[tuple[str, str], Incident] = {}
        self._recorded: set[tuple[str, str]] = set()
        self._journals: list[tuple[str, str]] = []
        self._containers: dict[tuple[str, str], tuple[int, str, Incident | None]] = {}

    def read_failed_units(self, node: str, text: str, file: str) -> None:
        for found in _FAILED_UNIT.re.finditer(text):
            line = text.count("\n", 0, found.start(1)) + 1
            failure = declared("unit", found[1], _FAILED, file, line)
            self._units.setdefault((node, found[1]), failure)

    def read_service_record(self, node: str, name: str, text: str, file: str) -> None:
        """bootkube restarts for ever, so systemd never lists it as failed. Its own record tells."""
        unit = f"{name}.service"
        self._recorded.add((node, unit))
        ends = [entry for entry in _items_at(_load(text)[0], "") if entry.get("phase") in _ENDINGS]
        if ends and ends[-1].get("result") == "failure":
            message = _text_at(ends[-1], "errorMessage") or _FAILED
            failure = declared("unit", unit, message, file, _line_of(text, message))
            count = sum(entry.get("result") == "failure" for entry in ends)
            self._units[node, unit] = replace(failure, count=count)

    def note_bootstrap_journal(self, node: str, name: str) -> None:
        self._journals.append((node, f"{name}.service"))

    def read_container(self, node: str, log: str, text: str, file: str) -> None:
        """Reads the output of `crictl inspect`. Only a container's last attempt counts."""
        status = _load(text)[0]
        name = _text_at(status, "status.metadata.name")
        attempt = _number_at(status, "status.metadata.attempt")
        if not name or attempt < self._containers.get((node, name), (0,))[0]:
            return
        failure = None
        if attempt and (code := _number_at(status, "status.exitCode")):
            account = (
                f"{_text_at(status, 'status.message')}\nerror: the container failed with exit code {code}"
            )
            failure = replace(declared("container", name, account, file, None), count=attempt)
        self._containers[node, name] = attempt, log, failure

    def failures(self, tails: Tails) -> Iterator[Incident]:
        units = dict(self._failed_by_journal(tails)) | self._units
        # The bootstrap node's folder is the shortest, and its failure stops all the others.
        for (node, unit), failure in sorted(units.items(), key=lambda item: len(item[0][0])):
            yield tails.explain(failure, *(f"{node}{unit}/{source}" for source in ("log", "journal", "txt")))
        for _, log, container in self._containers.values():
            if container:
                yield tails.explain(container, log)

    def _failed_by_journal(self, tails: Tails) -> Iterator[tuple[tuple[str, str], Incident]]:
        """Older bundles have no records of their services, so the last result in the journal tells."""
        for node, unit in self._journals:
            tail = tails.get(f"{node}{unit}/journal")
            if tail and (node, unit) not in self._recorded:
                results = [result for name, result in _UNIT_RESULT.re.findall(tail.text) if name == unit]
                if results and results[-1].startswith("Failed"):
                    yield (node, unit), declared("unit", unit, f"{unit}: {results[-1]}", tail.file, None)


def _load(text: str) -> list[Any]:
    """The documents of a file. Raises InputError."""
    if not text.lstrip().startswith(("{", "[")):
        return _load_yaml(text)
    try:
        return [json.loads(text)]
    except (ValueError, RecursionError) as error:
        raise InputError(f"ill-formed JSON: {error}") from None


def _load_yaml(text: str) -> list[Any]:
    import yaml  # It is too slow to import for every lookup.

    # Every value stays a string, so that version 4.10 is not 4.1.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for event in yaml.parse(text, loader):  # The loader recurses in C, where too deep means a crash.
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > NESTING_DEPTH:
                raise InputError(f"the YAML is nested more than {NESTING_DEPTH} deep")
        return list(yaml.load_all(text, loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"ill-formed YAML{f' on line {mark.line + 1}' if mark else ''}") from None


def _at(value: Any, path: str) -> Any:
    for key in filter(None, path.split(".")):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text_at(value: Any, path: str) -> str:
    found = _at(value, path)
    return str(found) if isinstance(found, str | int) else ""


def _number_at(value: Any, path: str) -> int:
    found = _text_at(value, path)
    return int(found) if found.isascii() and found.isdigit() and len(found) < 10 else 0


def _items_at(value: Any, path: str) -> Iterator[dict[str, Any]]:
    found = _at(value, path)
    return (item for item in (found if isinstance(found, list) else ()) if isinstance(item, dict))


def _line_of(text: str, value: str) -> int | None:
    """Where a value stands, found by its first words, since a long one is wrapped."""
    start = value.partition("\n")[0].partition('"')[0].partition("'")[0][:40]
    found = re.search(r"\s+".join(map(re.escape, start.split())), text)
    return text.count("\n", 0, found.start()) + 1 if found and found.start() else None
