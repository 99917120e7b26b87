"""The knowledge base. Methods import what only they need, so that a lookup starts quickly."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from ingest.errors import InputError
from ingest.model import Bug, CitedCause, CitedFix, Problem, Record, Tags, as_utc, iso_time
from kb.errors import UnknownBugError
from kb.finding import Search
from kb.render.brief import brief_bug
from kb.results import (
    Answer,
    CheckReport,
    Evaluation,
    Extract,
    FailureDetail,
    FailureReport,
    FamilyFacts,
    File,
    IngestReport,
    MarkPreview,
    Match,
    Progress,
    SyncReport,
    TrainReport,
    several,
)
from kb.results.brief import BriefAnswer, BriefBug, BugPage, Excerpt, Named
from kb.results.releases import ReleaseView
from kb.results.reports import Draft, DuplicatePair
from kb.store import changes, identity, listing, names, privacy, public_answers, reading
from kb.store.correction_history import with_notes
from kb.store.corrections import Correction, Corrections
from kb.store.database import Connection, Database
from kb.store.family_facts import facts_of, load_families
from kb.store.kept_verdicts import Kept
from kb.store.privacy import Private
from kb.store.reading import BugList

if TYPE_CHECKING:
    from kb.draft.components import Classifiers
    from kb.finding.facets import Facets
    from kb.index.view import Index, View
    from kb.runs.history import Recorded
    from kb.search.read.request import Request
    from kb.store.release_census import Censuses

Ref = str | int

_OF_FAILURES = ("means", "test", "noise")
"""The marks after which recorded failures are judged again at once. Triage must not wait for that."""


class KnowledgeBase:
    """One SQLite file of bugs and their index. One object can serve many threads.

    A `ref` is a key (`tracker:id`), a bug's address, an alias, or a bare id that fits one bug.
    """

    def __init__(
        self, path: str | os.PathLike[str] = "bugs.db", *, read_only: bool = False, create: bool = True
    ) -> None:
        """Open the file, creating it if it is missing, unless `read_only` or not `create`."""
        self.path = Path(path)
        self._database = Database(self.path, _rework, read_only=read_only, create=create)
        self._verdicts: dict[str, Kept] = {}

    @cached_property
    def _index(self) -> "Index":
        from kb.index.view import Index

        return Index()

    @cached_property
    def _classifiers(self) -> "Classifiers":
        from kb.draft.components import Classifiers

        return Classifiers()

    @cached_property
    def _facets(self) -> "Facets":
        from kb.finding.facets import Facets

        return Facets()

    @cached_property
    def _censuses(self) -> "Censuses":
        from kb.store.release_census import Censuses

        return Censuses()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def ingest(
        self,
        paths: File | Iterable[File] = (),
        tracker: str | None = None,
        *,
        format: str | None = None,
        encoding: str | None = None,
        date_order: str | None = None,
        git: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
        include_private: bool = False,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Read files, folders and archives, then the fixes in the history of each clone in `git`.

        A record that cannot be read is in the report's `problems`, and the rest is stored.
        `progress` counts bytes.
        """
        from ingest.readers import read_located
        from kb.intake.loading import Loader
        from kb.intake.screening import ScreeningTerms

        with Loader(self._database, ScreeningTerms(include_private), tracker=tracker) as loader:
            loader.take(
                read_located(
                    several(paths), format=format, encoding=encoding, date_order=date_order, progress=progress
                )
            )
            for repository in [git] if isinstance(git, str | os.PathLike) else git:
                with self._database.reading() as connection:
                    cited = changes.cited_fixes(connection)
                    causes = changes.cited_causes(connection)
                loader.take(_history(repository, cited, causes))
        self._judge_recorded()
        return loader.report()

    def sync(
        self,
        url: str | None = None,
        *,
        product: str | None = None,
        jql: str | None = None,
        since: datetime | str | None = None,
        kind: str | None = None,
        include_private: bool = False,
        full: bool = False,
        prune: bool = False,
        attachments: bool = False,
        attachment_limit: float = 32,
        progress: Progress | None = None,
    ) -> SyncReport:
        """Fetch what changed on a live tracker or, without `url`, on every one synced before."""
        from ingest.trackers.addresses import parse_source
        from kb.intake.sync import Options, sync

        if url is None and (product or jql or kind):
            raise InputError("product, jql and kind describe a tracker; give its address too")
        source = None if url is None else parse_source(url, product=product, jql=jql, kind=kind)
        options = Options(as_utc(since), include_private, full or prune, prune, attachments, attachment_limit)
        report = sync(self._database, source, options, progress)
        self._judge_recorded()
        return report

    def add(self, bug: Bug, *, include_private: bool = False) -> IngestReport:
        """Store or update one bug. The next lookup finds it."""
        from kb.intake.admission import from_caller
        from kb.intake.loading import Loader
        from kb.intake.screening import ScreeningTerms

        self._database.require_writable()
        with self._database.reading() as connection:
            stated = from_caller(connection, bug)
        with Loader(self._database, ScreeningTerms(include_private, is_callers=True)) as loader:
            loader.take([stated])
        return loader.report()

    @overload
    def get(self, ref: Ref, *, brief: Literal[False] = False) -> Bug | None: ...
    @overload
    def get(self, ref: Ref, *, brief: Literal[True]) -> BriefBug | None: ...
    def get(self, ref: Ref, *, brief: bool = False) -> Bug | BriefBug | None:
        """The bug, or None if it is not held. A bare id that fits two raises AmbiguousBugError."""
        with self._database.reading() as connection:
            found = identity.find(connection, ref, Corrections(connection))
            if not found:
                return None
            bug = reading.load(connection, [found[0]])[found[0]]
            return brief_bug(bug, facts_of(connection, found[0], None)) if brief else bug

    def search(
        self,
        words: str = "",
        *,
        product: str | None = None,
        component: str | None = None,
        version: str | None = None,
        state: str | None = None,
        tracker: str | None = None,
        since: datetime | str | None = None,
        before: datetime | str | None = None,
        fixed_in: str | None = None,
        fixed_by: str | None = None,
        advisory: str | None = None,
        signature: str | int | None = None,
        family: Ref | None = None,
        duplicate_of: Ref | None = None,
        all_words: bool = False,
        sort: str | None = None,
        passages: bool = True,
        limit: int | None = 20,
        offset: int = 0,
    ) -> BugPage:
        """The bugs that fit the words and pass every filter: the best first or, without words, the newest.

        A bug needs one of the words, or with `all_words` each, and every phrase that stands in quotes.
        `sort` is `relevance`, `newest`, `oldest` or `duplicates`.
        """
        filters = _filters(
            state=state,
            product=product,
            component=component,
            version=version,
            tracker=tracker,
            fixed_in=fixed_in,
            fixed_by=fixed_by,
            advisory=advisory,
            signature=signature,
            family=family,
            duplicate_of=duplicate_of,
            since=since,
            before=before,
        )
        with self._database.reading() as connection:
            search = Search(connection, lambda: self._index.view(connection), words, all_words, filters)
            return search.page(sort, None if limit is None else _checked(limit), offset, passages)

    def facets(self, words: str = "", *, all_words: bool = False, **filters: Any) -> dict[str, Counter[str]]:
        """How many bugs `search` would find with each other state, product, component and version."""
        with self._database.reading() as connection:
            given = _filters(**filters)
            search = Search(connection, lambda: self._index.view(connection), words, all_words, given)
            return search.facets(self._facets)

    def search_thread(self, ref: Ref, words: str, *, chars: int = 1500) -> list[Excerpt]:
        """The bug's posts that fit the words, the best first, each cut to `chars` around the match."""
        from kb.finding.excerpts import Excerpts
        from kb.finding.wording import read_wording

        if (bug := self.get(ref)) is None:
            raise UnknownBugError(ref)
        return Excerpts(read_wording(words)).of_thread(bug, _checked(chars, "chars"))

    def named(self, text: str) -> Named | None:
        """The bug, advisory or change that the text names, held or not. None for any other text."""
        with self._database.reading() as connection:
            return names.resolve(connection, text, Corrections(connection))

    def bugs(self) -> Sequence[Bug]:
        """Every bug held, read as the sequence is walked."""
        return BugList(self._database)

    def family(self, ref: Ref) -> list[Bug]:
        """The bug with its duplicates and clones that are held, oldest first, without their comments."""
        with self._database.reading() as connection:
            bug_id = _row_id(connection, ref)
            return list(load_families(connection, [bug_id])[bug_id].members.values())

    def family_facts(self, ref: Ref, *, version: str | None = None) -> FamilyFacts:
        """The fixes, workarounds and releases of the bug's whole family, as a lookup gives them."""
        with self._database.reading() as connection:
            return facts_of(connection, _row_id(connection, ref), version)

    @overload
    def lookup(
        self,
        text: str = "",
        title: str = "",
        files: File | Iterable[File] | Extract = (),
        product: str | None = None,
        component: str | None = None,
        version: str | None = None,
        before: datetime | str | None = None,
        exclude: Ref | None = None,
        limit: int = 10,
        *,
        baseline: File | Iterable[File] = (),
        all_logs: bool = False,
        explain: bool = False,
        record: str | None = None,
        url: str | None = None,
        job: str | None = None,
        date: datetime | str | None = None,
        platform: str | None = None,
        brief: Literal[False] = False,
        progress: Progress | None = None,
    ) -> Answer: ...
    @overload
    def lookup(self, *asked: Any, brief: Literal[True], **named: Any) -> BriefAnswer: ...
    def lookup(  # type: ignore[misc]
        self,
        text: str = "",
        title: str = "",
        files: File | Iterable[File] | Extract = (),
        product: str | None = None,
        component: str | None = None,
        version: str | None = None,
        before: datetime | str | None = None,
        exclude: Ref | None = None,
        limit: int = 10,
        *,
        baseline: File | Iterable[File] = (),
        all_logs: bool = False,
        explain: bool = False,
        record: str | None = None,
        url: str | None = None,
        job: str | None = None,
        date: datetime | str | None = None,
        platform: str | None = None,
        brief: bool = False,
        progress: Progress | None = None,
    ) -> Answer | BriefAnswer:
        """Is this failure known? Takes a report, a title, an error, or logs and bundles as `files`.

        `product`, `component` and `version` are hints, and hide nothing. `before` hides the bugs filed at
        or after that time, `exclude` one bug. Errors that the healthy run in `baseline` shows don't count.
        `all_logs` scans every log of a must-gather, not only those of what is unhealthy, and every
        step of a job, not only those that failed.
        `record` stores the failures as the run of that name, whose page is `url`, and which ran as
        `job` on `platform` at `date`. If that fails, the DatabaseError has the `answer`.
        """
        from kb.runs.recording import Recording
        from kb.runs.verdicts import answer_run

        recording = Recording(record, url, job, date, platform)
        recording.check(self._database)
        request = _request(text, title, (product, component, version), files, baseline, all_logs, progress)
        with self._database.reading() as connection:
            corrections = Corrections(connection)
            left_out = None if exclude is None else identity.find(connection, exclude, corrections)
            view = self._index.view(connection, before=as_utc(before), exclude=left_out and left_out[0])
            found = answer_run(view, request, corrections, _checked(limit), explain)
            found = found.with_cluster(request.files.reported.cluster)
            if request.files.reported.only_passed and not (found.failures or found.matches):
                found = replace(found, reason="The job passed, so none of its errors is a failure.")
            found = public_answers.marked(
                connection,
                found,
                request.hints.version or found.environment.version,
                request.hints.product_of_version,
            )
        if record:
            found = recording.store(self._database, found, request.hints)
            self._database.checkpoint()
            self._judge_recorded()
        return found.brief() if brief else replace(found, texts=request.files.texts)

    def draft(
        self,
        text: str = "",
        title: str = "",
        files: File | Iterable[File] | Extract = (),
        product: str | None = None,
        component: str | None = None,
        version: str | None = None,
        before: datetime | str | None = None,
        *,
        baseline: File | Iterable[File] = (),
        all_logs: bool = False,
        tracker: str | None = None,
        other_trackers: bool = False,
        progress: Progress | None = None,
    ) -> Draft:
        """A lookup's input as a report that is ready to file. `tracker` is the address of where to file."""
        from kb.draft import compose

        until = as_utc(before)
        given = [] if isinstance(files, Extract) else several(files)
        request = _request(
            text,
            title,
            (product, component, version),
            files if isinstance(files, Extract) else given,
            baseline,
            all_logs,
            progress,
        )
        with self._database.reading() as connection:
            view = self._index.view(connection, before=until)
            return compose(view, self._classifiers, request, given, tracker, iso_time(until), other_trackers)

    def failures(
        self,
        *,
        runs: int = 200,
        limit: int = 100,
        job: str | None = None,
        version: str | None = None,
        platform: str | None = None,
        state: str | None = None,
        at_once: bool = False,
    ) -> FailureReport:
        """The commonest failures of the last `runs` that pass the filters, each with its state today.

        With `at_once`, earlier verdicts stand where it would take long to renew them.
        """
        from kb.runs.history import RunFilter

        only = RunFilter(job, version, platform)
        with self._database.reading() as connection:
            return self._recorded(connection).report(
                only, state, _checked(runs, "runs"), _checked(limit), at_once
            )

    def failure(self, failure_id: str) -> FailureDetail | None:
        """One failure over all recorded runs, or None if no run had it."""
        with self._database.reading() as connection:
            return self._recorded(connection).failure(failure_id)

    def failure_of(self, ref: Ref) -> FailureDetail | None:
        """The recorded failure that is this bug or one of its family, or None."""
        with self._database.reading() as connection:
            return self._recorded(connection).of_bug(_row_id(connection, ref))

    def draft_failure(
        self, failure_id: str, *, tracker: str | None = None, other_trackers: bool = False
    ) -> Draft:
        """A recorded failure as a report that is ready to file, with its tests, its rate and its runs."""
        from kb.draft import compose_recorded

        with self._database.reading() as connection:
            found = self._recorded(connection).required(failure_id)
            view = self._index.view(connection)
            return compose_recorded(view, self._classifiers, found, tracker, other_trackers)

    def preview_mark(self, failure_id: str, ref: Ref | None = None) -> MarkPreview:
        """The marks that would make a recorded failure that bug or, without one, noise. It stores nothing."""
        from kb.runs.marks import preview

        with self._database.reading() as connection:
            found = self._recorded(connection).required(failure_id)
            bug = None if ref is None else identity.find(connection, ref, Corrections(connection))
            if ref is not None and not bug:
                raise UnknownBugError(ref)
            assert found.failure.incident
            return preview(connection, found.failure.incident, bug[1] if bug else None)

    def _recorded(self, connection: Connection) -> "Recorded":
        from kb.runs.history import Recorded
        from kb.runs.judging import Judge

        return Recorded(Judge(connection, self._view, self._verdicts))

    def _view(self, connection: Connection) -> "View":
        return self._index.view(connection)

    def _judge_recorded(self) -> None:
        from kb.runs.judging import keep_current

        keep_current(self._database, self._view, self._verdicts)

    def release(
        self,
        version: str,
        *,
        to: str | None = None,
        product: str | None = None,
        limit: int | None = 100,
        offset: int = 0,
    ) -> ReleaseView:
        """The known bugs of a release and, with `to`, what going to that release fixes and brings.

        Each list has the worst first, and `limit` and `offset` apply to each.
        """
        from kb.store.release_view import release_view

        most = None if limit is None else _checked(limit)
        with self._database.reading() as connection:
            return release_view(connection, self._censuses, version, to, product, most, offset)

    def similar(
        self,
        ref: Ref,
        *,
        version: str | None = None,
        before: datetime | str | None = None,
        limit: int = 10,
        explain: bool = False,
    ) -> Answer:
        """Look up a stored bug's own report, leaving that bug out."""
        from kb.search.answer import answer
        from kb.search.read.request import as_request

        with self._database.reading() as connection:
            bug_id = _row_id(connection, ref)
            bug = reading.load(connection, [bug_id], comments=False)[bug_id]
            # Ages count from when the bug was filed, since that is when its twins were.
            view = self._index.view(connection, before=as_utc(before), exclude=bug_id, now=bug.created)
            request = as_request(bug, version)
            found = answer(view, request, Corrections(connection), _checked(limit), explain)
            return public_answers.marked(connection, found, request.hints.version, bug.product)

    def retell(
        self,
        match: Match,
        *,
        version: str | None = None,
        without: Private | None = None,
        include_private: bool = False,
        product: str | None = None,
    ) -> Match | None:
        """A match of a lookup for `version` of `product`, without private text and what `without` names.

        None if that leaves out the match's own bug.
        """
        private = without or Private()
        with self._database.reading() as connection:
            if not include_private:
                private |= privacy.load(connection, match.family)
            return public_answers.retold(connection, match, version, private, product)

    def triage(self, *, full: bool = False, progress: Progress | None = None) -> int:
        """Find open bugs that are probably duplicates. Gives how many pairs wait for a decision.

        Only the bugs that are new or changed since the last search are compared, unless it is `full`.
        """
        from kb.search.answer.triage import triage

        return triage(self._database, self._index, full, progress)

    def pairs(self, *, limit: int = 10) -> list[DuplicatePair]:
        """The surest of the pairs that `triage` found and nobody has decided or skipped."""
        from kb.search.answer.triage import best_pairs

        with self._database.reading() as connection:
            return best_pairs(connection, _checked(limit))

    def train(self, *, progress: Progress | None = None) -> TrainReport:
        """Refit the ranker to this base's duplicates, and keep the fit if it wins on the most recent."""
        from kb.learning.training import train

        return train(self._database, self._index, progress)

    def evaluate(self, *, limit: int = 1000, progress: Progress | None = None) -> Evaluation:
        """Replay the latest `limit` duplicates and as many fresh bugs, each against the earlier bugs."""
        from kb.learning.evaluation import evaluate

        return evaluate(self._database, self._index, _checked(limit), progress)

    def mark(self, kind: str, *arguments: Ref, by: str | None = None, seen: int | None = None) -> Correction:
        """Correct what was extracted, in the name of `by`. docs/upkeep.md lists the kinds and arguments.

        With `seen`, ConflictError refuses a mark that goes against a correction with a higher number.
        """
        from kb.intake.marking import mark

        with self._database.writing() as connection:
            made = mark(connection, kind, tuple(map(str, arguments)), by, seen)
        self._database.checkpoint()
        if made.kind in _OF_FAILURES:
            self._judge_recorded()
        return made

    def edit(
        self, kind: str, ref: Ref, old: str, new: str, *, by: str | None = None, seen: int | None = None
    ) -> list[Correction]:
        """Put `new` in place of a bug's `fix`, `cause` or `workaround`. Gives the corrections it made."""
        from kb.intake.marking import edit

        with self._database.writing() as connection:
            made = edit(connection, kind, str(ref), old, new, by, seen)
        self._database.checkpoint()
        return made

    def corrections(self, *, history: bool = False) -> list[Correction]:
        """Those in force. `history` adds those that were superseded or undone."""
        with self._database.reading() as connection:
            return with_notes(connection, history=history)

    def undo(self, correction_id: int) -> Correction:
        """Take a correction back, and restore those that it superseded. A forgotten bug may then return."""
        from kb.intake.marking import undo

        with self._database.writing() as connection:
            undone = undo(connection, correction_id)
        self._database.checkpoint()
        if undone.kind in _OF_FAILURES:
            self._judge_recorded()
        return undone

    def forget(self, ref: Ref) -> Correction:
        """Remove a bug from the tables, the index and the file's free pages, and keep it out from now on."""
        from kb.intake.marking import forget

        with self._database.writing() as connection:
            made = forget(connection, ref)
        self._database.wipe_free_pages()
        return made

    def reindex(self, *, progress: Progress | None = None) -> int:
        """Apply today's rules to the stored text and rebuild the index. Gives the number of bugs."""
        from kb.intake.upkeep import reindex

        with self._database.rewriting() as connection:
            count = reindex(connection, progress)
        self._database.wipe_free_pages()
        self._judge_recorded()
        return count

    def check(self, *, progress: Progress | None = None) -> CheckReport:
        """Verify SQLite's pages, the foreign keys, and that the index agrees with the bugs."""
        from kb.intake.upkeep import check

        return check(self._database, progress)

    def needs_reindex(self) -> bool:
        """Whether the bugs were read under other extraction rules than today's."""
        from kb.intake.rules import are_outdated

        if self._database.is_older():
            return True
        with self._database.reading() as connection:
            return are_outdated(connection)

    def readable_file(self) -> Path:
        """The file to run SQL on: `path` or, for an older format, a migrated copy until `close`."""
        return self._database.readable_file()


