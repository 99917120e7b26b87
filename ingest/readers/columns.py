"""The usual names of a bug table's columns."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ingest.fields import kind_of
from ingest.formats.values import narrowed
from ingest.trackers.jira.exports import JIRA_LINK

Cells = dict[str, list[Any]]
"""A row's filled cells by column. A column that is present but blank has an empty list."""

_OF_THE_BUG = re.compile(r"(?:issue|bug|ticket)[. ]")
_COMMENT_PARTS = {
    "comment_text": "text",
    "comment_author": "author",
    "comment_time": "time",
    "comment_private": "private",
}
FREE_TEXT = "free text:"
"""Stands before the heading of a column such as Workaround or Doc Text."""

# Each column by its name in Bugzilla's REST, with its other names, the most telling first.
_SPELLINGS = {
    "key": "issuekey key",
    "id": "bugid bugnumber bugno bug issuenumber number iid id issueid ticketid ticket defectid issue no",
    "summary": "summary title shortdesc shortshortdesc shortdescription subject bugtitle issuetitle headline",
    "description": "description body details longdesc longdescription desc bugdescription text content",
    "url": "weburl htmlurl issueurl bugurl link url",
    "product": "product project projectname",
    "component": "component components",
    "version": "version versions affectsversion affectsversions affectedversion affectedversions",
    "target_release": "targetrelease targetreleases targetversion targetversions targetmilestone milestone",
    "cf_fixed_in": "fixedin fixedinversion cffixedin versionfixedin",
    "fix_versions": "fixversions fixversion",
    "status": "status bugstatus state",
    "status_category": "statuscategory",
    "project_type": "projecttype",
    "resolution": "resolution",
    "severity": "severity bugseverity",
    "priority": "priority",
    "keywords": "keywords labels tags label",
    "creator": "reporter creator author reportedby createdby reporterrealname",
    "assigned_to": "assignee assignedto owner assignedtorealname",
    "qa_contact": "qacontact",
    "alias": "alias aliases",
    "creation_time": "created createdat createdon createddate creationtime creationts creationdate opened "
    "opendate openedat reported datereported datecreated date",
    "last_change_time": "updated updatedat updatedon changed changeddate lastchangetime deltats modified "
    "lastmodified lastupdated",
    "cf_last_closed": "resolved resolvedat resolutiondate closedat closeddate cflastclosed lastclosed "
    "cflastresolved lastresolved",
    "dupe_of": "dupeof dupid dupof duplicateof",
    "duplicates": "duplicates",
    "cf_clone_of": "cloneof cfcloneof",
    "depends_on": "dependson",
    "blocks": "blocks blocked",
    "see_also": "seealso",
    "groups": "securitylevel groups private isprivate confidential",
    "comments": "comment comments",
    "comment_text": "commentbody commenttext commentcontent commentmessage commentsbody commentstext thetext "
    "notebody notetext",
    "comment_author": "commentauthor commentuser commentuserlogin commentauthorlogin commentcreator "
    "commentby commenter commentedby noteauthor",
    "comment_time": "commentcreatedat commentcreated commentcreationtime commentdate commenttime "
    "commentedat commentedon notecreatedat notedate",
    "comment_private": "commentisprivate commentprivate commentinternal commentisinternal noteinternal",
    "attachments": "attachment attachments",
}
_COLUMNS = {
    spelling: (column, rank)
    for column, spellings in _SPELLINGS.items()
    for rank, spelling in enumerate(spellings.split())
}


@lru_cache(maxsize=4096)
def _column(heading: str) -> tuple[str, int] | None:
    name = " ".join(narrowed(heading).lower().replace("_", " ").split())
    if JIRA_LINK.fullmatch(name):
        return name, 0
    if kind_of(field := re.sub(r"(?i)^custom field \((.*)\)$", r"\1", heading.strip())):
        return FREE_TEXT + field, 0
    letters = "".join(filter(str.isalnum, name.removeprefix("custom field").removesuffix("(utc)")))
    if found := _COLUMNS.get("number" if name == "#" else letters):
        return found
    # A table that joins issues to their comments says whose each column is, as in `issue.state`.
    owned = _COLUMNS.get(re.sub(r"^(?:issue|bug|ticket)", "", letters))
    return (owned[0], owned[1] + len(_COLUMNS)) if owned and _OF_THE_BUG.match(name) else None


def columns_of(headings: Iterable[str]) -> list[str | None]:
    """The column that each heading names. Of "Reporter" and "Creator" only the better one counts."""
    found = [_column(heading[:100]) for heading in headings]
    best: dict[str, int] = {}
    for column, rank in filter(None, found):
        best[column] = min(rank, best.get(column, rank))
    return [entry[0] if entry and best[entry[0]] == entry[1] else None for entry in found]


def describes_bugs(columns: Iterable[str | None]) -> bool:
    named = set(columns)
    if "summary" in named:
        return not named.isdisjoint(("id", "key", "description", "status", "severity", "component"))
    return {"id", "description"} <= named and not named.isdisjoint(("status", "severity", "component"))


def gather(columns: list[str | None], row: Iterable[Any]) -> Cells:
    cells: Cells = {}
    for column, cell in zip(columns, row, strict=False):
        if column:
            items = cell if isinstance(cell, list) else [cell]
            filled = (item for item in items if item is not None and (type(item) is not str or item.strip()))
            cells.setdefault(column, []).extend(filled)
    _join_comment(cells)
    return cells


def _join_comment(cells: Cells) -> None:
    """Make one comment of the columns that hold its text, its author and its time."""
    parts = {part: cells.pop(column) for column, part in _COMMENT_PARTS.items() if column in cells}
    if not parts:
        return
    comments = cells.setdefault("comments", [])
    texts = parts.pop("text", None)
    if texts is None and len(comments) == 1 and isinstance(comments[0], str) and not comments[0].isdigit():
        texts = [comments.pop()]
    for place, text in enumerate(texts or ()):
        details = {part: items[place] for part, items in parts.items() if place < len(items)}
        comments.append({"text": text, **details})


def unread(headings: Iterable[str], columns: list[str | None], row: Iterable[Any]) -> dict[str, str]:
    """The texts under headings that name no column."""
    named = zip(headings, columns, row, strict=False)
    return {heading: cell for heading, column, cell in named if not column and cell and isinstance(cell, str)}
