"""What to do about a bug on one's own release. It follows from the family's state by plain logic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ingest.model import Bug
from ingest.references import change_name
from ingest.state import State, is_closed, is_no_bug, state_of
from ingest.versions import Stage, parse_version, read_version
from kb.results import Advice, FamilyCause, FamilyChange, FamilyWorkaround
from kb.results.matches import Action
from kb.store.family_releases import FamilyReleases
from kb.store.releases import is_released, is_reopened

Passage = FamilyCause | FamilyWorkaround

_QUOTED_CHARS = 320
_NAME_CHARS = 80
_MOST_RELEASES = 4

_ENDINGS = {
    "WONTFIX": "as won't fix",
    "CANTFIX": "as can't fix",
    "WORKSFORME": "because it could not be reproduced",
    "INSUFFICIENT_DATA": "for lack of information",
    "STALE": "for lack of activity",
}
_NEEDS_A_REPORT = ("WORKSFORME", "INSUFFICIENT_DATA", "STALE", "INCOMPLETE", "NORESPONSE", "NEEDSMOREINFO")
_OWN_LABEL = re.compile(r"(?i)^\W*(?:the |a )?work[ -]?around(?: is)?\W*?:[*_]*\s*")  # **Workaround:**
_END_OF_SENTENCE = re.compile(r"(?<=[.!?])\s|\n")


@dataclass(frozen=True)
class Fate:
    """How far a family has come with its fix, whoever asks."""

    bug: Bug
    """The master, or the bug itself where the master is not held."""
    releases: FamilyReleases

    @cached_property
    def state(self) -> State:
        return state_of(self.bug.status, self.bug.resolution)

    @cached_property
    def is_shipped(self) -> bool:
        """Whether some release is known or said to have the fix."""
        if self.releases.shipped:
            return True
        if self.releases.fixed_in or self.releases.is_reverted or self.releases.is_untagged:
            return False
        if self.state is State.UNKNOWN:
            has_a_fix = any(change.role == "fix" for change in self.bug.changes)
            return has_a_fix and is_closed(self.bug.status, self.bug.resolution)
        return self.state is not State.OPEN and any(map(is_released, self.releases.bugs))

    @property
    def is_unfixed(self) -> bool:
        """Whether it is a bug, and no build can have its fix."""
        if self.releases.fixed_in or self.is_shipped or is_no_bug(self.bug.resolution):
            return False
        if self.state is State.UNKNOWN:
            return not is_closed(self.bug.status, self.bug.resolution)
        return self.state is not State.DUPLICATE


@dataclass(frozen=True, kw_only=True)
class Situation:
    """One asker's release beside one family."""

    version: str | None
    has_fix: bool | None
    affected: bool | None
    releases: FamilyReleases
    """Those of the asker's product."""
    fate: Fate
    master: str
    proposed: list[FamilyChange]
    workarounds: list[FamilyWorkaround]
    reasons: list[FamilyCause]
    """Why it was declined, the best first."""

    @property
    def name(self) -> str:
        return _name(self.fate.bug)

    @property
    def yours(self) -> str:
        return _short(self.version or "")


def is_affected(
    version: str | None, has_fix: bool | None, releases: FamilyReleases, fate: Fate
) -> bool | None:
    """Whether that version has the bug. A bug without any fix is in every release from its report on."""
    if has_fix or releases.is_older_than_bug(version):
        return False
    if has_fix is False or (version and fate.is_unfixed and releases.is_reported_by(version)):
        return True
    return None


def advise(case: Situation) -> Advice:
    fate = case.fate
    if case.has_fix:
        step = f"File a new bug and mention {case.name}: {case.yours} should already have its fix."
        return _with_workaround(case, "file", step)
    if case.affected is False:
        return _advice(
            "file", f"File a new bug and mention {case.name}: {case.yours} is older than that bug."
        )
    if case.has_fix is False and (target := case.releases.upgrade_for(case.version or "")):
        return _upgrade(case, target)
    if case.has_fix is None and fate.is_shipped:
        return _check_version(case)
    is_given_up = fate.state is State.UNKNOWN and is_closed(fate.bug.status, fate.bug.resolution)
    if (fate.state is State.DECLINED or is_given_up) and not fate.releases.fixed_in:
        return _declined(case)
    step = f"Wait for the fix: {_progress(case)}."
    return _with_workaround(case, "wait", step if case.workarounds else f"{step} No workaround is known.")


def _upgrade(case: Situation, target: str) -> Advice:
    version = parse_version(target)
    is_stream = version and version.stage is Stage.STREAM
    step = f"Upgrade to {'the latest ' if is_stream else ''}{_short(target)}"
    is_in_line = case.releases.same_line(case.yours, target) or (version and version.is_date)
    if not is_in_line:
        step += ", as no release of your line is known to have the fix"
    return _with_workaround(case, "upgrade", f"{step}.", target)


