"""Turns a form's raw values into the fields of a Bug."""

import re
from collections.abc import Iterator
from typing import Any, cast

from ingest.dates import parse_time
from ingest.fields import kind_of, named_fields
from ingest.keys import make_key
from ingest.model import Attachment, Change, Link, LinkKind
from ingest.readers.text.form import Form
from ingest.references import change_url, key_from_url
from ingest.state import is_fixed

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
_STATUS = re.compile(
    r"(?P<status>NEW|UNCONFIRMED|CONFIRMED|REOPENED|ASSIGNED|RESOLVED|VERIFIED|CLOSED)"
    r"(?: \(?(?P<resolution>[A-Z_]{3,}|(?<=\()[A-Z_ ']+(?=\)))\)?"
    r"(?: OF (?:BUG )?#?(?P<master>[0-9]{1,10}))?)?"
)
_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?(?:Z| ?[-+]\d\d:?\d\d| [A-Z]{3,4}\b)?)?")
_BUG_NUMBER = re.compile(r"(?<![\w.-])(?=0*+[1-9])[0-9]{1,10}(?![\w.-])")
_SIZED_ATTACHMENT = re.compile(r"(.+?) \([\d.]+ (?:bytes|[KMG]B), [^()]+\)")
_FLAGGED_ATTACHMENT = re.compile(r"(.+) (?:none|\S+: \S+[-+?])")
_PULL_ROW = re.compile(
    r"Github ([\w.-]+)[ /]([\w.-]+)[ /]pull[ /](\d+) (?:\d )?(?:'?None'? )?(\w*) ?(.*)", re.I
)
_ADVISORY_ROW = re.compile(r"Red Hat Product Errata (RH[SBE]A-\d{4}:\d+)")


def bug_fields(form: Form, tracker: str) -> dict[str, Any]:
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
