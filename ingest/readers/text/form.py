"""Finds the labels and values of a page's form, however its table was flattened."""

import re
from dataclasses import dataclass, field

_FIELD_LABELS = {
    "id": "Bug#|Bug ID|Bug number|ID",
    "title": "Summary|Title|Subject",
    "aliases": "Alias",
    "product": "Product",
    "components": "Component|Components",
    "versions": "Version|Versions|Affected Version|Affects Version|Version Reported In|Reported In",
    "target_releases": "Target Release|Target Version",
    "milestone": "Target Milestone|Milestone",
    "fixed_in": "Fixed In Version|Version Fixed In|Version Fixed/Implemented In|Fixed In|Fix Version",
    "last_good": "Last known good build|Known to work",
    "status": "Status",
    "resolution": "Resolution",
    "severity": "Severity",
    "priority": "Priority",
    "importance": "Importance",
    "keywords": "Keywords|Labels",
    "reporter": "Reporter|Reported By|Author",
    "assignee": "Assignee|Assigned To",
    "qa_contact": "QA Contact",
    "cc": "CC|CC List",
    "created": "Reported|Opened|Created|Date",
    "updated": "Modified|Last Modified|Updated",
    "closed": "Last Closed",
    "clone_of": "Clone Of",
    "has_clone": "Clones",
    "has_duplicate": "Duplicates",
    "duplicate_of": "Duplicate Of",
    "depends_on": "Depends On|Bug Depends On",
    "blocks": "Blocks|Bug Blocks",
    "see_also": "See Also|Related Links",
    "commit": "Latest Commit",
    "free_text": "Doc Text|Environment|Release Note|Crash Signature|User Story",
    "other": "Classification|Sub Component|Hardware|Platform|OS|OS/Version|URL|Whiteboard|Status Whiteboard"
    "|QA Whiteboard|Docs Contact|Doc Type|Story Points|Type|Regression|Mount Type|Documentation|CRM|Tags"
    "|Verified Versions|Category|oVirt Team|RHEL 7.3 requirements from Atomic Host|Cloudforms Team|Flags"
    "|Target Upstream Version|Embargoed|Deadline|Votes|Add CC|Kernel Version|Tree|Subsystem|Found By"
    "|Bisected commit-id|Services Priority|Business Priority|Blocker|Marketing QA Status|IT Deployment"
    "|Sentry Crash Report|Host|Target|Build|Known to fail|Last reconfirmed|Triage Owner|Points|Iteration"
    "|Is this bug a regression?|Dependent Products|Upstream Status|Pool ID|Personal Tags|Tracking Flags",
}
_FIELDS = {label.lower(): name for name, labels in _FIELD_LABELS.items() for label in labels.split("|")}
_NAMES = "|".join(
    re.escape(label) for label in sorted("|".join(_FIELD_LABELS.values()).split("|"), key=len, reverse=True)
)
_LEADING = re.compile(
    rf"(?:[-*] )?\**(?:(?i:({_NAMES}))(?: \(\d+\))?|[\w /-]{{1,60}} sub component|Bug \d+ "
    r"(depends on|blocks))"
    r"\**:(?!//)\**"
)
# A second column may be glued to the first one's value, as in "4.7CC:".
_INNER = re.compile(rf"({_NAMES}):(?!//)")
_FREE_TEXT = re.compile(rf"(?i)({_FIELD_LABELS['free_text']})\**:")
_UNKNOWN_LABEL = re.compile(r"[A-Z][\w ./?()-]{1,45}:(?:\s|$)")
_TABLE = re.compile(r"(Attachments|Links)(?::|\s+\(Terms of Use\)|$)")
_FURNITURE = re.compile(
    r"TreeView\+.*|depends on / blocked|Show dependency (?:tree|graph).*|Dependency tree.*|\(?"
    r"(?:show|edit)\)?"
    r"|\(show other bugs\)|\(History\)|\(view as bug list\)|Categories|Tracking|People|References|Details"
)
_TABLE_ROW = re.compile(
    r"^(?:Description Flags$|System ID |Github |Red Hat |Add an attachment|\d{4}-\d\d-\d\d \d)"
    r"|\((?:[\d.]+ (?:bytes|[KMG]B)), | (?:none|no flags|Details|\S+: \S+[-+?]|\d\d:\d\d [A-Z]{3,4})$"
)
_BODY = re.compile(r"[>#* ]*(?:Description|Steps to [rR]epro|How reproducible|\+\+\+ This bug|This bug was)")
_CONTINUED_LISTS = {"keywords", "cc", "depends_on", "blocks", "has_duplicate", "has_clone", "see_also"}
_CONTINUATION = re.compile(r"[\d, ]+(?:\(view as bug list\))?|https?://\S+|[A-Z_]+(?: of bug \d+)?")
_LONGEST_LINE = 4000


@dataclass
class Form:
    entries: dict[str, str] = field(default_factory=dict)
    """Raw values by field name; a label with nothing after it gives an empty string."""
    tables: dict[str, list[str]] = field(default_factory=dict)
    """The rows under "Attachments" and "Links"."""
    texts: dict[str, list[str]] = field(default_factory=dict)
    """The lines of each free-text field, such as "Doc Text", by its label."""


def count_labels(lines: list[str]) -> int:
    return sum(len(_cells(_tidy(line))) for line in lines)


