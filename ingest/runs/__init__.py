"""The distinct failures of a run, from its test reports, its cluster bundles and its logs.

A run is one execution of a CI job or an installer. `Reports` reads those of its files that have a structure,
and `failures_in` folds what they say together with the errors of its logs.
"""

import io
from dataclasses import replace

from ingest import limits
from ingest.errors import InputError
from ingest.logs.vocabulary import Lazy, any_of
from ingest.model import Problem
from ingest.redact import redact
from ingest.runs.asides import asides
from ingest.runs.cluster import (
    LONG_TAIL,
    SHORT_TAIL,
    Cluster,
    Nodes,
    Readable,
    Tails,
    may_be_failing,
    product_of,
    resource_kind,
)
from ingest.runs.folding import failures_in
from ingest.runs.incidents import (
    SAYS_SOMETHING,
    TELLING,
    Environment,
    FailureKind,
    Incident,
    Reported,
    without_middle,
)
from ingest.runs.junit import HEAD_CHARS, JunitReports, as_files, is_junit

__all__ = [
    "SAYS_SOMETHING",
    "TELLING",
    "Environment",
    "FailureKind",
    "Incident",
    "Readable",
    "Reported",
    "Reports",
    "as_files",
    "asides",
    "failures_in",
    "without_middle",
]

_DOCUMENT = Lazy(r"\ufeff?\s*+(?:\{\s*+\"|(?:#.*+\n\s*+)*+(?:---|apiVersion:|kind:))")
_INSTALLER = Lazy(r'msg="?OpenShift Installer v?(\d[\w.+-]{0,80})')
_BUNDLE = Lazy(
    r"(.*?)(?<![^/])"  # This is the bundle's own folder.
    + any_of(
        r"cluster-scoped-resources/|namespaces/[^/]++/(?:core|pods)/",  # These are parts of a must-gather.
        r"failed-units\.txt$|bootstrap/(?:journals|services)/",  # These are parts of an installer's bundle.
    )
)
# shop/pods/web-0/api/api/logs/previous.log
_POD_LOG = Lazy(r"(?<![^/])([^/]++/pods/[^/]++/[^/]++)/(?:[^/]++/)?logs/(previous|current)\.log$")
_NODE_FILE = Lazy(
    r"(?P<node>.*?)(?<![^/])"
    + any_of(
        r"(?P<failed>failed-units\.txt)",
        r"bootstrap/services/(?P<record>[^/.]++)\.json",
        r"unit-status/(?P<unit>[^/]+)\.(?P<source>log|txt)",
        r"(?P<bootstrap>bootstrap/)?journals/(?P<journal>[^/]+)\.log",
        r"(?:bootstrap/)?containers/(?P<container>[^/]+)\.(?P<part>log|inspect)",
    )
    + "$"
)


class Reports:
    """Sees each file of a run before it is scanned, and reads those that have a structure."""

    def __init__(self) -> None:
        self._tests = JunitReports()
        self._cluster = Cluster()
        self._nodes = Nodes()
        self._tails = Tails()
        self._bundles: set[str] = set()
        self._installer: str | None = None
        self.problems: list[Problem] = []
        self.taken = 0
        """How many files were read whole, and without a fault."""

    def take(self, file: str, stream: io.BufferedReader) -> Readable | None:
        """What is left to scan of the file."""
        try:
            rest = self._take(file, stream)
        except InputError as error:
            self.problems.append(Problem(file, None, str(error)))
            return None
        self.taken += rest is None
        return rest

    def _take(self, file: str, stream: io.BufferedReader) -> Readable | None:
        from ingest.files.encoding import TextReader, decode, detect_encoding

        path = file.replace("\\", "/").removesuffix(".gz")
        if bundle := _BUNDLE.re.match(path):
            self._bundles.add(file[: bundle.end(1)])
        if log := _POD_LOG.re.search(path):
            size = LONG_TAIL if log[2] == "previous" else SHORT_TAIL
            return self._tails.watch(f"{log[1]}/{log[2]}", file, stream, size)
        start = stream.peek()[:HEAD_CHARS]
        if not (encoding := start and detect_encoding(start)):
            return stream
        head = decode(start, encoding)
        if is_junit(head):
            self._tests.read(iter(TextReader(stream).read, ""), file)  # type: ignore[arg-type]
            return None
        if version := _INSTALLER.re.search(head):
            self._installer = self._installer or version[1]
        kind = resource_kind(head) if _DOCUMENT.re.match(head) else None
        part = None if kind else _NODE_FILE.re.match(path)
        if part and (key := self._log_key(part.groupdict())):
            return self._tails.watch(key, file, stream, LONG_TAIL)
        if not (kind or part):
            return stream
        data = stream.read(limits.RECORD_BYTES)
        if len(data) == limits.RECORD_BYTES:
            return _Rewound(data, stream)
        if part:
            self._read_node_file(part.groupdict(), decode(data, encoding), file)
            return None
        return None if self._read_resources(kind, decode(data, encoding), file) else _Rewound(data, stream)

    def _read_resources(self, kind: str | None, text: str, file: str) -> bool:
        """Whether that is all there is to the file. A pod that runs can still quote its last crash."""
        if kind == "Pod" and not may_be_failing(text):
            return False
        try:
            held = self._cluster.read(text, file)
        except InputError as error:
            self.problems.append(Problem(file, None, f"{error}; it was read as a log"))
            return False
        if held:
            self._bundles.add(file)
        return held and kind != "Pod"

    def _log_key(self, part: dict[str, str]) -> str | None:
        node = part["node"]
        if part["bootstrap"]:
            self._nodes.note_bootstrap_journal(node, part["journal"])
        if part["journal"]:
            return f"{node}{part['journal']}.service/journal"
        if part["unit"]:
            return f"{node}{part['unit']}/{part['source']}"
        return f"{node}{part['container']}" if part["part"] == "log" else None

    def _read_node_file(self, part: dict[str, str], text: str, file: str) -> None:
        node = part["node"]
        if part["failed"]:
            self._nodes.read_failed_units(node, text, file)
        elif part["record"]:
            self._nodes.read_service_record(node, part["record"], text, file)
        elif text.lstrip().startswith("{"):  # Otherwise crictl says that the container is gone.
            self._nodes.read_container(node, f"{node}{part['container']}", text, file)

    def result(self) -> Reported:
        found = self._cluster.environment
        if self._installer and not found.version:
            found = replace(found, product=product_of(self._installer), version=self._installer)
        environment = Environment(*(value and redact(value)[0][:200] for value in vars(found).values()))
        incidents = [
            *self._nodes.failures(self._tails),
            *self._cluster.failures(self._tails),
            *self._tests.failures(),
        ]
        return Reported(incidents, self._tests.left_out, environment, self._bundles, self._tests.output)


class _Rewound:
    """A stream with the bytes that were read from it put back."""

    def __init__(self, start: bytes, rest: Readable) -> None:
        self._start = io.BytesIO(start)
        self._rest = rest

    def read(self, size: int, /) -> bytes:
        return self._start.read(size) or self._rest.read(size)
