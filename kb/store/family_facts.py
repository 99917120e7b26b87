"""What a whole family says: how it ended, its fixes and workarounds, and in which releases."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from operator import attrgetter
from sqlite3 import Connection
from typing import Any, Literal, TypeVar

from ingest.model import Bug, Cause, Change, Remark, Workaround
from ingest.products import is_of_product, product_names
from ingest.state import is_closed
from ingest.versions import same_release
from kb.results import FamilyCause, FamilyChange, FamilyFacts, FamilyWorkaround
from kb.store import changes, families, privacy, reading
from kb.store.advice import Fate, Situation, advise, is_affected
from kb.store.catalogue import Catalogue
from kb.store.closing_remarks import closing_remarks
from kb.store.corrections import BY_CORRECTION, Corrections, correct
from kb.store.family_releases import FamilyReleases
from kb.store.privacy import Private
from kb.store.releases import fixed_in, one_name_each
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
    catalogue: Catalogue
    comment_numbers: dict[tuple[str, int], int]
    """By key and place, the tracker's own number of each comment whose place is another."""
    closing_remarks: dict[str, list[Remark]]
    """By key, what may say why a bug was declined."""

    def without(self, private: Private) -> "Family":
        """As if those bugs and parts had never been written."""
        members = {n: private.without(bug) for n, bug in self.members.items() if bug.key not in private.bugs}
        linked = {link.target for bug in members.values() for link in bug.links}
        stubs = {key: stub for key, stub in self.stubs.items() if key in linked and key not in private.bugs}
        gone = private.bugs | (self.stubs.keys() - stubs.keys())
        masters = {n: bug.key if self.masters[n] in gone else self.masters[n] for n, bug in members.items()}
        remarks = {
            key: [remark for remark in said if not private.covers(key, remark)]
            for key, said in self.closing_remarks.items()
        }
        return replace(self, members=members, masters=masters, stubs=stubs, closing_remarks=remarks)

    def facts(
        self, bug_id: int, version: str | None, product: str | None = None, whole: FamilyFacts | None = None
    ) -> FamilyFacts:
        """The one account that a lookup and a bug's page both give. The bug's own fixes come first.

        Where this is what is left of a family, it says of the version only what the `whole` one says too.
        """
        own, master = self.members[bug_id].key, self.masters[bug_id]
        bugs = self._told
        releases = self.releases(product)
        linked = [
            FamilyChange(**self._placed(c, bug), in_release=releases.holds(version, c, bug))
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
        fate = self.fate(bug_id, releases)
        has_fix = releases.has_fix(version)
        affected = is_affected(version, has_fix, releases, fate)
        situation = Situation(
            version=version,
            has_fix=None if whole and whole.has_fix != has_fix else has_fix,
            affected=None if whole and (whole.has_fix, whole.affected) != (has_fix, affected) else affected,
            releases=releases,
            fate=fate,
            master=master,
            proposed=_each_once(c for c in linked if c.proposed and c.bug in waiting and not c.ids & settled),
            workarounds=_distinct(sorted(workarounds, key=_standing), _TEXT),
            reasons=[
                FamilyCause(**self._placed(remark, fate.bug))
                for remark in (*self.closing_remarks.get(fate.bug.key, ()), *fate.bug.causes)
            ],
        )
        return FamilyFacts(
            master=master,
            family=self.keys,
            outcome=self.outcome(bug_id),
            # The master is where people worked the cause out.
            causes=_distinct(
                sorted(causes, key=lambda cause: (*_standing(cause), cause.bug != master)), _TEXT
            ),
            caused_by=_each_once(change for change in linked if change.role == "cause"),
            fixes=sorted(
                fixes,
                key=lambda fix: (
                    not fix.in_release,
                    not releases.ships_in_line(version, fix),
                    fix.bug != own,
                ),
            ),
            proposed=situation.proposed,
            workarounds=situation.workarounds,
            advisories=_distinct(advisory for bug in bugs for advisory in bug.advisories),
            fixed_in=self.fixed_in,
            has_fix=situation.has_fix,
            affected=situation.affected,
            advice=advise(situation),
        )

    def fate(self, bug_id: int, releases: FamilyReleases) -> Fate:
        """Where the master is another product's, the fate is that of the whole family."""
        bug = self._master(bug_id) or self.members[bug_id]
        return Fate(bug, releases if any(bug is own for own in releases.bugs) else self.releases())

    def _master(self, bug_id: int) -> Bug | None:
        return next((bug for bug in self.members.values() if bug.key == self.masters[bug_id]), None)

    @property
    def is_closed_without_known_fix(self) -> bool:
        """Whether no bug of it is open, and none names a change or a release that has the fix."""
        are_closed = all(is_closed(bug.status, bug.resolution) for bug in self.members.values())
        has_a_fix = any(change.role == "fix" for bug in self._told for change in bug.changes)
        return are_closed and not has_a_fix and not self.fixed_in

    def _placed(self, fact: Change | Remark, bug: Bug) -> dict[str, Any]:
        return {
            **vars(fact),
            "bug": bug.key,
            "private": self.private.covers(bug.key, fact),
            "comment_number": self.comment_number(bug.key, fact.comment),
        }

    def comment_number(self, key: str, place: int | None) -> int | None:
        return self.comment_numbers.get((key, place), place) if place else place

    @property
    def keys(self) -> list[str]:
        return _distinct([*(bug.key for bug in self.members.values()), *self.stubs])

    @property
    def _told(self) -> list[Bug]:
        return [*self.members.values(), *filter(None, self.stubs.values())]

    @property
    def fixed_in(self) -> list[str]:
        """Also names the releases of other products, and the tags of other repositories."""
        names = one_name_each(name for bug in self._told for name in fixed_in(bug))
        releases = self.releases()
        return [name for name in names if not releases.is_taken_back(name)]

    def releases(self, product: str | None = None) -> FamilyReleases:
        stubs = filter(None, self.stubs.values())
        return FamilyReleases(self.members.values(), stubs, self.catalogue, product)

    def has_fix(self, version: str | None, product: str | None = None) -> bool | None:
        return self.releases(product).has_fix(version)

    def for_release(self, bug_id: int, version: str | None, product: str | None = None) -> int:
        """The clone for the asker's release, or else this bug."""
        if not version or not any(link.kind == "clone_of" for b in self.members.values() for link in b.links):
            return bug_id
        releases = self.releases(product)
        fitting = [
            n
            for n, bug in self.members.items()
            if bug.resolution != "DUPLICATE" and releases.is_for_line(bug, version)
        ]
        return bug_id if bug_id in fitting or not fitting else fitting[0]

    def outcome(self, bug_id: int) -> str:
        master = self.masters[bug_id]
        ended = self._master(bug_id)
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
    catalogue = Catalogue(connection)
    numbers = reading.comment_numbers(connection, masters)
    remarks = closing_remarks(connection, bugs)
    named = {name: Family({}, masters, {}, private, catalogue, numbers, remarks) for _, _, name in rows}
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


def release_label(
    bug: Bug, version: str | None, product: str | None = None
) -> Literal["same", "other"] | None:
    if not version or not is_of_product(bug, product):
        return None
    names = (*bug.versions, *bug.target_releases)
    answers = {same_release(version, theirs, product_names(bug)) for theirs in names}
    return "same" if True in answers else "other" if False in answers else None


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


def _distinct(items: Iterable[T], name: Callable[[T], str] = str) -> list[T]:
    first: dict[str, T] = {}
    for item in items:
        first.setdefault(name(item), item)
    return list(first.values())
