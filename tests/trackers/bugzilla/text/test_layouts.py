"""The layouts in which people copy Bugzilla pages."""

from datetime import UTC, datetime

import pytest

from ingest.facts import add_facts
from ingest.model import Problem
from ingest.trackers.bugzilla.text import looks_like_report
from tests.readers.exports import read_text

PRINT_VIEW = """\
Note: This bug is displayed in read-only format because the product is no longer active in Red Hat Bugzilla.

Bug 7001 (widget-hang)

Summary: Widget hangs: Status: unknown is shown
Product: [Retired] Widget Platform Reporter: Tester One <tester1>
Component: Gear BoxAssignee: Dev Two <dev2>
Gear Box sub component: cogs QA Contact:
Status: CLOSED ERRATA Docs Contact:
Severity: urgent
Priority: unspecified
Version: 2.1CC: dev2, dev3,
dev4
Target Milestone: ---Keywords: Reopened
Target Release: 2.2.0
Fixed In Version: widget-2.2.0-1.el8 Doc Type: Bug Fix
Doc Text:
Cause: the gear slipped.
Version: 9.9 of the manual is wrong.
Story Points: ---
Clone Of: 6990
: 7010 7011 (view as bug list) Environment:
Last Closed: 2020-05-04 10:00:00 UTC Type: Bug
Bug Depends On: 6990
Bug Blocks: 7010, 7011
Attachments:
Description Flags
gear log none

Description Tester One 2020-03-01 09:00:00 EST
The widget hangs.

Status: it never ends.
Comment 2 Dev Two 2020-03-02 10:30:00 UTC
Seen elsewhere too:
Comment 1 Dev Nine 2019-01-01 00:00:00 UTC
pasted from another bug
Comment 3 Dev Three 2020-03-03 10:30:00 UTC
Created attachment 55 [details]
gear log
"""

MODERN_FIELDS = [
    ("Summary", "Gear slips under load"), ("Keywords", "Regression"), ("Status", "CLOSED DUPLICATE of bug 7001"),
    ("Alias", "None"), ("Product", "Widget Platform"), ("Classification", "Example"), ("Component", "Gear Box"),
    ("Sub Component", ""), ("Version", "2.1"), ("Priority", "high"), ("Severity", "medium"),
    ("Target Milestone", "---"), ("Target Release", "2.1.z"), ("Assignee", "Dev Two"), ("QA Contact", ""),
    ("Duplicates (2)", "7003 7004 (view as bug list)"), ("Depends On", ""), ("Blocks", "7020"),
    ("Reported", "2020-03-01 09:00 UTC by Tester One"), ("Modified", "2020-04-01 08:00 UTC (History)"),
    ("CC List", "4 users (show)"), ("Fixed In Version", ""), ("Clone Of", ""),
]  # fmt: skip

FLAT = (
    "Description of problem: The gear slips. Version-Release number of selected component (if applicable): 2.1 "
    "How reproducible: always"
)


def modern_page(between, header_gap=" "):
    form = "\n".join(f"{label}:{between}{value}" for label, value in MODERN_FIELDS)
    return f"""\
Login
Home | New | Search
Red Hat Bugzilla – Bug 7002
Bug 7002 - Gear slips under load
{form}

Attachments\t(Terms of Use)
load trace (1.20 KB, text/plain)
2020-03-01 09:05 UTC, Tester One\tno flags\tDetails

Links
System\tID\tPrivate\tPriority\tStatus\tSummary\tLast Updated
Github\texample widget pull 12\t0\tNone\tclosed\tBug 7002: tighten the gear\t2020-03-05 00:00:00 UTC

Description{header_gap}Tester One{header_gap}2020-03-01 09:00:10 UTC
It slips.
Comment 1{header_gap}Dev Two{header_gap}2020-03-02 09:00:00 UTC
Bug 7001 - Widget hangs
looks alike.
Note You need to log in before you can comment on or make changes to this bug.
Privacy
"""


def read(text):
    assert looks_like_report(text)
    (bug,) = read_text(text, "page.txt")
    return bug


def links(bug):
    return {(link.kind, link.target.rpartition(":")[2]) for link in bug.links}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "  \n"])
