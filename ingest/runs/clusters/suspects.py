"""Reads the logs of what is unhealthy, and no others."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from ingest.logs import causes
from ingest.logs.vocabulary import Lazy, any_of
from ingest.runs.clusters.held import HeldLog, Tail
from ingest.runs.clusters.log_errors import (
    RECENT_SECONDS,
    LoggedError,
    cause_of_ending,
    ongoing_errors,
    with_last_line,
)
from ingest.runs.clusters.pods import lasting_name
from ingest.runs.clusters.trouble import Subject, Trouble
from ingest.runs.incidents import Incident

_POD_LOG = Lazy(  # shop/pods/web-0/api/api/logs/previous.insecure.log
    r"(?<![^/])(?P<namespace>[^/]++)/pods/(?P<pod>[^/]++)/(?P<container>[^/]++)/(?:[^/]++/)?"
    r"logs/(?P<attempt>(?:previous|current)(?:\.insecure)?)\.log$"
)
_JOURNAL = Lazy(
    r"(?<![^/])"
    + any_of(
        r"host_service_logs/[^/]++/(?P<unit>kubelet|crio)_service\.log$",  # All nodes of a role share it.
        r"nodes/(?P<node>[^/]++)/(?P=node)_logs_kubelet$",
    )
)
_ATTEMPTS = ("previous.insecure", "previous", "current.insecure", "current")
"""An insecure log is fetched where the usual way fails, and the usual file may then hold only that error."""
_GAVE_UP = Lazy(r"\A.*exit code [1-9]\d?\Z")
"""The status has no message, and the process ended itself. A signal gives a code over 128."""
_TAIL_BYTES = 256 * 1024
_PAUSE_SECONDS = 120
_MOST_ERRORS = 3
"""So many errors of its logs are listed for one trouble."""


def is_suspects_log(path: str) -> bool:
    """Whether some trouble could be explained by the file."""
    return bool(_POD_LOG.re.search(path) or _JOURNAL.re.search(path))


class SuspectLogs:
    """The logs of a cluster's pods and nodes."""

    def __init__(self, taken: Callable[[str], float]) -> None:
        self._taken = taken
        self._attempts: dict[tuple[Subject, str], dict[str, HeldLog]] = defaultdict(dict)
        """The logs of each container, by its pod and its name."""
        self._journals: list[tuple[str, str | None, HeldLog]] = []
        """Each with its unit, and its node if it has only one."""
        self._ongoing: dict[Subject, list[LoggedError]] = {}

    def add(self, path: str, log: HeldLog) -> None:
        if found := _POD_LOG.re.search(path):
            pod = Subject("Pod", found["pod"], found["namespace"])
            self._attempts[pod, found["container"]][found["attempt"]] = log
        elif found := _JOURNAL.re.search(path):
            self._journals.append((found["unit"] or "kubelet", found["node"], log))

    def failures(self, troubles: list[Trouble]) -> Iterator[Incident]:
        """Each trouble, followed by the errors that go on in its suspects' logs."""
        stated = [self._ended(trouble) if trouble.crashed else trouble.incident for trouble in troubles]
        told = _Told(stated)
        for trouble, failure in zip(troubles, stated, strict=True):
            errors = list(islice(filter(told.is_news, self._likeliest(trouble)), _MOST_ERRORS))
            if errors and not failure.is_telling and _explains(errors[0], trouble):
                yield replace(errors.pop(0).as_failure(failure), also=[failure.error, *failure.also])
            else:
                yield failure
            yield from (error.as_failure(error.incident) for error in errors)

    def _ended(self, trouble: Trouble) -> Incident:
        """A crashed container's failure, with the error that ended it."""
        logs = self._attempts.get((trouble.subject, trouble.crashed or ""), {})
        tails = {attempt: logs[attempt].tail(_TAIL_BYTES) for attempt in _ATTEMPTS if attempt in logs}
        failure = trouble.incident
        was_killed = "(OOMKilled)" in failure.text
        for tail in tails.values():
            if error := cause_of_ending(tail, self._taken(tail.file), was_killed=was_killed):
                return error.as_failure(failure)
        ended = [tail for attempt, tail in tails.items() if attempt.startswith("previous") and tail.lines]
        return with_last_line(failure, ended[0]) if ended and _GAVE_UP.re.match(failure.text) else failure

    def _likeliest(self, trouble: Trouble) -> list[LoggedError]:
        def order(error: LoggedError) -> tuple[bool, bool, bool, bool, int, str]:
            has_paused = error.silence > _PAUSE_SECONDS
            logged = error.incident
            is_older = _is_older(error, trouble)
            return not error.is_recent, has_paused, is_older, not error.is_fatal, -logged.count, logged.name

        errors = [error for suspect in trouble.suspects for error in self._errors_of(suspect)]
        return sorted((error for error in errors if error.is_recent or _led_to(error, trouble)), key=order)

    def _errors_of(self, suspect: Subject) -> list[LoggedError]:
        if suspect not in self._ongoing:
            self._ongoing[suspect] = [
                replace(error, incident=replace(error.incident, name=name))
                for name, tail in self._tails_of(suspect)
                for error in ongoing_errors(tail, self._taken(tail.file))
            ]
        return self._ongoing[suspect]

    def _tails_of(self, suspect: Subject) -> Iterator[tuple[str, Tail]]:
        for unit, node, log in self._journals if suspect.kind == "Node" else ():
            if node in (None, suspect.name):
                host = re.escape(suspect.name.partition(".")[0])
                start = "" if node else rf"\w+ +\d+ \S+ {host}[ .]"  # Jan 02 10:00:00.1 worker-0
                yield f"{suspect.name}/{unit}", log.tail(_TAIL_BYTES, start)
        for (pod, container), logs in self._attempts.items():
            if suspect in (pod, Subject("Namespace", pod.namespace)):
                current = [logs[name] for name in _ATTEMPTS if name.startswith("current") and name in logs]
                for log in [log for log in current if log.size][:1]:
                    yield lasting_name(pod, container), log.tail(_TAIL_BYTES)


def _is_older(error: LoggedError, trouble: Trouble) -> bool:
    """An error that was there well before the trouble is one that the cluster can live with."""
    head_start = trouble.since - error.first_time if trouble.since and error.first_time else 0
    return head_start > RECENT_SECONDS


def _led_to(error: LoggedError, trouble: Trouble) -> bool:
    """Whether a log's last words came as the trouble began, for all that is known."""
    if not (trouble.since and error.first_time):
        return True
    return -_PAUSE_SECONDS <= trouble.since - error.first_time <= RECENT_SECONDS


def _explains(error: LoggedError, trouble: Trouble) -> bool:
    """Whether the error can stand for a trouble whose own message says little."""
    is_no_slip = error.is_fatal or error.incident.count > 1
    return error.is_recent and is_no_slip and not _is_older(error, trouble)


class _Told:
    """The errors that are listed already. A message often wraps an error of the log, or the reverse."""

    def __init__(self, failures: list[Incident]) -> None:
        self._wholes: set[str] = set()
        self._parts: set[str] = set()
        for signature in (signature for failure in failures for signature in failure.signatures):
            self._add(causes(signature.text))

    def is_news(self, error: LoggedError) -> bool:
        """Whether it has not been told. From then on it has."""
        parts = causes(error.incident.root.text)
        if parts[0] in self._parts or not self._wholes.isdisjoint(parts):
            return False
        self._add(parts)
        return True

    def _add(self, parts: list[str]) -> None:
        self._wholes.add(parts[0])
        self._parts.update(parts)
