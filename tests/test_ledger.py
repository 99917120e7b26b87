import tracemalloc

from hypothesis import given
from hypothesis import strategies as st

from ingest.ledger import Ledger


@given(st.lists(st.tuples(st.text("ab", max_size=3), st.binary(max_size=255))))
def test_a_ledger_answers_as_a_dict(entries):
    ledger = Ledger()
    for key, value in entries:
        ledger.put(key, value)
    assert {key: ledger.get(key) for key, _ in entries} == dict(entries)
    assert ledger.get("c") is None


def test_a_further_row_takes_a_few_bytes():
    ledger, sizes = Ledger(), []
    tracemalloc.start()
    for part in range(2):
        for number in range(60_000):
            ledger.put(f"bugs.example.com:{part}-{number}", b"a")
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert (sizes[1] - sizes[0]) / 60_000 < 20
