"""What a copy says of privacy, applied to that copy and to the stored bug before the two are merged.

Three rules hold, in whichever order the copies come:

- What the newest copy calls private is removed or, with `include_private`, marked.
- What is missing from a whole thread that a sync has fetched is removed. An export may just be partial.
- What was stored as private stays, until a sync prunes it.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TypeVar

from ingest.model import Attachment, Bug, Comment, iso_time
from kb.intake.merge import is_dated_before, last_activity
from kb.store.privacy import WHOLE_BUG, Withheld

Part = TypeVar("Part", Comment, Attachment)

RESTRICTED = "restricted bugs"
_DESCRIPTION = "description"


@dataclass(frozen=True)
class ScreeningTerms:
    """Where the copies come from, and what the user asked to keep or remove."""

    include_private: bool = False
    is_live: bool = False
    """The copies were fetched from the tracker just now."""
    is_callers: bool = False
    prune: bool = False


@dataclass
class Screening:
    """Screens the copies of one bug in turn, and counts what it leaves out and removes."""

    terms: ScreeningTerms
    withheld: Withheld
    left_out: Counter[str] = field(default_factory=Counter)
    """What the copies held and may not be stored, by reason."""
    removed: Counter[str] = field(default_factory=Counter)
    """What was stored and has to go, by reason."""
    has_erased: bool = False
    """Whether stored text has gone, if only by an edit: people edit a post to take a secret out."""

    def screen(self, stored: Bug | None, copy: Bug) -> tuple[Bug | None, Bug | None]:
        """What may be kept of the stored bug and of the copy. None means that nothing may."""
        self._learn_of_bug(stored, copy)
        is_withheld = WHOLE_BUG in self.withheld
        is_kept_on_purpose = bool(stored and stored.private and not self.terms.prune)
        if self.terms.include_private and is_withheld:
            stored = stored and replace(stored, private=True)
            copy = replace(copy, private=True)
        elif not self.terms.include_private and (copy.private or (is_withheld and not is_kept_on_purpose)):
            self.left_out[RESTRICTED] += 1
            if stored and is_withheld and not is_kept_on_purpose:
                self.removed[RESTRICTED] += 1
                self.has_erased = True
                return None, None
            return stored, None
        if not (self.withheld or _has_private_parts(copy) or _may_change_parts(stored, self.terms)):
            return stored, copy
        self._learn_of_parts(stored, copy)
        return stored and self._screen_stored(stored, copy), self._screen_copy(copy)

    def _learn_of_bug(self, stored: Bug | None, copy: Bug) -> None:
        if not copy.private:
            self._release([WHOLE_BUG], copy, "private")
        # A newer row of a list says nothing of privacy, and so does not outdate a copy that does.
        elif _is_current(copy, stored) or (stored and "private" not in stored.complete):
            self._withhold([WHOLE_BUG], copy, stored)

    def _learn_of_parts(self, stored: Bug | None, copy: Bug) -> None:
        for kind, parts in (("comments", _thread(copy)), ("attachments", copy.attachments)):
            public = _all_names(part for part in parts if not part.private)
            private = _all_names(part for part in parts if part.private) - public
            if kind not in copy.complete:  # A public part that the copy lacks may share the time or name.
                private = {name for name in private if not name.startswith(("time:", "name:"))}
            self._release(public, copy, kind)
            if _is_current(copy, stored):
                self._withhold(private, copy, stored)

    def _withhold(self, names: Iterable[str], copy: Bug, stored: Bug | None) -> None:
        times = [last_activity(bug) for bug in (copy, stored) if bug]
        since = max(filter(None, times), default=datetime.now(UTC).replace(microsecond=0))
        for name in names:
            self.withheld[name] = max(since, self.withheld.get(name, since))

    def _release(self, names: Iterable[str], copy: Bug, kind: str) -> None:
        for name in self.withheld.keys() & names:
            if self._has_last_word(copy, kind, self.withheld[name]):
                del self.withheld[name]

    def _has_last_word(self, copy: Bug, kind: str, since: datetime | None) -> bool:
        """Whether a copy that shows something as public outranks an earlier word that it is private."""
        if self.terms.is_live:
            return True
        theirs = last_activity(copy)
        if self.terms.is_callers:
            return not (theirs and since and theirs < since)
        return kind in copy.complete and bool(theirs and since and theirs > since)

    def _is_withheld(self, part: Comment | Attachment) -> bool:
        return not self.withheld.keys().isdisjoint(_names(part))

    def _screen_copy(self, copy: Bug) -> Bug:
        thread = self._admitted(_thread(copy), "private comments")
        attachments = self._admitted(copy.attachments, "private attachments")
        return _with_thread(replace(copy, attachments=attachments), thread)

    def _admitted(self, parts: Sequence[Part], reason: str) -> list[Part]:
        parts = [replace(part, private=True) if self._is_withheld(part) else part for part in parts]
        if self.terms.include_private:
            return parts
        self.left_out.update(reason for part in parts if part.private)
        return [part for part in parts if not part.private]

    def _screen_stored(self, stored: Bug, copy: Bug) -> Bug:
        before = _thread(stored)
        thread = self._kept(before, _thread(copy), "comments", stored, copy)
        # On GitHub and GitLab, an attachment is an upload that the text links to, and shares its fate.
        for file in stored.attachments:
            if _is_linked(file, before) and not _is_linked(file, thread):
                self._withhold([_name(file)], copy, stored)
        attachments = self._kept(stored.attachments, copy.attachments, "attachments", stored, copy)
        return _with_thread(replace(stored, attachments=attachments), thread)

    def _kept(
        self, held: Sequence[Part], shown: Sequence[Part], kind: str, stored: Bug, copy: Bug
    ) -> list[Part]:
        """The held parts of one kind that stay, each marked as the copy now says."""
        is_whole = self.terms.is_live and kind in copy.complete and _is_current(copy, stored)
        may_publish = self._has_last_word(copy, kind, last_activity(stored))
        public = {_name(part) for part in shown if not part.private}
        present = {_name(part) for part in shown}
        # A part of the copy that is not held may be a held one that was edited.
        held_names = {_name(part) for part in held}
        edited = _all_names(part for part in shown if _name(part) not in held_names)
        kept = []
        for part in held:
            is_withheld = self._is_withheld(part)
            is_missing = is_whole and _name(part) not in present
            if part.private and may_publish and _name(part) in public and not is_withheld:
                kept.append(replace(part, private=False))
            elif part.private:
                if self.terms.prune and (is_missing or not self.terms.include_private):
                    self.removed[f"private {kind}"] += 1
                else:
                    kept.append(part)
            elif is_withheld and self.terms.include_private and not is_missing:
                kept.append(replace(part, private=True))
            elif is_withheld:
                self.removed[f"private {kind}"] += 1
            elif not is_missing:
                kept.append(part)
            elif edited.isdisjoint(_names(part)):
                self._withhold(_names(part) - _all_names(shown), copy, stored)
                self.removed[f"{kind} that the tracker no longer shows"] += 1
        self.has_erased |= len(kept) < len(held)
        return kept


def _is_current(copy: Bug, stored: Bug | None) -> bool:
    """Making something private need not change a bug's time, so only an earlier time makes a copy old."""
    return stored is None or not is_dated_before(copy, stored)


