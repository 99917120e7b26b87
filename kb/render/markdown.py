"""An answer as a comment that a bot can post.

Whatever comes from a bug or a query stands in a code span or a fence, where trackers see no mention,
reference, link or markup. Only words that can be none of these are left bare.
"""

from collections.abc import Iterator, Sequence

from ingest.references import change_name
from kb.render import facts
from kb.render.failures import failure_blocks
from kb.render.gate import gate_blocks
from kb.render.markup import MARKDOWN, Markup
from kb.results import Advice, Answer, FamilyCause, FamilyChange, FamilyWorkaround, Match

_HEADLINES = {
    "known": "This is a known bug",
    "regression": "A fixed bug may be back",
    "related": "Related bugs are worth reading first",
    "generic": "This symptom is too common to name a bug",
    "new": "Nothing known matches",
}

# Together these keep a comment under GitHub's 65,536 characters.
_MOST_MATCHES = 3
_MOST_FACTS = 3
_STEPS_CHARS = 2400
_STEPS_LINES = 50


def headline(answer: Answer) -> str:
    if answer.verdict == "new" and any(failure.known_bug for failure in answer.failures):
        return "Nothing known matches the first failure"
    return "The cluster is healthy" if answer.is_healthy else _HEADLINES[answer.verdict]


def render(answer: Answer, *, gate: bool = False) -> str:
    answer = answer.public or answer
    advice = _advice_blocks(answer.advice) if answer.advice else []
    blocks = [f"### {headline(answer)}", *advice, MARKDOWN.prose(answer.reason), *failure_blocks(answer)]
    if gate:
        blocks[:0] = gate_blocks(answer)
    # Only a bug that earned it is shown with its fix, which people will act on.
    sure, related, generic, distant = (
        [match for match in answer.matches if match.verdict in verdicts][:_MOST_MATCHES]
        for verdicts in (("known", "regression"), ("related",), ("generic",), ("new",))
    )
    if sure and answer.verdict not in ("known", "regression"):
        blocks += [*_listed("Worth reading first:", related), "The bugs of later failures:"]
        related = []
    for match in sure or related:
        blocks += match_blocks(match, is_advised=match.advice is answer.advice)
    if sure:
        blocks += _listed("Also related:", related)
    elif not related:
        blocks += _sharing(generic) or _listed(
            "Nearest, and probably different:", facts.worth_showing(distant)
        )
    if unmatched := answer.unmatched_errors[:_MOST_FACTS]:
        blocks += [
            "Errors that no known bug shows:",
            *(MARKDOWN.block(e.sample or e.text) for e in unmatched),
        ]
    if answer.problems:
        unread = (f"- {MARKDOWN.code(str(problem))}" for problem in answer.problems[:_MOST_FACTS])
        blocks += ["Could not be read:", "\n".join(unread)]
    return "\n\n".join(blocks) + "\n"


def _advice_blocks(advice: Advice) -> list[str]:
    own_words = MARKDOWN.prose(advice.text.removesuffix(advice.quote))
    return [own_words, MARKDOWN.block(advice.quote)] if advice.quote else [own_words]


def percent(confidence: float) -> str:
    """Never 0% or 100%, which no estimate earns."""
    return f"{min(confidence, 0.99):.0%}" if confidence >= 0.01 else "<1%"


def match_blocks(match: Match, markup: Markup = MARKDOWN, *, is_advised: bool = False) -> Iterator[str]:
    """Which bug it is, the advice unless it was given above, the cause, the fix, and the evidence."""
    yield markup.heading(_heading(match, markup), 4)
    if not is_advised:
        yield markup.prose(facts.advice_beside_facts(match))
    master = [markup.code(match.master)] if match.master != match.bug.key else []
    state = {"Outcome": [markup.prose(match.outcome)], "Duplicate of": master}
    if match.causes:
        yield from _bullets(markup, state)
    for cause in match.causes[: facts.MOST_CAUSES]:
        yield from (_label("Cause", cause, match, markup), markup.block(cause.text))
    yield from _bullets(
        markup,
        {
            **({} if match.causes else state),
            "Brought in by": _changes(match.caused_by, markup),
            "Release": [markup.prose(note) for note in facts.release_notes(match)],
            "Fix": _changes(match.fixes, markup),
            "Proposed fix, not merged": _changes(match.proposed, markup),
            "Fixed in": [markup.code(release) for release in match.fixed_in[:_MOST_FACTS]],
            "Advisory": [markup.code(name) for name in match.advisories[:_MOST_FACTS]],
        },
    )
    for workaround in match.workarounds[: facts.MOST_WORKAROUNDS]:
        yield _label("Workaround", workaround, match, markup)
        yield markup.block(workaround.text, _STEPS_CHARS, _STEPS_LINES)
    for evidence in [found for found in match.evidence if found.kind in ("signature", "line")][:1]:
        line = f":{evidence.line}" if evidence.line else ""
        place = f" ({markup.code(evidence.file + line)})" if evidence.file else ""
        yield from (f"Your line{place}:", markup.block(evidence.query))
        yield from ("The bug's line:", markup.block(evidence.bug))


def _listed(label: str, matches: list[Match]) -> list[str]:
    return [label, MARKDOWN.bullets(_heading(match, MARKDOWN) for match in matches)] if matches else []


def _sharing(matches: list[Match]) -> list[str]:
    def item(match: Match) -> str:
        apart = facts.what_sets_apart(match)
        return _heading(match, MARKDOWN) + (f", which has {MARKDOWN.code(apart)}" if apart else "")

    return ["Bugs that share the symptom:", MARKDOWN.bullets(map(item, matches))] if matches else []


def _heading(match: Match, markup: Markup) -> str:
    bug = match.bug
    name = markup.link(f"Bug {markup.prose(bug.id)}" if bug.id else "Report", bug.url)
    title = f": {markup.code(bug.title)}" if bug.title else ""
    return f"{name}{title} ({percent(match.confidence)} confidence)"


def _bullets(markup: Markup, lists: dict[str, list[str]]) -> Iterator[str]:
    if items := [f"{label}: {', '.join(values)}" for label, values in lists.items() if values]:
        yield markup.bullets(items)


def _label(name: str, passage: FamilyCause | FamilyWorkaround, match: Match, markup: Markup) -> str:
    origin = facts.origin(passage, match.bug.key)
    return f"{name} ({markup.code(origin)}):" if origin else f"{name}:"


def _changes(changes: Sequence[FamilyChange], markup: Markup) -> list[str]:
    return [
        markup.link(markup.code(change_name(change.url)), change.url)
        + (f" ({markup.prose(note, 60)})" if (note := facts.change_note(change)) else "")
        for change in changes[: facts.MOST_CHANGES]
    ]
