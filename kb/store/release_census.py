"""All the bugs of a base, by product, family, state and the versions that they name.

It reads only indexes, since the bugs' own rows hold long text.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ingest.model import Bug
from ingest.products import is_named, product_names
from ingest.versions import parse_version
from kb.store.sql import column, get_setting

Ids = NDArray[np.int64]
Chosen = NDArray[np.bool_]
"""A set of bugs or families: by row id, whether each is in it."""
Products = frozenset[str]


class Holdings:
    """What every census of one generation of the base starts from. Threads share it, so it never changes."""

    def __init__(self, connection: Connection) -> None:
        self.generation = get_setting(connection, "generation", 0)
        self.size = int(column(connection, "SELECT coalesce(max(id), 0) + 1 FROM bugs")[0])
        self.states = _grouped(connection, "status, resolution, product", "id", "bugs")
        self.by_tracker = _by_name(connection, "tracker", "id", "bugs")
        self.named = {
            kind: _by_name(connection, "version", "bug_id", f"versions WHERE kind = '{kind}'")
            for kind in ("affected", "last_good")
        }
        self.fixed_in = _by_name(connection, "release", "bug_id", "kb_fixed_in")
        larger = column(connection, "SELECT group_concat(id) FROM bugs GROUP BY family HAVING count(*) > 1")
        self.relatives = _parsed(",".join(larger))
        """The members of the families that have several, one family after the other."""
        self.family_sizes = np.array([listed.count(",") + 1 for listed in larger], np.int64)


class Censuses:
    """Keeps the holdings for as long as no bug changes."""

    def __init__(self) -> None:
        self._kept: Holdings | None = None

    def take(self, connection: Connection, versions: list[str], product: str | None) -> "Census":
        held = self._kept
        if held is None or held.generation != get_setting(connection, "generation", 0):
            held = self._kept = Holdings(connection)
        return Census(connection, held, versions, product)


class Census:
    """A family goes by the row id of its head: its first bug of the product that is no duplicate."""

    def __init__(
        self, connection: Connection, held: Holdings, versions: list[str], product: str | None
    ) -> None:
        self.connection = connection
        self.versions = versions
        self.product = product
        self.size = held.size
        self.states = held.states
        self.by_tracker = held.by_tracker
        self.named = held.named
        self.fixed_in = held.fixed_in
        by_product = defaultdict(list)
        for (_, _, name), ids in self.states.items():
            by_product[name].append(ids)
        self.by_product = {name: np.concatenate(parts) for name, parts in by_product.items()}
        self.own = self._of_product()
        self.duplicates = self.chosen([self.ids("id", "bugs WHERE master != key")])
        self.head_of = self._heads(held)
        self.families = self.heads([np.flatnonzero(self.own)])

    def chosen(self, parts: Iterable[Ids] = ()) -> Chosen:
        found = np.zeros(self.size, bool)
        for ids in parts:
            found[ids] = True
        return found

    def heads(self, parts: Iterable[Ids]) -> Chosen:
        """The families of those of these bugs that are the product's."""
        return self.chosen([self.head_of[self.chosen(parts) & self.own]])

    def naming(self, names: dict[str, Ids], fits: Callable[[str, Products], object]) -> Chosen:
        """The families with one of these versions that fits, given the names of its product."""
        return self.heads(ids for name, products, ids in self.by_owner(names) if fits(name, products))

    def products(self, among: Chosen | None = None) -> list[str]:
        """The products of these families, or of the whole base."""
        named = {name: ids for name, ids in self.by_product.items() if name}
        return sorted(name for name, ids in named.items() if among is None or among[ids].any())

    def by_owner(self, names: dict[str, Ids]) -> Iterator[tuple[str, Products, Ids]]:
        """Only where words stand before a number does it matter whose version it is."""
        are_bare = all(map(_is_bare, self.versions))
        for name, ids in names.items():
            if are_bare and _is_bare(name):
                yield name, frozenset(), ids
                continue
            owners, owner_of = self._owners
            for owner in np.unique(owner_of[ids]):
                yield name, owners[owner], ids[owner_of[ids] == owner]

    def grouped(self, columns: str, id_column: str, rows: str) -> dict[tuple[Any, ...], Ids]:
        return _grouped(self.connection, columns, id_column, rows)

    def by_name(self, name_column: str, rows: str) -> dict[str, Ids]:
        return _by_name(self.connection, name_column, "bug_id", rows)

    def ids(self, id_column: str, rows: str) -> Ids:
        return _parsed(column(self.connection, f"SELECT group_concat({id_column}) FROM {rows}")[0] or "")

    @cached_property
    def caused(self) -> Chosen:
        """The families that know the first release of the change that brought their bug in."""
        return self.heads([self.ids("bug_id", "changes WHERE role = 'cause' AND release IS NOT NULL")])

    @cached_property
    def _owners(self) -> tuple[list[Products], Ids]:
        """Each set of names that a bug's product has, and by row id the place of each bug's."""
        products = list(self.by_product)
        product_of = np.zeros(self.size, np.int64)
        for place, ids in enumerate(self.by_product.values()):
            product_of[ids] = place
        owners: list[Products] = []
        owner_of = np.zeros(self.size, np.int64)
        asked = frozenset(filter(None, [self.product]))
        for tracker, ids in self.by_tracker.items():
            for place in np.unique(product_of[ids]):
                owner_of[ids[product_of[ids] == place]] = len(owners)
                owners.append(asked | product_names(Bug(tracker=tracker, product=products[place])))
        return owners, owner_of

    def _of_product(self) -> Chosen:
        """As `is_of_product` has it, a bug that names no product is every product's."""
        if not self.product:
            return self.chosen(self.by_product.values())
        asked = self.product
        named = (
            ids
            for name, ids in self.by_product.items()
            if not name or is_named(asked, product_names(Bug(product=name)))
        )
        trackers = self.by_tracker.items()
        tracked = (ids for name, ids in trackers if is_named(asked, product_names(Bug(tracker=name))))
        return self.chosen([*named, *tracked])

    def _heads(self, held: Holdings) -> Ids:
        """By row id, the head of each bug's family."""
        head_of = np.arange(self.size)
        members = held.relatives
        sizes = held.family_sizes
        if len(members):
            seniority = (2 * ~self.own[members] + self.duplicates[members]) * self.size + members
            heads = np.minimum.reduceat(seniority, sizes.cumsum() - sizes) % self.size
            head_of[members] = heads.repeat(sizes)
        return head_of


def _grouped(connection: Connection, columns: str, id_column: str, rows: str) -> dict[tuple[Any, ...], Ids]:
    query = f"SELECT {columns}, group_concat({id_column}) FROM {rows} GROUP BY {columns}"
    return {row[:-1]: _parsed(row[-1]) for row in connection.execute(query)}


def _by_name(connection: Connection, name_column: str, id_column: str, rows: str) -> dict[str, Ids]:
    return {name: ids for (name,), ids in _grouped(connection, name_column, id_column, rows).items()}


def _parsed(listed: str) -> Ids:
    return np.fromstring(listed, np.int64, sep=",")


def _is_bare(name: str) -> bool:
    version = parse_version(name)
    return version is not None and not version.package and not version.label
