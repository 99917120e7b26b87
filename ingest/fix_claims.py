"""Which bugs a commit message or pull request says it fixes. When unsure, it says none."""

import re
from collections.abc import Iterator

from ingest.keys import split_key
from ingest.references import JIRA_KEY, bugs_at

_SENTENCE_CHARS = 300
_BRANCH_TAG = re.compile(  # [4.7], (backport) or branch-3.4:
    r"\[[^\[\]]{1,60}\]:? ?|\((?:release|backport)[^()]{0,40}\):? ?|(?:branch-)?\d+\.[\d.x]+ ?(?::|--?) ",
    re.IGNORECASE,
)
# What stands before the bugs that are fixed, as in `Fixes #12`, `Closes-Bug: 12` and `Bug-Url: …`.
_VERB = re.compile(
    r"""\b (?: (?:fix(?:e[sd])? | close[sd]? | resolve[sd]?) (?:-bug | \ for)? \*{0,2}
               (?: \ ?:\*{0,2}\ ? | \  | (?=\() ) \(?
             | ^bug (?:-url | zilla)? :\ ? )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What takes a claim back when it precedes the verb, as in `does not fix` and `the fix for`.
_HEDGE = re.compile(
    r"""(?: \b (?: not | never | cannot | partial(?:ly)? | partly | may(?:be)? | might | could | would
                 | possibl[ey] | probably | perhaps | if | whether | once | until | after | before | since
                 | previous | earlier | original | revert(?:s|ed|ing)? | attempt(?:s|ed)? | tr(?:y|ies|ied)
                 | towards? | by | in | from | of | follow-?up )
          | n['’]t )
        (?:\ [\w'’]+){0,2} [ -] $
      | (?: \bthe | \#\d+ ,? (?:\ which | \ that)? ) \ $
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DOUBT = re.compile(r" ?(?:\?|\(?(?:partial|partly|in part|only in part))", re.IGNORECASE)
_REVERT = re.compile(r"(?:revert(?:s|ed|ing)?|back(?:ed|ing)? ?out|roll(?:ed)? ?back)\b", re.IGNORECASE)
_RESTORE = re.compile(r'(?:revert:? "revert:?|reapply|reland|unrevert):? "?', re.IGNORECASE)
_REVERT_OF = re.compile(  # Revert "GEAR-12: …", or Reverting the patch for bug 12
    rf"""{_REVERT.pattern.replace(" ", "[ ]")} :?
        (?:\ (?:the | of | for | from | patch | fix | commit | changes?))* \ ["']?""",
    re.VERBOSE | re.IGNORECASE,
)
_OWN_REVERT = re.compile(
    r"revert(?:ed|ing)?(?: (?:the |this )?(?:patch|fix|commit|change))?(?: (?:due to|because|since) .*)?\W*",
    re.IGNORECASE,
)
_PORT_OF = re.compile(  # Backport GEAR-12 to 3.4, or Addendum to GEAR-12
    r"(?:back-?port(?:ed|ing)?|port(?:ed|ing)?|cherry[ -]?pick(?:ed)?"
    r"|addendum(?: patch)?|re-?commit(?:ting)?)"
    r":?(?: (?:of|to|for))? ",
    re.IGNORECASE,
)
_LOOSE_KEY = re.compile(r"^([A-Za-z]{3,20})(?:-| (?<=[A-Z]{5} ))(\d{1,7})(?=[:.](?!\d))")  # Gear-12: …
_KEY_AT_END = re.compile(rf"[(\[](?={JIRA_KEY.pattern}[)\]]\.?(?: \(#\d+\))?$)")  # Stop the hang (GEAR-12)
_MERGE = re.compile(r"Merge (?:pull request #\d+|branch ')")


def claimed_bugs(text: str, repository: str | None) -> list[tuple[str, str]]:
    """The key of each bug that the text claims to fix, with the sentence that claims it.

    `repository` is the tracker that `#12` belongs to, such as github.com/owner/repo. An id whose
    tracker the text does not tell is on `local`.
    """
    lines = list(_own_lines(text))
    if lines and _MERGE.match(lines[0]):
        del lines[0]  # The pull request's title comes next.
    if not lines:
        return []
    title = _without_tags(lines[0])
    while restored := _RESTORE.match(title[:40]):
        title = _without_tags(title[restored.end() :][:_SENTENCE_CHARS])

    claims: dict[str, str] = {}
    title = _LOOSE_KEY.sub(lambda key: f"{key[1].upper()}-{key[2]}", title)
    keys, rest = _title_claims(title, repository)
    if not keys and not _REVERT.match(title):
        keys = _claims_within(title[:_SENTENCE_CHARS], repository)
    undone = _ids_in(rest) if _REVERT.match(rest) else set()
    for key in () if _OWN_REVERT.fullmatch(rest) else keys:
        claims.setdefault(key, lines[0][:_SENTENCE_CHARS])
    for line in lines:
        for key, sentence in _verb_claims(line, repository):
            claims.setdefault(key, sentence)
    return [(key, sentence) for key, sentence in claims.items() if split_key(key)[1] not in undone]


def reverted_bugs(title: str, repository: str | None) -> list[str]:
    """The bugs whose fix a commit's title says it takes back."""
    title = _without_tags(title[:_SENTENCE_CHARS])
    if revert := _REVERT_OF.match(title):
        return bugs_at(_without_tags(title[revert.end() :]), 0, repository)[0]
    # "GEAR-12. Revert GEAR-7" mends one bug by undoing another's fix, and "GEAR-12. Revert" undoes its own.
    keys, rest = _title_claims(title, repository)
    if keys and _OWN_REVERT.fullmatch(rest):
        return keys
    return reverted_bugs(rest, repository) if keys and _REVERT_OF.match(rest) else []


def _claims_within(title: str, repository: str | None) -> list[str]:
    """The bugs that a title names after a word such as "Backport", or in brackets at its end."""
    if port := _PORT_OF.match(title):
        return bugs_at(title, port.end(), repository)[0]
    bracket = _KEY_AT_END.search(title)
    return bugs_at(title, bracket.end(), repository)[0] if bracket else []


def _own_lines(text: str) -> Iterator[str]:
    """The author's own words: no template comments, quotations or code blocks."""
    first, *commented = text.split("<!--")
    in_code = False
    for raw in (first + "".join(part.partition("-->")[2] for part in commented)).splitlines():
        line = " ".join(raw.split())
        if line.startswith(("```", "~~~")):
            in_code ^= line.count(line[:3]) == 1
        elif line and not in_code and not line.startswith(">"):
            yield line


def _without_tags(title: str) -> str:
    position = 0
    while (tag := _BRANCH_TAG.match(title, position)) and not bugs_at(title, position, None)[0]:
        position = tag.end()
    return title[position:]


def _title_claims(title: str, repository: str | None) -> tuple[list[str], str]:
    """The bugs that a title starts with, and the rest of it."""
    keys, end = bugs_at(title, 0, repository)
    rest = title[end:].lstrip(" :.-–—")
    set_off = title[end:].lstrip()[:1] in ("", *":.-–—([") or title.startswith("[")
    # "Bug 12 Stop the crash" is a title, and "Bug 12 is still open" a remark.
    remark = re.match(r"(?:is|was|has|had|also|still|needs|shows|caused|introduced|broke)\b", rest)
    if not keys or (not set_off and (remark or title.startswith(("#", "http")))):
        return [], title
    return keys, rest


def _verb_claims(line: str, repository: str | None) -> Iterator[tuple[str, str]]:
    for verb in _VERB.finditer(line):
        start = verb.start()
        keys, end = bugs_at(line, verb.end(), repository, numbers_are_bugs="bug" in verb[0].lower())
        if not keys or _HEDGE.search(line[max(0, start - 50) : start]) or _DOUBT.match(line, end):
            continue
        before = line[max(0, start - _SENTENCE_CHARS // 2) : start].rpartition(". ")[2]
        after = line[end : end + _SENTENCE_CHARS // 2].partition(". ")[0]
        sentence = (before + line[start : min(end, start + _SENTENCE_CHARS)] + after).strip()
        yield from ((key, sentence) for key in keys)


def _ids_in(text: str) -> set[str]:
    """Whatever could be a bug's id in the title of a change that is being undone."""
    return set(re.findall(r"\b[A-Z][A-Z0-9_]*+-\d++|\d++", text))
