"""Clusters' bundles: a must-gather, and what an installer gathers from its nodes.

A healthy cluster logs thousands of errors. So of a must-gather the state is read first, and then only the
logs of what is unhealthy. Its files come once and in any order, so the logs are held until all have come.
"""

from collections.abc import Iterator
from dataclasses import replace

from ingest import limits
from ingest.errors import InputError, LimitError
from ingest.logs.vocabulary import Lazy
from ingest.model import Problem
from ingest.redact import redact
from ingest.runs.clusters import layout
from ingest.runs.clusters.held import HeldLog, Readable, Shelf
from ingest.runs.clusters.installer import Nodes, is_node_log, is_node_status
from ingest.runs.clusters.state import ClusterState, product_of, resource_kind
from ingest.runs.clusters.suspects import SuspectLogs, is_suspects_log
from ingest.runs.clusters.trouble import Rank, Trouble
from ingest.runs.health import ClusterHealth
from ingest.runs.incidents import Environment, Reported

__all__ = ["Bundles", "Readable"]

_DOCUMENT = Lazy(r"\ufeff?\s*+(?:\{\s*+\"|(?:#.*+\n\s*+)*+(?:---|apiVersion:|kind:))")
_INSTALLER = Lazy(r'msg="?OpenShift Installer v?(\d[\w.+-]{0,80})')
_ENVIRONMENT_CHARS = 200


class Bundles:
    """Sees each file of a run, and keeps those of a cluster's bundle."""

    def __init__(self, problems: list[Problem], all_logs: bool) -> None:
        self._problems = problems
        self._all_logs = all_logs
        self._state = ClusterState()
        self._nodes = Nodes()
        self._suspects = SuspectLogs(self._taken)
        self._shelf = Shelf()
        self._put_off: list[HeldLog] = []
        self._must_gathers: set[str] = set()
        self._bundles: set[str] = set()
        self._times: dict[str, float] = {}
        """When each folder was gathered."""
        self._installer: str | None = None

    def take(self, file: str, stream: Readable, head: str, encoding: str | None) -> Readable | None:
        """What is to be scanned of a file now. A binary file has no encoding. Raises InputError."""
        path = _path(file)
        self._note(path, file, head)
        is_gathered = layout.looks_gathered(path) or is_suspects_log(path) or self.skips(file)
        can_wait = is_gathered and not self._all_logs
        if is_node_log(path) or is_suspects_log(path):
            log = self._held(file, stream)
            self._nodes.add_log(path, log)
            self._suspects.add(path, log)
            if not can_wait:
                return log.open()
            self._put_off.append(log)
            return None
        if not encoding:
            return stream
        # Audit logs quote resources too, so in a must-gather a document is also named as one.
        is_document = _DOCUMENT.re.match(head) and (layout.is_manifest(path) or not is_gathered)
        if kind := layout.state_kind(path) or (is_document and resource_kind(head)):
            return self._read_resources(kind, self._held(file, stream), encoding)
        if is_node_status(path):
            self._nodes.read_status(path, _text(self._held(file, stream), encoding), file)
            return None
        if not can_wait:
            return stream
        is_log = not (path.endswith(".html") or (is_document and "apiVersion" in head))
        if is_log and not self.skips(file):
            self._put_off.append(self._held(file, stream))
        return None

    def put_off(self) -> Iterator[tuple[str, Readable]]:
        """The logs that have to be scanned after all, as no state tells which of them matter."""
        return ((log.file, log.open()) for log in self._put_off if not self.skips(log.file))

    def skips(self, file: str | None) -> bool:
        """Whether the file is a part of a must-gather whose state speaks for it."""
        if self._all_logs or not (file and self._state.is_known):
            return False
        return any(layout.is_part_of(root, _path(file)) for root in self._must_gathers)

    def _note(self, path: str, file: str, head: str) -> None:
        if (root := layout.must_gather_root(path)) is not None:
            self._must_gathers.add(root)
        elif (root := layout.installers_root(path)) is not None:
            self._bundles.add(file[: len(root)])
        if path.rpartition("/")[2] == "timestamp" and (moment := layout.time_in(head)):
            self._times[path.removesuffix("timestamp")] = moment
        if version := _INSTALLER.re.search(head):
            self._installer = self._installer or version[1]

    def _held(self, file: str, stream: Readable) -> HeldLog:
        log = self._shelf.reserve(file)
        try:
            self._shelf.fill(log, stream)
        except InputError as error:
            self._problems.append(Problem(file, None, str(error)))
        return log

    def _read_resources(self, kind: str, held: HeldLog, encoding: str) -> Readable | None:
        file = held.file
        is_gathered = kind == "Alert" or layout.must_gather_root(_path(file)) is not None
        is_no_log = is_gathered and not self._all_logs
        if held.size > limits.RECORD_BYTES and not is_gathered:
            return held.open()
        try:
            has_resources = self._state.read(kind, _text(held, encoding), file, in_must_gather=is_gathered)
        except InputError as error:
            self._problems.append(
                Problem(file, None, str(error) if is_no_log else f"{error}; it was read as a log")
            )
            return None if is_no_log else held.open()
        if has_resources and not is_gathered:
            self._bundles.add(file)
        # A pod that runs can still quote its last crash.
        return None if is_no_log or (has_resources and kind != "Pod") else held.open()

    def _taken(self, file: str) -> float:
        """When the file was gathered. Where the bundle does not say, its last event tells."""
        folders = [folder for folder in self._times if _path(file).startswith(folder)]
        return self._times[max(folders, key=len)] if folders else self._state.last_event

    def result(self) -> Reported:
        troubles = self._state.troubles(self._taken)
        incidents = [*self._nodes.failures(), *self._suspects.failures(troubles)]
        if not self._state.is_known:
            # In a failed installation most things are down, so those that say why come first.
            incidents.sort(key=lambda failure: not failure.is_telling)
        health = self._health(troubles) if self._state.is_known else None
        bundles = self._bundles if health and health.healthy else self._bundles | self._must_gathers
        return Reported(incidents, environment=self._environment(), bundles=bundles, cluster=health)

    def _health(self, troubles: list[Trouble]) -> ClusterHealth:
        warnings = sum(trouble.rank is Rank.WARNING_ALERT for trouble in troubles)
        healthy = None if self._problems else True
        if len(troubles) > warnings:
            healthy = False
        return ClusterHealth(healthy, warnings, self._state.checked(), self._all_logs)

    def _environment(self) -> Environment:
        found = self._state.environment
        if self._installer and not found.version:
            found = replace(found, product=product_of(self._installer), version=self._installer)
        return Environment(
            *(value and redact(value)[0][:_ENVIRONMENT_CHARS] for value in vars(found).values())
        )


def _path(file: str) -> str:
    return file.replace("\\", "/").removesuffix(".gz")


def _text(held: HeldLog, encoding: str) -> str:
    from ingest.files.encoding import decode  # A pasted query is spared this import.

    if held.size > limits.RECORD_BYTES:
        raise LimitError(
            f"is over the limit of {limits.RECORD_BYTES // limits.MB} MB for a cluster's resources"
        )
    return decode(b"".join(held.pieces()), encoding)
