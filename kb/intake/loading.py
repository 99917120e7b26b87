"""One ingest or sync: records come in, batches are committed, and every row is counted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Any

from ingest.errors import InputError
from ingest.keys import LOCAL, make_key
from ingest.ledger import Ledger
from ingest.model import (
    REPEATED_ROWS,
    Bug,
    Change,
    Located,
    Note,
    Problem,
    Reading,
    Skipped,
    Supplement,
    Tags,
)
from ingest.redact import redact, redact_bug
from kb.index import vector_upkeep
from kb.intake import admission, aftermath
from kb.intake.commit import brief, commit
from kb.intake.prepare import Job, Origin, Prepared
from kb.intake.screening import RESTRICTED, ScreeningTerms
from kb.intake.workers import Workers
from kb.results import IngestReport
from kb.store import catalogue, changes, identity
from kb.store.corrections import Corrections
from kb.store.database import Connection, Database

_CHUNK_BUGS = 128
_CHUNK_CHARS = 2_000_000
_BATCH_BUGS = 8192
_BATCH_CHARS = 60_000_000
"""A commit rewrites pages all over the indexes, so it waits for as much as memory allows."""
_WAITING_SUPPLEMENTS = 50_000
_KEY_TAKEN = (
    "is held already, with another title and another product or filing date; "
    "name each export's tracker with --tracker"
)


@dataclass
class _RowJob(Job):
    """A job that came from a row of a file. A tracker may send a bug twice, which is no second row."""

    file: str = ""
    position: str = ""


class Loader:
    """Takes records, stores them in batches, and reports what became of each."""

    def __init__(self, database: Database, terms: ScreeningTerms, *, tracker: str | None = None) -> None:
        database.require_writable()
        self._database = database
        self._terms = terms
        self._origin: Origin = "caller" if terms.is_callers else "source"
        self._tracker = None if tracker is None else admission.tracker_name(tracker)
        with database.reading() as connection:
            self._corrections = Corrections(connection)
        self._workers = Workers()
        self._chunk: list[Job] = []
        self._batch: list[tuple[Job, Prepared]] = []
        self._chunk_chars = 0
        self._batch_chars = 0
        self._supplements: list[Supplement] = []
        self._withheld: set[str] = set()
        self._tally = Tally()
        self.read = 0
        self.restricted: list[str] = []
        """The keys of the held bugs that were removed, since they had become private."""

    def __enter__(self) -> "Loader":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._workers.close()
        if kind is None:
            with self._database.reading() as connection:
                are_due = vector_upkeep.are_outgrown(connection)
            if are_due:
                with self._database.writing() as connection:
                    vector_upkeep.refresh(connection)
            self._database.checkpoint()

    def take(self, records: Iterable[Reading | Tags]) -> None:
        """When this returns, all of the records are stored."""
        for record in records:
            if isinstance(record, Note):
                self._tally.notes.append(record.text)
            elif isinstance(record, Problem):
                self._take_problem(record)
            elif isinstance(record, Skipped):
                self._tally.read += 1
                self._tally.skip(record.reason)
            elif isinstance(record, Supplement):
                self._take_supplement(record)
            elif isinstance(record, Tags):
                with self._database.writing() as connection:
                    catalogue.keep_tags(connection, record)
            elif isinstance(record, Located):
                self._tally.read += 1
                self._take_bug(record.bug, record)
            else:
                self._take_bug(record, None)
        self._apply_supplements(last=True)

    def report(self) -> IngestReport:
        return self._tally.report()

    def _take_problem(self, problem: Problem) -> None:
        if problem.position is None:  # It concerns a whole file, whose rows are unknown.
            self._tally.problems.append(problem)
        else:
            self._tally.read += 1
            self._tally.refuse(problem)

    def _admits(self, bug: Bug, source: str, row: Located | None = None) -> bool:
        try:
            admission.check_record(bug)
        except InputError as error:
            if row:
                self._tally.refuse(row.refused(str(error)))
            else:
                self._take_problem(Problem(source, f"bug {bug.id or 'without an id'}", str(error)))
            return False
        return True

    def _take_supplement(self, supplement: Supplement) -> None:
        if self._admits(supplement.bug, supplement.file):
            self._supplements.append(supplement)
            if len(self._supplements) % _WAITING_SUPPLEMENTS == 0:
                self._apply_supplements(last=False)

    def _take_bug(self, bug: Bug, row: Located | None) -> None:
        self.read += 1
        if not self._admits(bug, bug.url or bug.tracker, row):
            return
        bug = bug.on_tracker(self._tracker or bug.tracker)
        read_tracker = bug.tracker
        if (present := self._corrections.tracker(read_tracker)) != read_tracker:
            bug = replace(bug, tracker=present)  # Links keep their names, so that a merge can be undone.
        key = admission.storage_key(bug)
        if key in self._corrections.forgotten:
            self._leave_out(bug, "forgotten bugs", is_row=row is not None)
            return
        make_job = partial(_RowJob, file=row.file, position=row.position) if row else Job
        self._queue(make_job(key, [bug], self._origin, read_tracker, read_tracker == LOCAL, self._terms))

    def _leave_out(self, bug: Bug, reason: str, *, is_row: bool) -> None:
        if not is_row:  # A row was counted when it came in.
            self._tally.read += 1
        self._tally.skip(reason)
        # Its file of comments may name it with or without its tracker.
        self._withheld |= {bug.key, make_key(LOCAL, bug.id or "")}

    def _apply_supplements(self, *, last: bool) -> None:
        """Supplements wait, since a file of comments may come before its bugs."""
        self._flush()
        waiting = self._supplements
        self._supplements = []
        additions: dict[str, list[Bug]] = {}
        of_stubs: list[tuple[str, Sequence[Change]]] = []
        with self._database.reading() as connection:
            for supplement in waiting:
                bug = supplement.bug
                tracker = self._corrections.tracker(self._tracker or bug.tracker)
                found = [(key, owner) for _, key, owner in identity.named(connection, bug.id or "")]
                keys = self._targets(found, tracker)
                if len(keys) == 1:
                    addition = bug.on_tracker(keys[0][1])
                    additions.setdefault(keys[0][0], []).append(addition)
                elif (
                    last
                    and supplement.optional
                    and not keys
                    and (stub := self._stub(connection, bug, tracker))
                ):
                    of_stubs.append((stub, redact_bug(bug)[0].changes))
                elif last:
                    self._give_up(supplement, f"{tracker}:{bug.id}", [key for key, _ in keys])
                else:
                    self._supplements.append(supplement)
        if of_stubs:
            with self._database.writing() as connection:
                changes.keep_for_stubs(connection, of_stubs)
        # An addition is no whole copy: it says what is private, and never that the rest is public.
        of_additions = ScreeningTerms(include_private=self._terms.include_private)
        for key, copies in additions.items():
            self._queue(Job(key, copies, "supplement", terms=of_additions))
        self._flush()

    def _targets(self, found: list[tuple[str, str]], tracker: str) -> list[tuple[str, str]]:
        if tracker != LOCAL:
            own = [bug for bug in found if bug[1] == tracker]
            return own or [bug for bug in found if bug[1] == LOCAL and "/" not in tracker]
        # A bare number in a commit or a Bugzilla reply is not a GitHub issue's, unless read along with it.
        read_along = [(key, owner) for key, owner in found if self._tally.has_stored(key)]
        return read_along or [(key, owner) for key, owner in found if "/" not in owner]

    def _stub(self, connection: Connection, bug: Bug, tracker: str) -> str | None:
        """The key under which a held duplicate or clone links this bug, whose fixes are its fixes too."""
        keys = self._targets(changes.stubs_named(connection, bug.id or ""), tracker)
        return keys[0][0] if len(keys) == 1 and keys[0][0] not in self._corrections.forgotten else None

    def _give_up(self, supplement: Supplement, key: str, candidates: list[str]) -> None:
        bug = supplement.bug
        if candidates:
            cause = f"fits more than one bug ({', '.join(candidates)}); name its tracker with --tracker"
        elif supplement.optional:
            self._tally.read += 1
            self._tally.skip("changes for bugs that are not held")
            return
        elif key in self._withheld or key in self._corrections.forgotten:
            self._tally.read += 1
            self._tally.skip("comments of bugs that were left out", max(len(bug.comments), 1))
            return
        else:
            cause = "only adds to a bug that is not held; ingest it together with that bug, or after it"
        problem = Problem(supplement.file, f"bug {bug.id}", cause)
        if self._tally.problems[-1:] != [problem]:  # Each comment in a file may be a supplement of its own.
            self._take_problem(problem)

    def _queue(self, job: Job) -> None:
        self._chunk.append(job)
        self._chunk_chars += _size(job)
        if len(self._chunk) >= _CHUNK_BUGS or self._chunk_chars >= _CHUNK_CHARS:
            self._submit()

    def _submit(self) -> None:
        jobs = self._chunk
        self._chunk = []
        self._chunk_chars = 0
        if jobs:
            with self._database.reading() as connection:
                brief(connection, jobs, self._corrections)
            self._collect(
                self._workers.submit([job for job in jobs if job.stored or job.origin != "supplement"])
            )

    def _collect(self, finished: Iterator[tuple[Job, Prepared]]) -> None:
        for job, prepared in finished:
            self._batch.append((job, prepared))
            self._batch_chars += _size(job)
            if len(self._batch) >= _BATCH_BUGS or self._batch_chars >= _BATCH_CHARS:
                self._commit()

    def _flush(self) -> None:
        self._submit()
        self._commit()  # The workers go on while this batch is written.
        self._collect(self._workers.drain())
        self._commit()

    def _commit(self) -> None:
        batch = self._batch
        self._batch = []
        self._batch_chars = 0
        if not batch:
            return
        with self._database.writing() as connection:
            done = commit(connection, batch)
            aftermath.settle_arrivals(connection, done)
            moved = aftermath.settle_departures(connection, done)
        self._tally.removed.update(RESTRICTED for _ in moved)
        self.restricted += [*moved, *(job.key for job, prepared in done if prepared.removed[RESTRICTED])]
        for job, prepared in done:
            self._tally.secrets += prepared.secrets
            self._tally.removed.update(prepared.removed)
            if prepared.is_kept_out:
                self._leave_out(job.copies[0], RESTRICTED, is_row=isinstance(job, _RowJob))
            elif not prepared.refused:
                self._tally.left_out.update(prepared.left_out)
                self._tally.store(job.key, _outcome(job, prepared), is_row=isinstance(job, _RowJob))
            elif isinstance(job, _RowJob):
                self._tally.refuse(Located(job.copies[0], job.file, job.position).refused(_KEY_TAKEN))
            else:
                self._take_problem(Problem(job.key, f"bug {job.copies[0].id}", _KEY_TAKEN))
        settled = {id(job) for job, _ in done}
        for job, _ in batch:
            if isinstance(job, _RowJob) and id(job) not in settled:
                self._tally.skip("forgotten bugs")  # Another process has forgotten it meanwhile.


def _outcome(job: Job, prepared: Prepared) -> str:
    if job.stored is None:
        return "added"
    return "updated" if prepared.changed else "unchanged"


def _size(job: Job) -> int:
    return sum(
        sum(map(len, bug.thread())) + sum(len(attachment.text or "") for attachment in bug.attachments)
        for bug in job.copies
    )


class Tally:
    """`read` is counted as rows come in and the rest as they are settled, so a lost row shows in the sum."""

    def __init__(self) -> None:
        self.read = 0
        self.secrets = 0
        self._outcomes = Ledger()
        self._counts: Counter[str] = Counter()
        self.problems: list[Problem] = []
        self.notes: list[str] = []
        self.left_out: Counter[str] = Counter()
        """Rows and parts of rows, such as private comments, by reason."""
        self.removed: Counter[str] = Counter()
        self._skipped = 0
        self._refused = 0

    def skip(self, reason: str, parts: int = 1) -> None:
        self._skipped += 1
        self.left_out[reason] += parts

    def refuse(self, problem: Problem) -> None:
        self._refused += 1
        self.problems.append(problem)

    def store(self, key: str, outcome: str, *, is_row: bool) -> None:
        """A bug counts once. Comments or a fix for it are a row only if the bug itself was not read."""
        before = self._outcomes.get(key)
        has_changed_since = before == b"unchanged" and outcome != "unchanged"
        if not before or has_changed_since:
            self._outcomes.put(key, outcome.encode())
            self._counts[outcome] += 1
            self._counts["unchanged"] -= bool(before)
        if before and is_row:
            self.skip(REPEATED_ROWS)
        if not (before or is_row):
            self.read += 1

    def has_stored(self, key: str) -> bool:
        return self._outcomes.get(key) is not None

    def report(self) -> IngestReport:
        counts = self._counts
        return IngestReport(
            added=counts["added"],
            updated=counts["updated"],
            unchanged=counts["unchanged"],
            problems=[Problem(*map(_harmless, astuple(problem))) for problem in self.problems],
            redacted=self.secrets,
            skipped=dict(self.left_out),
            removed=dict(self.removed),
            rows_read=self.read,
            rows_skipped=self._skipped,
            rows_refused=self._refused,
            notes=[*map(_harmless, self.notes)],
        )


def _harmless(text: Any) -> Any:
    """A problem may quote its record, and a file's name may be in any encoding."""
    return text and redact(text.encode(errors="replace").decode())[0]
