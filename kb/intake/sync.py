"""Live sync: each batch is stored before its cursor, so that an interruption loses nothing."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from ingest.errors import InputError, LimitError, SyncError
from ingest.keys import split_key
from ingest.limits import MB
from ingest.logs import RULES_VERSION
from ingest.model import Attachment, Bug, Note, Problem, Record, Skipped, Supplement
from ingest.redact import redact
from ingest.trackers import tracker_of
from ingest.trackers.attachments import may_be_log, scan
from ingest.trackers.client import RateLimited, Refused
from ingest.trackers.credentials import credentials_for, token_variable
from ingest.trackers.cursor import Cursor
from ingest.trackers.feed import Feed, RemoteFile
from ingest.trackers.sync import changes, connect
from ingest.trackers.tracker import SyncSource
from kb.intake import aftermath
from kb.intake.loading import Loader
from kb.intake.screening import ScreeningTerms
from kb.results import Progress, SyncReport
from kb.store import sources
from kb.store.corrections import Corrections
from kb.store.database import Database

_MOST_REFUSALS = 3
_MOST_FAILURES_IN_A_ROW = 5

_PRUNED_ASKED_AGAIN = 10


@dataclass
class Downloads:
    """Reads the attachments that a sync has queued. One that fails is named, and a later sync tries again."""

    database: Database
    loader: Loader
    most_bytes: int
    include_private: bool
    read: int = 0
    secrets: int = 0

    def take(self, feed: Feed, source: str) -> Iterator[None]:
        """Yields after each file."""
        with self.database.reading() as connection:
            due = sources.due_downloads(connection, source, RULES_VERSION, self.most_bytes, _MOST_REFUSALS)
        failures = 0
        for file in map(RemoteFile._make, due):
            if file.private and not self.include_private:
                continue
            try:
                outcome = self._take(feed, file)
                failures = 0
            except (SyncError, OSError) as error:
                feed.remarks.append(f"{file.key}: attachment {file.name} was not read: {error}")
                is_refusal = isinstance(error, Refused)
                outcome = {"tries": is_refusal}
                failures = 0 if is_refusal else failures + 1
                if isinstance(error, RateLimited) or failures == _MOST_FAILURES_IN_A_ROW:
                    feed.remarks.append("the other attachments wait for the next `bugkb sync --attachments`")
                    return
            with self.database.writing() as connection:
                sources.settle_download(connection, file.key, file.id, **outcome)
            yield

    def _take(self, feed: Feed, file: RemoteFile) -> dict[str, Any]:
        try:
            found = scan(feed, file, self.most_bytes)
        except LimitError:
            self.loader.take([Skipped(f"attachments over {round(self.most_bytes / MB, 3):g} MB")])
            return {"over_bytes": self.most_bytes}
        feed.remarks += [f"{file.key}: attachment {trouble}" for trouble in found.troubles[:3]]
        tracker, number = split_key(file.key)
        attachment = Attachment(
            file.name, file.id, private=bool(file.private), signatures=tuple(found.signatures)
        )
        self.loader.take(
            [Supplement(Bug(tracker=tracker, id=number, attachments=[attachment]), file.key, optional=True)]
        )
        self.read = self.read + 1
        self.secrets = self.secrets + found.secrets
        return {"rules": RULES_VERSION}


@dataclass(frozen=True)
class Options:
    since: datetime | None
    include_private: bool
    full: bool
    prune: bool
    attachments: bool
    attachment_limit: float

    def __post_init__(self) -> None:
        if self.full and self.since:
            raise InputError("a full sync reads every bug, so it takes no time to start from")
        if not 0 < self.attachment_limit < 1e6:
            raise InputError("the limit for attachments must be a number of MB above 0")


@dataclass
class _Findings:
    downloads: Downloads
    progress: Progress | None
    notes: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    pruned: int = 0


def sync(
    database: Database, source: SyncSource | None, options: Options, progress: Progress | None
) -> SyncReport:
    """Fetch one source, or every known one. A failure is raised only if nothing else was achieved."""
    database.require_writable()
    with database.reading() as connection:
        wanted = [source] if source else [SyncSource.from_json(text) for text in sources.known(connection)]
    if not wanted:
        raise InputError("no tracker has been synced yet; give its address, as in `bugkb sync URL`")
    failures = []
    terms = ScreeningTerms(options.include_private, is_live=True, prune=options.prune)
    with Loader(database, terms) as loader:
        found = _Findings(
            Downloads(database, loader, int(options.attachment_limit * MB), options.include_private), progress
        )
        for each in wanted:
            try:
                _SourceSync(database, loader, each, options, found).fetch_changes()
            except SyncError as error:
                failures.append(Problem(each.label, None, str(error)))
        loader.take([*map(Note, dict.fromkeys(found.notes)), *failures])
    report = loader.report()
    if len(failures) == len(wanted) and not (loader.read or report.updated):
        raise SyncError("; ".join(failure.cause for failure in failures))
    if options.prune:
        found.gone += loader.restricted
        found.pruned += len(loader.restricted)
    return SyncReport(
        **vars(replace(report, redacted=report.redacted + found.downloads.secrets)),
        attachments=found.downloads.read,
        gone=sorted(set(found.gone)),
        pruned=found.pruned,
    )


class _SourceSync:
    def __init__(
        self, database: Database, loader: Loader, source: SyncSource, options: Options, found: _Findings
    ) -> None:
        self._database = database
        self._loader = loader
        self._options = options
        self._found = found
        self._source = source
        self._name = source.to_json()
        with database.reading() as connection:
            self._cursor = cursor = Cursor.load(sources.cursor(connection, self._name))
            self._holds_files = sources.has_downloads(connection, self._name)
            self._stored_key = Corrections(connection).key
            if cursor.inherited:
                cursor.origin = sources.oldest_change(connection, source.tracker) or cursor.origin

    def fetch_changes(self) -> None:
        options = self._options
        account = self._account()
        with connect(self._source) as feed:
            feed.wants_files = options.attachments
            feed.is_held = lambda key: bool(self._held([key]))
            feed.holds_files = self._holds_files
            if self._source.unapplied:
                feed.remarks.append(
                    f"`{self._source.unapplied}` in the address is not applied, so more is fetched"
                )
            self._cursor.account = self._cursor.account or account
            try:
                self._fetch(feed, options.since, options.full)
                self._revisit(feed)
                self._compare_counts(feed)
                if options.full:
                    self._sweep(feed)
                    self._cursor.account = account or self._cursor.account
                self._cursor.unfinished = ""
                with self._database.writing() as connection:
                    sources.advance(connection, self._name, self._source.label, self._cursor.dump())
                    sources.finish(connection, self._name)
                for _ in self._found.downloads.take(feed, self._name) if options.attachments else ():
                    self._show_progress()
            finally:
                for remark in feed.remarks:
                    names_a_bug = remark.startswith(feed.tracker)
                    self._found.notes.append(remark if names_a_bug else f"{self._source.label}: {remark}")

    def _account(self) -> str | None:
        """To a lesser account, every bug that it may not see looks deleted."""
        credentials = credentials_for(self._source, tracker_of(self._source.kind))
        account = credentials.fingerprint(self._name) if credentials else None
        if self._options.prune and self._cursor.account not in (None, account):
            remedy = (
                "To change to this token, run `bugkb sync --full` with it first, and check what it calls gone"
                if account
                else f"Set {token_variable(self._source.url)}"
            )
            raise SyncError(
                f"will not prune {self._source.label} without the credentials it had before. {remedy}"
            )
        if self._options.prune and self._cursor.inherited and not account:
            raise SyncError(
                f"will not prune {self._source.label}: an earlier release may have read it with a token."
                " Set that, or run `bugkb sync --full` first and check what it calls gone"
            )
        return account

    def _fetch(self, feed: Feed, since: datetime | None = None, full: bool = False) -> None:
        include_private = self._options.include_private
        for records in changes(feed, self._cursor, since=since, include_private=include_private, full=full):
            self._store(feed, records, self._cursor.round)

    def _store(self, feed: Feed, records: list[Record], round_: int) -> None:
        self._loader.take(records)
        bugs = [record for record in records if isinstance(record, Bug)]
        files = feed.files
        feed.files = []
        wanted = [
            file._replace(key=self._stored_key(file.key), name=redact(file.name)[0], url=redact(file.url)[0])
            for file in files
            if may_be_log(file.name, file.media_type) and (self._options.include_private or not file.private)
        ]
        with self._database.writing() as connection:
            sources.drop(
                connection, self._name, (f"{bug.tracker}:{old}" for bug in bugs for old in bug.aliases)
            )
            sources.record(connection, self._name, round_, ((bug.key, bug.private) for bug in bugs))
            sources.queue_downloads(connection, self._name, wanted)
            sources.advance(connection, self._name, self._source.label, self._cursor.dump())
        self._show_progress()

    def _show_progress(self) -> None:
        if self._found.progress:
            self._found.progress(self._loader.read + self._found.downloads.read, None)

    def _held(self, keys: Iterable[str]) -> dict[str, tuple[int, bool]]:
        """By the key that the tracker gives: the row id, and whether the bug is stored as private."""
        stored = {self._stored_key(key): key for key in keys}
        with self._database.reading() as connection:
            return {stored[key]: row for key, row in sources.held(connection, stored).items()}

    def _refresh(self, feed: Feed, key: str, round_: int) -> bool:
        """Fetch a bug by itself. False if the tracker does not show it."""
        rows = feed.one(key)
        for records in feed.read_all(rows or []):
            self._store(feed, records, round_)
        return rows is not None

    def _revisit(self, feed: Feed) -> None:
        """A bug can become visible again without a change that a search would show."""
        with self._database.reading() as connection:
            pruned = sources.longest_pruned(connection, self._name, _PRUNED_ASKED_AGAIN)
        if still_gone := [key for key in pruned if not self._refresh(feed, key, self._cursor.round)]:
            with self._database.writing() as connection:
                sources.mark_pruned(connection, self._name, still_gone)

    def _compare_counts(self, feed: Feed) -> None:
        if self._options.since and self._options.since > self._cursor.origin:
            return  # The user has left out a stretch of time.
        theirs = None
        with suppress(SyncError):  # Many servers do not tell, or not to everyone.
            theirs = feed.count(self._cursor.origin)
        if theirs and theirs > self._listed():
            self._fetch(feed)  # Bugs may have been filed just now.
        ours = self._listed()
        counts = f"the tracker counts {theirs or 0:,} bugs, and the sync has seen {ours:,}"
        if theirs and theirs > ours:
            cause = counts if self._options.full else f"{counts}; `bugkb sync --full` looks for the others"
            self._loader.take([Problem(self._source.label, None, cause)])
        elif theirs is not None and theirs < ours:
            feed.remarks.append(f"{counts}; `bugkb sync --full` finds those that are gone or no longer match")
        elif not ours:
            feed.remarks.append("nothing matched")

    def _listed(self) -> int:
        with self._database.reading() as connection:
            return sources.count(connection, self._name, self._cursor.round)

    def _sweep(self, feed: Feed) -> None:
        """A bug that the source no longer lists may only have left its search, so each is asked for."""
        with self._database.writing() as connection:
            if self._cursor.inherited:
                sources.adopt(connection, self._name, feed.tracker)
            unlisted = sources.unlisted(connection, self._name, self._cursor.round)
        self._cursor.inherited = False
        for key, (_, is_private) in self._held(unlisted).items():
            if feed.credentials or not is_private:
                is_gone = not self._refresh(feed, key, 0)
                with self._database.writing() as connection:
                    sources.mark_asked(connection, self._name, self._cursor.round, key, is_gone=is_gone)
        with self._database.reading() as connection:
            found_gone = sources.gone(connection, self._name, self._cursor.round)
        gone = list(self._held(found_gone))
        self._found.gone += map(self._stored_key, gone)
        if gone and self._options.prune:
            self._prune(gone)

    def _prune(self, keys: list[str]) -> None:
        if len(keys) > 1 and not self._listed():
            raise SyncError(
                f"will not prune {self._source.label}: it shows no bug at all, as if access were lost"
            )
        with self._database.writing() as connection:
            aftermath.withhold_bugs(connection, [self._stored_key(key) for key in keys])
            sources.mark_pruned(connection, self._name, keys)
        self._database.wipe_free_pages()
        self._found.pruned += len(keys)
