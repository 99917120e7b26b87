"""The one place that decides which of the stored text, and of the facts found in it, is private.

It also remembers what has been withheld, so that an older copy cannot bring it back. A withheld part is
named by a short hash or by its time, and none of its text is kept.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from sqlite3 import Connection
from typing import Any

from ingest.model import LIST_FIELDS, Attachment, Bug, Comment, Inference, iso_time
from kb.store.sql import IN_LIST, as_list, column, tables_of

WHOLE_BUG = "bug"

Withheld = dict[str, datetime]
"""By the name of a part, the time of the latest copy that showed it to be private."""


@dataclass(frozen=True)
class Private:
    """Whole bugs by key, and parts of other bugs: posts by their place in the thread, and files by name."""

    bugs: frozenset[str] = frozenset()
    posts: frozenset[tuple[str, int]] = frozenset()
    files: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def of(cls, bug: Bug) -> "Private":
        """What is private of a bug, which must have been read with its comments."""
        return cls(
            bugs=frozenset([bug.key] if bug.private else []),
            posts=frozenset((bug.key, place) for place, post in enumerate(bug.comments, 1) if post.private),
            files=frozenset((bug.key, file.name) for file in bug.attachments if file.private),
        )

    def __bool__(self) -> bool:
        return bool(self.bugs or self.posts or self.files)

    def __or__(self, other: "Private") -> "Private":
        return Private(self.bugs | other.bugs, self.posts | other.posts, self.files | other.files)

    def covers(self, key: str, item: object) -> bool:
        """Whether an item of that bug stands in private text.

        Every record that is found in text says where, as its `comment` or `file`. So a new kind of fact
        needs no entry here.
        """
        file = item.name if isinstance(item, Attachment) else getattr(item, "file", None)
        return (
            key in self.bugs
            or (key, getattr(item, "comment", None)) in self.posts
            or (key, file) in self.files
        )

    def without(self, bug: Bug) -> Bug:
        """The bug without its private parts, and without what was found in them. Posts keep their places."""
        key = bug.key
        public: dict[str, Any] = {
            name: [item for item in items if not self.covers(key, item)]
            for name, items in vars(bug).items()
            if isinstance(items, tuple)
        }
        for fact in bug.inferred:
            if self.covers(key, fact):
                _drop_value(public, bug, fact)
        public["comments"] = [
            Comment("", private=True) if (key, place) in self.posts else comment
            for place, comment in enumerate(bug.comments, 1)
        ]
        if (key, 0) in self.posts:
            public["description"] = None
        return replace(bug, **public)


def _drop_value(public: dict[str, Any], bug: Bug, fact: Inference) -> None:
    if fact.field in LIST_FIELDS:
        public[fact.field] = [value for value in public[fact.field] if value != fact.value]
    elif getattr(bug, fact.field, None) == fact.value:
        public[fact.field] = None


def load(connection: Connection, keys: Iterable[str]) -> Private:
    """What the trackers call private, of these bugs."""
    asked = (as_list(keys),)
    bugs = connection.execute(f"SELECT key FROM bugs WHERE key {IN_LIST} AND private", asked)
    parts = f"JOIN bugs ON bugs.id = bug_id WHERE key {IN_LIST} AND part.private"
    return Private(
        bugs=frozenset(key for (key,) in bugs),
        posts=frozenset(connection.execute(f"SELECT key, position FROM comments part {parts}", asked)),
        files=frozenset(connection.execute(f"SELECT key, name FROM attachments part {parts}", asked)),
    )


def load_withheld(connection: Connection, keys: Iterable[str]) -> dict[str, Withheld]:
    found: dict[str, Withheld] = defaultdict(dict)
    query = f"SELECT key, part, since FROM kb_withheld WHERE key {IN_LIST}"
    for key, part, since in connection.execute(query, (as_list(keys),)):
        found[key][part] = datetime.fromisoformat(since)
    return found


def save_withheld(connection: Connection, key: str, parts: Withheld) -> None:
    table = tables_of(connection).table("kb_withheld").delete_where("key = ?", [key])
    table.insert_all({"key": key, "part": part, "since": iso_time(since)} for part, since in parts.items())


def rekey_withheld(connection: Connection, old: str, new: str) -> None:
    connection.execute("UPDATE OR IGNORE kb_withheld SET key = ? WHERE key = ?", (new, old))


def absent_bugs(connection: Connection, keys: Iterable[str]) -> set[str]:
    """Those of the keys whose whole bug is withheld, and is not held as a private one either."""
    query = (
        f"SELECT key FROM kb_withheld WHERE key {IN_LIST} AND part = ?"
        " AND NOT EXISTS (SELECT 1 FROM bugs WHERE bugs.key = kb_withheld.key)"
    )
    return set(column(connection, query, as_list(keys), WHOLE_BUG))
