"""Which releases hold a family's fix: by git's ancestry where a clone knows the release, else by name."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from ingest.model import REVERTED, Bug, Change
from ingest.products import is_of_product, product_names
from ingest.state import is_fixed
from ingest.tags import is_or_was_fix, line_of, spans_of
from ingest.versions import Stage, Version, compare, has_fix, parse_version, read_version, same_release
from kb.store.catalogue import Catalogue
from kb.store.releases import (
    fixed_in,
    is_released,
    is_reopened,
    is_reported_by,
    one_name_each,
    tracker_releases,
)


class FamilyReleases:
    """The one account of a family's releases. It speaks only of the bugs of the asker's product."""

    def __init__(
        self, members: Iterable[Bug], stubs: Iterable[Bug], catalogue: Catalogue, product: str | None
    ) -> None:
        own = [bug for bug in members if is_of_product(bug, product)]
        self.bugs = [*own, *stubs] if own else []
        """Empty if the family is another product's."""
        self.products = {name for bug in own for name in product_names(bug)} | {*filter(None, [product])}
        """The names that may stand before a version's number, for `ingest.versions`."""
        self._catalogue = catalogue
        self._own_repositories: dict[str, bool] = {}

    @cached_property
    def fixed_in(self) -> list[str]:
        """The product's releases that brought the fix, each under one name."""
        return [name for name in one_name_each(self._names) if not self.is_taken_back(name)]

    def has_fix(self, version: str | None) -> bool | None:
        """Whether that version holds the fix; None unless that is sure."""
        if not version or not self.bugs or self._is_shadowed(version):
            return None
        if any(_is_open_clone(bug) and self.is_for_line(bug, version) for bug in self.bugs):
            return False
        answers = [self._in_tag(version, change) for change in self._all_fixes]
        if any(answers):
            held: bool | None = True
        elif False in answers:
            held = None if self._may_be_backported_unseen(version) else False
        else:
            held = self._by_name(version)
        return self._despite_reverts(version) if held else held

    def holds(self, version: str | None, change: Change, bug: Bug) -> bool | None:
        """Whether that version holds this very fix."""
        if not version or change.role != "fix" or not any(bug is own for own in self.bugs):
            return None
        if self._is_shadowed(version):
            return None
        if spans_of(change) and self._is_products(change):
            held = self._in_tag(version, change)
            if held is None:
                held = has_fix(version, [span.first for span in spans_of(change)], self.products)
        elif change.spans == "" and self._in_tag(version, change) is False:
            held = False
        else:
            names = self._names_of(bug)
            held = has_fix(version, names, self.products)
            # Of a fix and its backports on one bug, nothing says which went into which release.
            several = sum(other.role == "fix" for other in bug.changes) > 1
            if held and several and len(set(map(line_of, names))) > 1:
                held = None
        return self._despite_reverts(version) if held else held

    @cached_property
    def shipped(self) -> list[str]:
        """Those of `fixed_in` that are out, as far as the bugs' states and the clones' tags tell."""
        out = [name for bug in self.bugs for name in self._names_of(bug) if self._is_out(name, bug)]
        return [name for name in one_name_each(out) if not self.is_taken_back(name)]

    @property
    def is_reverted(self) -> bool:
        return bool(self._reverts) or any(fix.state == "reverted" for fix in self._all_fixes)

    @property
    def is_untagged(self) -> bool:
        """Whether a clone that tags its releases has the fix, and no tag holds it."""
        fixes = self._all_fixes
        return bool(fixes) and all(fix.spans == "" and self._catalogue.tags(fix.clone or "") for fix in fixes)

    def upgrade_for(self, version: str) -> str | None:
        """The nearest release with the fix in that version's line, or else in the next line that has one."""
        later = {
            name: read
            for name in self.shipped
            if (read := read_version(name, self.products))
            and has_fix(version, [name], self.products, has_final=True) is False
            and self.has_fix(name) is not False
        }
        if not later:
            return None
        is_final = {name: read.stage is Stage.FINAL for name, read in later.items()}
        nearest = min(later, key=lambda name: (later[name].release, not is_final[name], later[name]))
        if later[nearest].stage is not Stage.NIGHTLY or self.same_line(version, nearest):
            return nearest
        # A fix is verified on a nightly, and ships with the release that its bug was meant for.
        targets = (name for bug in self.bugs if is_released(bug) for name in bug.target_releases)
        return next((name for name in targets if self.same_line(nearest, name)), nearest)

    def is_reported_by(self, version: str) -> bool:
        """Whether the bug was seen in that version or an earlier one."""
        return any(is_reported_by(version, name, self.products) for bug in self.bugs for name in bug.versions)

    def is_older_than_bug(self, version: str | None) -> bool:
        """Whether a last good version, or the first release of the change that caused it, proves that."""
        if not version:
            return False
        last_good = [name for bug in self.bugs for name in bug.last_good]
        causes = [c for bug in self.bugs for c in bug.changes if c.role == "cause" and spans_of(c)]
        causes = list(filter(self._is_products, causes))
        if causes and all(self._is_before(version, cause) for cause in causes):
            return not self._is_seen_by(version)
        if not any(self.compare(version, name) in (-1, 0) for name in last_good):
            return False
        # The cause may have been backported to an older line, which then needed the fix too.
        is_line_mended = any(self.same_line(version, name) for name in self._names)
        is_of_good_line = any(self.same_line(version, name) for name in last_good)
        return not self._is_seen_by(version) and (is_of_good_line or not is_line_mended)

    def lines_since(self, version: str | None) -> int:
        """How many minor lines, at least, that version is later than every release that the family names."""
        read = read_version(version or "", self.products)
        names = [n for bug in self.bugs for n in (*bug.versions, *bug.target_releases, *bug.fixed_in)]
        lines = [
            theirs.release
            for name in names
            if self.compare(version or "", name) is not None or self.same_line(version or "", name)
            if (theirs := read_version(name, self.products))
        ]
        if read is None or read.is_date or not lines:
            return 0
        major, minor = read.release
        last_major, last_minor = max(lines)
        if major == last_major:
            return max(minor - last_minor, 0)
        return major - last_major + minor if major > last_major else 0

    def is_taken_back(self, name: str) -> bool:
        """Whether a thread reports that this release's line lost the fix again."""
        return any(self.same_line(name, at) and has_fix(at, [name], self.products) for _, at in self._reverts)

    def ships_in_line(self, version: str | None, change: Change) -> bool:
        """Whether this is the commit of that version's own branch."""
        return bool(version) and any(self.same_line(version or "", span.first) for span in spans_of(change))

    def is_for_line(self, bug: Bug, version: str) -> bool:
        """Whether this bug of the family tracks the fix for that version's line."""
        theirs = bug.target_releases or bug.fixed_in or bug.versions
        return any(bug is own for own in self.bugs) and any(self.same_line(version, name) for name in theirs)

    def same_line(self, a: str, b: str) -> bool | None:
        return same_release(a, b, self.products) if self.bugs else None

    def compare(self, a: str, b: str) -> int | None:
        """As `ingest.versions.compare`, within the family's product."""
        return compare(a, b, self.products) if self.bugs else None

    @cached_property
    def _names(self) -> list[str]:
        return [name for bug in self.bugs for name in self._names_of(bug)]

    def _is_seen_by(self, version: str) -> bool:
        """Surer than `is_reported_by`: a report on "4.7" does not gainsay that 4.7.2 worked."""
        orders = (self.compare(version, name) for bug in self.bugs for name in bug.versions)
        return any(order in (0, 1) for order in orders)

    def _is_before(self, version: str, cause: Change) -> bool:
        firsts = [span.first for span in spans_of(cause)]
        if (held := self._in_tag(version, cause)) is not None:
            return not held and any(self.compare(version, first) == -1 for first in firsts)
        return has_fix(version, firsts, self.products) is False

    def _is_out(self, name: str, bug: Bug) -> bool:
        fixes = self._fixes([bug])
        if any(span.first == name for fix in fixes for span in spans_of(fix)):
            return True
        read = read_version(name, self.products)
        clones = [fix.clone for fix in fixes if fix.clone and self._catalogue.tags(fix.clone)]
        if read and clones:
            return any(self._catalogue.has_reached(clone, read) for clone in clones)
        return is_released(bug) or not is_fixed(bug.status, bug.resolution)

    def _names_of(self, bug: Bug) -> list[str]:
        return list(fixed_in(bug, self._fixes([bug])))

    def _fixes(self, bugs: Sequence[Bug]) -> list[Change]:
        """Those that a tag may hold, but for repositories that count their releases their own way."""
        changes = (change for bug in bugs if not is_reopened(bug) for change in bug.changes)
        tagged = (change for change in changes if change.clone or change.release)
        return [change for change in tagged if is_or_was_fix(change) and self._is_products(change)]

    @cached_property
    def _all_fixes(self) -> list[Change]:
        return self._fixes(self.bugs)

    def _is_products(self, change: Change) -> bool:
        name = change.clone or change.url
        if name not in self._own_repositories:
            self._own_repositories[name] = self._has_products_tags(change)
        return self._own_repositories[name]

    def _has_products_tags(self, change: Change) -> bool:
        """By the repository's name, or by tags that follow closely on a version that the bugs name."""
        repository = re.sub(r"(?:/-)?/(?:commit|pull|merge_requests)/\w+$", "", change.url).lower()
        names = {name.lower() for bug in self.bugs for name in (bug.tracker, bug.product) if name}
        if repository.partition("://")[2] in names or repository.rpartition("/")[2] in names:
            return True
        if change.clone and not self._named_lines and "://" not in change.url:
            return True  # Neither side has a name or a number that could speak against it.
        siblings = [other for bug in self.bugs for other in bug.changes if other.clone == change.clone]
        tags = [span.first for one in (siblings if change.clone else [change]) for span in spans_of(one)]
        if change.clone and (not tags or "://" not in change.url):
            tags = list(self._catalogue.tags(change.clone).values())
        lines = {version.release for version in map(parse_version, tags) if version}
        return any((major, minor + step) in lines for major, minor in self._named_lines for step in (0, 1))

    @cached_property
    def _named_lines(self) -> set[tuple[int, int]]:
        names = (
            n for bug in self.bugs for n in (*bug.versions, *bug.target_releases, *tracker_releases(bug))
        )
        return {version.release for version in map(parse_version, names) if version}

    def _is_shadowed(self, version: str) -> bool:
        clones = {change.clone for change in self._all_fixes if change.clone}
        return any(self._catalogue.is_shadowed(clone, version) for clone in clones)

    def _in_tag(self, version: str, change: Change) -> bool | None:
        """None where the change's clone has no tag for that version."""
        tag = self._catalogue.tagged(change.clone, version, self.products) if change.clone else None
        return any(span.covers(tag) for span in spans_of(change)) if tag else None

    def _may_be_backported_unseen(self, version: str) -> bool:
        """A backport's message need not name its bug, so the tracker may know a line that git does not."""
        fixes = self._all_fixes
        if any(change.state == "reverted" for change in fixes):
            return False
        spans = [span for change in fixes for span in spans_of(change)]
        seen_lines = {line_of(span.first) for span in spans}
        stated = [name for bug in self.bugs if not is_reopened(bug) for name in tracker_releases(bug)]
        # A clone for another line has no commit of its own, and perhaps only a target.
        stated += [name for bug in self.bugs if not self._fixes([bug]) for name in self._names_of(bug)]
        versions = {name: read for name in stated if (read := read_version(name, self.products))}
        unseen = [
            name
            for name, read in versions.items()
            if ("", read.release) not in seen_lines and not any(span.covers(read) for span in spans)
        ]
        if len(unseen) == len(versions):
            # The tracker's only line opened without the commit: the fix missed its milestone.
            unseen = [name for name in unseen if any(versions[name].numbers[2:])]
        return line_of(version) not in seen_lines and bool(has_fix(version, unseen, self.products))

    def _by_name(self, version: str) -> bool | None:
        read = read_version(version, self.products)
        if read is None:
            return None
        has_final = read.is_preview and self._catalogue.has_separate_final(read, self.bugs)
        held = has_fix(version, self._names, self.products, has_final=has_final)
        fixes = [change for change in self._all_fixes if change.clone]
        if fixes and all(change.role != "fix" for change in fixes):
            return None if held else held  # The trunk has reverted it.
        answers = [self._in_earlier_tag(version, read, change) for change in fixes]
        if any(answers):
            return True
        is_named_for_line = any(self.same_line(version, name) for name in self._names)
        return None if held and False in answers and not is_named_for_line else held

    def _in_earlier_tag(self, version: str, read: Version, change: Change) -> bool | None:
        """A rebuild, or a release that is newer than the clone, has what its line's last tag had."""
        tags = self._catalogue.near(change.clone or "", read)
        earlier = [
            tag for tag in tags if self.same_line(version, tag) and has_fix(version, [tag], self.products)
        ]
        return self._in_tag(earlier[-1], change) if earlier else None

    def _despite_reverts(self, version: str) -> bool | None:
        """What is left of a yes, once the reverts that the threads report are counted."""
        if any(change.state == "reverted" and change.clone for change in self._all_fixes):
            return True  # Git has seen the revert, and knows better which releases it reached.
        for bug, reverted_in in self._reverts:
            if not reverted_in:
                if self._is_fixed_by_another(version, bug):
                    continue
                return None
            if reverted_in.count(".") < 2:
                # A branch's name does not tell which of its releases came after the revert.
                if self.same_line(version, reverted_in):
                    return None
                continue
            is_past_it = has_fix(version, [reverted_in], self.products)
            later = [name for name in self._names if has_fix(reverted_in, [name], self.products) is False]
            if is_past_it is False or has_fix(version, later, self.products):
                continue
            is_fixed_again = any(change.role == "fix" and change.inferred for change in bug.changes)
            is_sure = is_past_it and (not is_fixed_again or self.compare(version, reverted_in) == 0)
            return False if is_sure else None
        return True

    def _is_fixed_by_another(self, version: str, reverted: Bug) -> bool:
        others = [name for bug in self.bugs if bug is not reverted for name in self._names_of(bug)]
        return bool(has_fix(version, others, self.products))

    @cached_property
    def _reverts(self) -> list[tuple[Bug, str]]:
        return [(bug, fact.value) for bug in self.bugs for fact in bug.inferred if fact.field == REVERTED]


def _is_open_clone(bug: Bug) -> bool:
    """One that still waits for the asker's line outweighs a fix in an earlier line."""
    waits = bug.status and not bug.resolution and not is_fixed(bug.status, None)
    return bool(waits) and any(link.kind == "clone_of" for link in bug.links)
