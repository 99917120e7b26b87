"""The releases that a base knows of, beyond those that one family names."""

import re
from collections.abc import Collection, Sequence
from sqlite3 import Connection

from ingest.model import Bug, Tags
from ingest.versions import Stage, Version, parse_version, read_version
from kb.store.sql import column

_PADDED = re.compile(r"\.0[0-9]")


def keep_tags(connection: Connection, tags: Tags) -> None:
    connection.execute("DELETE FROM kb_tags WHERE clone = ?", (tags.clone,))
    rows = [(tags.clone, position, *pair) for position, pair in enumerate(tags.releases.items())]
    connection.executemany("INSERT INTO kb_tags (clone, position, tag, release) VALUES (?, ?, ?, ?)", rows)


class Catalogue:
    """It reads only what it is asked for, so it must be used while its connection is open."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._tags: dict[str, dict[str, str]] = {}
        self._alike: dict[str, tuple[list[str], list[tuple[str, str]]]] = {}

    def tags(self, clone: str) -> dict[str, str]:
        """The release of each of a clone's tags, lowest first."""
        if clone not in self._tags:
            query = "SELECT tag, release FROM kb_tags WHERE clone = ? ORDER BY position"
            self._tags[clone] = dict(self._connection.execute(query, (clone,)))
        return self._tags[clone]

    def near(self, clone: str, version: Version) -> list[str]:
        """The clone's releases that may be of this version's line. Parsing all of them would be slow."""
        numbers = version.numbers[: 1 if version.is_date else 2]
        start = re.compile(r"\.0*".join(map(str, numbers)))  # The line of 22.04 is (22, 4).
        return list(filter(start.search, self.tags(clone).values()))

    def tagged(self, clone: str, name: str, products: Collection[str]) -> Version | None:
        """The clone's release that the name means, if it has one."""
        if release := self.tags(clone).get(name.strip()):
            return parse_version(release)
        asked = read_version(name, products)
        if asked is None or asked.is_past_its_tag:
            return None
        for release in self.near(clone, asked):
            tag = read_version(release, products)
            if tag is None or (tag, tag.package, tag.label) != (asked, asked.package, asked.label):
                continue
            if len(tag.numbers) <= len(asked.numbers):  # A bare 4.7 may be any 4.7.N.
                return parse_version(release)
        return None

    def is_shadowed(self, clone: str, name: str) -> bool:
        """Whether the name is a tag's that reads as another release does: 1.02, where 1.2.0 came later."""
        spelled = name.strip().removeprefix("v")
        version = parse_version(spelled) if _PADDED.search(spelled) else None
        if version is None:
            return False
        alike = {tag.removeprefix("v") for tag in self.near(clone, version) if parse_version(tag) == version}
        return spelled in alike and not all(map(_PADDED.search, alike))

    def has_reached(self, clone: str, version: Version) -> bool:
        """Whether the clone's tags have come as far as this version, so that it is no mere plan."""
        tags = [tag for tag in map(parse_version, self.near(clone, version)) if tag]
        if own_line := [tag for tag in tags if tag.release == version.release]:
            out = (tag for tag in own_line if tag.stage is not Stage.CANDIDATE or tag >= version)
            return version.stage is Stage.STREAM or any(tag.base >= version.base for tag in out)
        highest = parse_version(next(reversed(self.tags(clone).values()), ""))
        return highest is not None and highest > version

    def has_separate_final(self, preview: Version, bugs: Sequence[Bug]) -> bool:
        """Whether a clone or the bugs' tracker has both an alpha or beta and a final of these numbers."""
        tagged, listed = self._named_like(".".join(map(str, preview.numbers)))
        products = {bug.product or "" for bug in bugs}
        own = [name for name, product in listed if product in products]
        return _has_both(tagged, preview) or _has_both(own, preview)

    def _named_like(self, number: str) -> tuple[list[str], list[tuple[str, str]]]:
        """The tagged releases that have this number, and the trackers' versions, each with its product."""
        if number not in self._alike:
            tagged = column(self._connection, "SELECT release FROM kb_tags WHERE instr(release, ?)", number)
            listed = self._connection.execute(
                "SELECT DISTINCT named.version, coalesce(product, '')"
                " FROM versions AS named JOIN bugs ON id = bug_id"
                " WHERE instr(named.version, ?) AND NOT EXISTS"
                " (SELECT 1 FROM inferences WHERE inferences.bug_id = id AND value = named.version)",
                (number,),
            )
            self._alike[number] = tagged, listed.fetchall()
        return self._alike[number]


def _has_both(names: Sequence[str], preview: Version) -> bool:
    alike = [version for version in map(parse_version, names) if version and version.base == preview.base]
    return any(one.is_preview for one in alike) and any(one.stage is Stage.FINAL for one in alike)