def _request(
    text: str,
    title: str,
    hinted: tuple[str | None, str | None, str | None],
    files: File | Iterable[File] | Extract,
    baseline: File | Iterable[File],
    all_logs: bool,
    progress: Progress | None,
) -> "Request":
    """`hinted` are the product, the component and the version."""
    from kb.search.read.query import Hints
    from kb.search.read.request import read_request

    given: Sequence[File | Extract] = [files] if isinstance(files, Extract) else several(files)
    whole = [file for file in given if not isinstance(file, Extract)]
    request = read_request(text, title, Hints(*hinted), whole, several(baseline), progress, all_logs)
    for extract in (file for file in given if isinstance(file, Extract)):
        from kb.extracts import with_extract

        request = with_extract(request, extract)
    return request


def _filters(**given: Any) -> listing.Filters:
    for name in ("since", "before"):
        try:
            given[name] = iso_time(as_utc(given.get(name) or None))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    return listing.Filters(**{name: str(value) for name, value in given.items() if value is not None})


def _rework(connection: Connection) -> None:
    from kb.intake.upkeep import reindex

    reindex(connection, None)


def _history(
    repository: str | os.PathLike[str], cited: list[CitedFix], causes: list[CitedCause]
) -> Iterator[Record | Tags]:
    from ingest.git import read_history

    try:
        yield from read_history(repository, cited, causes)
    except InputError as error:
        name = os.fspath(repository)
        yield Problem(name, None, str(error).removeprefix(f"{name}: "))


def _row_id(connection: Connection, ref: Ref) -> int:
    if found := identity.find(connection, ref, Corrections(connection)):
        return found[0]
    raise UnknownBugError(ref)


def _checked(limit: int, name: str = "limit") -> int:
    if not isinstance(limit, int) or isinstance(limit, bool) or limit < 1:
        raise InputError(f"{name} must be a whole number of 1 or more, not {limit!r}")
    return limit
