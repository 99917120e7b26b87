"""The answer's verdict, and the sentence that says why."""

import re
from collections.abc import Sequence

from kb.results import Match, Verdict
from kb.results.brief import Named
from kb.search.judge.case import Case
from kb.search.judge.rules import SYMPTOM
from kb.search.retrieve.seen_errors import SeenError
from kb.store import names

_QUOTED_CHARS = 90


def conclude(matches: Sequence[Match], case: Case) -> tuple[Verdict, str]:
    """The verdict is that of the first match, and the reason names that match."""
    verdict = matches[0].verdict if matches else "new"
    if verdict in ("known", "regression"):
        sure = [match for match in matches if match.verdict in ("known", "regression")]
        return verdict, reason_for_known(sure, case.request.hints.version)
    if verdict == "related":
        return verdict, _of_related(matches[0], case)
    if verdict == "generic":
        return verdict, _of_generic(case.errors.all[0])
    if not case.view.count:
        return "new", "There are no bugs to compare with."
    named = _named(case)
    if named and named.absence:
        return "new", named.absence
    if case.is_log and not case.errors.all:
        return "new", "No error stands in this input, so there is no failure to match."
    return "new", "Nothing known is close to this."


def reason_for_known(sure: Sequence[Match], version: str | None) -> str:
    first = sure[0]
    reason = f"This is very likely {_name(first)} ({first.outcome})"
    if first.verdict == "regression":
        reason += f", but {version} should already have its fix: it may have come back"
    elif first.has_fix is False:
        reason += f"; {version} does not have the fix"
    if sure[1:]:
        reason += f"; other errors match {', '.join(map(_name, sure[1:]))}"
    return f"{reason}."


def _of_related(first: Match, case: Case) -> str:
    if case.candidates[0].is_named:
        named = _named(case)
        if named and named.kind != "bug":
            others = "; `bugkb search` lists the others" if named.keys[1:] else ""
            return f"This {named.kind} is named by {_name(first)} ({first.outcome}){others}."
        return f"This is the id or address of {_name(first)} ({first.outcome})."
    if case.request.is_name:
        return f"Only its name leads to {_name(first)} ({first.outcome}); read it before filing."
    how = "is close" if first.confidence >= SYMPTOM else "may be it"
    return f"No sure match, but {_name(first)} {how} ({first.outcome}); read it before filing."


def _of_generic(seen: SeenError) -> str:
    symptom, families = max(seen.cause_families.items(), key=lambda cause: len(cause[1]))
    if len(families) > 1:
        # A cause is kept in lower case, and people know it as they wrote it.
        as_written = re.search(re.escape(symptom), seen.signature.text, re.IGNORECASE)
        symptom = as_written[0] if as_written else symptom
        reason = f'{len(families)} unrelated bugs show "{_short(symptom)}"; to tell them apart'
    else:
        reason = f'"{_short(seen.signature.text)}" has many causes; to tell which is yours'
    return (
        f"{reason}, add the errors that come before it in the log of the component that failed,"
        " or give the whole log bundle."
    )


def _named(case: Case) -> Named | None:
    return names.resolve(case.view.connection, f"{case.request.title} {case.request.text}", case.corrections)


def _name(match: Match) -> str:
    return f"bug {match.bug.id}" if match.bug.id else f"the report {match.bug.key}"


def _short(text: str) -> str:
    return text if len(text) <= _QUOTED_CHARS else f"{text[: _QUOTED_CHARS - 1]}…"
