"""A cluster's state: what it runs, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ingest.logs.vocabulary import Lazy
from ingest.runs.clusters import conditions, events, pods
from ingest.runs.clusters.alerts import alert_troubles
from ingest.runs.clusters.documents import Resource, items_at, resources_in, text_at
from ingest.runs.clusters.trouble import Rank, Subject, Trouble
from ingest.runs.incidents import Environment

_KIND = Lazy(  # kind: ClusterOperator, or "kind": "PodList"
    r"""(?m)(?:^(?:- |  )?kind: ["']?|"kind": ?")"""
    r"(ClusterVersion|ClusterOperator|Infrastructure|Pod)(?:List)?\b"
)
_Finder = Callable[[Resource], Iterable[Trouble]]
_ANYWHERE: dict[str, _Finder] = {
    "ClusterVersion": conditions.version_troubles,
    "ClusterOperator": conditions.operator_troubles,
    "Pod": pods.container_troubles,
}
# While a cluster is installed, nodes that are not ready and pods without a node are only to be expected.
_IN_A_MUST_GATHER: dict[str, _Finder] = _ANYWHERE | {
    "Node": conditions.node_troubles,
    "MachineConfigPool": conditions.pool_troubles,
    "Pod": pods.pod_troubles,
}
_MATTERS = {"Pod": pods.may_be_failing, "Event": events.may_matter}


def resource_kind(head: str) -> str | None:
    """The kind of a file's resources, if it is one that is read wherever it stands."""
    found = _KIND.re.search(head)
    return found[1] if found and ("apiVersion" in head or "status" in head) else None


def product_of(version: str) -> str:
    return "OKD" if "okd" in version else "OpenShift"


class ClusterState:
    """A resource can stand in a file of its own and in a list, and counts once."""

    def __init__(self) -> None:
        self.environment = Environment()
        self.last_event = 0.0
        self._names: dict[str, set[str]] = defaultdict(set)
        """The resources that a must-gather has of each kind. Of pods, events and alerts, the files."""
        self._troubles: dict[tuple[Subject, str], Trouble] = {}
        self._events: list[events.ClusterEvent] = []
        self._installing: Trouble | None = None

    @property
    def is_known(self) -> bool:
        """Whether a must-gather tells of the cluster as a whole, and not just of one namespace."""
        return bool(self._names["ClusterOperator"] or self._names["Node"])

    def read(self, kind: str, text: str, file: str, *, in_must_gather: bool) -> bool:
        """Whether the file held any resource that is read. Raises InputError."""
        if kind == "Alert":
            self._add(alert_troubles(text, file))
            self._names[kind].add(file)
            return False
        finders = _IN_A_MUST_GATHER if in_must_gather else _ANYWHERE
        found = resources_in(text, file, _MATTERS.get(kind))
        for resource in found:
            self._note(resource)
            if resource.kind in finders:
                self._add(finders[resource.kind](resource))
            if in_must_gather and _has_status(resource):
                self._names[resource.kind].add(resource.name)
        if kind == "Event":
            self._events += [event for event in map(events.ClusterEvent, found) if event.is_warning]
            self.last_event = max(self.last_event, events.last_event_time(text))
        if kind in _MATTERS and in_must_gather:
            self._names[kind].add(file)
        return any(resource.kind in finders or resource.kind == "Infrastructure" for resource in found)

    def _add(self, troubles: Iterable[Trouble]) -> None:
        for trouble in troubles:
            key = trouble.subject, trouble.incident.name
            # A resource's own file is cited, whether it comes before the list or after it.
            has_own_file = f"/{trouble.subject.name}." in (trouble.incident.file or "")
            if has_own_file or key not in self._troubles:
                self._troubles[key] = trouble

    def _note(self, resource: Resource) -> None:
        fields = resource.fields
        if resource.kind == "Infrastructure" and not self.environment.platform:
            platform = text_at(fields, "status.platformStatus.type") or text_at(fields, "status.platform")
            self.environment = replace(self.environment, platform=platform or None)
        elif resource.kind == "ClusterVersion" and not self.environment.version:
            self._installing = conditions.unfinished_installation(resource)
            # During an update the cluster cannot yet be trusted to have the new release's fixes.
            reached = (
                entry for entry in items_at(fields, "status.history") if entry.get("state") == "Completed"
            )
            if version := text_at(next(reached, None), "version") or text_at(
                fields, "status.desired.version"
            ):
                self.environment = replace(self.environment, product=product_of(version), version=version)

    def troubles(self, taken: Callable[[str], float]) -> list[Trouble]:
        """The likeliest root cause first. `taken` gives the time at which a file was gathered."""
        recurring = [
            event.trouble() for event in self._events if event.still_recurs(taken(event.resource.file))
        ]
        found = [*map(self._with_failed_pull, self._troubles.values()), *recurring]
        if any(trouble.rank is Rank.OPERATOR for trouble in found):
            found = [trouble for trouble in found if not conditions.blames_operators(trouble)]
        if self._installing and self.is_known and all(trouble.rank > Rank.VERSION for trouble in found):
            found.append(self._installing)
        found.sort(key=lambda trouble: (trouble.rank, trouble.order, trouble.subject))
        return list(_without_echoes(found))

    def _with_failed_pull(self, trouble: Trouble) -> Trouble:
        """Between two attempts a pod says only that it backs off, and an event says why."""
        if "Back-off pulling image" not in trouble.incident.text:
            return trouble
        pulls = [event for event in self._events if event.subject == trouble.subject and event.is_failed_pull]
        if not pulls:
            return trouble
        told = max(pulls, key=lambda event: event.last).trouble().incident
        return replace(trouble, incident=replace(told, kind="container", name=trouble.incident.name))

    def checked(self) -> list[str]:
        """What a must-gather has shown, as in "31 operators"."""
        nouns = {"ClusterOperator": "operator", "Node": "node", "MachineConfigPool": "machine config pool"}
        counts = {noun: len(self._names[kind]) for kind, noun in nouns.items()}
        counted = [f"{count} {noun}{'s' if count > 1 else ''}" for noun, count in counts.items() if count]
        return counted + [f"{kind.lower()}s" for kind in ("Pod", "Alert", "Event") if self._names[kind]]


def _has_status(resource: Resource) -> bool:
    """The cluster's configuration has a kind named Node too, which has no conditions."""
    return any(items_at(resource.fields, "status.conditions"))


def _without_echoes(troubles: list[Trouble]) -> Iterator[Trouble]:
    """An event or an alert about what has failed already is folded into that failure."""
    first_of: dict[Subject, Trouble] = {}
    for trouble in troubles:
        first = first_of.setdefault(trouble.subject, trouble)
        if first is not trouble and trouble.incident.kind in ("event", "alert"):
            first.incident.also.append(trouble.incident.error)
        else:
            yield trouble
