"""Bugzilla's REST records. Its XML, HTML and CSV are brought into this shape and read here too."""

import base64
import binascii
import re

from ingest.errors import InputError
from ingest.fields import kind_of, kinds_of, named_fields
from ingest.files.encoding import decode, detect_encoding
from ingest.formats import values
from ingest.formats.values import Json, identifier, label, labels, objects
from ingest.keys import LOCAL, host_of, make_key
from ingest.model import Attachment, Bug, Comment, Link, LinkKind
from ingest.trackers.see_also import SeeAlso, distinct_links

_LINK_FIELDS: dict[str, LinkKind] = {
    "dupe_of": "duplicate_of",
    "duplicates": "has_duplicate",
    "cf_clone_of": "clone_of",
    "clones": "has_clone",
    "blocks": "blocks",
    "depends_on": "depends_on",
    "regressed_by": "related",
    "regressions": "related",
}
_STATED_BY: dict[str, str] = {
    **{name: name for name in ("product", "status", "resolution", "severity", "priority", "keywords", "cc")},
    **{str(kind): name for name, kind in _LINK_FIELDS.items() if kind not in ("related", "duplicate_of")},
    **{"aliases": "alias", "components": "component", "versions": "version", "assignee": "assigned_to"},
    **{"qa_contact": "qa_contact", "private": "groups", "attachments": "attachments"},
}
_FIXED_IN_FIELDS = ("cf_fixed_in", "cf_versionfixedin")
_CLOSED_FIELDS = ("cf_last_closed", "cf_last_resolved")


def read_bug(record: Json, tracker: str = LOCAL, base_url: str | None = None) -> Bug:
    """One bug, with any comments inline. Raises InputError if the record cannot be used."""
    bug = build_bug(values.as_object(record, "a bug"), base_url)
    if bug.id is None:
        raise InputError("the bug has no id")
    return bug if tracker == LOCAL else bug.on_tracker(tracker)


def build_bug(record: Json, base_url: str | None = None) -> Bug:
    """As `read_bug`, for sources whose bugs may lack an id."""
    get = record.get
    tracker = (base_url and host_of(base_url)) or LOCAL
    bug_id = identifier(get("id"), "id")
    title = values.line(get("summary"), "summary")
    description, comments = read_thread(get("comments"))
    if not (comments and comments[0].number == 0):
        description = description or values.prose(get("description"), "description") or None
    # Trackers hold real bugs whose text was blanked, and other bugs link to them.
    if not (title or description or (bug_id and "summary" in record and get("creation_time"))):
        raise InputError("the bug has neither a summary nor a description")

    resolution = values.resolution(get("resolution"))
    references = _references(record, make_key(tracker, bug_id or ""))
    links = _field_links(record, tracker, resolution) + references.links
    # Red Hat keeps releases in target_release, and phases such as "rc" in target_milestone.
    target_field = "target_release" if "target_release" in record else "target_milestone"
    closed_field = next((name for name in _CLOSED_FIELDS if name in record), "")
    still_open = "resolution" in record and resolution is None
    texts = [(name, values.prose(text, name)) for name, text in record.items() if _is_free_text(name, text)]
    return Bug(
        tracker=tracker,
        id=bug_id,
        url=f"{base_url.rstrip('/')}/show_bug.cgi?id={bug_id}" if base_url and tracker != LOCAL else None,
        aliases=labels(get("alias"), "alias"),
        title=title,
        product=label(get("product"), "product"),
        components=labels(get("component"), "component") or _sub_component_owners(record),
        versions=labels(get("version"), "version"),
        target_releases=labels(get(target_field), target_field),
        fixed_in=_fixed_in(record),
        status=label(get("status"), "status"),
        resolution=resolution,
        severity=label(get("severity"), "severity"),
        priority=label(get("priority"), "priority"),
        keywords=labels(get("keywords"), "keywords"),
        reporter=values.named(get("creator"), "name", "creator"),
        assignee=values.named(get("assigned_to"), "name", "assigned_to"),
        qa_contact=values.named(get("qa_contact"), "name", "qa_contact"),
        cc=labels(get("cc"), "cc"),
        created=values.time(get("creation_time"), "creation_time"),
        updated=values.time(get("last_change_time"), "last_change_time"),
        closed=None if still_open else values.time(get(closed_field), closed_field),
        private=values.flag(get("groups")),
        description=description,
        comments=comments,
        attachments=read_attachments(get("attachments")),
        links=distinct_links(links, references.own_key),
        changes=list(references.changes.values()),
        advisories=values.unique(references.advisories),
        fields=named_fields(texts),
        complete=_complete(record, resolution, target_field) | kinds_of(texts),
    )


