"""Long arrays kept in the database in chunks: read whole, changed and refreshed a chunk at a time."""

from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

CHUNK = 1000


@dataclass(frozen=True)
class StoredArray:
    name: str
    dtype: str

    def read(
        self, connection: Connection, known: NDArray[Any] | None = None, since: int = -1
    ) -> NDArray[Any]:
        """The array now, given what it was at generation `since`. `known` is left as it is."""
        query = "SELECT coalesce(max(chunk), 0) + 1 FROM kb_arrays WHERE name = ?"
        array = np.zeros(connection.execute(query, (self.name,)).fetchone()[0] * CHUNK, self.dtype)
        if known is not None:
            array[: len(known)] = known[: len(array)]
        query = "SELECT chunk, data FROM kb_arrays WHERE name = ? AND generation > ?"
        for chunk, data in connection.execute(query, (self.name, since)):
            array[chunk * CHUNK : (chunk + 1) * CHUNK] = self._unpacked(data)
        return array

    def write(
        self,
        connection: Connection,
        generation: int,
        places: NDArray[Any],
        values: NDArray[Any],
        *,
        add: bool = False,
    ) -> None:
        """Set the values at these distinct places, or add to them."""
        order = np.argsort(places)
        places, values = places[order], values[order]
        chunks, starts = np.unique(places // CHUNK, return_index=True)
        edges = [*starts.tolist(), len(places)]
        for chunk, start, end in zip(chunks.tolist(), edges, edges[1:], strict=False):
            query = "SELECT data FROM kb_arrays WHERE name = ? AND chunk = ?"
            row = connection.execute(query, (self.name, chunk)).fetchone()
            data = self._unpacked(row[0]).astype(self.dtype) if row else np.zeros(CHUNK, self.dtype)
            within = places[start:end] % CHUNK
            data[within] = values[start:end] + (data[within] if add else 0)
            connection.execute(
                "INSERT INTO kb_arrays VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET generation = excluded.generation, data = excluded.data",
                (self.name, chunk, generation, _narrowed(data).tobytes()),
            )

    def _unpacked(self, data: bytes) -> NDArray[Any]:
        return np.frombuffer(data, {CHUNK: "u1", 2 * CHUNK: "<u2"}.get(len(data), self.dtype))


def _narrowed(data: NDArray[Any]) -> NDArray[Any]:
    """Most terms are rare, and their counts fit in a byte."""
    if data.dtype.kind != "i" or data.min() < 0 or (most := data.max()) >= 2**16:
        return data
    return data.astype("u1" if most < 2**8 else "<u2")


FREQUENCY = StoredArray("frequency", "<i4")
"""By term: the number of bugs that hold it. Terms are even; the next place counts the titles that hold it."""

CREATED = StoredArray("created", "<f8")
"""By bug: seconds since 1970, or NaN."""

FAMILY = StoredArray("family", "<i4")
"""By bug: the lowest row id in its family; 0 where there is no bug."""
