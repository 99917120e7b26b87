"""What is wrong with one part of a cluster, and where to look for the cause."""

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

from ingest.runs.incidents import FailureKind, Incident, declared


class Rank(IntEnum):
    """What can cause the most other troubles comes first."""

    NODE = auto()
    PLATFORM_CONTAINER = auto()
    NODE_WITHOUT_NETWORK = auto()
    """It waits for the containers of the network plugin."""
    POOL = auto()
    PLATFORM_POD = auto()
    OPERATOR = auto()
    VERSION = auto()
    WORKLOAD = auto()
    """A pod outside the platform's namespaces can break no operator."""
    CRITICAL_ALERT = auto()
    EVENT = auto()
    WARNING_ALERT = auto()


class Subject(NamedTuple):
    """A resource, by its kind as Kubernetes spells it."""

    kind: str
    name: str
    namespace: str = ""


@dataclass
class Trouble:
    incident: Incident
    rank: Rank
    subject: Subject
    order: tuple[float, ...] = ()
    """Its place among those of its rank."""
    since: float | None = None
    suspects: tuple[Subject, ...] = ()
    """The namespaces, pods and nodes whose logs may tell why."""
    crashed: str | None = None
    """The name of the container, if the trouble is that it keeps ending."""


def stated(kind: FailureKind, name: str, messages: list[str], file: str, line: int | None) -> Incident:
    """A failure whose every line is an error, even where its words do not say so."""
    lines = dict.fromkeys("\n".join(messages).split("\n"))
    account = "\n".join(f"error: {line}" if line[:1].strip() else line for line in lines if line.strip())
    return declared(kind, name, account, file, line)