def read_form(lines: list[str], whole: bool, is_page: bool) -> tuple[Form, list[str]]:
    """The form at the top of the lines, and the lines after it.

    `whole` says that a comment header follows, so that unknown lines between the labels are passed over.
    `is_page` says that this is a tracker's form, which may have labels of its own.
    """
    form = Form()
    lenient = whole or count_labels(lines[:40]) >= 10
    current, table, used = None, None, 0
    text: list[str] = []
    for index, raw in enumerate(lines):
        line = _tidy(raw)
        if not line or _FURNITURE.fullmatch(line):
            used = index + 1 if lenient else used
            continue
        if _BODY.match(line) and not line.startswith("Description Flags") and current != "free_text":
            break
        cells = _cells(line)
        if current == "free_text" and cells and cells[0][0] in form.entries.keys() - {"other", "free_text"}:
            text.append(line)
            continue
        if (heading := _TABLE.match(line)) and lenient:
            table, current = form.tables.setdefault(heading[1], []), None
        elif cells and table is None:
            if not lenient and (cells[0][0] == "free_text" or _opens_section(lines, index, cells)):
                break
            for name, value in cells:
                # Only a label's first value counts, and only it may run on to the next line.
                current = name if name not in form.entries or name == "free_text" else None
                form.entries.setdefault(name, value)
            values = (value for name, value in cells if name == "free_text")
            for label, value in zip(_FREE_TEXT.findall(line), values, strict=False):
                text = form.texts.setdefault(label.title(), [])
                text.append(value)
        elif table is not None and (whole or (index == used and _is_table_row(line))):
            table.append(line)
            used = index + 1
            continue
        elif current and _continues(current, form.entries[current], line) and (whole or index == used):
            form.entries[current] = f"{form.entries[current]}\n{line}".strip()
        elif current == "free_text" and (
            whole or (lenient and count_labels(lines[index + 1 : index + 16]) > 2)
        ):
            text.append(line)
        elif whole or (lenient and count_labels(lines[index + 1 : index + 4]) and len(line) < 200):
            current = current if current == "free_text" else None
        elif is_page and form.entries and lines[index - 1].strip() and _is_local_field(line):
            current = None
        else:
            break
        used = index + 1
    # One label alone, other than a title, is the start of a description.
    if len(form.entries) < 2 and "title" not in form.entries and not whole:
        return Form(), lines
    return form, lines[used:]


def _is_local_field(line: str) -> bool:
    return len(line) < 100 and _UNKNOWN_LABEL.match(line) is not None


def _is_table_row(line: str) -> bool:
    return len(line) < 300 and _TABLE_ROW.search(line) is not None


def without_front_matter_fences(lines: list[str]) -> list[str]:
    """A Markdown file's front matter as a plain form."""
    fences = [index for index, line in enumerate(lines[:30]) if line.rstrip() == "---"]
    if len(fences) < 2 or fences[0] != 0:
        return lines
    inside = [re.sub(r"""^(\w+: )["'\[](.*)["'\]]$""", r"\1\2", line) for line in lines[1 : fences[1]]]
    known = [line for line in inside if _LEADING.match(line)]
    if not known:
        return lines
    return [*known, "", *(line for line in inside if line not in known), *lines[fences[1] + 1 :]]


def _tidy(line: str) -> str:
    line = line[:_LONGEST_LINE].strip()
    if line.startswith("|") or line.endswith("|"):
        line = "" if not line.strip("|-: ") else line.replace("|", " ")
    return " ".join(line.split())


def _cells(line: str) -> list[tuple[str, str]]:
    """The (field, value) pairs on a line that starts with a label."""
    if re.match(r": ?\d", line):
        name, rest = "has_clone", line[1:]  # The print view gives this row no label.
    elif leading := _LEADING.match(line):
        name, rest = _FIELDS.get((leading[1] or leading[2] or "").lower(), "other"), line[leading.end() :]
    else:
        return []
    if name == "title":
        return [(name, rest.strip())]
    first, *others = _INNER.split(rest)
    pairs = zip(others[::2], others[1::2], strict=True)
    return [(name, first.strip()), *((_FIELDS[label.lower()], value.strip()) for label, value in pairs)]


def _opens_section(lines: list[str], index: int, cells: list[tuple[str, str]]) -> bool:
    """In a plain report, "Version:" above a command's output, or a long "Summary:", is text and no field."""
    name, value = cells[-1]
    if value or name == "title":
        return len(value) > 300
    below = _tidy(lines[index + 1]) if index + 1 < len(lines) else ""
    return not _cells(below) and (not below or len(below) > 60 or below[0] in "$#`")


def _continues(name: str, value: str, line: str) -> bool:
    """Whether a line without a label belongs to the label above."""
    if name == "free_text":
        return False
    if not value:
        return name == "title" or not _UNKNOWN_LABEL.match(line)
    if len(value) > _LONGEST_LINE:
        return False
    if name in ("created", "reporter"):
        return line.startswith("by ") or value.endswith(" by")
    if name == "status":
        return re.fullmatch(r"[A-Z_]+(?: of bug \d+)?|of bug \d+", line) is not None
    return name in _CONTINUED_LISTS and (value.endswith(",") or _CONTINUATION.fullmatch(line) is not None)
