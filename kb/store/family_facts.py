"""What a whole family says: how it ended, its fixes and workarounds, and in which releases."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from sqlite3 import Connection
from typing import Literal, TypeVar

from ingest.model import Bug, JsonRecord
from ingest.state import is_fixed, is_reopened
from ingest.versions import has_fix, same_release
from kb.results import FamilyChange, FamilyWorkaround
from kb.store import families, reading
from kb.store.sql import IN_LIST, as_list

T = TypeVar("T")
_URL, _TEXT = attrgetter("url"), attrgetter("text")


@dataclass(frozen=True)
class FamilyFacts(JsonRecord):
    """What a bug's family says of it. The fields mean what they do on a Match."""

    master: str
    family: list[str]
    outcome: str
    fixes: list[FamilyChange]
    caused_by: list[FamilyChange]
    workarounds: list[FamilyWorkaround]
    advisories: list[str]
    fixed_in: list[str]
    has_fix: bool | None


@dataclass(frozen=True)
class Family:
    members: dict[int, Bug]
    """Those that are held and not hidden, oldest first."""
    masters: dict[int, str]
    stubs: list[str]

    def facts(self, bug_id: int, version: str | None) -> FamilyFacts:
        """The one account that a lookup and a bug's page both give. The bug's own fixes come first."""
        bugs = self.members.values()
        changes = [FamilyChange(**vars(c), bug=bug.key) for bug in bugs for c in bug.changes]
        workarounds = (FamilyWorkaround(**vars(w), bug=bug.key) for bug in bugs for w in bug.workarounds)
        fixes = _distinct((change for change in changes if change.role == "fix"), _URL)
        return FamilyFacts(
            master=self.masters[bug_id],
            family=_distinct([*(bug.key for bug in bugs), *self.stubs]),
            outcome=self.outcome(bug_id),
            fixes=sorted(fixes, key=lambda fix: fix.bug != self.members[bug_id].key),
            caused_by=_distinct((change for change in changes if change.role == "cause"), _URL),
            workarounds=_distinct(workarounds, _TEXT),
            advisories=_distinct(advisory for bug in bugs for advisory in bug.advisories),
            fixed_in=self.fixed_in,
            has_fix=self.has_fix(version),
        )

    @property
    def fixed_in(self) -> list[str]:
        return _distinct(version for bug in self.members.values() for version in _fixed_in(bug))

    def has_fix(self, version: str | None) -> bool | None:
        """A clone that is still open for the asker's release outweighs a fix in an earlier one."""
        if not version:
            return None
        for bug in self.members.values():
            waits = bug.status and not bug.resolution and not is_fixed(bug.status, None)
            if waits and any(link.kind == "clone_of" for link in bug.links) and _targets(bug, version):
                return False
        return has_fix(version, self.fixed_in)

    def for_release(self, bug_id: int, version: str | None) -> int:
        """The clone for the asker's release, or else this bug."""
        if not version or not any(link.kind == "clone_of" for b in self.members.values() for link in b.links):
            return bug_id
        fitting = [
            n for n, bug in self.members.items() if bug.resolution != "DUPLICATE" and _targets(bug, version)
        ]
        return bug_id if bug_id in fitting or not fitting else fitting[0]

    def outcome(self, bug_id: int) -> str:
        master = self.masters[bug_id]
        ended = next((bug for bug in self.members.values() if bug.key == master), None)
        if ended is None:
            return f"duplicate of {master}, which is not held"
        state = " ".join(filter(None, (ended.status, ended.resolution))) or "status unknown"
        if master != self.members[bug_id].key:
            state = f"duplicate of {ended.id or master}: {state}"
        return f"{state}, fixed in {', '.join(self.fixed_in)}" if self.fixed_in else state


def load_families(
    connection: Connection, bug_ids: Collection[int], is_visible: Callable[[int], bool] = lambda _: True
) -> dict[int, Family]:
    """The family of each of these bugs, and of its other members, by row id."""
    rows = connection.execute(
        f"SELECT id, master, family FROM bugs WHERE family IN (SELECT family FROM bugs WHERE id {IN_LIST})"
        " ORDER BY created, key",
        (as_list(bug_ids),),
    ).fetchall()
    masters = {bug_id: master for bug_id, master, _ in rows if is_visible(bug_id)}
    named = {name: Family({}, masters, []) for _, _, name in rows}
    found = {bug_id: named[name] for bug_id, _, name in rows if bug_id in masters}
    bugs = reading.load(connection, masters, comments=False)
    for bug_id, family in found.items():
        family.members[bug_id] = bugs[bug_id]
    for bug_id, key in families.stubs(connection, masters):
        found[bug_id].stubs.append(key)
    return found


def facts_of(connection: Connection, bug_id: int, version: str | None) -> FamilyFacts:
    return load_families(connection, [bug_id], lambda _: True)[bug_id].facts(bug_id, version)


def release_label(bug: Bug, version: str | None) -> Literal["same", "other"] | None:
    answers = {same_release(version, theirs) for theirs in (*bug.versions, *bug.target_releases) if version}
    return "same" if True in answers else "other" if False in answers else None


def _fixed_in(bug: Bug) -> Sequence[str]:
    """A target release counts once the bug is resolved as fixed. A reopened bug is fixed nowhere."""
    if is_fixed(bug.status, bug.resolution):
        return bug.fixed_in or (bug.target_releases if bug.resolution else ())
    tagged = [change.release for change in bug.changes if change.role == "fix" and change.release]
    return bug.fixed_in if bug.status is None else [] if is_reopened(bug.status) else tagged


def _targets(bug: Bug, version: str) -> bool:
    return any(
        same_release(version, theirs) for theirs in bug.target_releases or bug.fixed_in or bug.versions
    )


def _distinct(items: Iterable[T], name: Callable[[T], str] = str) -> list[T]:
    first: dict[str, T] = {}
    for item in items:
        first.setdefault(name(item), item)
    return list(first.values())