def test_print_view(newline):
    bug = read("\ufeff" + PRINT_VIEW.replace("\n", newline))
    assert bug.key == "bugzilla.redhat.com:7001"
    assert bug.title == "Widget hangs: Status: unknown is shown"
    assert (bug.product, bug.components, bug.versions) == ("Widget Platform", ("Gear Box",), ("2.1",))
    assert (bug.status, bug.resolution, bug.priority, bug.qa_contact) == ("CLOSED", "ERRATA", None, None)
    assert (bug.target_releases, bug.fixed_in) == (("2.2.0",), ("widget-2.2.0-1.el8",))
    assert (bug.cc, bug.keywords) == (("dev2", "dev3", "dev4"), ("Reopened",))
    assert bug.created == datetime(2020, 3, 1, 14, tzinfo=UTC)
    assert bug.description == "The widget hangs.\n\nStatus: it never ends."
    assert [(c.number, c.author) for c in bug.comments] == [(2, "Dev Two"), (3, "Dev Three")]
    assert links(bug) == {
        ("clone_of", "6990"), ("has_clone", "7010"), ("has_clone", "7011"),
        ("depends_on", "6990"), ("blocks", "7010"), ("blocks", "7011"),
    }  # fmt: skip
    assert [a.name for a in add_facts(bug).attachments] == ["gear log"]
    assert {"resolution", "duplicate_of", "clone_of", "keywords"} <= bug.complete


def test_a_duplicate_whose_master_is_not_shown_leaves_the_link_open():
    assert "duplicate_of" not in read(PRINT_VIEW.replace("ERRATA", "DUPLICATE")).complete


@pytest.mark.parametrize("between", [" ", "\t", "\n", "\t\n", "\n\n"])
@pytest.mark.parametrize("header_gap", [" ", "\n", "\n\n"])
def test_modern_page(between, header_gap):
    bug = read(modern_page(between, header_gap))
    assert (bug.key, bug.title) == ("bugzilla.redhat.com:7002", "Gear slips under load")
    assert (bug.status, bug.resolution, bug.priority, bug.severity) == (
        "CLOSED",
        "DUPLICATE",
        "high",
        "medium",
    )
    assert (bug.components, bug.versions, bug.target_releases) == (("Gear Box",), ("2.1",), ("2.1.z",))
    assert (bug.aliases, bug.cc, bug.fixed_in, bug.qa_contact) == ((), (), (), None)
    assert (bug.reporter, bug.updated) == ("Tester One", datetime(2020, 4, 1, 8, tzinfo=UTC))
    assert links(bug) == {
        ("duplicate_of", "7001"),
        ("has_duplicate", "7003"),
        ("has_duplicate", "7004"),
        ("blocks", "7020"),
    }
    assert [a.name for a in bug.attachments] == ["load trace"]
    assert [(c.url, c.role) for c in bug.changes] == [
        ("https://github.com/example/widget/pull/12", "mention")
    ]
    assert bug.thread() == ["It slips.", "Bug 7001 - Widget hangs\nlooks alike."]


def test_a_closed_pull_request_is_the_fix_of_a_fixed_bug():
    bug = read(modern_page(" ").replace("DUPLICATE of bug 7001", "ERRATA"))
    assert [change.role for change in bug.changes] == ["fix"]


def test_upstream_labels():
    bug = read(
        "KDE Bugtracking System – Bug 31 Panel flickers Last modified: 2021-02-03 04:05:06 UTC\n"
        "Bug 31 - Panel flickers\nStatus: RESOLVED FIXED\nProduct: panel\nComponent: general (show other bugs)\n"
        "Version: 5.20.4\nImportance: NOR crash (vote)\nTarget Milestone: 1.0\nAssigned To: Dev Two\n"
        "Latest Commit: https://git.example.com/panel/commit/abcdef1234\nVersion Fixed In: 5.21\n"
        "See Also: https://bugs.example.com/show_bug.cgi?id=4\nSome Local Field: x\n"
        "Description Tester One 2021-01-01 00:00:00 UTC\nIt flickers.\n"
    )
    assert (bug.key, bug.title, bug.components) == ("bugs.kde.org:31", "Panel flickers", ("general",))
    assert (bug.priority, bug.severity, bug.fixed_in, bug.target_releases) == (
        "NOR",
        "crash",
        ("5.21",),
        ("1.0",),
    )
    assert [c.role for c in bug.changes] == ["fix"]
    assert [(link.kind, link.target) for link in bug.links] == [("related", "bugs.example.com:4")]


def test_labels_that_only_one_bugzilla_has():
    bug = read(HEADS["local labels"] + FLAT)
    assert (bug.product, bug.severity, bug.priority, bug.description) == ("Widget", "high", "P1", FLAT)


