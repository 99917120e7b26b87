"""What a whole family says: how it ended, its fixes and workarounds, and in which releases."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from sqlite3 import Connection
from typing import Any, Literal, TypeVar

from ingest.model import Bug, Cause, Change, Workaround
from ingest.state import is_closed, is_fixed
from ingest.versions import has_fix, parse_version, same_release
from kb.results import FamilyCause, FamilyChange, FamilyFacts, FamilyWorkaround
from kb.store import changes, families, privacy, reading
from kb.store.corrections import BY_CORRECTION, Corrections, correct
from kb.store.privacy import Private
from kb.store.releases import fixed_in
from kb.store.sql import IN_LIST, as_list

T = TypeVar("T")
_TEXT = attrgetter("text")


@dataclass(frozen=True)
class Family:
    members: dict[int, Bug]
    """Those that are held and not hidden, oldest first."""
    masters: dict[int, str]
    stubs: dict[str, Bug | None]
    """Those that are only linked, each with the changes that a clone's history gave it."""
    private: Private

    def without(self, private: Private) -> "Family":
        """As if those bugs and parts had never been written."""
        members = {n: private.without(bug) for n, bug in self.members.items() if bug.key not in private.bugs}
        linked = {link.target for bug in members.values() for link in bug.links}
        stubs = {key: stub for key, stub in self.stubs.items() if key in linked and key not in private.bugs}
        gone = private.bugs | (self.stubs.keys() - stubs.keys())
        masters = {n: bug.key if self.masters[n] in gone else self.masters[n] for n, bug in members.items()}
        return replace(self, members=members, masters=masters, stubs=stubs)

    def facts(self, bug_id: int, version: str | None) -> FamilyFacts:
        """The one account that a lookup and a bug's page both give. The bug's own fixes come first."""
        own, master = self.members[bug_id].key, self.masters[bug_id]
        bugs = self._told
        linked = [
            FamilyChange(**self._placed(c, bug), in_release=_holds(version, c, bug, bugs))
            for bug in bugs
            for c in bug.changes
        ]
        fixes = _each_once(change for change in linked if change.role == "fix")
        settled = {
            name
            for change in linked
            if change.role != "mention" or change.state == "merged"
            for name in change.ids
        }
        waiting = {bug.key for bug in bugs if not is_closed(bug.status, bug.resolution)}
        workarounds = (FamilyWorkaround(**self._placed(w, bug)) for bug in bugs for w in bug.workarounds)
        causes = (FamilyCause(**self._placed(cause, bug)) for bug in bugs for cause in bug.causes)
        return FamilyFacts(
            master=master,
            family=self.keys,
            outcome=self.outcome(bug_id),
            # The master is where people worked the cause out.
            causes=_distinct(
                sorted(causes, key=lambda cause: (*_standing(cause), cause.bug != master)), _TEXT
            ),
            caused_by=_each_once(change for change in linked if change.role == "cause"),
            fixes=sorted(fixes, key=lambda fix: (not fix.in_release, fix.bug != own)),
            proposed=_each_once(c for c in linked if c.proposed and c.bug in waiting and not c.ids & settled),
            workarounds=_distinct(sorted(workarounds, key=_standing), _TEXT),
            advisories=_distinct(advisory for bug in bugs for advisory in bug.advisories),
            fixed_in=self.fixed_in,
            has_fix=self.has_fix(version),
        )

    def _placed(self, fact: Change | Cause | Workaround, bug: Bug) -> dict[str, Any]:
        return {**vars(fact), "bug": bug.key, "private": self.private.covers(bug.key, fact)}

    @property
    def keys(self) -> list[str]:
        return _distinct([*(bug.key for bug in self.members.values()), *self.stubs])

    @property
    def _told(self) -> list[Bug]:
        return [*self.members.values(), *filter(None, self.stubs.values())]

    @property
    def fixed_in(self) -> list[str]:
        return _distinct(version for bug in self._told for version in fixed_in(bug))

    def has_fix(self, version: str | None) -> bool | None:
        """A clone that is still open for the asker's release outweighs a fix in an earlier one."""
        if not version:
            return None
        for bug in self.members.values():
            waits = bug.status and not bug.resolution and not is_fixed(bug.status, None)
            if waits and any(link.kind == "clone_of" for link in bug.links) and _targets(bug, version):
                return False
        return has_fix(version, [name for bug in self._told for name in _product_releases(bug, self._told)])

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
    bugs = reading.load(connection, masters, comments=False)
    private = privacy.load(connection, (bug.key for bug in bugs.values()))
    named = {name: Family({}, masters, {}, private) for _, _, name in rows}
    found = {bug_id: named[name] for bug_id, _, name in rows if bug_id in masters}
    for bug_id, family in found.items():
        family.members[bug_id] = bugs[bug_id]
    stubs = families.stubs(connection, masters)
    if fixed := changes.of_stubs(connection, [key for _, key in stubs]) if stubs else {}:
        marks = Corrections(connection)
        fixed = {
            key: correct(stub, marks.of_bug(key)) for key, stub in fixed.items() if key not in marks.forgotten
        }
    for bug_id, key in stubs:
        found[bug_id].stubs[key] = fixed.get(key)
    return found


