"""The bundle that an installer gathers from its nodes: their failed units and containers."""

from collections.abc import Iterator
from dataclasses import replace

from ingest.logs.vocabulary import Lazy, any_of
from ingest.runs.clusters.documents import items_at, line_of, load, number_at, text_at
from ingest.runs.clusters.held import HeldLog
from ingest.runs.incidents import Incident, declared, ended_by

_FAILED_UNIT = Lazy(r"(?m)^\W{0,4}(\w\S{0,200}\.[a-z]{4,9}) ++\S++ ++failed\b")  # a.service loaded failed
_UNIT_RESULT = Lazy(r"(?m): (\S{1,200}\.service): (Failed with result.*|Succeeded|Deactivated successfully)")
_FAILED = "the unit failed"
_ENDINGS = ("service end", "pre-command end", "post-command end")
_NODE_LOG = Lazy(
    r"(?P<node>.*?)(?<![^/])"
    + any_of(
        r"unit-status/(?P<unit>[^/]+)\.(?P<source>log|txt)$",
        r"(?P<bootstrap>bootstrap/)?journals/(?P<journal>[^/]+)\.log$",
        r"(?:bootstrap/)?containers/(?P<container>[^/]+)\.log$",
    )
)
_NODE_STATUS = Lazy(
    r"(?P<node>.*?)(?<![^/])"
    + any_of(
        r"(?P<failed>failed-units\.txt)$",
        r"bootstrap/services/(?P<record>[^/.]++)\.json$",
        r"(?:bootstrap/)?containers/(?P<container>[^/]+)\.inspect$",
    )
)


def is_node_log(path: str) -> bool:
    return _NODE_LOG.re.match(path) is not None


def is_node_status(path: str) -> bool:
    return _NODE_STATUS.re.match(path) is not None


class Nodes:
    """A node is named by its folder. That of the bootstrap node is the bundle's own."""

    def __init__(self) -> None:
        self._units: dict[tuple[str, str], Incident] = {}
        self._recorded: set[tuple[str, str]] = set()
        self._journals: list[tuple[str, str]] = []
        self._containers: dict[tuple[str, str], tuple[int, str, Incident | None]] = {}
        self._logs: dict[str, HeldLog] = {}

    def add_log(self, path: str, log: HeldLog) -> None:
        if not (found := _NODE_LOG.re.match(path)):
            return
        node = found["node"]
        if found["bootstrap"]:
            self._journals.append((node, f"{found['journal']}.service"))
        if found["journal"]:
            self._logs[f"{node}{found['journal']}.service/journal"] = log
        elif found["unit"]:
            self._logs[f"{node}{found['unit']}/{found['source']}"] = log
        else:
            self._logs[f"{node}{found['container']}"] = log

    def read_status(self, path: str, text: str, file: str) -> None:
        """Raises InputError."""
        if not (found := _NODE_STATUS.re.match(path)):
            return
        node = found["node"]
        if found["failed"]:
            self._read_failed_units(node, text, file)
        elif found["record"]:
            self._read_service_record(node, found["record"], text, file)
        elif text.lstrip().startswith("{"):  # Otherwise crictl says that the container is gone.
            self._read_container(node, f"{node}{found['container']}", text, file)

    def _read_failed_units(self, node: str, text: str, file: str) -> None:
        for found in _FAILED_UNIT.re.finditer(text):
            line = text.count("\n", 0, found.start(1)) + 1
            failure = declared("unit", found[1], _FAILED, file, line)
            self._units.setdefault((node, found[1]), failure)

    def _read_service_record(self, node: str, name: str, text: str, file: str) -> None:
        """bootkube restarts for ever, so systemd never lists it as failed. Its own record tells."""
        unit = f"{name}.service"
        self._recorded.add((node, unit))
        ends = [
            entry for entry in items_at(next(iter(load(text)), None), "") if entry.get("phase") in _ENDINGS
        ]
        if ends and ends[-1].get("result") == "failure":
            message = text_at(ends[-1], "errorMessage") or _FAILED
            failure = declared("unit", unit, message, file, line_of(text, message))
            count = sum(entry.get("result") == "failure" for entry in ends)
            self._units[node, unit] = replace(failure, count=count)

    def _read_container(self, node: str, log: str, text: str, file: str) -> None:
        """Reads the output of `crictl inspect`. Only a container's last attempt counts."""
        status = load(text)[0]
        name = text_at(status, "status.metadata.name")
        attempt = number_at(status, "status.metadata.attempt")
        if not name or attempt < self._containers.get((node, name), (0,))[0]:
            return
        failure = None
        if attempt and (code := number_at(status, "status.exitCode")):
            account = (
                f"{text_at(status, 'status.message')}\nerror: the container failed with exit code {code}"
            )
            failure = replace(declared("container", name, account, file, None), count=attempt)
        self._containers[node, name] = attempt, log, failure

    def failures(self) -> Iterator[Incident]:
        units = dict(self._failed_by_journal()) | self._units
        # The bootstrap node's folder is the shortest, and its failure stops all the others.
        for (node, unit), failure in sorted(units.items(), key=lambda item: len(item[0][0])):
            yield self._explained(
                failure, *(f"{node}{unit}/{source}" for source in ("log", "journal", "txt"))
            )
        for _, log, container in self._containers.values():
            if container:
                yield self._explained(container, log)

    def _explained(self, failure: Incident, *keys: str) -> Incident:
        """The failure with the last error of the first of these logs that has one."""
        for tail in (self._logs[key].tail() for key in keys if key in self._logs):
            explained = ended_by(failure, tail.text, tail.file, next(iter(tail.numbers), None))
            if explained is not failure:
                return explained
        return failure

    def _failed_by_journal(self) -> Iterator[tuple[tuple[str, str], Incident]]:
        """Older bundles have no records of their services, so the last result in the journal tells."""
        for node, unit in self._journals:
            if (node, unit) not in self._recorded:
                tail = self._logs[f"{node}{unit}/journal"].tail()
                results = [result for name, result in _UNIT_RESULT.re.findall(tail.text) if name == unit]
                if results and results[-1].startswith("Failed"):
                    yield (node, unit), declared("unit", unit, f"{unit}: {results[-1]}", tail.file, None)
