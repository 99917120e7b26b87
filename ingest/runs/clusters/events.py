"""The warning events that still recur. Every cluster has hundreds that stopped after its installation."""

from dataclasses import dataclass, replace

from ingest.logs.vocabulary import Lazy
from ingest.runs.clusters.documents import Resource, number_at, text_at, time_at
from ingest.runs.clusters.pods import lasting_name
from ingest.runs.clusters.trouble import Rank, Subject, Trouble, stated

_LEAST_REPEATS = 5
_REPEATED = Lazy(r'count"?: ?(?:[5-9]|\d\d)')
_LONGEST_SILENCE = 600
"""In seconds. Kubernetes passes on a much repeated event only once in five minutes."""
_SHORTEST_SILENCE = 60
_FAILED_PULL = "Failed to pull image"
_OF_A_RUNNING_POD = ("Unhealthy", "ProbeError", "BackOff")
"""The reasons that a pod's own log can explain."""
_LAST_SEEN = Lazy(r'(?:lastTimestamp|lastObservedTime)"?: ?["\']?(\d{4}-[\dT:-]{14})')


def may_matter(events: str) -> bool:
    """Whether any event in the text may. Asking this spares parsing the thousands of others."""
    return "Warning" in events and (_FAILED_PULL in events or _REPEATED.re.search(events) is not None)


def last_event_time(events: str) -> float:
    return time_at(max(_LAST_SEEN.re.findall(events), default=""), "") or 0


@dataclass(frozen=True)
class ClusterEvent:
    resource: Resource

    @property
    def is_warning(self) -> bool:
        return text_at(self.resource.fields, "type") == "Warning"

    @property
    def subject(self) -> Subject:
        keys = ("kind", "name", "namespace")
        return Subject(*(text_at(self.resource.fields, f"involvedObject.{key}") for key in keys))

    @property
    def message(self) -> str:
        return text_at(self.resource.fields, "message").removeprefix("(combined from similar events): ")

    @property
    def count(self) -> int:
        return number_at(self.resource.fields, "series.count") or number_at(self.resource.fields, "count")

    @property
    def first(self) -> float:
        return time_at(self.resource.fields, "firstTimestamp", "eventTime", "metadata.creationTimestamp") or 0

    @property
    def last(self) -> float:
        return time_at(self.resource.fields, "series.lastObservedTime", "lastTimestamp") or 0

    @property
    def is_failed_pull(self) -> bool:
        return self.message.startswith(_FAILED_PULL)

    def still_recurs(self, taken: float) -> bool:
        """A burst has stopped once it has been silent for longer than it lasted."""
        patience = min(max(self.last - self.first, _SHORTEST_SILENCE), _LONGEST_SILENCE)
        return self.count >= _LEAST_REPEATS and taken - self.last <= patience

    def trouble(self) -> Trouble:
        reason = text_at(self.resource.fields, "reason")
        name = f"{reason} of {self.subject.kind} {lasting_name(self.subject)}"
        line = self.resource.line_of(self.message)
        incident = stated("event", name, [self.message or reason], self.resource.file, line)
        suspects = (self.subject,) if reason in _OF_A_RUNNING_POD else ()
        counted = replace(incident, count=self.count)
        return Trouble(counted, Rank.EVENT, self.subject, (-self.count,), self.first, suspects)
