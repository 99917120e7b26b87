"""Two copies of one bug into one: a newer copy updates, and a poorer or older one erases nothing."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any

from ingest.fields import kind_of
from ingest.model import LIST_FIELDS, Attachment, Bug, Change, Comment, Field, Link
from ingest.state import is_plainly_open

_SCALAR_FIELDS = (
    *("url", "title", "product", "status", "resolution", "severity", "priority"),
    *("reporter", "assignee", "qa_contact", "closed", "internal_id"),
)
_UNTIL_REOPENED = frozenset({"resolution", "closed", "duplicate_of"})
_TWIN_REACH = 1000
_STATE_ORDER = (None, "unmerged", "merged", "reverted")


def is_newer(incoming: Bug, stored: Bug) -> bool:
    """By the last sign of life in each; where that does not tell, the fuller thread or the later arrival."""
    theirs, ours = last_activity(incoming), last_activity(stored)
    if theirs and ours and theirs != ours:
        return theirs > ours
    if ours and not theirs:
        return len(incoming.comments) > len(stored.comments)
    if theirs and not ours and incoming.description is None:
        return True
    return len(incoming.comments) >= len(stored.comments) and not _is_poorer(incoming, stored)


def is_another_bug(incoming: Bug, stored: Bug) -> bool:
    """Exports of two trackers that name neither share their numbers.

    A bug may get another title. But its filing time never changes, and where that is not known, another
    product as well makes it another bug.
    """
    if not _differ(incoming.title, stored.title):
        return False
    if incoming.description and stored.description and not _differ(incoming.description, stored.description):
        return False
    if incoming.created and stored.created:
        days_apart = abs(incoming.created - stored.created).days
        if days_apart != 1:  # One day may be a time zone and a date without its time.
            return days_apart > 1
    return _differ(incoming.product, stored.product)


def _differ(one: str | None, other: str | None) -> bool:
    """Whether both are stated, and in other words."""
    return bool(one and other and _squeezed(one).casefold() != _squeezed(other).casefold())


def is_dated_before(incoming: Bug, stored: Bug) -> bool:
    theirs, ours = incoming.updated, stored.updated
    return bool(theirs and ours and theirs < ours)


def merge(stored: Bug, incoming: Bug, *, newer: bool) -> Bug:
    """Both are as their sources state them, without extracted facts."""
    winner, loser = (incoming, stored) if newer else (stored, incoming)
    complete = winner.complete
    if _was_reopened(winner, loser):
        complete |= _UNTIL_REOPENED
    values: dict[str, Any] = {}
    for name in _SCALAR_FIELDS:
        value = getattr(winner, name)
        values[name] = value if value is not None or name in complete else getattr(loser, name)
    for name in LIST_FIELDS:
        ours, theirs = getattr(winner, name), getattr(loser, name)
        values[name] = ours if name in complete or not set(ours) < set(theirs) else theirs
    links = _merge_links(winner.links, loser.links, complete)
    return replace(
        stored,
        **values,
        private=winner.private or (loser.private and "private" not in complete),
        created=_creation(winner, loser),
        updated=max(filter(None, (stored.updated, incoming.updated)), default=None),
        description=_fuller(winner.description, loser.description),
        comments=_merge_comments(stored.comments, incoming.comments, newer),
        attachments=_merge_attachments(stored.attachments, incoming.attachments),
        links=stored.links if set(links) == set(stored.links) else links,
        changes=_merge_changes(stored.changes, incoming.changes, newer),
        workarounds=list(dict.fromkeys((*stored.workarounds, *incoming.workarounds))),
        causes=list(dict.fromkeys((*stored.causes, *incoming.causes))),
        fields=_merge_fields(winner, loser),
        complete=complete | loser.complete,
    )


def last_activity(bug: Bug) -> datetime | None:
    times = (bug.updated, bug.closed, *(comment.created for comment in bug.comments))
    return max(filter(None, times), default=None)


def _is_poorer(bug: Bug, other: Bug) -> bool:
    return bug.description is None and other.description is not None


def _was_reopened(winner: Bug, loser: Bug) -> bool:
    """Only a status that is plainly open says so: a list without resolutions may call a bug "Fixed"."""
    is_open = winner.status != loser.status and is_plainly_open(winner.status)
    return is_open and winner.resolution is None and loser.resolution is not None


def _creation(winner: Bug, loser: Bug) -> datetime | None:
    """Lists give times without seconds or a zone, so their word counts for less."""
    if winner.created is None or loser.created is None:
        return winner.created or loser.created
    coarser = winner.created in (
        loser.created.replace(second=0),
        loser.created.replace(hour=0, minute=0, second=0),
    )
    return loser.created if coarser or _is_poorer(winner, loser) else winner.created


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _fuller(preferred: str | None, other: str | None) -> str | None:
    """The preferred text, unless it is only the other with its line breaks lost or its end cut off."""
    if not preferred or not other or preferred == other:
        return preferred or other or preferred
    ours, theirs = _squeezed(preferred), _squeezed(other)
    if ours == theirs:
        return other if other.strip().count("\n") > preferred.strip().count("\n") else preferred
    stem = ours.rstrip(".…")
    cut_off = ours.endswith(("...", "…")) and theirs.startswith(stem)
    return other if cut_off else preferred


def _merge_comments(stored: Sequence[Comment], incoming: Sequence[Comment], newer: bool) -> list[Comment]:
    merged = list(stored)
    # The same comment has the same words; or, once edited, the same time.
    words = [_squeezed(comment.text) for comment in incoming]
    by_text: dict[str, deque[int]] = {text: deque() for text in words}
    by_time: dict[datetime | None, deque[int]] = defaultdict(deque)
    for place, comment in enumerate(stored):
        by_text.get(_squeezed(comment.text), by_time[comment.created]).append(place)
    by_time.pop(None, None)
    for comment, text in zip(incoming, words, strict=True):
        twin = _take_twin(by_text[text], stored, comment)
        edited = twin is None
        if edited:
            twin = _take_twin(by_time[comment.created], stored, comment)
        if twin is None:
            merged.append(comment)
            continue
        old = stored[twin]
        first, second = (comment, old) if newer and edited else (old, comment)
        merged[twin] = Comment(
            _fuller(first.text, second.text) or "",
            old.author or comment.author,
            old.created or comment.created,
            comment.number if old.number is None else old.number,
            first.private,
        )
    if len(merged) == len(stored):
        return merged
    if all(comment.created for comment in merged):
        return sorted(merged, key=lambda comment: comment.created or datetime.min)
    if all(comment.number is not None for comment in merged):
        return sorted(merged, key=lambda comment: comment.number or 0)
    return merged


def _take_twin(places: deque[int], stored: Sequence[Comment], comment: Comment) -> int | None:
    """Both threads are in order of time, so a twin is near the front, even among a bot's thousands."""
    twin = next((p for p in islice(places, _TWIN_REACH) if not _told_apart(stored[p], comment)), None)
    if twin is not None:
        places.remove(twin)
    return twin


