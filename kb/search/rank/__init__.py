"""Stage 3: the shortlisted families in order."""

from kb.index.view import View
from kb.search.rank.features import Comparison
from kb.search.read.query import Query
from kb.search.retrieve.query_terms import Terms
from kb.search.retrieve.seen_errors import SeenErrors
from kb.search.retrieve.shortlist import shortlist


def compare_with_shortlist(query: Query, view: View, errors: SeenErrors) -> Comparison | None:
    terms = Terms(query, view)
    own = [errors.by_text[signature.text] for signature in query.signatures]
    found = shortlist(terms, [other.bug_id for e in own for other in e.lookalikes if other.likeness.same])
    return Comparison(terms, found, errors) if found else None
