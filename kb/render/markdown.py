"""An answer as a comment that a bot can post.

Whatever comes from a bug or a query stands in a code span or a fence, where trackers see no mention,
reference, link or markup. Only words that can be none of these are left bare.
"""

import re
from collections.abc import Iterator
from urllib.parse import quote, urlsplit

from ingest.references import change_name as change_name
from kb.render.failures import failure_blocks
from kb.results import Evidence, LookupResult, Match

HEADLINES = {
    "known": "This is a known bug",
    "regression": "A fixed bug may be back",
    "related": "Related bugs are worth reading first",
    "generic": "This symptom is too common to name a bug",
    "new": "Nothing known matches",
}

# Together these keep a comment under GitHub's 65,536 characters.
_MOST_MATCHES = _MOST_FACTS = 3
_LINE_CHARS, _BLOCK_CHARS, _BLOCK_LINES, _ADDRESS_CHARS = 300, 800, 12, 600

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PLAIN_WORD = re.compile(r"""[("']*+(?:[^\W_]++(?:[-'’][^\W\d_]++)*+|[\d.]++)[)"'.,;:…]*+""")
_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f\x7f/\\?#][^\s\x00-\x1f\x7f]*+", re.IGNORECASE)


def render(answer: LookupResult) -> str:
    blocks = [f"### {HEADLINES[answer.verdict]}", _prose(answer.reason), *failure_blocks(answer)]
    # Only a bug that earned it is shown with its fix, which people will act on.
    sure, related, generic, distant = (
        [match for match in answer.matches if match.verdict in verdicts][:_MOST_MATCHES]
        for verdicts in (("known", "regression"), ("related",), ("generic",), ("new",))
    )
    for match in sure or related:
        blocks += _match(match)
    if sure:
        blocks += _listed("Also related:", related)
    elif not related:
        blocks += _listed("Bugs that share the symptom:", generic) or _listed(
            "Nearest, and probably different:", distant
        )
    if unmatched := answer.unmatched_errors[:_MOST_FACTS]:
        blocks += ["Errors that no known bug shows:", *(_fence(e.sample or e.text) for e in unmatched)]
    if answer.problems:
        unread = (f"- {_code(str(problem))}" for problem in answer.problems[:_MOST_FACTS])
        blocks += ["Could not be read:", "\n".join(unread)]
    return "\n\n".join(blocks) + "\n"


def web_address(url: str | None) -> str | None:
    """The address if it is safe to link to: http or https, and nothing else."""
    try:
        return url if url and _WEB_ADDRESS.fullmatch(url) and urlsplit(url).hostname else None
    except ValueError:
        return None


def percent(confidence: float) -> str:
    """Never 0% or 100%, which no estimate earns."""
    return f"{min(confidence, 0.99):.0%}" if confidence >= 0.01 else "<1%"


def _listed(label: str, matches: list[Match]) -> list[str]:
    return [label, "\n".join(f"- {_heading(match)}" for match in matches)] if matches else []


def _match(match: Match) -> Iterator[str]:
    yield f"#### {_heading(match)}"
    facts = [f"Outcome: {_prose(match.outcome)}"]
    if match.master != match.bug.key:
        facts.append(f"Duplicate of: {_code(match.master)}")
    for label, values in (
        ("Fix", [_link(_code(change_name(fix.url)), fix.url) for fix in match.fixes[:_MOST_FACTS]]),
        ("Fixed in", [_code(release) for release in match.fixed_in[:_MOST_FACTS]]),
        ("Advisory", [_code(name) for name in match.advisories[:_MOST_FACTS]]),
    ):
        if values:
            facts.append(f"{label}: {', '.join(values)}")
    yield "\n".join(f"- {fact}" for fact in facts)
    for workaround in match.workarounds[:2]:
        yield from ("Workaround:", _fence(workaround.text))
    for evidence in [found for found in match.evidence if found.kind in ("signature", "line")][:1]:
        yield from (f"Your line{_place(evidence)}:", _fence(evidence.query))
        yield from ("The bug's line:", _fence(evidence.bug))


def _heading(match: Match) -> str:
    bug = match.bug
    name = _link(f"Bug {_prose(bug.id)}", bug.url) if bug.id else _link("Report", bug.url)
    title = f": {_code(bug.title)}" if bug.title else ""
    return f"{name}{title} ({percent(match.confidence)} confidence)"


def _place(evidence: Evidence) -> str:
    line = f":{evidence.line}" if evidence.line else ""
    return f" ({_code(evidence.file + line)})" if evidence.file else ""


def _link(label: str, url: str | None) -> str:
    if not (address := web_address(url)):
        return label
    escaped = quote(address, safe=":/?#&=%+;,", errors="replace")
    return f"[{label}]({escaped})" if len(escaped) <= _ADDRESS_CHARS else label


def _prose(text: str) -> str:
    words = _cut(_printable(text), 2 * _LINE_CHARS).split()
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else _code(word) for word in words)


def _code(text: str) -> str:
    line = _cut(" ".join(_printable(text).split()), _LINE_CHARS) or " "
    ticks = _ticks(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"{ticks}{line}{ticks}"


def _fence(text: str) -> str:
    """Indented, which changes nothing when rendered, so that no line starts with a bot's `/command`."""
    lines = _cut(_printable(text.replace("\r\n", "\n")).strip("\n"), _BLOCK_CHARS).split("\n")
    lines[_BLOCK_LINES:] = ["…"] if lines[_BLOCK_LINES:] else []
    ticks = _ticks("\n".join(lines), 3)
    return "\n".join(f"  {line}" for line in (f"{ticks}text", *lines, ticks))


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _printable(text: str) -> str:
    """Without control codes, or runs of backticks longer than the longest fence that renderers take."""
    return re.sub("`{20}(?=`)", r"\g<0> ", _UNPRINTABLE.sub(" ", text))


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