def _told_apart(one: Comment, other: Comment) -> bool:
    """Two people can each write "+1" or "Verified"."""
    if not (one.created and other.created) or one.created == other.created:
        return False
    if one.number is not None and other.number is not None:
        return one.number != other.number
    return abs(one.created - other.created).days >= 1  # Less may be a time zone that one copy left out.


def _merge_attachments(stored: Sequence[Attachment], incoming: Sequence[Attachment]) -> list[Attachment]:
    merged = list(stored)
    by_id = {old.id: place for place, old in enumerate(stored) if old.id}
    by_name = {old.name: place for place, old in enumerate(stored)}
    unnumbered = {old.name: place for place, old in enumerate(stored) if not old.id}
    for new in incoming:
        place = by_id.get(new.id, unnumbered.get(new.name)) if new.id else by_name.get(new.name)
        if place is None:
            merged.append(new)
        else:
            old = merged[place]
            signatures = new.signatures or old.signatures
            merged[place] = replace(
                old, id=old.id or new.id, text=old.text or new.text, signatures=signatures
            )
            if new.id:
                unnumbered.pop(new.name, None)
    return merged


def _merge_fields(winner: Bug, loser: Bug) -> list[Field]:
    """A copy that has a kind of field, filled or not, has the last word on it."""
    stated = winner.complete | {kind_of(field.name) for field in winner.fields}
    return [*winner.fields, *(field for field in loser.fields if kind_of(field.name) not in stated)]


def _merge_links(winner: Sequence[Link], loser: Sequence[Link], complete: frozenset[str]) -> list[Link]:
    # A bug is a duplicate of one other, so naming that one says it in full.
    closed = complete | {link.kind for link in winner if link.kind == "duplicate_of"}
    links = {(link.kind, link.target): link for link in winner}
    for link in loser:
        if link.kind not in closed:
            links.setdefault((link.kind, link.target), link)
    return list(links.values())


def _merge_changes(stored: Sequence[Change], incoming: Sequence[Change], newer: bool) -> list[Change]:
    """A change only moves on, from unmerged to merged to reverted, unless a clone shows it restored."""
    changes = list(stored)
    places = {name: place for place, change in enumerate(stored) for name in change.ids}
    for new in incoming:
        place = min(places.get(name, len(changes)) for name in new.ids)
        places |= dict.fromkeys(new.ids, place)
        if place == len(changes):
            changes.append(new)
        old = changes[place]
        progress = _STATE_ORDER.index(new.state) - _STATE_ORDER.index(old.state)
        restored = old.state == "reverted" and new.state == "merged" and bool(new.release or new.clone)
        restated = newer and (new.role, new.proposed) != (old.role, old.proposed)
        if progress > 0 or restored or (progress == 0 and restated):
            changes[place] = new if "://" in new.url else replace(new, url=old.url)
        elif progress == 0:
            changes[place] = replace(
                old, release=new.release or old.release, revision=new.revision or old.revision
            )
        # Only a clone knows where a change is in force, and its latest reading has the last word.
        if read := next((one for one in (new, old) if one.clone), None):
            changes[place] = replace(changes[place], release=read.release, clone=read.clone, spans=read.spans)
    return changes