def facts_of(connection: Connection, bug_id: int, version: str | None) -> FamilyFacts:
    return load_families(connection, [bug_id])[bug_id].facts(bug_id, version)


def release_label(bug: Bug, version: str | None) -> Literal["same", "other"] | None:
    answers = {same_release(version, theirs) for theirs in (*bug.versions, *bug.target_releases) if version}
    return "same" if True in answers else "other" if False in answers else None


def _product_releases(bug: Bug, family: Sequence[Bug]) -> list[str]:
    """Where the bug is fixed, without the tags of repositories that count their own way."""
    foreign = {c.release for c in bug.changes if c.release and not _is_products_tag(c, family)}
    stated = set(bug.fixed_in) - {fact.value for fact in bug.inferred if fact.comment is None}
    releases = [name for name in fixed_in(bug) if name in stated or name not in foreign]
    by_target = foreign and bug.resolution and is_fixed(bug.status, bug.resolution)
    return releases or (list(bug.target_releases) if by_target else [])


def _is_products_tag(change: Change, family: Sequence[Bug]) -> bool:
    """By the repository's name, or by a number that follows closely on one that the bugs name."""
    repository = re.sub(r"(?:/-)?/(?:commit|pull|merge_requests)/\w+$", "", change.url).lower()
    names = {name.lower() for bug in family for name in (bug.tracker, bug.product) if name}
    if repository.partition("://")[2] in names or repository.rpartition("/")[2] in names:
        return True
    tag = parse_version(change.release or "")
    named = (parse_version(name) for bug in family for name in (*bug.versions, *bug.target_releases))
    return tag is not None and any(
        ours.release[0] == tag.release[0] and 0 <= tag.release[1] - ours.release[1] <= 1
        for ours in named
        if ours
    )


def _holds(version: str | None, change: Change, bug: Bug, family: Sequence[Bug]) -> bool | None:
    """Whether the asker's version holds this very fix."""
    if not version or change.role != "fix":
        return None
    if change.release and _is_products_tag(change, family):
        return has_fix(version, [change.release])
    releases = _product_releases(bug, family)
    held = has_fix(version, releases)
    # Of a fix and its backports on one bug, nothing says which went into which release.
    several = sum(other.role == "fix" for other in bug.changes) > 1
    return (
        None if held and several and any(not same_release(releases[0], name) for name in releases) else held
    )


def _standing(passage: Cause | Workaround) -> tuple[bool, bool]:
    """Sorts people's marks first, then fields, then prose."""
    return passage.source != BY_CORRECTION, passage.inferred


def _each_once(found: Iterable[FamilyChange]) -> list[FamilyChange]:
    """Of several spellings, the one that is in the asker's release or has an address."""
    distinct: list[FamilyChange] = []
    places: dict[str, int] = {}
    for change in found:
        place = min(places.get(name, len(distinct)) for name in change.ids)
        places |= dict.fromkeys(change.ids, place)
        if place == len(distinct):
            distinct.append(change)
        elif change.in_release or "://" not in distinct[place].url:
            distinct[place] = change
    return distinct


def _targets(bug: Bug, version: str) -> bool:
    return any(
        same_release(version, theirs) for theirs in bug.target_releases or bug.fixed_in or bug.versions
    )


def _distinct(items: Iterable[T], name: Callable[[T], str] = str) -> list[T]:
    first: dict[str, T] = {}
    for item in items:
        first.setdefault(name(item), item)
    return list(first.values())
