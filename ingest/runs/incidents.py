"""A failure as the input shows it, before it is looked up, and how the errors of a log fold into failures."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ingest.limits import LINE_CHARS
from ingest.logs import causes, compare, find_signatures, informativeness
from ingest.logs.model import Level, RecordKind
from ingest.logs.records import read_line
from ingest.logs.tools import TOOLS, read_frame, unwrap
from ingest.logs.vocabulary import NO_HEADER, exception_in
from ingest.model import JsonRecord, Signature
from ingest.redact import redact
from ingest.runs.health import ClusterHealth
from ingest.runs.identity import SAYS_SOMETHING, TELLING, deserves_line, failure_id, is_distinctive, line_of
from ingest.runs.jobs.model import JobLog, Step

FailureKind = Literal[
    "test", "operator", "node", "pool", "pod", "container", "unit", "alert", "event", "error"
]
"""What failed. `error` is one in a log, which no report names."""

HEADLINE_CHARS = 400
_READ_CHARS = 200_000
_KEPT_CHARS = 20_000
NAME_CHARS = 500

_CHAINED_ABOVE = ("During handling of the above", "The above exception was")
_CHAINED = ("Caused by", "Caused: ", "Suppressed:", "--->", *_CHAINED_ABOVE)
_TASK = "TASK ["
"""Ansible names the task that failed, and its error below."""
_STACK_MARKS = (
    RecordKind.FRAME,
    RecordKind.TRACEBACK,
    RecordKind.THREAD,
    RecordKind.RUNNING_THREAD,
    RecordKind.INNER_END,
)

_FRAME_GAP = 4
"""Lines from one frame of a trace to the next."""
_HEADER_GAP = 30
"""Lines from a trace's error to its first frame."""
_LONGEST_TRACE = 200
_NEAR = 3
_AFTERMATH = 20
_SYSTEM_ERRORS = (
    *("no space left", "quota exceeded", "out of memory", "cannot allocate", "too many open files"),
    *("permission denied", "not permitted", "read-only file", "no such file", "not found", "already in use"),
    *("oomkilled", "input/output error", "certificate"),
)
_INNER_ERROR_WORDS = 4
"""Two errors are one failure if they share an inner error of so many words."""
_COMPARED = 30


@dataclass(frozen=True)
class Environment(JsonRecord):
    """What the run ran on. None where the input does not say."""

    product: str | None = None
    version: str | None = None
    platform: str | None = None


@dataclass(eq=False)
class Incident:
    """A root error with its trace, its repeats and what followed from it."""

    kind: FailureKind
    name: str
    text: str
    """The lines to look up."""
    signatures: list[Signature]
    """The errors in those lines, the root first."""
    file: str | None = None
    line: int | None = None
    count: int = 1
    flaky: bool = False
    also: list[str] = field(default_factory=list)
    """What is folded into it: other tests or containers by name, follow-on errors by their text."""
    last_line: int = 0
    """Where its lines end in a log."""
    follow_ons: list[Signature] = field(default_factory=list)
    """The errors elsewhere in a log that repeat it, or only follow from it."""
    other_names: list[str] = field(default_factory=list)
    """The other tests or containers that failed in this way."""

    @property
    def root(self) -> Signature:
        return self.signatures[0]

    @property
    def first_line(self) -> int:
        return min(error.line or 0 for error in self.signatures)

    @property
    def error(self) -> str:
        """The root error as it was written."""
        if not self.signatures:
            return headline(self.text)
        return self.root.text[:HEADLINE_CHARS] if _is_headless(self.root) else headline(self.root.sample)

    @property
    def is_telling(self) -> bool:
        return any(map(_is_telling, self.signatures))

    @property
    def is_crash(self) -> bool:
        return any(map(is_crash, self.signatures))

    @property
    def fingerprint(self) -> str:
        """Equal for the same failure in another run. An error that says little needs the name too."""
        if distinctive := next(filter(is_distinctive, self.signatures), None):
            return causes(distinctive.text)[0]
        error = causes(self.root.text)[0] if self.signatures else ""
        return error if self.kind == "error" else f"{self.name}: {error}"

    @property
    def is_distinctive(self) -> bool:
        return any(map(is_distinctive, self.signatures))

    @property
    def id(self) -> str:
        return failure_id(self.fingerprint)

    @property
    def id_line(self) -> str | None:
        """What a bug says to claim the failure. None where that would be a bare exception or assertion."""
        is_named = self.kind != "error"
        may_claim = is_named or self.is_distinctive or any(map(deserves_line, self.signatures[:1]))
        return line_of(self.id) if may_claim else None

    def has_any(self, errors: Collection[str]) -> bool:
        return any(error.text in errors for error in self.signatures)

    def is_symptom(self, apart: Collection[str]) -> bool:
        """Whether it says only that something failed, as an exit code or a timeout does."""
        is_thrown = self.root.kind == "trace" or self.is_crash
        return not (
            is_thrown or max(map(informativeness, self.signatures)) >= SAYS_SOMETHING or self.has_any(apart)
        )

    def absorb(self, other: "Incident") -> None:
        self.follow_ons += [*other.signatures, *other.follow_ons]

    def moved(self, lines: int) -> "Incident":
        """The same failure in a log that has so many more lines above it."""

        def lower(errors: list[Signature]) -> list[Signature]:
            return [replace(error, line=(error.line or 0) + lines) for error in errors]

        return replace(
            self,
            signatures=lower(self.signatures),
            follow_ons=lower(self.follow_ons),
            last_line=self.last_line + lines,
        )


