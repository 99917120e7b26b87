"""A Bugzilla bug page saved from the browser, from version 2 to 5, and its print view."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from lxml import etree

from ingest.errors import InputError
from ingest.fields import kind_of
from ingest.formats import values
from ingest.formats.values import Json
from ingest.formats.window import TextWindow
from ingest.formats.xml_records import Element
from ingest.keys import host_of
from ingest.model import Bug, Problem
from ingest.trackers.bugzilla.rest import read_bug

_TITLE = re.compile(r"(?:Bug )?(\d{1,12})(?: \([^()]*+\))? [-–—�?] (.*)")
_HEADING = re.compile(r"(?:Bugzilla )?Bug (\d{1,12})\b")
_COMMENT_ID = re.compile(r"c(\d{1,6})")
_OLD_COMMENT_HEAD = re.compile(r"-{3,9} (?:Additional )?Comment #?(\d{1,6}) From (.*?) ?\d{4}-\d\d-")
_SAVED_FROM = re.compile(r"(?:saved from url=\(\d+\)|\burl: )(https?://\S++)")
_ATTACHMENT = re.compile(r"attachment\.cgi\?id=(\d{1,12})$")
# Bugzilla puts its own address in the body's class, with dashes for dots.
_SITE_CLASS = re.compile(r"(?:bugzilla|bugs)-[a-z0-9]+-(?:com|org|net)")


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
# The controls that stand beside a value, as in `Widget (show other bugs)`.
_ASIDE = re.compile(
    r"""\( (?:show\ other\ bugs | edit | show | take | view\ as\ bug\ list | history | vote | ) \)
      | with\ \d+\ votes?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w.-]++")


@dataclass
class _SavedBug:
    record: Json
    comments: list[Json] = field(default_factory=list)
    attachments: dict[str, Json] = field(default_factory=dict)
    old_head: str = ""
    """Before version 3, what introduces a comment is loose text in front of it."""


def is_page(root: str, head: str) -> bool:
    is_declared = re.match(r"(?is)(?:<\?.*?\?>|<!--.*?-->|\s)*+<!doctype html", head)
    return root in ("html", "head", "body", "meta", "title") or bool(is_declared)


def read_page(window: TextWindow, file: str) -> Iterator[Bug | Problem]:
    html = window.whole()
    values.check_html(html)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True, remove_comments=True)
    root = etree.fromstring(html.encode(errors="replace"), parser)
    if any("depth" in error.message for error in parser.error_log):
        raise values.too_deep()
    if root is None:
        raise InputError("is an empty web page")
    etree.strip_elements(root, "script", "style", "noscript", "textarea", with_tail=False)
    title = shown_text(root.find(".//title"))
    pages = [page for page in _pages(root, title) if page.record.keys() - {"id", "summary"}]
    if not pages:
        raise InputError(_why_no_bug(root, title))
    if "</html>" not in (lowered := html.lower()) and "</body>" not in lowered:
        raise InputError("the page is cut off before its end; save it again")
    site = _site(root, html[:4096], pages[0].record["id"])
    for page in pages:
        record = page.record | {"comments": page.comments, "attachments": list(page.attachments.values())}
        if page.comments and page.comments[0]["count"] == 0:
            record["creation_time"] = page.comments[0]["time"] or record.get("creation_time")
        try:
            bug = read_bug(record, base_url=site)
        except InputError as error:
            yield Problem(file, f"bug {record['id']}", str(error))
        else:
            yield replace(bug, complete=bug.complete - {"related", "attachments"})


def _pages(root: Element, title: str) -> list[_SavedBug]:
    named = _TITLE.match(title)
    pages = [_SavedBug({"id": named[1], "summary": named[2]})] if named else []
    for element in root.iter("h1", "th", "td", "pre", "div", "span", "i", "a"):
        tag = element.tag
        if tag == "h1":
            heading = _HEADING.match(shown_text(element)) if _is_small(element) else None
            if heading and not (pages and pages[-1].record["id"] == heading[1]):
                pages.append(_SavedBug({"id": heading[1]}))
        elif pages:
            _take(element, pages[-1])
    return pages


