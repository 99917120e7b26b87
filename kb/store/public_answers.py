"""An answer with its private text marked, and the same answer as it may be told to the public."""

from dataclasses import replace
from sqlite3 import Connection

from kb.results import Answer, Evidence, Failure, Match
from kb.results.runs import NOT_KNOWN
from kb.store import privacy, sources
from kb.store.family_facts import Family, load_families, release_label
from kb.store.privacy import Private


def marked(connection: Connection, answer: Answer, version: str | None, product: str | None) -> Answer:
    """The same answer, unless it touches anything private."""
    keys = {key for match in answer.matches for key in match.family}
    keys.update(found.bug for found in answer.failures if found.bug)
    keys.update(error.bug for error in answer.errors if error.bug)
    private = privacy.load(connection, keys)
    if not private:
        return answer
    matches = [_with_marked_evidence(connection, match, private) for match in answer.matches]
    return replace(answer, matches=matches, public=_public(connection, answer, version, product, private))


def retold(
    connection: Connection, match: Match, version: str | None, private: Private, product: str | None = None
) -> Match | None:
    """The match as if the private text had never been written. None if its own bug is private."""
    bug_id, family = _family(connection, match)
    if match.bug.key in private.bugs or family is None:
        return None
    public = family.without(private)
    facts = public.facts(bug_id, version, product, whole=match)
    verdict = "known" if match.verdict == "regression" and not facts.has_fix else match.verdict
    return replace(
        match,
        bug=public.members[bug_id],
        release=release_label(public.members[bug_id], version, product),
        evidence=[item for item in match.evidence if not _is_private(item, match, family, private)],
        **facts.for_verdict(verdict),
    )


def _family(connection: Connection, match: Match) -> tuple[int, Family | None]:
    """The bug's row id, and its family as the lookup saw it. The family is None if the bug has gone since."""
    rows = {key: bug_id for key, (bug_id, _) in sources.held(connection, match.family).items()}
    bug_id = rows.get(match.bug.key, 0)
    return bug_id, load_families(connection, [bug_id], set(rows.values()).__contains__).get(bug_id)


def _is_private(evidence: Evidence, match: Match, family: Family, private: Private) -> bool:
    key = evidence.key or match.bug.key
    # The evidence's own `file` is the query's. The bug's is that of the signature that it quotes.
    signatures = (s for bug in family.members.values() if bug.key == key for s in bug.signatures)
    quoted = [signature for signature in signatures if signature.sample == evidence.bug]
    return any(private.covers(key, item) for item in (replace(evidence, file=None), *quoted))


def _with_marked_evidence(connection: Connection, match: Match, private: Private) -> Match:
    _, family = _family(connection, match)
    assert family
    evidence = [replace(item, private=_is_private(item, match, family, private)) for item in match.evidence]
    return replace(match, evidence=evidence)


def _public(
    connection: Connection, answer: Answer, version: str | None, product: str | None, private: Private
) -> Answer:
    matches = [
        told for match in answer.matches if (told := retold(connection, match, version, private, product))
    ]
    failures = [_public_failure(connection, found, private) for found in answer.failures]
    public = replace(answer, matches=matches, failures=failures, explanation=None)
    if not private.bugs and _gist(matches) == _gist(answer.matches):
        return public
    # The reason names bugs and their outcomes, so it is given anew.
    lead = next(iter(matches), None)
    is_of_a_later_failure = len(failures) > 1 and lead and lead.bug.key != failures[0].bug
    if lead is None or lead.verdict == "new" or is_of_a_later_failure:
        return replace(public, verdict="new", reason="No public bug is close to this.")
    name = f"bug {lead.bug.id}" if lead.bug.id else f"the report {lead.bug.key}"
    return replace(public, verdict=lead.verdict, reason=f"The closest is {name} ({lead.outcome}).")


def _gist(matches: list[Match]) -> list[tuple[object, ...]]:
    return [(match.bug.key, match.verdict, match.outcome, match.has_fix) for match in matches]


def _public_failure(connection: Connection, failure: Failure, private: Private) -> Failure:
    """Its outcome too may name a release or a master that only private text tells of."""
    if failure.bug is None:
        return failure
    held = sources.held(connection, [failure.bug])
    if failure.bug in private.bugs or failure.bug not in held:
        return _unknown(failure)
    bug_id = held[failure.bug][0]
    family = load_families(connection, [bug_id])[bug_id]
    return replace(failure, outcome=family.without(family.private).outcome(bug_id))


def _unknown(failure: Failure) -> Failure:
    objection = failure.objection and NOT_KNOWN
    return replace(failure, verdict="new", bug=None, outcome=None, url=None, objection=objection)
