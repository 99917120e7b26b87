"""What tells a bug report from other text."""

import re
from collections.abc import Sequence

TEMPLATE_HEADING = re.compile(
    r"Description of (?:the )?[pP]roblem|Version-Release number|How reproducible|Steps to [rR]eproduce"
    r"|(?:Actual|Expected) [rR]esults?:|Additional info:"
)
"""A heading of Bugzilla's report templates, also in the middle of a line."""

NOTE = re.compile(
    r"\*\*\* (?:This bug|Bug \d+) has been marked as a duplicate|Created (?:an )?attachment (?:\(id=)?\d"
    r"|Since the problem described in this bug report should be"
)
"""The start of a comment that Bugzilla wrote itself."""

CLONE_HEADER = re.compile(r"This bug was initially created as a (?:clone|copy) of [Bb]ug")

# A heading of a report, as in `## Steps to reproduce` and `Expected result:`.
_SECTION = re.compile(
    r"""[>#*_\s]{0,8} (?:h\d\.\ )?
        (?: (?P<steps> (?:steps|how)\ to\ (?:reproduce|repro) | to\ reproduce
                     | repro(?:duction)?(?:\ steps)? | reproducible)
          | (?P<expected> expected (?:\ (?:results?|behaviou?r|outcome|output))?
                        | what\ (?:did\ )?you\ expect(?:ed)?)
          | (?P<actual> (?:actual|observed|current) (?:\ (?:results?|behaviou?r|outcome|output))?
                      | what\ happened)
          | (?P<problem> describe\ the\ (?:bug|issue|problem)
                       | (?:bug|problem|issue)\ description | bug\ report)
          | (?P<title> title | summary | subject)
          | (?P<description> description | problem)
          | (?P<field> component | product | severity | priority | status | reporter
                     | (?:affected\ )?version | environment)
          | (?P<workaround> workaround) )
        (?:\ (?:the|to|it|this)\ [\w ]{1,20})? [*_]{0,2} (?:[:?] | \s*$)
    """,
    re.VERBOSE | re.IGNORECASE,
)
# How a line of a log starts, as in `2024-03-25 10:30`, `Mar 25 10:30` and `E0325 `.
_LOG_RECORD = re.compile(r"\[?(?:\d{4}-\d\d-\d\d[ T]\d|[A-Z][a-z]{2} +\d+ \d\d:|[IWEF]\d{4} |time=|level=)")
_LISTED_BUG = re.compile(r"Bug #?\d")
# How source code starts, as in `#!/bin/sh` and `import os`.
_CODE = re.compile(
    r"""\#!/ | \#include[ ] | package\ [\w.]+;?$ | (?:from\ [\w.]+\ )? import\ [\w.(\"]
      | (?:def|class|func|function)\ \w+[(: ]
      | <\?xml | <!DOCTYPE | <html
      | (?:const|var|let)\ \w+\ = | \w+\ =\ [\"'\[{(]
      | /\* | //[ ] | \"\"\" | diff\ --git[ ] | apiVersion:
    """,
    re.VERBOSE,
)
# A heading of a README, as in `## Installation`.
_MANUAL_HEADING = re.compile(
    r"#+ *(?:install(?:ation|ing)?|usage|licen[cs]e|contributing|getting started|quick ?start|features)\s*$",
    re.I,
)
_TROUBLE = re.compile(r"\b(?:fail|error|crash|hang|broke|bug\b|panic|cannot|can't|does ?n.t|not work)", re.I)
_OWN_TELLING = re.compile(
    r"\b(?:reproduc\w+|this (?:bug|bz|issue)|workaround|verified (?:on|with|in))\b", re.I
)


def has_report_signs(lines: Sequence[str], numbered: bool = False) -> bool:
    """Whether text without a page's form is a report. `numbered` says that it was headed "Bug N"."""
    filled = [line.strip() for line in lines if line.strip()]
    if not filled or _CODE.match(filled[0]) or sum(bool(_MANUAL_HEADING.match(line)) for line in filled) > 1:
        return False
    prose = [line for line in filled if not _LOG_RECORD.match(line)]
    text = "\n".join(prose)
    if CLONE_HEADER.search(text[:2000]) or any(NOTE.match(line) for line in prose):
        return True
    if re.match(r"(?i)[>#* ]*description of (?:the )?problem", text):
        return True
    sections = {found.lastgroup for line in prose if (found := _SECTION.match(line))}
    if len(set(TEMPLATE_HEADING.findall(text))) >= 2 and not _LOG_RECORD.match(filled[0]):
        return True
    troubled = _TROUBLE.search(text) is not None
    if numbered:
        is_list = 2 * sum(bool(_LISTED_BUG.match(line)) for line in filled) > len(filled)
        return (troubled or bool(sections)) and not is_list
    if len(sections) >= 2 and (sections & {"steps", "problem"}):
        return True
    if _LOG_RECORD.match(filled[0]):
        return False
    opening = _SECTION.match(filled[0])
    if opening and opening.lastgroup == "title":
        return troubled or len(sections) >= 2
    if filled[0].startswith("# ") or opening:
        # Test runners print "Expected:" and "Actual:" too, but under no heading.
        told = sections - {"field", "description"} or len(sections) > 1
        return bool(told and troubled) or {"expected", "actual"} <= sections
    # One comment a line, with no template: a long first line, and talk about a bug.
    flattened = len(filled) > 1 and len(filled[0]) > 200 and len(filled) >= len(lines) - 1
    return flattened and troubled and len({word.lower() for word in _OWN_TELLING.findall(text)}) >= 2
