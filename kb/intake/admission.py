"""What may be stored and under which name, whether a reader gave the bug or a program built it."""

import re
from dataclasses import fields, replace
from typing import Any, get_args

from ingest import limits, model
from ingest.errors import InputError, LimitError
from ingest.facts import strip_facts
from ingest.keys import LOCAL, host_of, make_key, split_key
from ingest.model import (
    LIST_FIELDS,
    TIME_FIELDS,
    Attachment,
    Bug,
    Cause,
    Change,
    Comment,
    Field,
    Inference,
    Link,
    Workaround,
)
from ingest.redact import redact_bug
from ingest.references import key_from_url
from kb.store import copies, reading
from kb.store.corrections import BY_CORRECTION, Corrections
from kb.store.database import Connection

# A key that can hold no secret, such as "bugs.example.com:7" or "jira.example.com:WIDGET-12".
_PLAIN_KEY = re.compile(r"[\w./:-]+:(?:[A-Z]{1,20}-)?\d+", re.ASCII)

_ITEM_TYPES: dict[str, type] = {
    **dict.fromkeys(LIST_FIELDS, str),
    "comments": Comment,
    "attachments": Attachment,
    "links": Link,
    "changes": Change,
    "workarounds": Workaround,
    "causes": Cause,
    "fields": Field,
    "inferred": Inference,
}
_FIELD_TYPES: dict[str, Any] = {"str": str, "str | None": str | None, "int | None": int | None}
_CHOICES = {"LinkKind": get_args(model.LinkKind), "Role": get_args(model.Role)}
_CHOICES["ChangeState | None"] = (*get_args(model.ChangeState), None)


def tracker_name(given: str) -> str:
    """A tracker as a person names it: a word, a host, or an address."""
    name = given.strip()
    if "://" in name and (host := host_of(name)):
        repository = name.split("/")[3:5] if host == "github.com" else []
        return "/".join((host, *filter(None, repository))).lower()
    if not name or not name.isprintable():
        raise InputError(f"{given!r} cannot name a tracker; use a word or a host, such as bugs.example.com")
    return name.lower() if "." in name else name


def storage_key(bug: Bug) -> str:
    """The key as it will be once the bug is redacted, which matters where text stands in for an id."""
    if bug.id and _PLAIN_KEY.fullmatch(bug.key):
        return bug.key
    naming_parts = Bug(tracker=bug.tracker, id=bug.id, title=bug.title, description=bug.description)
    return redact_bug(naming_parts)[0].key


def in_whole_seconds(bug: Bug) -> Bug:
    """Times are stored so, and a copy must compare equal to what was stored of it."""
    changes: dict[str, Any] = {
        name: time.replace(microsecond=0)
        for name in TIME_FIELDS
        if (time := getattr(bug, name)) and time.microsecond
    }
    if any(comment.created and comment.created.microsecond for comment in bug.comments):
        changes["comments"] = [
            replace(comment, created=comment.created and comment.created.replace(microsecond=0))
            for comment in bug.comments
        ]
    return replace(bug, **changes) if changes else bug


def check_record(bug: Bug) -> None:
    """Refuses a bug that cannot be stored, whichever reader gave it."""
    if bug.id is None and not (bug.title or "").strip() and not (bug.description or "").strip():
        raise InputError("a bug needs an id, a title or a description")
    if bug.id and ":" in bug.id:
        raise InputError(f"the id {bug.id!r} holds a colon, which separates the tracker from the id")
    if any(comment.number is not None and abs(comment.number) >= 2**63 for comment in bug.comments):
        raise InputError("a comment's number is too large")


def from_caller(connection: Connection, bug: Bug) -> Bug:
    """The bug as a reader would have given it: checked, and without what the base works out by itself."""
    if not isinstance(bug, Bug):
        raise InputError(f"expected a Bug, not {type(bug).__name__}")
    tracker = bug.tracker or LOCAL
    given: Any = bug  # What a caller passed need not be what the annotations say.
    bug = replace(
        bug,
        tracker=tracker_name(tracker) if isinstance(tracker, str) else tracker,
        comments=[Comment(item) if isinstance(item, str) else item for item in given.comments],
        workarounds=[Workaround(item) if isinstance(item, str) else item for item in given.workarounds],
        causes=[Cause(item) if isinstance(item, str) else item for item in given.causes],
        signatures=(),
    )
    _check(bug)
    shown = _shown(connection, bug)
    # Extraction says where it found a workaround, so one that stands nowhere is the caller's own.
    own = [replace(w, inferred=False) if w.comment is None else w for w in bug.workarounds if w not in shown]
    causes = [replace(c, inferred=False) if c.comment is None else c for c in bug.causes if c not in shown]
    links = [_with_full_target(link, bug.tracker) for link in bug.links if _is_stated(link, shown)]
    changes = [change for change in bug.changes if _is_stated(change, shown)]
    return strip_facts(replace(bug, workarounds=own, causes=causes, links=links, changes=changes))


def _check(bug: Bug) -> None:
    _check_fields(bug)
    for name, wanted in _ITEM_TYPES.items():
        for item in getattr(bug, name):
            if not isinstance(item, wanted):
                raise InputError(
                    f"each of a bug's {name} must be a {wanted.__name__}, not {type(item).__name__}"
                )
            if wanted is not str:
                _check_fields(item)
    if sum(map(len, bug.thread())) > limits.RECORD_BYTES:
        raise LimitError(f"the bug's text is over the limit of {limits.RECORD_BYTES // limits.MB} MB")
    check_record(bug)


def _check_fields(record: Any) -> None:
    for spec in fields(record):
        value = getattr(record, spec.name)
        name = f"{type(record).__name__}.{spec.name}"
        if not isinstance(value, _FIELD_TYPES.get(str(spec.type), object)):
            raise InputError(f"{name} must be {spec.type}, not {type(value).__name__}")
        if value not in (choices := _CHOICES.get(str(spec.type), (value,))):
            raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


def _shown(connection: Connection, bug: Bug) -> set[object]:
    """What `get` gives for this bug, and so says nothing new."""
    key = Corrections(connection).key(bug.key).encode(errors="replace").decode()
    ids = [bug_id for bug_id, _ in copies.revisions(connection, [key]).values()]
    held = reading.load(connection, ids, comments=False)
    return {
        item for old in held.values() for item in (*old.links, *old.changes, *old.workarounds, *old.causes)
    }


def _is_stated(item: Link | Change, shown: set[object]) -> bool:
    return item not in shown and item.evidence != BY_CORRECTION


def _with_full_target(link: Link, tracker: str) -> Link:
    if "://" not in link.target:
        return link if split_key(link.target)[0] else replace(link, target=make_key(tracker, link.target))
    if key := key_from_url(link.target):
        return replace(link, target=key)
    raise InputError(
        "a link's target must be a bug's key, its id, or its address on Bugzilla, Jira or GitHub"
    )
