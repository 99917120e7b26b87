"""All that is known about one request, on which the rules work."""

import math
from dataclasses import dataclass, field
from functools import cached_property

from ingest.model import Bug
from kb.index.view import View
from kb.results import Verdict
from kb.results.answer import FiredRule
from kb.search.judge.odds import Odds
from kb.search.judge.signals import LOG_SHARE_SCALE
from kb.search.rank.features import Comparison, Features
from kb.search.rank.model import Rankers
from kb.search.read.query import Query, written_chars
from kb.search.read.request import Request
from kb.search.retrieve.seen_errors import Lookalike, SeenError, SeenErrors
from kb.store.corrections import Corrections
from kb.store.family_facts import Family

_SHORT_REPORT_CHARS, _SENTENCE_CHARS = 20_000, 120


@dataclass(frozen=True)
class Standing:
    """Where a family stands among those that one query has brought."""

    comparison: Comparison
    place: int
    """Of its best bug in the shortlist."""
    signals: Features
    row: int
    """In the signals."""

    @property
    def share(self) -> float:
        """Of the ranker's softmax."""
        return math.exp(LOG_SHARE_SCALE * self.signals["log_share"][self.row])


@dataclass
class Candidate:
    """A family, by its best-matching bug."""

    bug_id: int
    family: int
    confidence: float
    standing: Standing | None = None
    """None for a bug that only a rule has brought."""
    verdict: Verdict = "new"
    leads: bool = False
    """Listed first, whatever its confidence."""
    is_named: bool = False
    """The query is its id or address."""

    @property
    def query(self) -> Query | None:
        return self.standing.comparison.terms.query if self.standing else None

    @property
    def is_first_of_its_query(self) -> bool:
        return self.standing is not None and self.standing.row == 0

    def feature(self, name: str) -> float:
        return float(self.standing.comparison.features[name][self.standing.place]) if self.standing else 0.0


@dataclass
class Case:
    view: View
    request: Request
    corrections: Corrections
    rankers: Rankers
    odds: Odds
    errors: SeenErrors
    queries: list[Query]
    comparisons: list[Comparison]
    candidates: list[Candidate] = field(default_factory=list)
    families: dict[int, Family] = field(default_factory=dict)
    """By the row id of each candidate."""
    fired: list[FiredRule] | None = None
    """Kept only for an explanation."""

    @cached_property
    def is_log(self) -> bool:
        return all(query.kind in ("log", "error") for query in self.queries)

    @cached_property
    def about_errors(self) -> bool:
        """Whether the request holds little but errors. A title and a sentence add little to them."""
        asked = self.request
        if self.is_log or len(asked.text) > _SHORT_REPORT_CHARS or not asked.signatures:
            return self.is_log
        return len(asked.title) + written_chars(asked.text, asked.signatures) < _SENTENCE_CHARS

    def bug(self, candidate: Candidate) -> Bug:
        return self.families[candidate.bug_id].members[candidate.bug_id]

    def candidate(self, bug_id: int) -> Candidate:
        """That of the bug's family, which is added if it is not among them."""
        family = int(self.view.family[bug_id])
        own = (c for c in self.candidates if c.family == family)
        if not (found := max(own, key=lambda c: c.confidence, default=None)):
            self.candidates.append(found := Candidate(bug_id, family, 0.0))
        return found

    def lookalikes(self, candidate: Candidate) -> list[tuple[SeenError, Lookalike]]:
        """Each error of the request, beside each of the family's that resembles it."""
        return self._lookalikes.get(candidate.family, [])

    @cached_property
    def _lookalikes(self) -> dict[int, list[tuple[SeenError, Lookalike]]]:
        found: dict[int, list[tuple[SeenError, Lookalike]]] = {}
        for error in self.errors.all:
            for other in error.lookalikes:
                found.setdefault(other.family, []).append((error, other))
        return found
