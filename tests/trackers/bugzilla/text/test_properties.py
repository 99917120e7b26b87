from hypothesis import given
from hypothesis import strategies as st

from ingest.facts import add_facts, strip_facts
from ingest.model import Bug
from tests.readers.exports import read_text
from tests.trackers.bugzilla.text.test_layouts import CLONE, FLAT, PRINT_VIEW, modern_page

PAGE_LINES = "\n".join([PRINT_VIEW, modern_page("\n"), CLONE, FLAT]).split("\n")
pages = st.lists(st.sampled_from(PAGE_LINES) | st.text(max_size=30), max_size=40).map("\n".join)
words = st.lists(st.text("abcdefghé0123.,", min_size=1, max_size=8), min_size=1, max_size=12).map(" ".join)


@given(pages)
def test_any_shuffle_of_lines_is_read_and_its_facts_come_off_again(text):
    records = list(read_text(text, "f"))
    assert records
    for bug in records:
        if isinstance(bug, Bug):
            found = add_facts(bug)
            assert strip_facts(found) == bug
            assert add_facts(found) == found
            assert bug.key not in [link.target for link in found.links]


@given(pages)
def test_line_endings_do_not_matter(text):
    text = text.replace("\r", "")
    assert list(read_text(text.replace("\n", "\r\n"), "f")) == list(read_text(text, "f"))


@given(st.lists(words, max_size=8))
def test_each_line_after_a_flattened_description_is_a_comment(comments):
    (bug,) = read_text("\n".join([FLAT, *comments]), "f")
    assert bug.thread() == [FLAT, *comments]
