"""The helpers that lay out charts, differences and threads."""

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import Bug
from kb.render.thread import posts
from kb.web.drawing import differences, timeline
from kb.web.filters import linked

MONTHS = st.builds("{:04}-{:02}".format, st.integers(1, 9999) | st.integers(2015, 2025), st.integers(1, 12))
TEXT = st.text('ab 12<>&".:é', max_size=40)


@given(st.dictionaries(MONTHS, st.integers(1, 10**6), min_size=1))
def test_a_timeline_counts_every_bug_in_few_columns(by_month):
    chart = timeline(by_month)
    counts = [column.count_of_bugs for column in chart.columns]
    assert sum(counts) == sum(by_month.values())
    assert len(counts) <= 96 and max(counts) <= chart.top <= 2 * max(counts)
    assert 1 <= sum(column.label is not None for column in chart.columns) <= 7


@given(TEXT, TEXT)
def test_marking_differences_keeps_both_texts(ours, theirs):
    shown = [lxml.html.fromstring(f"<pre>{side}</pre>").text_content() for side in differences(ours, theirs)]
    assert shown == [ours.strip(), theirs.strip()]


def test_only_what_differs_is_marked():
    assert differences("Open a.txt: errno 2", "open a.txt: errno 13") == (
        "Open a.txt: errno <mark>2</mark>",
        "open a.txt: errno <mark>13</mark>",
    )


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        ("(see https://example.com/a?b=1&c=2).", ["https://example.com/a?b=1&c=2"]),
        ("https://example.com/wiki/A_(b), then", ["https://example.com/wiki/A_(b)"]),
        ('http://example.com/"onclick="x', ["http://example.com/"]),
        ("javascript:x data:text/html,x ftp://example.com //example.com", []),
    ],
)
def test_only_web_addresses_become_links(text, addresses):
    shown = lxml.html.fromstring(f"<p>{linked(text)}</p>")
    assert (shown.xpath("//a/@href"), shown.text_content()) == (addresses, text)


def test_a_post_is_cut_into_quotes_prose_and_logs():
    (post,) = posts(Bug(description="> Does it start?\r\nNo, it stops.\n```\nmake all\n```\nAny idea?"))
    found = [(block.kind, block.stretches[0].text) for block in post.blocks]
    assert found == [
        ("quote", "> Does it start?"),
        ("prose", "No, it stops."),
        ("log", "make all"),
        ("prose", "Any idea?"),
    ]
