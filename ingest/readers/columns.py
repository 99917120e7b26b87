"""The usual names of a bug table's columns."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ingest.fields import kind_of
from ingest.readers.values import narrowed

Cells = dict[str, list[Any]]
"""A row's filled cells by column. A column that is present but blank has an empty list."""

JIRA_LINK = re.compile(r"(inward|outward) issue link \((.+)\)")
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
    return _COLUMNS.get("number" if name == "#" else letters)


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
    return cells
