"""What became of every row of a run. Rows read = added + updated + unchanged + skipped + refused."""

from collections import Counter
from dataclasses import astuple
from typing import Any

from ingest.ledger import Ledger
from ingest.model import REPEATED_ROWS, Problem
from ingest.redact import redact
from kb.results import IngestReport


class Tally:
    """`read` is counted as rows come in and the rest as they are settled, so a lost row shows in the sum."""

    def __init__(self) -> None:
        self.read = self.secrets = 0
        self._outcomes = Ledger()
        self._counts: Counter[str] = Counter()
        self.problems: list[Problem] = []
        self.notes: list[str] = []
        self.left_out: Counter[str] = Counter()
        """Rows and parts of rows, such as private comments, by reason."""
        self.removed: Counter[str] = Counter()
        self._skipped = self._refused = 0

    def skip(self, reason: str, parts: int = 1) -> None:
        self._skipped += 1
        self.left_out[reason] += parts

    def refuse(self, problem: Problem) -> None:
        self._refused += 1
        self.problems.append(problem)

    def store(self, key: str, outcome: str, *, is_row: bool) -> None:
        """A bug counts once. Comments or a fix for it are a row only if the bug itself was not read."""
        before = self._outcomes.get(key)
        if not before or before == b"unchanged" != outcome.encode():
            self._outcomes.put(key, outcome.encode())
            self._counts[outcome] += 1
            self._counts["unchanged"] -= bool(before)
        if before and is_row:
            self.skip(REPEATED_ROWS)
        self.read += not (before or is_row)

    def has_stored(self, key: str) -> bool:
        return self._outcomes.get(key) is not None

    def report(self) -> IngestReport:
        counts = self._counts
        return IngestReport(
            added=counts["added"],
            updated=counts["updated"],
            unchanged=counts["unchanged"],
            problems=[Problem(*map(_harmless, astuple(problem))) for problem in self.problems],
            redacted=self.secrets,
            skipped=dict(self.left_out),
            removed=dict(self.removed),
            rows_read=self.read,
            rows_skipped=self._skipped,
            rows_refused=self._refused,
            notes=[*map(_harmless, self.notes)],
        )


def _harmless(text: Any) -> Any:
    """A problem may quote its record, and a file's name may be in any encoding."""
    return text and redact(text.encode(errors="replace").decode())[0]