def _take(element: Element, page: _SavedBug) -> None:
    tag = element.tag
    if tag == "pre" or "bz_comment_text" in classes(element):
        _take_comment(element, page)
    elif tag == "a":
        found = _ATTACHMENT.search(element.get("href", ""))
        if found and not page.comments and _is_small(element):
            page.attachments.setdefault(found[1], {"id": found[1], "summary": shown_text(element)})
    elif tag != "div" and _is_small(element):
        text = shown_text(element)
        if text.startswith("Opened:") or _OLD_COMMENT_HEAD.match(text):
            page.old_head = text
        elif text.startswith("Last modified:") and (moment := TIME.search(text)):
            page.record.setdefault("last_change_time", moment[0])
        elif tag in ("th", "td") and not page.comments:
            page.record = read_field(element, text) | page.record


def _take_comment(element: Element, page: _SavedBug) -> None:
    parent = element.getparent()
    if parent.tag == "pre":
        return
    text = "".join(element.itertext()).replace("\xa0", " ")
    head = page.old_head
    page.old_head = ""
    if "bz_comment" in classes(parent) and not head:
        parts = {name: part for part in islice(parent.iter(), 60) for name in classes(part)}
        numbered = _COMMENT_ID.fullmatch(parent.get("id", ""))
        number = int(numbered[1]) if numbered else len(page.comments)
        author = person(parts.get("bz_comment_user"))
        head = shown_text(parts.get("bz_comment_time"))
    elif old := _OLD_COMMENT_HEAD.match(head):
        number = int(old[1])
        author = old[2]
    elif head or "bz_comment_text" in classes(element):
        number = len(page.comments)
        author = None
    else:
        return
    moment = TIME.search(head)
    comment = {"count": number, "text": text, "creator": author, "time": moment and moment[0]}
    page.comments.append(comment | {"is_private": "bz_private" in classes(parent)})


def _is_small(element: Element) -> bool:
    """Whether it could be a label. Reading every enclosing cell's text would be quadratic."""
    return next(islice(element.iter(), 12, None), None) is None


def _site(root: Element, start: str, bug_id: str) -> str | None:
    """The tracker's address, from the most trustworthy place that gives it."""
    own_page = re.compile(rf"show_bug\.cgi\?(?:[^#]*&)?id={bug_id}(?!\d)")
    candidates = [
        *_SAVED_FROM.findall(start),
        *root.xpath("//link[@rel='canonical' or @rel='Top']/@href | //base/@href"),
        *root.xpath("//form[@name='changeform']/@action"),
        *root.xpath(
            "//a[contains(@class, 'bz_bug_link')][not(ancestor::*[contains(@id, 'see_also')])]/@href"
        ),
        *(
            url
            for link in root.xpath("//b/parent::a")
            for url in addresses(link)
            if own_page.search(url[:500])
        ),
    ]
    for url in candidates:
        site, _, page = url.partition("?")[0].rpartition("/")
        if host_of(site) and (page == "" or page.endswith(".cgi")):
            return str(site)
    if site_class := next(filter(_SITE_CLASS.fullmatch, classes(root.find("body"))), None):
        return "https://" + site_class.replace("-", ".")
    banner = shown_text(root.find(".//*[@id='title']"))
    return "https://bugzilla.redhat.com" if banner.startswith("Red Hat Bugzilla") else None


def _why_no_bug(root: Element, title: str) -> str:
    if message := shown_text(root.find(".//*[@id='error_msg']")):
        return f"is Bugzilla's error page, not a bug: {message[:200]}"
    if re.search(r"error|denied|invalid|not found|log ?in", title, re.IGNORECASE):
        return f"is an error or login page ({title[:80]!r}), not a bug"
    if title.startswith("Bug List"):
        return "is a list of bugs without their text; use the list's XML or CSV link instead"
    return f"is a web page ({title[:80]!r}) but no Bugzilla bug page; export the bug as XML or JSON instead"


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