def _has_private_parts(bug: Bug) -> bool:
    return any(comment.private for comment in bug.comments) or any(file.private for file in bug.attachments)


def _may_change_parts(stored: Bug | None, terms: ScreeningTerms) -> bool:
    return stored is not None and (terms.is_live or _has_private_parts(stored))


def _thread(bug: Bug) -> list[Comment]:
    """The comments, after the description as comment 0. A private description is stored so too."""
    return [Comment(bug.description, number=0), *bug.comments] if bug.description else list(bug.comments)


def _with_thread(bug: Bug, thread: list[Comment]) -> Bug:
    if thread and thread[0].number == 0 and not thread[0].private and thread[0].text:
        return replace(bug, description=thread[0].text, comments=thread[1:])
    return replace(bug, description=None if bug.description else bug.description, comments=thread)


def _is_linked(file: Attachment, thread: Sequence[Comment]) -> bool:
    links = f"/files/{file.id}/", f"/uploads/{file.id}/"
    return any(link in comment.text for comment in thread if not comment.private for link in links)


def _name(part: Comment | Attachment) -> str:
    """A name that is the same in every copy, as long as the part is not edited."""
    if isinstance(part, Attachment):
        return f"file:{part.id or _hash(part.name)}"
    # Many comments are empty, such as those that only go with a change of status.
    return f"text:{_hash(part.text.strip() or str(part.created))}"


def _names(part: Comment | Attachment) -> set[str]:
    """The part's name, and those that outlast an edit or another format's spelling."""
    names = {_name(part)}
    if isinstance(part, Attachment):
        names.add(f"name:{_hash(part.name)}")
    elif part.number == 0:
        names.add(_DESCRIPTION)
    elif part.created:
        names.add(f"time:{iso_time(part.created)}")
    return names


def _all_names(parts: Iterable[Comment | Attachment]) -> set[str]:
    return {name for part in parts for name in _names(part)}


def _hash(text: str) -> str:
    """The hash ignores how the text is wrapped, and is just long enough to tell one bug's parts apart."""
    return hashlib.blake2b("".join(text.split()).encode(), digest_size=4).hexdigest()
