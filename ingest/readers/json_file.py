"""A JSON file of any tracker: tells what each record is, and hands it to its reader."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

from ingest.errors import InputError
from ingest.keys import LOCAL, host_of, make_key
from ingest.model import Bug, Problem, Record, Skipped, Supplement
from ingest.readers import bugzilla_json, columns, github_json, jira_json, values
from ingest.readers.json_stream import Item, read_items
from ingest.readers.located import Located, Reading
from ingest.readers.rows import Row, RowReader
from ingest.readers.text_window import TextWindow
from ingest.readers.values import Json

_BUGZILLA_FIELDS = frozenset(
    ("creation_time", "last_change_time", "is_open", "assigned_to_detail", "creator_detail", "external_bugs")
)
_NOT_GITHUB_FIELDS = frozenset(
    ("description", "status", "resolution", "created", "product", "component", "version")
)
_JIRA_CHILD = re.compile(r"/rest/api/(?:\w+/)?issue/([\w-]+)/(comment|remotelink)\b")
_NOT_BUGS = {
    "clauseNames": "a list of Jira's fields",
    "inward": "a list of Jira's link types",
    "issueLinkTypes": "a list of Jira's link types",
    "open_issues": "a list of GitHub milestones or repositories",
    "$schema": "a JSON schema or a settings file",
}
_UNUSABLE_BEFORE_GIVING_UP = 1000
_EVENTS_AT_ONCE = 2000


class _NotABugError(InputError):
    """The record is sound, but something else."""


class JiraKeys:
    """Jira's comment replies name their issue by an internal number, which only the issue's file explains."""

    def __init__(self) -> None:
        self._keys: dict[tuple[str, str], str | None] = {}
        self._waiting: dict[tuple[str, str, str], list[Bug]] = {}
        self.held = 0

    def learn(self, number: object, bug: Bug) -> None:
        self._keys[bug.tracker, str(number)] = bug.id

    def hold(self, addition: Bug, file: str) -> None:
        self.held += 1
        self._waiting.setdefault((addition.tracker, addition.id or "", file), []).append(addition)

    def finish(self) -> Iterator[Record]:
        for (tracker, number, file), additions in self._waiting.items():
            if key := self._keys.get((tracker, number)):
                yield from (Supplement(replace(addition, id=key), file) for addition in additions)
            else:
                cause = f"names its Jira issue only by the number {number}; ingest it with that issue's JSON"
                yield Problem(file, None, cause)


class JsonFile:
    def __init__(self, file: str, jira_keys: JiraKeys) -> None:
        self._file, self._jira_keys = file, jira_keys
        self._rows = RowReader(file)
        self._strangers: list[Problem] | None = []
        """Records that are no bugs, held until one shows that the file is an export at all."""

    def read(self, window: TextWindow) -> Iterator[Reading]:
        for timeline, group in groupby(read_items(window), _timeline_of):
            for item in group if timeline is None else _as_timelines(group):
                try:
                    records = list(self._read_item(item))
                except _NotABugError as error:
                    records = [stranger := Problem(self._file, item.position, str(error))]
                    if self._strangers is not None:
                        self._strangers.append(stranger)
                        if len(self._strangers) < _UNUSABLE_BEFORE_GIVING_UP:
                            continue
                        yield replace(self._strangers[0], position=None)
                        return
                except InputError as error:
                    records = [Problem(self._file, _position(item), str(error))]
                yield from self._strangers or ()
                self._strangers = None
                for record in records:
                    if isinstance(record, Bug):
                        yield Located(record, self._file, item.position)
                    else:
                        yield replace(record, file=self._file) if isinstance(record, Supplement) else record
        yield from self._rows.finish()
        if self._strangers:
            yield replace(self._strangers[0], position=None)

    def _read_item(self, item: Item) -> Iterator[Reading]:
        record = item.value
        if isinstance(record, InputError):
            raise record
        if isinstance(record, tuple):
            return github_json.read_timeline(list(record))
        if not isinstance(record, dict):
            raise _NotABugError(str(values.wrong_type("a bug", record, "an object")))
        _refuse_other_replies(record)
        if _is_bugzilla(record):
            return iter([bugzilla_json.read_bug(record)])
        if "fields" in record and ("key" in record or "self" in record):
            bug = jira_json.read_issue(record)
            self._jira_keys.learn(record.get("id"), bug)
            return iter([bug])
        if _is_github(record):
            return github_json.read_item(record)
        named = columns.columns_of(record)
        if columns.describes_bugs(named):
            cells = columns.gather(named, record.values())
            titles = cells.get("summary", [])
            if len(titles) > 1 or any(isinstance(title, dict) and "0" in title for title in titles):
                raise _NotABugError(
                    'holds a table by columns; save one object a bug, as orient="records" does'
                )
            return self._rows.add(Row(item.position, cells, columns.unread(record, named, record.values())))
        return self._additions(record)

    def _additions(self, record: Json) -> Iterator[Record]:
        """Comments, attachments and links that were saved apart from their bug."""
        if isinstance(record.get("bugs"), dict):
            for bug_id, held in record["bugs"].items():
                yield self._bugzilla_addition(
                    bug_id, held if isinstance(held, dict) else {"attachments": held}
                )
        elif "bug_id" in record and "text" in record:
            yield self._bugzilla_addition(record["bug_id"], {"comments": [{"count": None} | record]})
        elif "id" in record and "self" not in record and isinstance(record.get("comments"), list):
            yield self._bugzilla_addition(record["id"], record)
        elif isinstance(record.get("comments"), list) and record["comments"]:
            for comment in values.objects(record["comments"], "comments"):
                yield from self._jira_addition(comment)
        elif "body" in record or "object" in record or "comments" in record:
            yield from self._jira_addition(record)
        else:
            fields = ", ".join(name[:30] for name in islice(record, 6)) or "none"
            raise _NotABugError(
                f"not a bug: it needs a title with an id or description; its fields are {fields}"
            )

    def _bugzilla_addition(self, bug_id: object, held: Json) -> Record:
        description, comments = bugzilla_json.read_thread(held.get("comments"))
        attachments = bugzilla_json.read_attachments(held.get("attachments"))
        if not (description or comments or attachments):
            return Skipped("bugs listed without any comment or attachment")
        if (number := values.identifier(bug_id, "the bug's id")) is None:
            raise InputError("the comments do not say which bug they belong to")
        addition = Bug(id=number, description=description, comments=comments, attachments=attachments)
        return Supplement(addition, self._file)

    def _jira_addition(self, record: Json) -> Iterator[Record]:
        address = values.label(record.get("self"), "self") or ""
        if not (found := _JIRA_CHILD.search(address)):
            raise _NotABugError("holds comments or links that do not say which issue they belong to")
        addition = Bug(tracker=host_of(jira_json.site_of(record) or "") or LOCAL, id=found[1].upper())
        if found[2] == "comment":
            addition = replace(
                addition, comments=jira_json.read_comments([record] if "body" in record else [])
            )
        else:
            remote = jira_json.read_remote_links([record], make_key(addition.tracker, found[1]))
            changes = list(remote.changes.values())
            addition = replace(addition, links=remote.links, changes=changes, advisories=remote.advisories)
        if not (addition.comments or addition.links or addition.changes or addition.advisories):
            yield Skipped("Jira comment lists and remote links that add nothing")
        elif found[1].isdigit():
            self._jira_keys.hold(addition, self._file)
        else:
            yield Supplement(addition, self._file)


def _is_bugzilla(record: Json) -> bool:
    if "title" in record or "bug_id" in record or "id" not in record:
        return False
    thread = record.get("comments")
    inline = isinstance(thread, list) and any(isinstance(c, dict) and "text" in c for c in thread[:1])
    return not _BUGZILLA_FIELDS.isdisjoint(record) or (
        "summary" in record and inline and "description" not in record
    )


def _is_github(record: Json) -> bool:
    if "issue_url" in record and "body" in record:
        return True
    named = "number" in record or "/issues/" in (url := str(record.get("url"))) or "/pull/" in url
    return named and ("title" in record or "body" in record) and _NOT_GITHUB_FIELDS.isdisjoint(record)


def _refuse_other_replies(record: Json) -> None:
    if "summary" in record or "fields" in record or "body" in record:
        return
    failed = record.get("error") or "documentation_url" in record
    if message := record.get("errorMessages") or record.get("faults") or (failed and record.get("message")):
        raise _NotABugError(f"is the tracker's error reply, not bugs: {str(message).strip('[]')[:300]}")
    for field, what in _NOT_BUGS.items():
        if field in record:
            raise _NotABugError(f"is {what}, not bugs")
    if "history" in record and "title" not in record:
        raise _NotABugError("is a history of changes to bugs, without the bugs")
    if record.get("type") == "doc" and "content" in record:
        raise _NotABugError("is one text in Atlassian Document Format, without its issue")


def _timeline_of(item: Item) -> int | None:
    record = item.value
    is_event = isinstance(record, dict) and "event" in record and ("actor" in record or "node_id" in record)
    return item.document if is_event else None


def _as_timelines(events: Iterator[Item]) -> Iterator[Item]:
    while batch := list(islice(events, _EVENTS_AT_ONCE)):
        yield replace(batch[0], value=tuple(event.value for event in batch))


def _position(item: Item) -> str:
    record = item.value if isinstance(item.value, dict) else {}
    return values.position_of(item.position, record.get("key") or record.get("number") or record.get("id"))
