"""The labelled fields of a Bugzilla page, shown as text or inside form controls."""

import re
from collections.abc import Iterator

from lxml import etree

from ingest.fields import kind_of
from ingest.readers.values import Json
from ingest.readers.xml_stream import Element

TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?(?: [-+]\d{4}| [A-Z]{3,4}\b)?")

# By a label's words, or by the name in its id, which is the same in every language.
_FIELDS = {
    name: field
    for field, names in {
        "summary": "summary,short_desc",
        "status": "status,bug_status",
        "resolution": "resolution",
        "product": "product",
        "component": "component",
        "version": "version",
        "importance": "importance",
        "priority": "priority",
        "severity": "severity,bug_severity",
        "target_milestone": "target milestone,target_milestone",
        "target_release": "target release,target_release",
        "cf_fixed_in": "fixed in version,cf_fixed_in,version fixed in,cf_versionfixedin",
        "assigned_to": "assignee,assigned to,assigned_to",
        "qa_contact": "qa contact,qa_contact",
        "creator": "reporter",
        "reported": "reported",
        "last_change_time": "modified",
        "cf_last_closed": "last closed,cf_last_closed",
        "keywords": "keywords",
        "alias": "alias",
        "duplicates": "duplicates",
        "cf_clone_of": "clone of,cf_clone_of",
        "clones": "clones",
        "depends_on": "depends on,dependson",
        "blocks": "blocks,blocked",
        "see_also": "see also,see_also",
        "cf_release_notes": "doc text,cf_release_notes",
        "cf_environment": "environment,cf_environment",
        "cf_crash_signature": "crash signature,cf_crash_signature",
    }.items()
    for name in names.split(",")
}
_LABEL = re.compile(r"(?:bug \d+ )?([a-z ]{1,30}?)(?: \(\d+\))? ?:")
_STATUS = re.compile(r"([A-Z_]+)(?: ([A-Z_]{2,}))?(?: of (?:bug )?(\d+))?")
_ASIDE = re.compile(
    r"\((?:show other bugs|edit|show|take|view as bug list|history|vote|)\)|with \d+ votes?", re.I
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w.-]++")


def classes(element: Element | None) -> list[str]:
    return [] if element is None else str(element.get("class", "")).split()


def shown_text(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def addresses(element: Element) -> list[str]:
    return [link.get("href", "") for link in element.iter("a")]


def person(element: Element | None) -> str | None:
    """The account where the page shows it, as it does after logging in, else the name."""
    if element is None:
        return None
    text = shown_text(element)
    mailed = (url for url in addresses(element) if url.startswith("mailto:"))
    if account := _EMAIL.search(next(mailed, text)):
        return account[0]
    card = next((part for part in element.iter() if "vcard" in classes(part)), None)
    return _ASIDE.sub("", text if card is None else shown_text(card))


def read_field(label: Element, text: str) -> Json:
    """What the cell after a label holds, under Bugzilla's REST names. Nothing if it is no label."""
    worded = _LABEL.fullmatch(text.lower())
    name = _FIELDS.get(label.get("id", "").removeprefix("field_label_")) or (
        worded and _FIELDS.get(worded[1])
    )
    cell = label.getnext()
    if not name or cell is None or cell.tag != "td":
        return {}
    if kind_of(name):
        block = next(cell.iter("pre"), None)  # Its line breaks part one heading's text from the next.
        return {name: _ASIDE.sub("", _visible_text(cell)) if block is None else "".join(block.itertext())}
    chosen = list(_chosen(cell))
    value = " ".join(_ASIDE.sub("", " ".join(chosen) if chosen else _visible_text(cell)).split())
    if name == "status":
        found = _STATUS.match(value)
        if not found:
            return {"status": value}
        separate = label.tag == "td"  # Version 2 gives the resolution a row of its own.
        return {"status": found[1]} | (
            {} if separate and not found[2] else {"resolution": found[2], "dupe_of": found[3]}
        )
    if name == "resolution":
        resolution, _, target = value.partition(" of bug ")
        return {"resolution": resolution, "dupe_of": target or None}
    if name == "importance":
        return dict(zip(("priority", "severity"), chosen or value.split(maxsplit=1), strict=False))
    if name in ("reported", "last_change_time", "cf_last_closed"):
        moment = found[0] if (found := TIME.search(value)) else None
        if name != "reported":
            return {name: moment}
        return {"creation_time": moment, "creator": (person(cell) or "").rpartition(" by ")[2]}
    if name in ("creator", "assigned_to", "qa_contact"):
        return {name: chosen[0] if chosen else person(cell)}
    if name in ("duplicates", "cf_clone_of", "clones", "depends_on", "blocks"):
        linked = re.findall(r"show_bug\.cgi\?id=(\d+)", " ".join(addresses(cell)))
        return {name: linked or re.findall(r"\b\d+\b", value)}
    if name == "see_also":
        return {name: addresses(cell)}
    return {name: value.split(",") if name in ("keywords", "alias") else value}


def _chosen(cell: Element) -> Iterator[str]:
    for control in cell.iter("option", "input"):
        if control.tag == "option" and "selected" in control.attrib:
            yield control.get("value", shown_text(control))
        elif control.tag == "input" and control.get("type", "text") == "text" and control.get("value"):
            yield control.get("value")


def _visible_text(cell: Element) -> str:
    parts = []
    walker = etree.iterwalk(cell, events=("start", "end"))
    for event, element in walker:
        if event == "end":
            parts.append("" if element is cell else element.tail or "")
        elif element.tag in ("select", "button", "table") or "bz_default_hidden" in classes(element):
            walker.skip_subtree()
        else:
            parts.append(element.text or "")
    return " ".join("".join(parts).split())
