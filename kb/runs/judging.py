"""Today's verdict of each recorded failure.

A verdict costs a lookup, so it is kept until a bug, a mark or the failure's latest run changes. Writers
keep verdicts in the file, and readers in memory. While all are current, not even the search is imported.
"""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ingest.runs import Incident
from ingest.runs.identity import failure_id
from kb.errors import DatabaseError
from kb.results import RecordedRun, Verdict
from kb.store import kept_verdicts, runs, sources
from kb.store.corrections import Corrections
from kb.store.database import Connection, Database
from kb.store.kept_verdicts import Kept

if TYPE_CHECKING:
    from kb.index.view import View

LISTED = 100
"""So many of the commonest failures are listed by default, and kept current by writers."""
FEW_LOOKUPS = 20
"""So many are made even for a caller who wants an answer at once."""

ViewOf = Callable[[Connection], "View"]


class Judged(NamedTuple):
    fingerprint: str
    id: str
    incident: Incident
    """As its latest run had it."""
    kept: Kept
    is_current: bool

    @property
    def is_noise(self) -> bool:
        return self.kept.verdict == "noise"

    @property
    def verdict(self) -> Verdict:
        return "new" if self.kept.verdict == "noise" else self.kept.verdict

    @property
    def bug(self) -> str | None:
        return self.kept.bugs[0] if self.verdict in ("known", "regression", "related") else None

    @property
    def known_bug(self) -> str | None:
        return None if self.verdict == "related" else self.bug


Latest = Mapping[str, tuple[int, RecordedRun]]
"""By fingerprint, the row id of the failure's latest run, and that run."""


class Judge:
    """It serves one transaction. `memory` outlasts it, and has verdicts by the failure's id."""

    def __init__(self, connection: Connection, view_of: ViewOf, memory: dict[str, Kept]) -> None:
        self.connection = connection
        self.memory = memory
        self._view_of = view_of
        self._revision = _hash(kept_verdicts.revision(connection))

    @cached_property
    def corrections(self) -> Corrections:
        return Corrections(self.connection)

    def judge(self, latest: Latest, *, at_once: bool = False) -> list[Judged]:
        """With `at_once`, earlier verdicts stand if it would take more than a few lookups to renew them."""
        stored = kept_verdicts.load(self.connection, map(failure_id, latest))
        found = [self._as_kept(fingerprint, *latest[fingerprint], stored) for fingerprint in latest]
        outdated = [one for one in found if not one.is_current]
        if at_once and len(outdated) > FEW_LOOKUPS:
            held = sources.held(self.connection, filter(None, (one.bug for one in outdated)))
            outdated = [one for one in outdated if one.bug and one.bug not in held]
        renewed = {one.id: self._renewed(one, latest[one.fingerprint][1]) for one in outdated}
        return [renewed.get(one.id, one) for one in found]

    def _as_kept(self, fingerprint: str, run_id: int, run: RecordedRun, stored: Mapping[str, Kept]) -> Judged:
        failure = failure_id(fingerprint)
        incident, verdict, bug = runs.incident(self.connection, fingerprint, run_id)
        as_recorded = Kept("", verdict, [bug]) if bug else Kept("", "new", [])
        earlier = [*filter(None, (self.memory.get(failure), stored.get(failure))), as_recorded]
        basis = self._basis(incident, run)
        kept = next((kept for kept in earlier if kept.basis == basis), earlier[0])
        return Judged(fingerprint, failure, incident, kept, kept.basis == basis)

    def _basis(self, incident: Incident, run: RecordedRun) -> str:
        errors = [error.text for error in incident.signatures]
        return _hash(repr((self._revision, run.version, run.product, incident.name, errors)))

    def _renewed(self, judged: Judged, run: RecordedRun) -> Judged:
        from kb.runs.marks import is_noise
        from kb.runs.verdicts import ask_alone
        from kb.search.read.query import Hints

        incident = judged.incident
        kept = Kept(self._basis(incident, run), "noise", [])
        if not is_noise(incident, self.corrections):
            hints = Hints(version=run.version, detected_product=run.product)
            found = ask_alone(self._view_of(self.connection), incident, hints, self.corrections)
            unlikely = ("new",) if found.verdict == "generic" else ("new", "generic")
            likely = [match.bug.key for match in found.matches if match.verdict not in unlikely]
            kept = Kept(kept.basis, found.verdict, likely)
        self.memory[judged.id] = kept
        return judged._replace(kept=kept, is_current=True)


def commonest(connection: Connection, counted: Mapping[int, RecordedRun]) -> Latest:
    """The failures of these runs, by how many of them they hit, and then the latest first."""
    age = {run_id: place for place, run_id in enumerate(counted)}
    hit = runs.runs_by_fingerprint(connection, counted)
    last = {fingerprint: min(run_ids, key=age.__getitem__) for fingerprint, run_ids in hit.items()}
    ranked = sorted(hit, key=lambda fingerprint: (-len(hit[fingerprint]), age[last[fingerprint]]))
    return {fingerprint: (last[fingerprint], counted[last[fingerprint]]) for fingerprint in ranked}


def recently_common(connection: Connection) -> Latest:
    """The failures that are listed by default."""
    return dict(list(commonest(connection, runs.latest(connection, runs.RECENT_RUNS)).items())[:LISTED])


def keep_current(database: Database, view_of: ViewOf, memory: dict[str, Kept]) -> None:
    """After a write, so that no reader has to wait. If this fails, readers make the lookups."""
    with suppress(DatabaseError):
        with database.reading() as connection:
            judged = Judge(connection, view_of, memory).judge(recently_common(connection))
            stored = kept_verdicts.load(connection, (one.id for one in judged))
        if changed := {one.id: one.kept for one in judged if stored.get(one.id) != one.kept}:
            with database.writing() as connection:
                kept_verdicts.save(connection, changed)
            database.checkpoint()


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
