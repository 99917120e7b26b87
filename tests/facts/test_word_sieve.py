from hypothesis import given
from hypothesis import strategies as st

from ingest.word_sieve import WordSieve

words = st.lists(st.text("abé", min_size=1, max_size=3), max_size=5)


@given(words, words, st.text("abé ", max_size=12))
def test_it_finds_exactly_the_known_words_that_the_text_has(given_words, learnt, text):
    sieve = WordSieve(given_words)
    sieve.learn(learnt)
    sought, places = sieve.places(text)
    assert sought == {*given_words, *learnt}
    assert {word: starts[0] for word, starts in places.items()} == {
        w: text.find(w) for w in sought if w in text
    }


def test_it_rules_nothing_out_in_a_text_that_it_cannot_search():
    assert WordSieve(["a"]).places("\ud800") == WordSieve(["a"]).places("b" * 300_000) == (set(), {})
