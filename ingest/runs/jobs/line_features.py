"""Describes each line of a failed step in numbers: its words, its form, its place and its neighbours.

No feature names a project or a language, so that what is learned from some builds holds for others.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ingest.logs import informativeness
from ingest.logs.vocabulary import Lazy
from ingest.runs.jobs.aftermath import is_aftermath
from ingest.runs.jobs.model import Step

Column = NDArray[np.float64]

_READ_CHARS = 300
_LAST_LINES = 150
"""The last so many lines of a step are ranked, and all that are near an alarming one."""
_NEAR = 4
_MOST_RANKED = 2000
_FAR = 1000
_NO_DIGITS = str.maketrans("", "", "0123456789")

_ALARM = Lazy(r"error|fail|fatal|exception|panic|assert|expected|not ok|cannot|not found|✗|✖|✘|❌|×|^diff ")
_WORDS = {
    "error": Lazy(r"\berror\b"),
    "fail": Lazy(r"\bfail"),
    "fatal": Lazy(r"\b(?:fatal|panic|abort|segmentation|killed|crash|violation|timed out)"),
    "warning": Lazy(r"\bwarn|deprecat|\bnote\b"),
    "comparison": Lazy(r"expect|assert|\b(?:actual|got|want|received|should|must|but)\b"),
    "denial": Lazy(r"\b(?:not|no|cannot|unable|missing|without|never)\b|n't\b"),
    "fault": Lazy(
        r"\b(?:un(?:defined|expected|known|used|resolved|recogni|support|bound)|in(?:valid|correct|compat)"
        r"|denied|exceed|illegal|wrong|bad|refused|mismatch|conflict|too )"
    ),
    "success": Lazy(r"\b(?:ok|pass(?:ed|ing)?|success\w*+|done|finished|complete|skip\w*+)\b|✓|✔"),
    "progress": Lazy(
        r"\b(?:download|install|compil|fetch|runn|build|load|start|check|creat|generat|us|updat)ing\b"
    ),
    "advice": Lazy(r"\b(?:please|see|try|help|you|your|more info\w*+)\b"),
    "exit": Lazy(r"\bexit|\breturn(?:ed)? (?:code|status|non)"),
    "count": Lazy(
        r"\b\d++ (?:\w++ )?(?:errors?|fail|warnings?|problems?|tests?|pass)"
        r"|(?:errors|failures|failed|tests): ++\d"
    ),
    "duration": Lazy(r"\d ?(?:ms|s|secs?|seconds|min)\b"),
}
"""These are searched in lower case."""
_FORMS = {
    "exception": Lazy(r"[a-z](?:Error|Exception)\b"),
    "shout": Lazy(r"\b(?:FAIL|ERROR|FATAL)"),
    "labelled_error": Lazy(r"(?i)\b(?:error|fatal)(?: ?\[?[A-Z]*+\d++\]?)?:"),  # error[E0308]:
    "cross": Lazy("[✗✖✘❌×●✕]"),
    "opens_with_place": Lazy(
        r"^(?:\[\w++\])?\W*+[\w./\\@+-]+\.\w{1,8}+(?:: ?|\(|:\[)\d|^ ++\d++:\d++ "
    ),  # a.c:12
    "place": Lazy(r"\.[a-z]{1,8}+[:(]\d|\bline \d"),
    "frame": Lazy(r'^\s++(?:at |from |File "|#\d)'),
    "difference": Lazy(r"^(?:diff |@@ |[-+](?![-+]{3}))"),
    "pointer": Lazy(r"^[\s|~-]*+\^[\^~]*+\s*+$"),
    "numbered": Lazy(r"^\s*+\d++[).] "),
    "command": Lazy(r"^(?:\$|\++|>) "),
    "address": Lazy(r"https?://"),
    "quotation": Lazy(r"[`'\"‘]\S"),
    "heading": Lazy(r":$"),
    "sentence": Lazy(r"[a-z][.!]$"),
    "rule": Lazy(r"[-=*_#]{5}"),
    "level_info": Lazy(r"(?i)^\W{0,3}(?:info|debug)\b"),
}
_COLOURS = {
    "red": Lazy(r"\x1b\[(?:\d++;)*?(?:31|91|41)(?:;\d++)*m"),
    "yellow": Lazy(r"\x1b\[(?:\d++;)*?(?:33|93)(?:;\d++)*m"),
    "green": Lazy(r"\x1b\[(?:\d++;)*?(?:32|92)(?:;\d++)*m"),
}
_OF_NEIGHBOURS = (
    *("error", "fail", "comparison", "success", "count", "opens_with_place", "frame", "pointer", "heading"),
    *("rule", "signature", "aftermath", "warning"),
)
_OF_SURROUNDINGS = (
    "alarm",
    "red",
    "signature",
    "success",
    "warning",
    "aftermath",
    "progress",
    "opens_with_place",
)


def line_features(step: Step) -> tuple[list[int], dict[str, Column]]:
    """The numbers of the lines that are worth ranking, and each feature's values for them."""
    all_lines = step.text.split("\n")
    written = [at for at, line in enumerate(all_lines) if line.strip()]
    lines = [all_lines[at][:_READ_CHARS].rstrip() for at in written]
    lower = [line.lower() for line in lines]
    coloured = [step.lines[at][:_READ_CHARS] for at in written]
    errors = {(error.line or 0) - step.first_line: error for error in step.errors}

    # These are cheap enough to be found for every line.
    whole = {name: _matches(pattern, coloured) for name, pattern in _COLOURS.items()}
    whole["signature"] = _column([at in errors for at in written])
    whole["alarm"] = _matches(_ALARM, lower)
    chosen = _worth_ranking(whole["alarm"] + whole["red"] + whole["signature"])

    def spread(values: Sequence[float] | Column) -> Column:
        column = np.zeros(len(lines))
        column[chosen] = values
        return column

    for patterns, texts in ((_WORDS, lower), (_FORMS, lines)):
        ranked = [texts[at] for at in chosen]
        whole |= {name: spread(_matches(pattern, ranked)) for name, pattern in patterns.items()}
    whole["aftermath"] = spread([is_aftermath(lines[at]) for at in chosen])
    whole |= _places(written) | _shapes(lines) | _contexts(whole)
    features = {name: column[chosen] for name, column in whole.items()}
    found = [errors.get(written[at]) for at in chosen]
    features["informativeness"] = _column([informativeness(error) if error else 0 for error in found])
    features["letters"] = _column([sum(map(str.isalpha, lines[at])) / len(lines[at]) for at in chosen])
    return [step.first_line + written[at] for at in chosen], features


