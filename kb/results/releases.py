"""The known bugs of a release, and what an upgrade changes."""

from dataclasses import dataclass

from ingest.model import JsonRecord
from kb.results.matches import Advice


@dataclass(frozen=True)
class ReleaseBug(JsonRecord):
    """A family, by its master or by the clone for the release."""

    key: str
    title: str | None
    advice: Advice
    url: str | None
    product: str | None
    severity: str | None
    """The worst severity in the family. A priority stands in where a bug has none."""
    duplicates: int
    runs: int
    """How many recorded runs it was known to have failed."""
    outcome: str
    fixed_in: list[str]
    private: bool


@dataclass(frozen=True)
class ReleaseView(JsonRecord):
    version: str
    to: str | None
    product: str | None
    affects: list[ReleaseBug]
    """Reported in or before `version`, and not fixed in it. Each list has the worst first."""
    fixes: list[ReleaseBug]
    """What the upgrade cures."""
    brings: list[ReleaseBug]
    """Known bugs of `to` that are known not to be in `version`. Their advice is for `to`."""
    totals: dict[str, int]
    """The full length of each list, of which `limit` and `offset` give a part."""
    families: int
    """How many were looked at."""
    left_out: dict[str, int]
    """How many families name `no_version`, are `undecided` for `version`, or are `not_a_bug`."""
    products: list[str]
    """Those whose versions were compared."""