@dataclass
class Reported:
    """What the structured files of a run say."""

    incidents: list[Incident] = field(default_factory=list)
    left_out: int = 0
    """Failures past the number that is read."""
    environment: Environment = Environment()
    cluster: ClusterHealth | None = None
    bundles: set[str] = field(default_factory=set)
    """The names of the files in a cluster's bundle begin with one of these."""
    test_output: str = ""
    """What the tests printed. The job's log repeats it, and there it is no failure of its own."""
    jobs: list[JobLog] = field(default_factory=list)
    """The logs that were read as steps."""

    @property
    def failed_steps(self) -> list[Step]:
        return [step for job in self.jobs for step in job.failed_steps]

    @property
    def only_passed(self) -> bool:
        """Whether jobs were read, and all of them passed."""
        return bool(self.jobs) and not self.failed_steps

    @property
    def signatures(self) -> list[Signature]:
        """The errors of the failures. Those of flakes count only where nothing failed for good."""
        failed = [incident for incident in self.incidents if not incident.flaky] or self.incidents
        return [signature for incident in failed for signature in incident.signatures]


def _is_telling(signature: Signature) -> bool:
    return informativeness(signature) >= TELLING


def _is_headless(signature: Signature) -> bool:
    """A stack with no error above it, such as another thread's."""
    return signature.text.startswith(NO_HEADER)


def headline(lines: str) -> str:
    """The first message that is no frame."""
    messages = [message for line in lines.split("\n")[:20] if (message := unwrap(line)[0].strip())]
    is_python = any(message.startswith('File "') for message in messages)
    ordered = messages[::-1] if is_python else messages
    found = next((message for message in ordered if not read_frame(message)), "".join(messages[:1]))
    return without_middle(" ".join(found.removeprefix("Caused by:").removeprefix("error:").split()))


def without_middle(error: str, most: int = HEADLINE_CHARS) -> str:
    """A wrapped error has its innermost error at the end."""
    return error if len(error) <= most else f"{error[: most // 2]}…{error[most // 2 + 1 - most :]}"


def is_crash(signature: Signature) -> bool:
    first = signature.sample.partition("\n")[0]
    return any(record.crash for record in read_line(first.encode(errors="replace")))


def level_of(signature: Signature) -> Level:
    return unwrap(signature.sample.partition("\n")[0])[1]


def declared(kind: FailureKind, name: str, text: str, file: str | None, line: int | None) -> Incident:
    """The failure that a report declares of a test, an operator, a container or a unit."""
    text = _ends(redact(_ends(text, _READ_CHARS))[0], _KEPT_CHARS)
    for tool in TOOLS if kind == "test" else ():
        text = tool.condense(text) if tool.condense else text
    text = text.strip()
    found = sorted(_incidents_in(text), key=lambda incident: not incident.is_telling)
    signatures = [error for incident in found for error in (*incident.signatures, *incident.follow_ons)]
    if not signatures:
        # The report says that it is an error, even where its words do not.
        signatures = said_to_be_error(headline(text))
        text = f"error: {text}" if signatures else text
    signatures = [replace(signature, file=file, line=line) for signature in signatures]
    return Incident(kind, redact(" ".join(name.split()))[0][:NAME_CHARS], text, signatures, file, line)


