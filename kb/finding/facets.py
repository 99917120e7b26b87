"""How many bugs each choice of a filter would keep."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kb.store import facets, listing
from kb.store.database import Connection
from kb.store.listing import Filters
from kb.store.sql import get_setting

_Members = dict[str, dict[str, NDArray[np.int64]]]


class Facets:
    """Keeps the bugs of each value until a bug changes, since SQL would group them all for every search."""

    def __init__(self) -> None:
        self._kept: tuple[int, _Members] = -1, {}

    def count(
        self, connection: Connection, filters: Filters, fitting: NDArray[np.bool_]
    ) -> dict[str, Counter[str]]:
        """Each filter counts as if it were not chosen itself, so that one can switch to another value."""
        members = self._members(connection)
        unlisted = replace(filters, **dict.fromkeys(members))
        fitting = fitting & _passing(connection, unlisted, len(fitting))
        chosen = {
            field: _passing(connection, Filters(**{field: getattr(filters, field)}), len(fitting))
            for field in members
        }
        found = {}
        for field, values in members.items():
            others = [kept for other, kept in chosen.items() if other != field]
            among = np.logical_and.reduce([fitting, *others])
            counts = Counter({value: int(np.count_nonzero(among[ids])) for value, ids in values.items()})
            found[field] = +counts
        return found

    def _members(self, connection: Connection) -> _Members:
        generation = get_setting(connection, "generation", 0)
        kept_at, members = self._kept
        if kept_at != generation:
            members = {
                field: {value: np.fromiter(ids, np.int64) for value, ids in values.items()}
                for field, values in facets.members(connection).items()
            }
            self._kept = generation, members
        return members


def _passing(connection: Connection, filters: Filters, size: int) -> NDArray[np.bool_]:
    ids = listing.passing(connection, filters)
    passes = np.full(size, ids is None)
    passes[ids or []] = True
    return passes
