"""Finding bugs by words and filters: the one search of the API, the command line, MCP and the site."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ingest.errors import InputError
from kb.results.brief import BugPage
from kb.store import listing, names, reading
from kb.store.corrections import Corrections
from kb.store.database import Connection
from kb.store.filter_checks import understood
from kb.store.listing import Filters

if TYPE_CHECKING:
    from kb.finding.facets import Facets
    from kb.finding.relevance import Relevance
    from kb.index.view import View

SORTS = ("relevance", *listing.ORDERS)


@dataclass(frozen=True)
class Search:
    connection: Connection
    view: Callable[[], "View"]
    """It is called only where it is needed, since a plain listing does without the index."""
    words: str
    all_words: bool
    filters: Filters

    def page(self, sort: str | None, limit: int | None, offset: int, passages: bool) -> BugPage:
        if sort and sort not in SORTS:
            raise InputError(f"sort must be one of {', '.join(SORTS)}, not {sort!r}")
        if offset < 0:
            raise InputError(f"offset must be 0 or more, not {offset}")
        filters = understood(self.connection, self.filters)
        relevance, note = self._relevance()
        if relevance and sort in (None, "", "relevance"):
            ranked = relevance.ranked(listing.passing(self.connection, filters))
            total = len(ranked)
            ids = ranked[offset:][:limit]
        else:
            filters = replace(filters, among=relevance.as_filter() if relevance else None)
            order = sort if sort in listing.ORDERS else "newest"
            total = listing.count(self.connection, filters)
            most = min(limit or total, total)
            ids = listing.matching(self.connection, filters, order, most, min(offset, total))
        rows = listing.summaries(self.connection, ids)
        if relevance and passages:
            bugs = reading.load(self.connection, ids)
            rows = [
                replace(row, passage=relevance.passage(bugs[bug_id]))
                for bug_id, row in zip(ids, rows, strict=True)
            ]
        return BugPage(total, rows, note)

    def facets(self, counter: "Facets") -> dict[str, Counter[str]]:
        filters = understood(self.connection, self.filters)
        relevance, _ = self._relevance()
        return counter.count(self.connection, filters, relevance.fits if relevance else self.view().visible)

    def _relevance(self) -> tuple["Relevance | None", str | None]:
        """How well each bug fits the words, and a note if they name something that is not held."""
        if not self.words.strip():
            return None, None
        from kb.finding.relevance import Relevance
        from kb.finding.wording import read_wording

        named = names.resolve(self.connection, self.words, Corrections(self.connection))
        # The pieces of a name mean nothing apart, so other bugs must mention all of it.
        wording = read_wording(f'"{named.name}"' if named else self.words)
        relevance = Relevance(self.view(), wording, self.all_words)
        if named:
            relevance.put_first(listing.row_ids(self.connection, named.keys))
        return relevance, named.absence if named else None
