"""Jira's XML export, which is an RSS feed of issues."""

from collections.abc import Iterator

from ingest.errors import InputError
from ingest.model import Bug
from ingest.readers import values
from ingest.readers.jira_json import build_issue
from ingest.readers.jira_text import html_text
from ingest.readers.located import Reading
from ingest.readers.text_window import TextWindow
from ingest.readers.values import Json
from ingest.readers.xml_stream import Element, read_records, text_of

_SINGLE = {
    **{
        name: name
        for name in ("summary", "description", "status", "priority", "created", "updated", "environment")
    },
    **{"resolutiondate": "resolved", "security": "security"},
}
_REPEATED = {"components": "component", "versions": "version", "fixVersions": "fixVersion"}
_NOBODY = "-1"


def read_jira_xml(window: TextWindow, file: str) -> Iterator[Reading]:
    return read_records(window, file, ("rss", "item"), _read, "key")


def _read(item: Element) -> Bug:
    key = text_of(item.find("key")).strip()
    if not key:
        raise InputError("the item has no issue key")
    fields: Json = {name: text_of(e) for name, tag in _SINGLE.items() if (e := item.find(tag)) is not None}
    fields.setdefault("summary", text_of(item.find("title")).strip().removeprefix(f"[{key}]"))
    for name, tag in (_REPEATED | {"labels": "labels/label"}).items():
        if found := item.findall(tag):
            fields[name] = [text_of(child) for child in found]
    for name in ("reporter", "assignee"):
        if (person := item.find(name)) is not None:
            unassigned = _NOBODY in (person.get("username"), person.get("accountid"))
            fields[name] = None if unassigned else person.get("username") or text_of(person)
    if (resolution := item.find("resolution")) is not None:
        unresolved = resolution.get("id") == _NOBODY
        fields["resolution"] = (
            None if unresolved else {"name": text_of(resolution), "id": resolution.get("id")}
        )
        fields.setdefault("resolutiondate", None)
    if (category := item.find("statusCategory")) is not None:
        fields["status"] = {"name": fields.get("status"), "statusCategory": {"key": category.get("key")}}
    if attachments := item.findall("attachments/attachment"):
        fields["attachment"] = [{"id": a.get("id"), "filename": a.get("name")} for a in attachments]
    # Empty fields are left out. An export with the subtasks element was not narrowed to chosen fields.
    if item.find("subtasks") is not None:
        fields = {
            name: [] for name in (*_REPEATED, "labels", "attachment", "issuelinks", "security")
        } | fields
    if links := list(_links(item)):
        fields["issuelinks"] = links
    fields["comment"] = [_comment(comment) for comment in item.iterfind("comments/comment")]

    names = {}
    for index, custom in enumerate(item.iterfind("customfields/customfield")):
        names[f"custom {index}"] = text_of(custom.find("customfieldname")).strip()
        fields[f"custom {index}"] = [
            text_of(e) for e in custom.iterfind("customfieldvalues/customfieldvalue")
        ]
    site = text_of(item.find("link")).strip().rpartition("/browse/")[0]
    return build_issue(
        {"key": key, "id": item.xpath("string(key/@id)"), "fields": fields, "names": names},
        site or None,
        read_text=_text,
    )


def _text(value: object, field: str) -> str:
    return html_text(values.prose(value, field))


def _comment(element: Element) -> Json:
    return {
        "body": text_of(element),
        "author": element.get("author"),
        "created": element.get("created"),
        "visibility": any(element.get(name) for name in ("rolelevel", "grouplevel", "level")),
    }


def _links(item: Element) -> Iterator[Json]:
    for link_type in item.iterfind("issuelinks/issuelinktype"):
        name = text_of(link_type.find("name"))
        for side in ("outward", "inward"):
            for group in link_type.iterfind(f"{side}links"):
                for key in group.iterfind("issuelink/issuekey"):
                    described = {"name": name, side: group.get("description")}
                    yield {"type": described, f"{side}Issue": {"key": text_of(key)}}