def ended_by(
    incident: Incident, log: str, file: str, first_line: int | None, *, only_a_crash: bool = False
) -> Incident:
    """The failure with the last error of its log as its root, if that says more than it does."""
    logged = _incidents_in(redact(log)[0])
    found = [one for one in logged if one.is_crash or (one.is_telling and not only_a_crash)]
    if not found:
        return incident
    last = found[-1]
    line = first_line and first_line + (last.root.line or 1) - 1
    explained = declared(incident.kind, incident.name, last.text, file, line)
    return replace(explained, count=incident.count, flaky=incident.flaky)


def reread(incident: Incident) -> Incident:
    """A recorded failure with the errors that today's rules find in its text, where those are others."""
    if not incident.signatures or incident.root.text in {s.text for s in find_signatures(incident.text)}:
        return incident
    found = declared(incident.kind, incident.name, incident.text, incident.file, incident.line)
    return replace(incident, signatures=found.signatures or incident.signatures)


def said_to_be_error(message: str) -> list[Signature]:
    return [replace(error, sample=message) for error in find_signatures(f"error: {message}")]


def _ends(text: str, most: int) -> str:
    """Whole lines of the start and of the end: Java puts the root error in one, and Python in the other."""
    if len(text) <= most:
        return text
    head = text[: most // 2]
    tail = text[-most // 2 :]
    return "\n".join((head.rpartition("\n")[0] or head, tail.partition("\n")[2]))


def _incidents_in(text: str) -> list[Incident]:
    return logged_incidents(find_signatures(text), {None: text}, ())


def logged_incidents(
    signatures: Sequence[Signature], texts: Mapping[str | None, str], apart: Collection[str]
) -> list[Incident]:
    """The failures among a log's errors, as yet unnamed and in their order. `texts` are the files at hand.

    The errors in `apart` each mean a bug, so a likeness alone folds nothing into them, nor them into another.
    """
    by_file: dict[str | None, list[Signature]] = {}
    for signature in signatures:
        by_file.setdefault(signature.file, []).append(signature)
    found: list[Incident] = []
    for file, errors in by_file.items():
        lines = texts[file].split("\n") if file in texts else []
        found += _joined(sorted(errors, key=lambda error: error.line or 0), lines, apart)
    return _without_follow_ons(_without_repeats(found, apart), apart)


def _joined(errors: Iterable[Signature], lines: Sequence[str], apart: Collection[str]) -> list[Incident]:
    """Joins the exceptions of a chain, and a trace to the message that introduces it."""
    found: list[Incident] = []
    for error in errors:
        start = error.line or 0
        own = _lines_of(error, lines)
        end = start + len(own) - 1
        last = found[-1] if found else None
        if last and _continues(last, error, lines, apart):
            is_inner = "Caused by" in error.sample.partition("\n")[0]
            is_root = is_inner or (last.root.kind != "trace" and not _is_headless(error))
            last.signatures.insert(0 if is_root else len(last.signatures), error)
            last.text = "\n".join([last.text, *own[max(last.last_line + 1 - start, 0) :]])
            last.last_line = max(last.last_line, end)
        else:
            found.append(Incident("error", "", "\n".join(own), [error], last_line=end))
    return found


def _continues(incident: Incident, error: Signature, lines: Sequence[str], apart: Collection[str]) -> bool:
    start = error.line or 0
    distance = start - incident.last_line
    if distance <= 0 and (lines or start == incident.first_line):
        return True
    above = lines[max(start - 1 - _NEAR, 0) : start - 1]
    message = unwrap(error.sample.partition("\n")[0])[0].lstrip()
    if message.startswith(_CHAINED) or any(mark in line for line in above for mark in _CHAINED_ABOVE):
        # Below a repeat of the outer exception, it is the inner exception of another failure.
        between = lines[incident.last_line : start - 1]
        return distance <= _LONGEST_TRACE and not any(RecordKind.FRAME in _kinds(line) for line in between)
    if incident.root.text.startswith(_TASK) and not error.text.startswith(_TASK):
        return distance <= _NEAR
    if _is_headless(error):
        return distance <= _HEADER_GAP
    # Loggers print a message, and the exception on the next line with no level of its own.
    is_introduced = (
        distance == 1
        and error.kind == "trace"
        and incident.root.kind == "error"
        and level_of(incident.root) >= Level.WARNING > level_of(error)
    )
    return is_introduced and not is_crash(error) and incident.root.text not in apart


def _kinds(line: str) -> set[RecordKind]:
    return {record.kind for record in read_line(line[:LINE_CHARS].encode(errors="replace"))}


def _lines_of(error: Signature, lines: Sequence[str]) -> list[str]:
    """The error's line, or all of its trace."""
    sample = error.sample.split("\n")
    if error.kind != "trace" or not error.line or error.line > len(lines):
        return sample
    following = lines[error.line - 1 : error.line + _LONGEST_TRACE]
    last = 0
    has_frames = False
    for at, line in enumerate(following):
        kinds = _kinds(line)
        if not kinds.isdisjoint(_STACK_MARKS):
            if has_frames and RecordKind.TRACEBACK in kinds:
                break
            last = at
            has_frames = has_frames or RecordKind.FRAME in kinds
        elif has_frames and sample[-1] in line:  # Python names the exception below its frames.
            return list(following[: at + 1])
        elif at - last > (_FRAME_GAP if has_frames else _HEADER_GAP) or (
            has_frames and RecordKind.ERROR in kinds
        ):
            break
    return list(following[: last + 1]) if has_frames else sample


def _without_repeats(found: Iterable[Incident], apart: Collection[str]) -> list[Incident]:
    """Folds an error that is an earlier one in other words, or shares an inner error with it."""
    kept: list[Incident] = []
    by_whole: dict[str, Incident] = {}
    by_inner: dict[str, Incident] = {}

    def earlier_forms(incident: Incident, whole: str, inner: list[str]) -> Iterator[Incident]:
        if not incident.has_any(apart):
            # It wraps an earlier error, or an earlier error wraps it.
            yield from (by_whole[key] for key in inner if key in by_whole and by_whole[key].is_telling)
            if whole in by_inner and incident.is_telling:
                yield by_inner[whole]
            if incident.root.kind == "error" and not incident.is_crash:
                yield from (
                    by_inner[key] for key in inner if key in by_inner and not by_inner[key].has_any(apart)
                )
                # A build's summary repeats an exception's message after words of its own.
                yield from (
                    other
                    for key, other in by_inner.items()
                    if other.root.kind == "trace" and whole.endswith(f" {key}")
                )
        yield from (other for other in kept[-_COMPARED:] if compare(incident.root.text, other.root.text).same)

    for incident in found:
        whole, *inner = causes(incident.root.text)
        inner = [key for key in inner if key.count(" ") + 1 >= _INNER_ERROR_WORDS]
        if earlier := next(earlier_forms(incident, whole, inner), None):
            earlier.absorb(incident)
        else:
            kept.append(incident)
            by_whole.setdefault(whole, incident)
            for key in inner:
                by_inner.setdefault(key, incident)
    return kept


def _without_follow_ons(found: Sequence[Incident], apart: Collection[str]) -> list[Incident]:
    """A symptom goes to the failure that stands just below it, else to the last one before it."""
    symptoms = {
        incident
        for before, incident in zip([None, *found], found, strict=False)
        if incident.is_symptom(apart)
        and (not _stands_for_itself(incident.root) or (before and _is_above(before, incident, _AFTERMATH)))
    }
    kept = [incident for incident in found if incident not in symptoms] or list(found[:1])
    last = None
    for incident, following in zip(found, [*found[1:], None], strict=False):
        if incident not in symptoms or incident is kept[0]:
            last = incident
        elif following and following not in symptoms and _is_above(incident, following, _NEAR):
            following.absorb(incident)
        else:
            (last or kept[0]).absorb(incident)
    return kept


def _stands_for_itself(error: Signature) -> bool:
    """A bare KeyError or a full disk tells no bug from another, yet it is no echo of a distant failure."""
    text = error.text.lower()
    return bool(exception_in(error.text)) or any(message in text for message in _SYSTEM_ERRORS)


def _is_above(incident: Incident, following: Incident, lines: int) -> bool:
    return incident.root.file == following.root.file and following.first_line - incident.last_line <= lines