def _check_version(case: Situation) -> Advice:
    if names := case.fate.releases.shipped:
        found = f"{case.name} is fixed in {_listed(names)}, but {_why_unknown(case)}"
    else:
        day = f" on {case.fate.bug.closed.date()}" if case.fate.bug.closed else ""
        found = f"{case.name} was closed as fixed{day}, but names no release that has the fix"
    branches = "If yours is older than the fix, upgrade. If it is not, file a new bug and mention this one."
    return _with_workaround(case, "check_version", f"Check your release: {found}. {branches}")


def _why_unknown(case: Situation) -> str:
    releases = case.releases
    if not case.version:
        return "no version was given"
    if releases is not case.fate.releases:
        return f"{case.yours} is another product's version"
    if read_version(case.version, releases.products) is None:
        return f'"{case.yours}" is no version number'
    if releases.is_reverted:
        return "the fix was reverted, and it is not known which releases lost it"
    lines = {releases.same_line(case.version, name) for name in releases.shipped}
    if True in lines:
        return f"the name {case.yours} does not tell whether it came before or after the fix"
    if False in lines:
        return f"nothing says whether the line of {case.yours} got the fix"
    return f"{case.yours} is numbered in another way"


def _declined(case: Situation) -> Advice:
    resolution = case.fate.bug.resolution
    if is_no_bug(resolution):
        how = " as not a bug"
    elif resolution:
        how = " " + _ENDINGS.get(resolution, f"as {_short(resolution)}")
    else:
        how = ", and does not say how it ended"
    step = f"Expect no fix: {case.name} was closed{how}."
    if resolution in _NEEDS_A_REPORT:
        step += " Your details may reopen it."
    if case.workarounds:
        return _quoting(_advice("declined", step), "Instead", case.workarounds)
    return _quoting(_advice("declined", step), "Its thread says", case.reasons)


def _progress(case: Situation) -> str:
    """Where the fix stands."""
    bug = case.fate.bug
    releases = case.fate.releases
    if case.fate.state is State.DUPLICATE:
        if case.master == bug.key:
            return f"{case.name} is a duplicate of a bug that is not known here"
        return f"{case.name} is a duplicate of {_short(case.master)}, which is not held, so look there"
    if is_reopened(bug):
        return f"{case.name} was reopened"
    if releases.is_reverted:
        return f"that of {case.name} was reverted"
    planned = [name for name in releases.fixed_in if name not in releases.shipped] or bug.target_releases
    plan = f"; it is planned for {_listed(planned)}" if planned else ""
    if releases.shipped:
        return f"{case.name} is fixed in {_listed(releases.shipped)}, but in no release after {case.yours}"
    if case.fate.state is State.FIXED or releases.fixed_in:
        return f"{case.name} is fixed, but the fix has not shipped{plan}"
    state = "is open" if bug.status else "is not known to be fixed"
    if case.proposed and not case.proposed[0].private:
        return f"{case.name} {state}, and {_short(change_name(case.proposed[0].url))} is proposed{plan}"
    return f"{case.name} {state}{plan}"


def _advice(action: Action, step: str, release: str | None = None) -> Advice:
    return Advice(action, release, step, step=step)


def _with_workaround(case: Situation, action: Action, step: str, release: str | None = None) -> Advice:
    return _quoting(_advice(action, step, release), "Until then", case.workarounds)


def _quoting(advice: Advice, lead_in: str, passages: Sequence[Passage]) -> Advice:
    """People pass advice on, so a public passage goes before a better one that is private."""
    passage = min(passages, key=lambda one: one.private, default=None)
    if passage is None:
        return advice
    if quote := _opening(_OWN_LABEL.sub("", passage.text).strip()):
        return advice.quoting(lead_in, quote, private=passage.private)
    if isinstance(passage, FamilyWorkaround):
        return advice.quoting(lead_in, f"see the workaround in {passage.bug}.", private=passage.private)
    return advice


def _opening(text: str) -> str:
    """As many whole sentences or lines as fit. Half a command could do harm."""
    if len(text) <= _QUOTED_CHARS:
        return text
    ends = [found.start() for found in _END_OF_SENTENCE.finditer(text, 0, _QUOTED_CHARS)]
    opening = text[: max(ends, default=0)].rstrip()
    return f"{opening} […]" if opening else ""


def _name(bug: Bug) -> str:
    return f"bug {_short(bug.id)}" if bug.id else f"the report {_short(bug.key)}"


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_RELEASES
    return ", ".join(map(_short, names[:_MOST_RELEASES])) + (f" and {more} more" if more > 0 else "")


def _short(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _NAME_CHARS else f"{name[: _NAME_CHARS - 1]}…"