def test_mozilla_page():
    bug = read(
        "Closed Bug 88 Opened 5 years ago Closed 4 years ago\nTabs vanish\nCategories\n(Browser :: Tabs, defect)\n"
        "Product:\nBrowser\nComponent:\nTabs\nTracking\nStatus:\nRESOLVED FIXED\nMilestone:\nbrowser70\n\n"
        "Tester One\nReporter\nDescription • 5 years ago\nThey vanish.\n\nDev Two\nUpdated • 5 years ago\nPriority: -- → P1\n\n"
        "Dev Two\nAssignee\nComment 1\n•\n4 years ago\nLanded.\n"
    )
    assert (bug.id, bug.title, bug.product, bug.resolution) == ("88", "Tabs vanish", "Browser", "FIXED")
    assert (bug.thread(), bug.comments[0].author, bug.created) == (
        ["They vanish.", "Landed."],
        "Dev Two",
        None,
    )


def test_bugzilla_2_page():
    bug = read(
        "Bugzilla Bug 12\nEditor loses focus\nBug List: First Last\nBug#: 12 Platform: PC Reporter: one@example.com\n"
        "Product: Studio OS: Linux\nStatus: RESOLVED Priority: P3\nResolution: WONTFIX Severity: minor\n"
        "Description: Opened: 2004-10-15 15:30\nFocus is lost.\n"
        "------- Additional Comment #1 From Dev Two 2004-10-16 08:00 -------\nBy design.\n"
    )
    assert (bug.key, bug.title, bug.product, bug.resolution) == (
        "local:12",
        "Editor loses focus",
        "Studio",
        "WONTFIX",
    )
    assert bug.thread() == ["Focus is lost.", "By design."]


def test_form_as_a_markdown_table():
    bug = read(
        "# Bug 9\n\n| Summary: | Gear slips | | |\n|---|---|---|---|\n| Product: | Widget | Reporter: | one |\n"
        "| Status: | NEW --- | Severity: | low |\n\nDescription one 2020-03-01 09:00:00 UTC\nIt slips.\n"
    )
    assert (bug.id, bug.title, bug.product, bug.status, bug.resolution) == (
        "9",
        "Gear slips",
        "Widget",
        "NEW",
        None,
    )


HEADS = {
    "none": "",
    "number": "Bug 7001\n\n",
    "titled": "Bug 7001 - Gear slips\n",
    "old": "Red Hat Bugzilla – Bug 7001\nGear slips\nLast modified: 2017-01-02 03:04:05 EST\n",
    "print": PRINT_VIEW.partition("\nDescription Tester")[0] + "\n",
    "local labels": "Bug 7001 - Gear slips\nProduct: Widget\nCustomer Impact: big\nSeverity: high Team Name: x\nPriority: P1\nOp Sys: All\n\n",
    "print without attachments": PRINT_VIEW.partition("Attachments:")[0],
    "print ending in an empty field": PRINT_VIEW.partition("Bug Depends On:")[0] + "Embargoed:\n",
}
NOTE = "*** Bug 7005 has been marked as a duplicate of this bug. ***"
LONG = "Description of problem:\nThe gear slips.\n\nVersion:\n2.1\n\nHow reproducible:\nalways"
CLONE = (
    f"+++ This bug was initially created as a clone of Bug #6990 +++\n\n{LONG}\n\n"
    f"--- Additional comment from Dev Two on 2020-01-01 00:00:00 UTC ---\n\n{NOTE}"
)
TERSE = (
    "The gear slips when the load is high, and the widget then fails to turn at all. " * 3
    + "Reproduced twice."
)
THREADS = {
    "flat": (f"{FLAT}\nSame here.\n{NOTE}\n", [FLAT, "Same here.", NOTE]),
    "flat with gaps": (f"{FLAT}\n\nSame here.\n\n{NOTE}\n", [FLAT, "Same here.", NOTE]),
    "flat without template": (f"{TERSE}\nSame here.\n{NOTE}\n", [TERSE, "Same here.", NOTE]),
    "lines kept": (f"{LONG}\n{NOTE}", [LONG, NOTE]),
    "clone": (CLONE, [CLONE]),
    "headed": (
        f"Description One 2020-03-01 09:00:00 UTC\n{CLONE}\nComment 1 Two 2020-03-02 09:00:00 UTC\nSame here.",
        [CLONE, "Same here."],
    ),
    "headed flat": (
        f"Description One 2020-03-01 09:00:00 UTC {FLAT}\nComment 1 Two 2020-03-02 09:00:00 UTC Same here.",
        [FLAT, "Same here."],
    ),
    "description unheaded": (
        f"{LONG}\nComment 1 Two 2020-03-02 09:00:00 UTC\nSame here.",
        [LONG, "Same here."],
    ),
}


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("thread", THREADS)
def test_any_head_with_any_thread(head, thread):
    text, expected = THREADS[thread]
    bug = read(HEADS[head] + text)
    assert bug.id == (None if head == "none" else "7001")
    assert bug.thread() == expected


