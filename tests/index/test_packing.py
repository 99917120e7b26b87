"""What is packed comes back, and an index gives the same scores wherever its bugs' rows lie."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import Bug, KnowledgeBase
from kb.index import packing, postings
from kb.store import copies

EDGES = st.sampled_from([0, 1, 2**15 - 1, 2**15, 2**30 - 1])


def flat(lists):
    return np.array([n for one in lists for n in one], np.uint32), np.array([*map(len, lists)], np.int64)


@given(st.lists(st.lists(EDGES | st.integers(0, 2**30 - 1), max_size=6), max_size=6))
def test_numbers_come_back_from_any_choice_of_blobs(lists):
    for pack, unpack in (packing.pack, packing.unpack), (packing.pack_rising, packing.unpack_rising):
        found = unpack(pack(*flat(lists))[::2])
        assert [found.values.tolist(), found.sizes.tolist()] == [part.tolist() for part in flat(lists[::2])]


@given(st.lists(st.lists(st.sampled_from([0x100, 0x4000001]) | st.integers(0, 2**32 - 1), max_size=6)))
def test_counts_come_back(lists):
    codes, unusual = packing.pack_counts(*flat(lists))
    assert packing.unpack_counts(codes[::2], unusual[::2]).tolist() == flat(lists[::2])[0].tolist()


def test_stated_facts_come_back():
    facts = {"complete": ["status"], "links": [{"target": "local:卷"}], "changes": []}
    assert copies.unpack_facts(copies.pack_facts(facts)) == facts


@pytest.mark.parametrize("first_row", [1, 2**postings.SEGMENT_BITS - 2])
def test_bugs_are_found_changed_and_forgotten_on_both_sides_of_a_segment(tmp_path, monkeypatch, first_row):
    rows = iter(range(first_row, first_row + 99))
    monkeypatch.setattr("kb.store.writing.next_id", lambda connection: next(rows))
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        for number, animal in enumerate(["zebra", "okapi", "quagga", "tapir"], 1):
            base.add(Bug(id=number, title=f"The {animal} importer stalls"))
        base.add(Bug(id=3, title="The llama exporter stalls"))
        base.forget(1)
        for title, number in ("okapi importer", "2"), ("llama exporter", "3"), ("tapir importer", "4"):
            assert base.lookup(title=title).matches[0].bug.id == number
        assert base.lookup(title="zebra quagga").matches == []
        assert base.check().faults == []
