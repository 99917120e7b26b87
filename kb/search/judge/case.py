"""All that is known about one request, on which the rules work."""

from dataclasses import dataclass, field
from functools import cached_property

from ingest.logs import Likeness
from ingest.model import Bug
from kb.index.view import View
from kb.results.explanation import FiredRule
from kb.search.judge.seen_errors import SeenError
from kb.search.rank.model import Models
from kb.search.rank.ranking import Candidate, Ranking
from kb.search.read.query import Query, written_chars
from kb.search.read.request import Request
from kb.store.family_facts import Family

_SHORT_REPORT_CHARS, _SENTENCE_CHARS = 20_000, 120


@dataclass
class Case:
    view: View
    request: Request
    models: Models
    queries: list[Query]
    rankings: list[Ranking]
    candidates: list[Candidate] = field(default_factory=list)
    errors: list[SeenError] = field(default_factory=list)
    families: dict[int, Family] = field(default_factory=dict)
    """By the row id of each candidate."""
    fired: list[FiredRule] = field(default_factory=list)

    @cached_property
    def is_log(self) -> bool:
        return all(query.kind == "log" for query in self.queries)

    @cached_property
    def about_errors(self) -> bool:
        """Whether the request holds little but errors. A title and a sentence add little to them."""
        asked = self.request
        if self.is_log or len(asked.text) > _SHORT_REPORT_CHARS or not asked.signatures:
            return self.is_log
        return len(asked.title) + written_chars(asked.text, asked.signatures) < _SENTENCE_CHARS

    def bug(self, candidate: Candidate) -> Bug:
        return self.families[candidate.bug_id].members[candidate.bug_id]

    def likenesses(self, candidate: Candidate) -> list[tuple[SeenError, Likeness]]:
        """Each error of the request, beside each of the family's that resembles it."""
        return [(e, o.likeness) for e in self.errors for o in e.lookalikes if o.family == candidate.family]
