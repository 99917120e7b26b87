"""Lists of numbers, one a bug, as short blobs. Each function handles many bugs in a few array operations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Numbers = NDArray[np.uint32]

_UNIT_BITS = 15
_MORE = 2**_UNIT_BITS
_LARGEST = 2 ** (2 * _UNIT_BITS) - 1


@dataclass(frozen=True)
class Column:
    """One list of every bug, end to end. A value is a number, or a term beside its payload."""

    values: Numbers
    sizes: Integers

    @cached_property
    def owners(self) -> Integers:
        return np.arange(len(self.sizes)).repeat(self.sizes)


def joined(blobs: Sequence[bytes], dtype: Any) -> Column:
    values = np.frombuffer(b"".join(blobs), dtype)
    return Column(values, np.fromiter(map(len, blobs), np.int64, len(blobs)) // np.dtype(dtype).itemsize)


def split(values: NDArray[Any], sizes: Integers) -> list[bytes]:
    data = values.tobytes()
    return [data[a:b] for a, b in pairwise([0, *(sizes.cumsum() * values.itemsize).tolist()])]


def count_within(places: Integers, sizes: Integers) -> Integers:
    """How many of the sorted places fall in each bug's list."""
    counts: Integers = places.searchsorted(sizes.cumsum())
    counts[1:] -= counts[:-1].copy()
    return counts


def pack(values: NDArray[Any], sizes: Integers) -> list[bytes]:
    """A number below 2**15 takes two bytes, and one below 2**30 four."""
    long = np.flatnonzero(values >= _MORE)
    units = np.insert(values % _MORE, long, values[long] >> _UNIT_BITS | _MORE)
    return split(units.astype("<u2"), sizes + count_within(long, sizes))


def unpack(blobs: Sequence[bytes]) -> Column:
    units = joined(blobs, "<u2")
    is_last = units.values < _MORE
    heads, values = np.flatnonzero(~is_last), units.values[is_last].astype(np.uint32)
    values[heads - np.arange(len(heads))] |= (units.values[heads].astype(np.uint32) - _MORE) << _UNIT_BITS
    return Column(values, units.sizes - count_within(heads, units.sizes))


def pack_rising(values: NDArray[Any], sizes: Integers) -> list[bytes]:
    """As the steps from each to the next, which are small. A step down wraps around."""
    steps = np.diff(values, prepend=np.uint32(0)) & _LARGEST
    starts = (sizes.cumsum() - sizes)[sizes > 0]
    steps[starts] = values[starts]
    return pack(steps, sizes)


def unpack_rising(blobs: Sequence[bytes]) -> Column:
    steps = unpack(blobs)
    starts = (steps.sizes.cumsum() - steps.sizes)[steps.sizes > 0]
    if len(starts):
        steps.values[starts[1:]] -= np.add.reduceat(steps.values, starts, dtype=np.uint32)[:-1]
    return Column(steps.values.cumsum(dtype=np.uint32) & _LARGEST, steps.sizes)


# A word's counts in the title, the prose and the log, then its flags. The usual ones take one byte.
_IN_BODY = [(n, 0) for n in range(10)] + [(0, n) for n in range(1, 13)] + [*product((1, 2), (1, 2, 3))]
_USUAL = np.array(
    sorted(
        title | prose << 8 | log << 16 | (leads | sort) << 24
        for (title, leads), (prose, log), sort in product(((0, 0), (0, 4), (1, 4)), _IN_BODY, range(3))
    ),
    np.uint32,
)
_UNUSUAL = 255


def pack_counts(counts: Numbers, sizes: Integers) -> tuple[list[bytes], list[bytes]]:
    """A byte for each word, and the unusual counts in full."""
    codes = _USUAL.searchsorted(counts)
    unusual = np.flatnonzero(_USUAL.take(codes, mode="clip") != counts)
    codes[unusual] = _UNUSUAL
    return split(codes.astype("u1"), sizes), split(
        counts[unusual].astype("<u4"), count_within(unusual, sizes)
    )


def unpack_counts(codes: Sequence[bytes], unusual: Sequence[bytes]) -> Numbers:
    coded = np.frombuffer(b"".join(codes), "u1")
    counts = _USUAL.take(coded, mode="clip")
    counts[np.flatnonzero(coded == _UNUSUAL)] = np.frombuffer(b"".join(unusual), "<u4")
    return counts
