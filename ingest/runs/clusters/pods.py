"""Pods that cannot be scheduled, and containers that crash in a loop or cannot start."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ingest.logs.vocabulary import Lazy
from ingest.runs.clusters.documents import Resource, items_at, number_at, text_at
from ingest.runs.clusters.trouble import Rank, Subject, Trouble, stated
from ingest.runs.incidents import declared

_STUCK = (
    *("CrashLoopBackOff", "CreateContainer", "RunContainerError"),
    *("ImagePullBackOff", "ErrImage", "InvalidImageName", "ImageInspectError"),
)
_UNSCHEDULED = ("Unschedulable", "SchedulerError")
_RESTARTS_OF_A_LOOP = 2
_SIGNS_OF_A_LOOP = Lazy(r'exitCode"?: ?[1-9]'), Lazy(r'restartCount"?: ?[1-9]'), Lazy(r'ready"?: ?false')
_GENERATED_SUFFIX = Lazy(r"(?:-[bcdfghj-np-tv-z2-9]{8,10})?-[bcdfghj-np-tv-z2-9]{5}$")  # -5d8f7c9b6d-x7k2l
_PLATFORM = ("openshift-", "kube-")
_FOUNDATIONS = ("etcd", "ovn-kubernetes", "sdn", "multus", "kube-apiserver", "dns")
"""The namespaces whose pods all others need, the most needed first, without their "openshift-"."""


def may_be_failing(pods: str) -> bool:
    """Whether any pod in the text may be failing. Asking this spares parsing the many that are well."""
    is_stuck = any(reason in pods for reason in (*_STUCK, *_UNSCHEDULED))
    return is_stuck or all(sign.re.search(pods) for sign in _SIGNS_OF_A_LOOP)


def lasting_name(subject: Subject, *parts: str) -> str:
    """Without the generated part of a pod's name, it is the same in the next run."""
    name = _GENERATED_SUFFIX.re.sub("", subject.name) if subject.kind == "Pod" else subject.name
    return "/".join(filter(None, (subject.namespace, name, *parts)))


def container_troubles(pod: Resource) -> Iterator[Trouble]:
    subject = Subject(pod.kind, pod.name, pod.namespace)
    rank = Rank.PLATFORM_CONTAINER if pod.namespace.startswith(_PLATFORM) else Rank.WORKLOAD
    for statuses in ("status.initContainerStatuses", "status.containerStatuses"):
        for status in items_at(pod.fields, statuses):
            crash = _crash_loop(status)
            if account := crash or _cannot_start(status):
                container = text_at(status, "name")
                name = lasting_name(subject, container)
                incident = declared("container", name, account, pod.file, pod.line_of(pod.name))
                incident = replace(incident, count=number_at(status, "restartCount") or 1)
                yield Trouble(incident, rank, subject, _order(pod), crashed=container if crash else None)


def pod_troubles(pod: Resource) -> Iterator[Trouble]:
    yield from container_troubles(pod)
    subject = Subject(pod.kind, pod.name, pod.namespace)
    rank = Rank.PLATFORM_POD if pod.namespace.startswith(_PLATFORM) else Rank.WORKLOAD
    for condition in items_at(pod.fields, "status.conditions"):
        if text_at(condition, "type") == "PodScheduled" and text_at(condition, "reason") in _UNSCHEDULED:
            message = text_at(condition, "message") or "the pod cannot be scheduled"
            incident = stated("pod", lasting_name(subject), [message], pod.file, pod.line_of(message))
            yield Trouble(incident, rank, subject, _order(pod))


def _order(pod: Resource) -> tuple[float, ...]:
    name = pod.namespace.removeprefix("openshift-")
    return (_FOUNDATIONS.index(name) if name in _FOUNDATIONS else len(_FOUNDATIONS),)


def _cannot_start(status: Any) -> str:
    reason = text_at(status, "state.waiting.reason")
    if not reason.startswith(_STUCK):
        return ""
    return f"error: {reason}: {text_at(status, 'state.waiting.message')}".rstrip(": ")


def _crash_loop(status: Any) -> str:
    """How the container keeps ending; empty if it runs, or has only just failed."""
    ended = "state.terminated" if text_at(status, "state.terminated.exitCode") else "lastState.terminated"
    code = number_at(status, f"{ended}.exitCode")
    waiting = text_at(status, "state.waiting.reason")
    # A looping container is caught running, or just ended, for a part of each round.
    keeps_ending = code and number_at(status, "restartCount") >= _RESTARTS_OF_A_LOOP
    is_down = text_at(status, "ready").lower() == "false" and not waiting.startswith(_STUCK)
    if waiting != "CrashLoopBackOff" and not (keeps_ending and is_down):
        return ""
    reason = text_at(status, f"{ended}.reason")
    ending = f"CrashLoopBackOff: the container failed with exit code {code}" if code else "CrashLoopBackOff"
    ending += f" ({reason})" if reason not in ("", "Error") else ""
    return f"{text_at(status, f'{ended}.message')}\nerror: {ending}"
