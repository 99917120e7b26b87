"""The nodes of an installer's log bundle: their failed units and their crashing containers."""

from collections.abc import Iterator
from dataclasses import replace

from ingest.logs.vocabulary import Lazy
from ingest.runs.declaring import declared
from ingest.runs.documents import items_at, line_of, load, number_at, text_at
from ingest.runs.model import Incident
from ingest.runs.tails import Tails

_FAILED_UNIT = Lazy(r"(?m)^\W{0,4}(\w\S{0,200}\.[a-z]{4,9}) ++\S++ ++failed\b")
_UNIT_RESULT = Lazy(r"(?m): (\S{1,200}\.service): (Failed with result.*|Succeeded|Deactivated successfully)")
_FAILED = "the unit failed"
_ENDINGS = ("service end", "pre-command end", "post-command end")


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
        ends = [entry for entry in items_at(load(text)[0], "") if entry.get("phase") in _ENDINGS]
        if ends and ends[-1].get("result") == "failure":
            message = text_at(ends[-1], "errorMessage") or _FAILED
            failure = declared("unit", unit, message, file, line_of(text, message))
            count = sum(entry.get("result") == "failure" for entry in ends)
            self._units[node, unit] = replace(failure, count=count)

    def note_bootstrap_journal(self, node: str, name: str) -> None:
        self._journals.append((node, f"{name}.service"))

    def read_container(self, node: str, log: str, text: str, file: str) -> None:
        """From `crictl inspect`. Only a container's last attempt counts."""
        status = load(text)[0]
        name, attempt = text_at(status, "status.metadata.name"), number_at(status, "status.metadata.attempt")
        if not name or attempt < self._containers.get((node, name), (0,))[0]:
            return
        failure = None
        if attempt and (code := number_at(status, "status.exitCode")):
            account = (
                f"{text_at(status, 'status.message')}\nerror: the container failed with exit code {code}"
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
        """Older bundles have no records."""
        for node, unit in self._journals:
            tail = tails.get(f"{node}{unit}/journal")
            if tail and (node, unit) not in self._recorded:
                results = [result for name, result in _UNIT_RESULT.re.findall(tail.text) if name == unit]
                if results and results[-1].startswith("Failed"):
                    yield (node, unit), declared("unit", unit, f"{unit}: {results[-1]}", tail.file, None)