def read_thread(records: object) -> tuple[str | None, list[Comment]]:
    """The description and the comments after it. A private description stays a private comment."""
    comments = []
    for index, record in enumerate(objects(records, "comments")):
        get = record.get
        number = get("count", index)
        if isinstance(number, str) and len(number) < 10 and (digits := values.whole_number(number)):
            number = int(digits)
        if number is not None and not (type(number) is int and 0 <= number < 2**31):
            raise InputError("a comment's count should be its number in the thread")
        comments.append(
            Comment(
                values.prose(get("text", get("raw_text")), "a comment's text"),
                values.named(get("creator") or get("author"), "name", "a comment's creator"),
                values.time(get("creation_time") or get("time"), "a comment's time"),
                number,
                values.flag(get("is_private")),
            )
        )
    if comments and comments[-1].number == 0:  # An account may prefer the newest first.
        comments.reverse()
    if comments and comments[0].number == 0 and not comments[0].private:
        return comments[0].text or None, comments[1:]
    return None, comments


def read_attachments(records: object) -> list[Attachment]:
    attachments = []
    for record in objects(records, "attachments"):
        attachment_id = identifier(record.get("id"), "an attachment's id")
        name = values.line(record.get("file_name") or record.get("summary"), "an attachment's name")
        if name or attachment_id:
            # A patch's lines are source code, whose error messages the bug did not show.
            text = None if values.flag(record.get("is_patch")) else _inline_text(record.get("data"))
            private = values.flag(record.get("is_private"))
            attachments.append(
                Attachment(name or f"attachment {attachment_id}", attachment_id, text, private)
            )
    return attachments


def _inline_text(data: object) -> str | None:
    if not data or not isinstance(data, str) or not data.isascii():
        return None
    try:
        content = base64.b64decode(data)
    except binascii.Error:
        return None
    encoding = detect_encoding(content)
    return decode(content, encoding) if encoding else None


def _is_free_text(name: str, value: object) -> bool:
    return name.startswith("cf_") and isinstance(value, str) and kind_of(name) is not None


def _sub_component_owners(record: Json) -> tuple[str, ...]:
    """Red Hat lists sub-components under their component's name."""
    listed = record.get("sub_components")
    return labels(list(listed), "sub_components") if isinstance(listed, dict) else ()


def _fixed_in(record: Json) -> tuple[str, ...]:
    """Free text: "4.7.1, 4.8" and "a-1.0 b-2.0" are lists, "Firefox 57" is not."""
    versions: list[str] = []
    for name in _FIXED_IN_FIELDS:
        for text in labels(record.get(name), name):
            for part in text.split(","):
                words = part.split()
                versions += words if all(re.search(r"\d", word) for word in words) else [part.strip()]
    return values.unique(versions)


def _field_links(record: Json, tracker: str, resolution: str | None) -> list[Link]:
    reopened = "resolution" in record and resolution != "DUPLICATE"
    return [
        Link(kind, make_key(tracker, target), name)
        for name, kind in _LINK_FIELDS.items()
        if record.get(name) and not (kind == "duplicate_of" and reopened)
        for item in labels(record[name], name)
        if (target := values.linked_id(item, name))
    ]


def _references(record: Json, own_key: str) -> SeeAlso:
    references = SeeAlso(own_key)
    for url in labels(record.get("see_also"), "see_also"):
        references.add(url, "see_also")
    for external in objects(record.get("external_bugs"), "external_bugs"):
        site = values.as_object(external.get("type"), "an external bug's type")
        pattern = (
            label(site.get("full_url"), "full_url")
            or f"{label(site.get('url'), 'url')}".rstrip("/") + "/%id%"
        )
        if external_id := label(external.get("ext_bz_bug_id"), "ext_bz_bug_id"):
            references.add(
                pattern.replace("%id%", external_id.replace(" ", "/"), 1),
                "external_bugs",
                status=label(external.get("ext_status"), "ext_status"),
                title=label(external.get("ext_description"), "ext_description"),
            )
    return references


def _complete(record: Json, resolution: str | None, target_field: str) -> frozenset[str]:
    complete = values.stated(record, _STATED_BY)
    if target_field in record:
        complete.add("target_releases")
    if any(name in record for name in _FIXED_IN_FIELDS):
        complete.add("fixed_in")
    if isinstance(record.get("comments"), list):  # It is empty where even the description is hidden.
        complete.add("comments")
    if record.get("dupe_of") or ("resolution" in record and resolution != "DUPLICATE"):
        complete.add("duplicate_of")
    if "resolution" in record and resolution is None:
        complete.add("closed")
    # Red Hat keeps more links in external_bugs, which it sends only when asked.
    if "see_also" in record and ("external_bugs" in record or "target_release" not in record):
        complete.add("related")
    return frozenset(complete)