def _column(values: Sequence[float]) -> Column:
    return np.array(values, dtype=float)


def _matches(pattern: Lazy, lines: Sequence[str]) -> Column:
    return _column(list(map(bool, map(pattern.re.search, lines))))


def _worth_ranking(alarms: Column) -> list[int]:
    """Of too many, the first and the last."""
    is_worthy = _sum_around(alarms, _NEAR) > 0
    is_worthy[-_LAST_LINES:] = True
    worthy: list[int] = np.flatnonzero(is_worthy).tolist()
    half = _MOST_RANKED // 2
    return worthy if len(worthy) <= _MOST_RANKED else worthy[:half] + worthy[-half:]


def _sum_around(column: Column, reach: int) -> Column:
    totals = np.concatenate([[0], np.cumsum(column)])
    places = np.arange(len(column))
    sums: Column = totals[np.minimum(places + reach + 1, len(column))] - totals[np.maximum(places - reach, 0)]
    return sums


def _lines_since(column: Column) -> Column:
    """How far above each line the last other one with this feature stands."""
    places = np.arange(len(column), dtype=float)
    latest = np.maximum.accumulate(np.where(column > 0, places, -_FAR))
    distances: Column = np.minimum(places - np.concatenate([[-_FAR], latest])[:-1], _FAR)
    return distances


def _places(written: Sequence[int]) -> dict[str, Column]:
    places = np.arange(len(written), dtype=float)
    return {
        "lines_above": places,
        "lines_below": places[::-1],
        "share_above": places / max(len(written), 1),
        "gap_above": _column(np.diff(written, prepend=-2).tolist()) - 1,
        "gap_below": _column(np.diff(written, append=10**9).clip(max=3).tolist()) - 1,
    }


def _shapes(lines: Sequence[str]) -> dict[str, Column]:
    shapes = [line.translate(_NO_DIGITS).strip() for line in lines]
    openings = [shape[:8] for shape in shapes]
    repeats = Counter(shapes)
    alike = Counter(openings)
    indents = _column([len(line) - len(line.lstrip()) for line in lines])
    return {
        "length": _column([len(line) for line in lines]),
        "words": _column([shape.count(" ") for shape in shapes]),
        "indent": indents,
        "indent_below": np.roll(indents, -1) - indents,
        "repeats": _column([repeats[shape] for shape in shapes]),
        "share_alike": _column([alike[opening] / len(lines) for opening in openings]),
    }


def _contexts(own: dict[str, Column]) -> dict[str, Column]:
    contexts = {}
    for name in _OF_NEIGHBOURS:
        contexts[f"{name}_above"] = np.concatenate([[0], own[name]])[:-1]
        contexts[f"{name}_below"] = np.concatenate([own[name], [0]])[1:]
    for name in _OF_SURROUNDINGS:
        contexts[f"{name}_within_3"] = _sum_around(own[name], 3)
        contexts[f"{name}_within_15"] = _sum_around(own[name], 15)
    for name in ("alarm", "signature", "aftermath", "count"):
        contexts[f"lines_since_{name}"] = _lines_since(own[name])
        contexts[f"lines_until_{name}"] = _lines_since(own[name][::-1])[::-1]
    for name in ("alarm", "signature", "red"):
        contexts[f"earlier_{name}s"] = np.cumsum(own[name]) - own[name]
        contexts[f"later_{name}s"] = own[name].sum() - np.cumsum(own[name])
    return contexts
