"""Which bugs are compared in full, and what their likeness to each other says."""

from datetime import UTC, datetime

import numpy as np
import pytest

from kb import Bug, KnowledgeBase
from kb.search.rank import compare_with_shortlist
from kb.search.rank.features import neighbours
from kb.search.read.query import Hints, whole_query
from kb.search.retrieve.seen_errors import SeenErrors


@pytest.fixture
def compare(tmp_path):
    def compared(titles, title, text=""):
        for number, own in enumerate(titles, 1):
            base.add(Bug(id=number, title=own, created=datetime(2024, 1, number, tzinfo=UTC)))
        with base._database.reading() as connection:
            view = base._index.view(connection)
            found = compare_with_shortlist(whole_query(title, text, [], Hints()), view, SeenErrors(view, []))
            return found.ids.tolist(), found.features

    with KnowledgeBase(tmp_path / "bugs.db") as base:
        yield compared


COMMON = [
    "Minimap flickers",
    *(f"Editor {word}" for word in ["abc", "def", "ghi", "jkl", "mno", "pqr", "stu", "vwx", "yza"]),
]


@pytest.mark.parametrize(
    ("few", "text", "count"), [(30_000, "It flickers.", 10), (0, "It flickers.", 1), (0, "", 10)]
)
def test_only_a_long_query_of_a_large_base_spares_its_commonest_words(compare, monkeypatch, few, text, count):
    monkeypatch.setattr("kb.search.retrieve.shortlist._FEW_POSTINGS", few)
    monkeypatch.setattr("kb.search.retrieve.shortlist._SPARED_WEIGHT", 0.2)
    ids, _ = compare(COMMON, "Editor minimap flickers", text)
    assert ids[0] == 1 and len(ids) == count


def test_twins_are_told_apart_by_age_and_are_closer_to_each_other_than_to_the_query(compare):
    ids, features = compare(["Minimap flickers", "Minimap flickers", "Gutter vanishes"], "Minimap gutter")
    assert ids == [1, 2, 3]
    assert features["newer_twin_by_words"] == pytest.approx([1, 0, 0], abs=1e-4)
    assert features["older_twin_by_words"] == pytest.approx([0, 1, 0], abs=1e-4)
    assert (features["closer_bugs_by_words"] > 0).tolist() == [True, True, False]


def test_likeness_in_small_steps_is_that_of_one_product():
    rows = np.random.default_rng(0).random((173, 128), np.float32)
    assert neighbours._among(rows) == pytest.approx(rows @ rows.T, rel=1e-4)
