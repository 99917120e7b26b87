"""All that is known about one request, on which the rules work."""

from dataclasses import dataclass, field
from functools import cached_property

from ingest.model import Bug
from kb.index.view import View
from kb.results import Verdict
from kb.results.answer import FiredRule
from kb.search.judge.odds import Models
from kb.search.judge.shared_failure import SharedFailure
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
    """The place of its best bug in the shortlist."""
    rank: int
    """From 0, for the family that the ranker puts first."""
    signals: Features
    """Those of all the families, by rank."""


@dataclass(frozen=True)
class Proof:
    """The errors that a family shares with a query, and the chance that these alone give it."""

    shared: SharedFailure
    chance: float


@dataclass
class Candidate:
    """A family, by its best-matching bug."""

    bug_id: int
    family: int
    confidence: float
    standing: Standing | None = None
    """None for a bug that only a rule has brought."""
    proof: Proof | None = None
    verdict: Verdict = "new"
    leads: bool = False
    """Listed first, whatever its confidence."""
    is_named: bool = False
    """The query is its id or address."""
    shows_symptom: bool = False
    """The request holds only stock lines, and the family shows one of them."""
    is_identified: bool = False
    """It holds the failure's line, so no release speaks against it."""

    @property
    def query(self) -> Query | None:
        return self.standing.comparison.terms.query if self.standing else None

    def feature(self, name: str) -> float:
        return float(self.standing.comparison.features[name][self.standing.place]) if self.standing else 0.0


@dataclass
class Case:
    view: View
    request: Request
    corrections: Corrections
    rankers: Rankers
    models: Models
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