@pytest.mark.parametrize(
    "description", [FLAT, TERSE, "Description of problem: the gear slips under any load."]
)
def test_a_new_comment_keeps_the_key_of_a_report_without_id(description):
    keys = {
        next(read_text(description + more, "f")).key
        for more in ("", "\nSame here.", f"\nSame here.\n{NOTE}\n")
    }
    assert len(keys) == 1


def test_several_bugs_in_one_text():
    text = "\n".join(
        [
            FLAT,
            PRINT_VIEW,
            PRINT_VIEW.replace("7001", "7006"),
            HEADS["old"].replace("7001", "7007") + FLAT,
            "Bug 7008\n",
            CLONE,
        ]
    )
    bugs = list(read_text(text, "f"))
    assert [bug.id for bug in bugs] == [None, "7001", "7006", "7007", "7008"]
    assert bugs[1].thread() == bugs[2].thread() == read(PRINT_VIEW).thread()


def test_an_ambiguous_date_spoils_only_its_own_page():
    text = HEADS["old"].replace("7001", "5").replace("2017-01-02", "01/02/2017") + f"{FLAT}\n{PRINT_VIEW}"
    assert looks_like_report(text)
    first, second = read_text(text, "f")
    assert (first.position, second.id) == ("line 1 (bug 5)", "7001")
    assert "day or the month" in first.cause


def test_a_heading_alone_is_a_problem_and_the_rest_goes_on():
    first, second = read_text("Bug 5\n\n" + PRINT_VIEW, "f")
    assert first == Problem("f", "line 1 (bug 5)", "the report has no title, description or comment")
    assert second.id == "7001"


@pytest.mark.parametrize(
    "head",
    [
        "# Gear slips\n\n", "Gear slips\n==========\n\n", "Title: Gear slips\n\n", "Summary: Gear slips\n",
        "**Title:** Gear slips\n\n", '---\ntitle: "Gear slips"\n---\n', "# Bug report\n\nTitle: Gear slips\n\n",
        "# Bug: Gear slips\n",
    ],
)  # fmt: skip
def test_plain_report(head):
    body = "It fails under load.\n\n## Steps to reproduce\n1. Turn it.\n\n## Expected behavior\nIt turns."
    bug = read(head + body)
    assert (bug.id, bug.title, bug.thread()) == (None, "Gear slips", [body])


def test_plain_report_with_fields():
    bug = read("Title: Gear slips\nComponent: gears\nVersion: 2.1\nStatus: Open\n\nDescription:\nIt fails.\n")
    assert (bug.components, bug.versions, bug.status) == (("gears",), ("2.1",), "Open")
    assert bug.description == "Description:\nIt fails."


def test_a_template_that_opens_with_version_keeps_its_text():
    text = "Version:\n\n$ widget version\n2.1\n\nPlatform:\nmetal\n\nWhat happened?\nIt failed.\n\nHow to reproduce it?\nTurn it."
    assert read(text).thread() == [text]


@pytest.mark.parametrize(
    "text",
    [
        "", "\n \n", "hello", "\x01\x02 \ufffd\ufffd" * 50,
        "2020-01-01 10:00:00 ERROR failed\nExpected: 3\nActual: 4\n",
        "--- FAIL: TestGear\n  expected: 3\n  actual: 4\n",
        "# widget\n\nTurns gears, and reports errors.\n\n## Installation\n\npip install widget\n\n## Usage\n\n## Description\n",
        "404 Not Found\nThe requested URL was not found on this server.",
        "Red Hat Bugzilla – Access Denied\nYou are not authorized to access bug #12.",
        'import os\n\nHELP = """\nSteps to reproduce:\nExpected results:\n"""\n',
        "Name: gear\nStatus: Failed\nPriority: 0\nVersion: 3\nLabels: app=gear\n",
        "Bug 12 - gear fails\nBug 13 - cog fails\nBug 14 - belt fails\n",
        "Subject: lunch\nDate: Monday\n\nShall we?",
    ],
)  # fmt: skip
def test_other_text_is_no_report(text):
    assert not looks_like_report(text)


def test_any_text_is_read_when_asked_for():
    (bug,) = read_text("just a line\nand another", "f")
    assert bug.description == "just a line\nand another"
