"""A page's form: finds its labels and values, however its table was flattened, and makes fields of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

from ingest.dates import parse_time
from ingest.fields import kind_of, named_fields
from ingest.keys import make_key
from ingest.model import Attachment, Change, Link, LinkKind
from ingest.references import change_url, key_from_url
from ingest.state import is_fixed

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
# A label that starts a line, as in `Product:`, `- **Status**:` and `Bug 12 depends on:`.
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
# A line of the page's own, which says nothing of the bug.
_FURNITURE = re.compile(
    r"""TreeView\+.* | depends\ on\ /\ blocked | Show\ dependency\ (?:tree|graph).* | Dependency\ tree.*
      | \(?(?:show|edit)\)? | \(show\ other\ bugs\) | \(History\) | \(view\ as\ bug\ list\)
      | Categories | Tracking | People | References | Details
    """,
    re.VERBOSE,
)
# A row below `Attachments` or `Links`, as in `gear.log (2 KB, text/plain)`.
_TABLE_ROW = re.compile(
    r"""^ (?: Description\ Flags$ | System\ ID\  | Github\  | Red\ Hat\  | Add\ an\ attachment
            | \d{4}-\d\d-\d\d\ \d )
      | \( (?:[\d.]+\ (?:bytes|[KMG]B)) ,[ ]
      | [ ] (?:none | no\ flags | Details | \S+:\ \S+[-+?] | \d\d:\d\d\ [A-Z]{3,4}) $
    """,
    re.VERBOSE,
)
# How the text below a form starts, as in `Description of problem:`.
_BODY = re.compile(
    r"""[>#* ]*
        (?:Description | Steps\ to\ [rR]epro | How\ reproducible | \+\+\+\ This\ bug | This\ bug\ was)
    """,
    re.VERBOSE,
)
_CONTINUED_LISTS = {"keywords", "cc", "depends_on", "blocks", "has_duplicate", "has_clone", "see_also"}
# A list goes on with such a line, as `12, 13` below `Blocks:`.
_CONTINUATION = re.compile(r"[\d, ]+(?:\(view as bug list\))?|https?://\S+|[A-Z_]+(?: of bug \d+)?")
_LONGEST_LINE = 4000


_EMPTY = {"", "---", "--", "-", "none", "unspecified", "not set", "n/a", "unassigned"}
_TEXT_FIELDS = ("title", "product", "severity", "priority", "reporter", "assignee", "qa_contact")
_LIST_FIELDS = ("aliases", "components", "versions", "target_releases", "fixed_in", "last_good", "keywords")
_LINK_LABELS = {
    "duplicate_of": "Duplicate Of",
    "has_duplicate": "Duplicates",
    "clone_of": "Clone Of",
    "has_clone": "Clones",
    "depends_on": "Depends On",
    "blocks": "Blocks",
}
_ASIDE = re.compile(r"\((?:show other bugs|show|edit|view as bug list|History|vote|Show other bugs|)\)|▾")
# After these fields' values, a second column's label shows even if only this Bugzilla has it.
_SHORT_FIELDS = ("severity", "priority", "status", "resolution", "versions", "target_releases", "milestone")
_LOCAL_LABEL = re.compile(r"(?<=[^A-Z])[A-Z][a-z]+(?: [A-Za-z]+){0,3}:(?: |$)")
# As in `CLOSED DUPLICATE OF BUG 12`.
_STATUS = re.compile(
    r"""(?P<status> NEW | UNCONFIRMED | CONFIRMED | REOPENED | ASSIGNED | RESOLVED | VERIFIED | CLOSED)
        (?: \ \(? (?P<resolution> [A-Z_]{3,} | (?<=\()[A-Z_ ']+(?=\)) ) \)?
            (?: \ OF\ (?:BUG\ )? \#? (?P<master>[0-9]{1,10}) )? )?
    """,
    re.VERBOSE,
)
# As in `2024-03-25 10:30 UTC`.
_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?(?:Z| ?[-+]\d\d:?\d\d| [A-Z]{3,4}\b)?)?")
_BUG_NUMBER = re.compile(r"(?<![\w.-])(?=0*+[1-9])[0-9]{1,10}(?![\w.-])")
_SIZED_ATTACHMENT = re.compile(r"(.+?) \([\d.]+ (?:bytes|[KMG]B), [^()]+\)")
_FLAGGED_ATTACHMENT = re.compile(r"(.+) (?:none|\S+: \S+[-+?])")
# As in `Github acme widget pull 12 0 None closed Oil the gears`.
_PULL_ROW = re.compile(
    r"Github ([\w.-]+)[ /]([\w.-]+)[ /]pull[ /](\d+) (?:\d )?(?:'?None'? )?(\w*) ?(.*)", re.I
)
_ADVISORY_ROW = re.compile(r"Red Hat Product Errata (RH[SBE]A-\d{4}:\d+)")


@dataclass
class PageForm:
    entries: dict[str, str] = field(default_factory=dict)
    """Raw values by field name; a label with nothing after it gives an empty string."""
    tables: dict[str, list[str]] = field(default_factory=dict)
    """The rows under "Attachments" and "Links"."""
    texts: dict[str, list[str]] = field(default_factory=dict)
    """The lines of each free-text field, such as "Doc Text", by its label."""


def count_labels(lines: list[str]) -> int:
    return sum(len(_cells(_tidy(line))) for line in lines)


def read_form(lines: list[str], whole: bool, is_page: bool) -> tuple[PageForm, list[str]]:
    """The form at the top of the lines, and the lines after it.

    `whole` says that a comment header follows, so that unknown lines between the labels are passed over.
    `is_page` says that this is a tracker's form, which may have labels of its own.
    """
    form = PageForm()
    lenient = whole or count_labels(lines[:40]) >= 10
    current = None
    table = None
    used = 0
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
            table = form.tables.setdefault(heading[1], [])
            current = None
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
        return PageForm(), lines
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
        name = "has_clone"
        rest = line[1:]  # The print view gives this row no label.
    elif leading := _LEADING.match(line):
        name = _FIELDS.get((leading[1] or leading[2] or "").lower(), "other")
        rest = line[leading.end() :]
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


def bug_fields(form: PageForm, tracker: str) -> dict[str, Any]:
    """Keyword arguments for Bug."""
    raw = {name: _clean(value, name) for name, value in form.entries.items()}
    values: dict[str, Any] = {name: raw[name] or None for name in _TEXT_FIELDS if name in raw}
    values |= {name: _split(raw[name]) for name in _LIST_FIELDS if name in raw}
    if raw.get("product"):
        values["product"] = re.sub(r"^\[[^\]]*\] (?=\S)", "", raw["product"])  # "[Classification] Product"
    if "target_releases" not in raw and "milestone" in raw:
        values["target_releases"] = _split(raw["milestone"])
    if "cc" in raw and not re.match(r"\d+ (?:users?|people|person)\b", raw["cc"]):
        values["cc"] = _split(raw["cc"])
    values = _importance(raw.get("importance", "")) | values
    for name in ("created", "updated", "closed"):
        stated = raw.get(name, "")
        time = _TIME.search(stated)
        if stated and (moment := parse_time(time[0] if time else stated[:60])):
            values[name] = moment
    if not values.get("reporter") and " by " in raw.get("created", ""):
        values["reporter"] = raw["created"].partition(" by ")[2]

    links = [
        Link(cast(LinkKind, kind), make_key(tracker, number), label)
        for kind, label in _LINK_LABELS.items()
        for number in _BUG_NUMBER.findall(raw.get(kind, ""))
    ]
    complete = {kind for kind in _LINK_LABELS if kind in raw}
    if raw.get("status"):
        raw["status"] = raw["status"].removesuffix(" ---")
        status = _STATUS.fullmatch(raw["status"].upper())
        values["status"] = status["status"] if status else raw["status"]
        values["resolution"] = raw.get("resolution") or (status["resolution"] if status else None)
        if status and status["master"]:
            links.insert(0, Link("duplicate_of", make_key(tracker, status["master"]), "Status"))
        if (status and status["master"]) or (values["resolution"] or "").upper() != "DUPLICATE":
            complete.add("duplicate_of")
    elif raw.get("resolution"):
        values["resolution"] = raw["resolution"]
    complete |= values.keys()

    if re.fullmatch(r"#?(?:[A-Za-z]\w*-)?[0-9]{1,10}", raw.get("id", "")):
        values["id"] = raw["id"].lstrip("#")
    fixed = is_fixed(values.get("status"), values.get("resolution"))
    changes = list(_pull_requests(form.tables.get("Links", []), fixed))
    for name, label in (("commit", "Latest Commit"), ("see_also", "See Also")):
        for word in raw.get(name, "").replace(",", " ").split():
            if url := change_url(word):
                changes.append(Change(url, "fix" if name == "commit" and fixed else "mention", label))
            elif key := key_from_url(word):
                links.append(Link("related", key, label))
    return values | {
        "links": list(dict.fromkeys(links)),
        "changes": changes,
        "advisories": _ADVISORY_ROW.findall("\n".join(form.tables.get("Links", []))),
        "attachments": list(_attachments(form.tables.get("Attachments", []))),
        "fields": named_fields(
            (label, "\n".join(lines)) for label, lines in form.texts.items() if kind_of(label)
        ),
        "complete": frozenset(complete),
    }


def _clean(value: str, name: str) -> str:
    value = " ".join((value if name == "title" else _ASIDE.sub("", value)).split())
    if name in _SHORT_FIELDS and (label := _LOCAL_LABEL.search(value[:200])):
        value = value[: label.start()].strip()
    return "" if value.lower() in _EMPTY else value


def _split(value: str) -> list[str]:
    return [item for part in value.split(",") if (item := part.strip()).lower() not in _EMPTY]


def _importance(value: str) -> dict[str, str | None]:
    """Priority and severity share one cell: "P3 normal", "P2 - High : Major", "--- normal"."""
    words = re.sub(r" with \d+ votes?", "", value).replace(" : ", " ").split()
    if len(words) < 2:
        return {}
    return {"priority": _clean(" ".join(words[:-1]), "") or None, "severity": _clean(words[-1], "") or None}


def _attachments(rows: list[str]) -> Iterator[Attachment]:
    for row in rows:
        if found := _SIZED_ATTACHMENT.match(row[:400]) or _FLAGGED_ATTACHMENT.fullmatch(row[:400]):
            yield Attachment(found[1])


def _pull_requests(rows: list[str], fixed: bool) -> Iterator[Change]:
    for row in rows:
        if found := _PULL_ROW.match(row):
            owner, repository, number, state, title = found.groups()
            # "closed" stands for merged and abandoned alike, so it counts only in a bug that was fixed.
            merged = state.lower() == "merged"
            fixes = (merged or (fixed and state.lower() == "closed")) and "revert" not in title.lower()
            url = f"https://github.com/{owner}/{repository}/pull/{number}"
            yield Change(url, "fix" if fixes else "mention", row[:300], state="merged" if merged else None)
