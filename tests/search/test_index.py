import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from kb import Bug, Comment, KnowledgeBase, Link
from kb.index.terms import token_terms, tokens
from kb.search.rank import compare_with_shortlist
from kb.search.read.query import Hints, Query
from kb.search.retrieve.query_terms import TITLE_WEIGHT
from kb.search.retrieve.seen_errors import SeenErrors

WORDS = [
    "lease",
    "leases",
    "quorum",
    "LeaseRenewer",
    "volume",
    "arbiter",
    "the",
    "4.7.1",
    "café",
    "崩溃",
    "zone",
    "disk_quota",
]
ERRORS = [
    "",
    "\nERROR could not open the mailbox journal: bad header",
    "\nERROR quorum token was revoked by the arbiter",
]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join)
writes = st.lists(
    st.tuples(
        st.integers(1, 7),
        texts,
        texts,
        st.sampled_from(ERRORS),
        st.lists(texts, max_size=1),
        st.integers(0, 14),
    ),
    min_size=1,
    max_size=12,
)


def as_bug(number, title, text, error, remarks, master):
    links = [Link("duplicate_of", str(master))] if 0 < master <= 7 and master != number else []
    comments = [Comment(remark) for remark in remarks]
    return Bug(
        id=number,
        title=title,
        description=text + error,
        comments=comments,
        links=links,
        created=f"2024-0{number}-01",
    )


def terms_of(text):
    return [term for token in tokens(text) for term, _ in token_terms(token)]


@settings(max_examples=30)
@given(writes, texts, texts, st.sampled_from(ERRORS))
def test_adds_and_updates_answer_as_a_rebuilt_index_and_as_scikit_learn(writes, title, text, error):
    def answers(base):
        return [
            base.lookup(text + error, title=asked, before=before).to_dict()
            for asked in (title, "")
            for before in (None, "2024-05-01")
        ]

    with tempfile.TemporaryDirectory() as folder, KnowledgeBase(Path(folder, "bugs.db")) as base:
        for write in writes:
            base.add(as_bug(*write))
            base.lookup(text)  # So that the part held in memory has to follow each write.
        assert base.check().faults == []
        grown = answers(base)

        bugs = list(base.bugs())
        oracle = TfidfVectorizer(analyzer=terms_of, sublinear_tf=True)
        with base._database.reading() as connection:
            view, query = base._index.view(connection), Query("report", title, text, [], Hints())
            comparison = compare_with_shortlist(query, view, SeenErrors(view, []))
            cosines = comparison and comparison.features["tfidf"]
        if comparison:
            documents = [f"{bug.title} " * TITLE_WEIGHT + bug.description for bug in bugs]
            asked = f"{title} " * TITLE_WEIGHT + text
            # A word that no bug holds still counts towards the length of the query.
            oracle.vocabulary = sorted({term for each in (*documents, asked) for term in terms_of(each)})
            expected = (oracle.fit_transform(documents) @ oracle.transform([asked]).T).toarray().ravel()
            np.testing.assert_allclose(cosines, expected[comparison.ids - 1], atol=1e-5)
            assert set(np.flatnonzero(expected) + 1) <= set(comparison.ids)

        base.reindex()
        assert answers(base) == grown
