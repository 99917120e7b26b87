"""Which bugs the bot may offer for an issue, and what it may say of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

from kb import Bug, InputError, KnowledgeBase, Match, Private
from kb.agent import DEFAULT_THRESHOLD
from kb.live_issues import have_same_readers, linked_keys

_MOST_OFFERED, _CONSIDERED = 3, 5
_DISCOUNT = 0.85
_OLD, _SHORT_CHARS = timedelta(30), 200
_BEFORE_A_NUMBER = r"(?:#|(?:bug|issue|ticket|bz|gh)[ #:-]{0,3})"
"""Looser than a link needs to be, since a doubt is reason enough to stay quiet."""

Reread = Callable[[Bug], Private]
"""Asks the tracker what has become private of a held bug."""


@dataclass(frozen=True)
class Policy:
    threshold: float = DEFAULT_THRESHOLD
    other_trackers: bool = False
    include_private: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise InputError(f"the threshold is a confidence from 0 to 1, not {self.threshold}")


def as_filed(issue: Bug) -> Bug:
    """Without what people added later."""
    names = ("tracker", "id", "url", "title", "description", "product", "components", "versions", "created")
    return Bug(**{name: getattr(issue, name) for name in names}, reporter=issue.reporter)


def offers(base: KnowledgeBase, issue: Bug, policy: Policy, reread: Reread | None = None) -> list[Match]:
    """The matches that may be offered, the best first."""
    answer = base.lookup(
        issue.description or "",
        title=issue.title or "",
        product=issue.product,
        component=next(iter(issue.components), None),
        version=next(iter(issue.versions), None),
        before=issue.created,
        exclude=issue.key,
        limit=_CONSIDERED,
    )
    found: list[Match] = []
    for match in answer.matches:
        if _is_sibling(issue, match.bug) or _is_long_shot(issue, match.bug):
            match = replace(match, confidence=round(match.confidence * _DISCOUNT, 4))
        if match.confidence >= policy.threshold and match.verdict != "generic":
            family = base.family(match.bug.key)
            if len(found) == _MOST_OFFERED or _is_linked(issue, family, match):
                continue
            allowed = {bug.key for bug in family if _may_name(bug, issue, policy)}
            unnamed = Private(bugs=frozenset({match.master, *match.family} - allowed))
            if told := _told_in_public(base, match, issue, unnamed, policy, reread):
                found.append(told)
    return found


def _is_sibling(issue: Bug, bug: Bug) -> bool:
    """Whoever files a bug like their own mostly means another one, unless they sent one report twice."""
    if not issue.reporter or issue.reporter != bug.reporter:
        return False
    ours, theirs = (set(re.findall(r"\w+", (each.title or "").casefold())) for each in (issue, bug))
    return ours != theirs or _is_older(bug, issue, by=timedelta(1))


def _is_long_shot(issue: Bug, bug: Bug) -> bool:
    """An old bug's symptom often has a new cause, and a few words fit many bugs."""
    return _is_older(bug, issue, by=_OLD) or len(issue.description or "") < _SHORT_CHARS


def _is_older(bug: Bug, issue: Bug, *, by: timedelta) -> bool:
    return bool(issue.created and bug.created and issue.created - bug.created > by)


def _may_name(bug: Bug, issue: Bug, policy: Policy) -> bool:
    if not (have_same_readers(bug, issue) or policy.other_trackers):
        return False
    if bug.key == issue.key or (bug.url and bug.url == issue.url):
        return False
    if bug.created and issue.created:
        return bug.created < issue.created
    # Without dates only the numbers of one tracker tell the order.
    ours, theirs = (re.fullmatch(r"(.*?)(\d{1,18})", f"{each.key}") for each in (issue, bug))
    return bool(ours and theirs and ours[1] == theirs[1] and int(theirs[2]) < int(ours[2]))


def _is_linked(issue: Bug, family: list[Bug], match: Match) -> bool:
    """Whether the issue already names any bug of the family."""
    others = [bug for bug in family if bug.key != issue.key]
    keys = {*match.family, *(bug.key for bug in others)} - {issue.key}
    if keys & linked_keys(issue):
        return True
    names = [re.escape(name) for bug in others for name in (bug.url, *bug.aliases) if name]
    ids = [bug.id for bug in others if bug.id and bug.tracker == issue.tracker]
    names += [_BEFORE_A_NUMBER + name if name.isdigit() else re.escape(name) for name in ids]
    text = "\n".join((issue.title or "", *issue.thread()))
    return any(re.search(rf"(?<!\w){name}(?!\w)", text, re.IGNORECASE) for name in names)


def _told_in_public(
    base: KnowledgeBase, match: Match, issue: Bug, private: Private, policy: Policy, reread: Reread | None
) -> Match | None:
    """A match speaks for its whole family. The bot quotes only the members, and comments, that it may."""
    version = next(iter(issue.versions), None)
    checked: set[str] = set()
    while told := base.retell(
        match, version=version, product=issue.product, without=private, include_private=policy.include_private
    ):
        unchecked = _quoted(base, told) - checked if reread else ()
        if not (reread and unchecked):
            break
        # What is left out may bring another member's facts forward, which are then checked in turn.
        for key in sorted(unchecked):
            bug = base.get(key)
            private |= reread(bug) if bug else Private(bugs=frozenset([key]))
            checked.add(key)
    return told


def _quoted(base: KnowledgeBase, match: Match) -> set[str]:
    """The members that the match says anything of."""
    lists = (items for items in vars(match).values() if isinstance(items, list))
    keys = {getattr(item, "key", None) or getattr(item, "bug", None) for items in lists for item in items}
    return {
        bug.key
        for bug in base.family(match.bug.key)
        if bug.key in match.family
        and (bug.key in {*keys, match.bug.key, match.master} or bug.resolution != "DUPLICATE" or bug.fixed_in)
    }
