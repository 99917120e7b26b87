"""The one place that decides which of the stored text, and of the facts found in it, is private."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Any

from ingest.model import LIST_FIELDS, Attachment, Bug, Comment, Inference
from kb.store.sql import IN_LIST, as_list


@dataclass(frozen=True)
class Private:
    """Whole bugs by key, and parts of other bugs: posts by their place in the thread, and files by name."""

    bugs: frozenset[str] = frozenset()
    posts: frozenset[tuple[str, int]] = frozenset()
    files: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def of(cls, bug: Bug) -> "Private":
        """Of a bug that was read with its comments."""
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
