"""The id of each term. Ids are even, and the earliest terms, which are the commonest, have the smallest.

Most terms occur once, and a row each would cost more than the term. So a row holds all terms whose hashes
begin alike.
"""

from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from kb.index.packing import Integers, joined, split
from kb.index.terms import Hashes
from kb.store.sql import as_list, column, get_setting, set_setting

_ENTRY = np.dtype([("rest", "<u4"), ("term", "<u4")])
_BUCKET_BITS = 15
_TERMS_AT_ONCE = 4096


def term_ids(connection: Connection, hashes: Hashes) -> Integers:
    """0 for a term that no bug has held."""
    ids, keys = np.zeros(len(hashes), np.int64), _keys(hashes)
    query = "SELECT coalesce(entries, x'') FROM json_each(?) LEFT JOIN kb_vocabulary ON bucket = value"
    for start in range(0, len(keys), _TERMS_AT_ONCE):
        wanted = keys[start : start + _TERMS_AT_ONCE]
        held = joined(column(connection, query, as_list((wanted >> 32).tolist())), "<u8")
        entries = held.values.view(_ENTRY)
        places = np.flatnonzero(entries["rest"] == wanted.astype(np.uint32).repeat(held.sizes))
        ids[start + held.sizes.cumsum().searchsorted(places, "right")] = entries["term"][places]
    return ids


def register(connection: Connection, hashes: Hashes) -> Integers:
    """As `term_ids`, with new ids for the new terms."""
    ids, used = term_ids(connection, hashes), get_setting(connection, "terms", 0)
    new = np.flatnonzero(ids == 0)
    _, first, places = np.unique(_keys(hashes[new]), return_index=True, return_inverse=True)
    ids[new] = 2 * (places + used + 1)
    add(connection, hashes[new[first]], ids[new[first]])
    set_setting(connection, "terms", used + len(first))
    return ids


def add(connection: Connection, hashes: Hashes, ids: Integers) -> None:
    keys = _keys(hashes)
    order = np.argsort(keys)
    entries = np.empty(len(keys), _ENTRY)
    entries["rest"], entries["term"] = keys[order], ids[order]
    buckets, sizes = np.unique(keys >> 32, return_counts=True)
    connection.executemany(
        "INSERT INTO kb_vocabulary VALUES (?, ?)"
        " ON CONFLICT DO UPDATE SET entries = CAST(entries || excluded.entries AS BLOB)",
        zip(buckets.tolist(), split(entries, sizes), strict=True),
    )


def keep_only(connection: Connection, is_used: NDArray[np.bool_]) -> None:
    changed = []
    for bucket, blob in connection.execute("SELECT bucket, entries FROM kb_vocabulary"):
        entries = np.frombuffer(blob, _ENTRY)
        if len(kept := entries[is_used[entries["term"]]]) < len(entries):
            changed.append((kept.tobytes(), bucket))
    connection.executemany("UPDATE kb_vocabulary SET entries = ? WHERE bucket = ?", changed)


def _keys(hashes: Hashes) -> Integers:
    """47 bits: among ten million terms, one lookup of a term in ten million finds another's id."""
    return (hashes >> (32 - _BUCKET_BITS)) + (1 << 31 + _BUCKET_BITS)
