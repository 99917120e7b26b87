import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.facts.thread import ThreadText
from ingest.model import Bug


@given(st.sampled_from(["ab", "bé", "é a"]), st.text("abé ", max_size=12))
def test_a_word_is_found_before_and_after_the_sieve_has_learnt_it(word, text):
    expected = [at for at in range(len(text)) if text.startswith(word, at)]
    assert [ThreadText(Bug(description=text)).find(word) for _ in range(2)] == [expected, expected]


@pytest.mark.parametrize("text", ["\ud800", "b" * 300_000], ids=["a lone surrogate", "very long"])
def test_a_word_is_found_in_a_text_that_the_sieve_cannot_search(text):
    assert [ThreadText(Bug(description=f"fixed {text}")).find("fixed") for _ in range(2)] == [[0], [0]]
