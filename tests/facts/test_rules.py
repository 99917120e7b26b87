"""Tables of how people phrase things, with as many phrasings that must not count."""

import pytest

from ingest.facts import add_facts, strip_facts
from ingest.model import Bug, Change, Comment, Link
from ingest.references import change_url

PR = "https://github.com/example/widget/pull/12"
OTHER_PR = "https://github.com/example/widget/pull/34"
BUGZILLA = {"tracker": "bz", "id": "1000", "url": "https://bugs.example.com/show_bug.cgi?id=1000"}
JIRA = {"tracker": "jira", "id": "GEAR-7"}
GITHUB = {"tracker": "github.com/example/widget", "id": "7", "status": "CLOSED", "resolution": "COMPLETED"}
FIXED = {"status": "CLOSED", "resolution": "FIXED"}
MARKED = "*** This bug has been marked as a duplicate of bug {} ***"
ERRATA = (
    "Since the problem described in this bug report should be\nresolved in a recent advisory, it has been closed with a\n"
    "resolution of ERRATA.\n\nFor information on the advisory (OpenShift Container Platform 9.1.4 bug fix update), see\n\n"
    "https://errata.example.com/RHBA-2031-0042.html"
)


def facts(*comments, description="It breaks.", **fields):
    stated = Bug(description=description, comments=[Comment(text) for text in comments], **fields)
    bug = add_facts(stated)
    assert strip_facts(bug) == stated
    return bug


def links(bug):
    return ", ".join(f"{link.kind} {link.target}" for link in bug.links)


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        (BUGZILLA, MARKED.format(2000), "duplicate_of bz:2000"),
        (BUGZILLA, "Not sure why. " + MARKED.format(20), "duplicate_of bz:20"),
        (BUGZILLA, "*** This bug has been marked as a duplicate of 2000 ***", "duplicate_of bz:2000"),
        ({**BUGZILLA, "aliases": ["GEAR-7"]}, MARKED.format(2000), "duplicate_of bz:2000"),
        (BUGZILLA, "*** Bug 2000 has been marked as a duplicate of this bug. ***", "has_duplicate bz:2000"),
        (BUGZILLA, "Closing as a dup of BZ#2000.", "duplicate_of bz:2000"),
        (BUGZILLA, "Dupe of https://bugs.example.com/show_bug.cgi?id=2000#c3", "duplicate_of bz:2000"),
        (BUGZILLA, "This is a duplicate of\nbug 2000", "duplicate_of bz:2000"),
        (BUGZILLA, "This is not a duplicate of bug 2000.", "mentions bz:2000"),
        (BUGZILLA, "I don't think this is a dup of bug 2000.", "mentions bz:2000"),
        (BUGZILLA, "Is this a duplicate of bug 2000?", "related bz:2000"),
        (BUGZILLA, "Possible duplicate of bug 2000", "related bz:2000"),
        (BUGZILLA, "Looks like a duplicate of bug 2000", "related bz:2000"),
        (BUGZILLA, "> Duplicate of bug 2000\nNo.", "mentions bz:2000"),
        (BUGZILLA, "Bug 3000 is a duplicate of bug 2000.", "mentions bz:3000, mentions bz:2000"),
        (BUGZILLA, "See bug 2000. It is similar to bug 2000, not bug 1000.", "related bz:2000"),
        (BUGZILLA, "Cloned to bug 2000 for the backport.", "has_clone bz:2000"),
        (BUGZILLA, "See bugs 2000, 2001 and 2002", "mentions bz:2000, mentions bz:2001, mentions bz:2002"),
        (BUGZILLA, "Moved to https://jira.example.com/browse/GEAR-9.", "mentions jira.example.com:GEAR-9"),
        (BUGZILLA, "Created attachment 2000; debug 3000; bug 4.7.1; comment #12; BUG: 0000", ""),
        (JIRA, "Duplicate of [GEAR-9|https://jira.example.com/x]", "duplicate_of jira:GEAR-9"),
        (JIRA, "{quote}Duplicate of GEAR-9{quote} No.", "mentions jira:GEAR-9"),
        (JIRA, "Blocked until COG-2 lands; GEAR-7 waits.", "mentions jira:COG-2"),
        (JIRA, "UTF-8, SHA-256, CVE-2030-1234, RHSA-2030:1, ISO-8859-1, GEAR-9.patch and BZ#123", ""),
        (JIRA, "Was rhbz#123456", "mentions bugzilla.redhat.com:123456"),
        (GITHUB, "Duplicate of #9", "duplicate_of github.com/example/widget:9"),
        (GITHUB, "dup of Example/Cog#9", "duplicate_of github.com/example/cog:9"),
        (GITHUB, "Duplicate of [#9](https://github.com/example/widget/issues/9)", "duplicate_of github.com/example/widget:9"),
        (GITHUB, "This issue is a duplicate of #9, thanks.", "duplicate_of github.com/example/widget:9"),
        (GITHUB, "Thanks for the report! Closing as duplicate of #9", "duplicate_of github.com/example/widget:9"),
        (GITHUB, "Might be a dupe of #9", "related github.com/example/widget:9"),
        (GITHUB, "#9 is a duplicate of this one", "has_duplicate github.com/example/widget:9"),
        (GITHUB, "BZ#123, step #2 and\n#3  0x00ff in main ()", ""),
    ],
)  # fmt: skip
def test_links(source, text, expected):
    assert links(facts(text, **source)) == expected


@pytest.mark.parametrize(
    ("comments", "fields", "master"),
    [
        ([MARKED.format(2000), MARKED.format(3000)], {}, "3000"),
        ([MARKED.format(2000), "Reopening, it differs."], {}, None),
        ([MARKED.format(2000), "This is not a duplicate."], {}, None),
        ([MARKED.format(2000), "Please reopen if it returns."], {}, "2000"),
        ([MARKED.format(2000), ERRATA], {}, None),
        ([MARKED.format(2000), "*** Bug 2000 has been marked as a duplicate of this bug. ***"], {}, None),
        ([MARKED.format(2000)], {"status": "REOPENED"}, None),
        ([MARKED.format(2000)], FIXED, None),
        ([MARKED.format(2000)], {"links": [Link("duplicate_of", "bz:3000")]}, "3000"),
    ],
)
def test_which_duplicate_note_holds(comments, fields, master):
    bug = facts(*comments, **BUGZILLA, **fields)
    assert [link.target for link in bug.links if link.kind == "duplicate_of"] == (
        [f"bz:{master}"] if master else []
    )
    assert master or bug.resolution != "DUPLICATE"


@pytest.mark.parametrize("gap", ["\n\n", " "])
def test_a_clone_does_not_take_its_parents_history(gap):
    header = "--- Additional comment from Dev Two on 2030-01-01 00:00:00 UTC ---"
    parts = [
        "+++ This bug was initially created as a clone of Bug #2000 +++",
        "+++ This bug was initially created as a clone of Bug #3000 +++",
        header, "*** Bug 4000 has been marked as a duplicate of this bug. ***", header, f"Fixed by {PR}", header, ERRATA,
    ]  # fmt: skip
    bug = facts(description=gap.join(parts), **BUGZILLA)
    assert links(bug) == "clone_of bz:2000, related bz:3000, mentions bz:4000"
    assert (bug.resolution, bug.advisories, bug.fixed_in, bug.changes[0].role) == (None, (), (), "mention")


@pytest.mark.parametrize(
    ("text", "fields", "roles"),
    [
        (f"Fixed by {PR}.", {}, "fix"), (f"The fix is here:\n\n{PR}/files", {}, "fix"), (f"{PR} fixes this", {}, "fix"),
        (f"Fix: {PR}", {}, "fix"), (f"Fixed in {PR} and {OTHER_PR}", {}, "fix fix"),
        (PR, FIXED, "fix"), (PR, {}, "mention"), (f"PR: {PR}", FIXED, "fix"), (f"PR: {PR}", {"status": "NEW"}, "mention"),
        (f"Build done.\nBug 1000: tighten the gear. (dev2: {PR})", {**FIXED, "id": "1000"}, "fix"),
        (f"Proposed fix: {PR}", {}, "mention"), (f"Might be fixed by {PR}", FIXED, "mention"),
        (f"Was this fixed by {PR}?", FIXED, "mention"), (f"It is not fixed by {PR}", FIXED, "mention"),
        (f"A similar issue was fixed in {PR}", FIXED, "mention"), (f"Partially fixed by {PR}", FIXED, "mention"),
        (f"Bug 2000 was fixed by {PR}", FIXED, "mention"), (f"> Fixed by {PR}", FIXED, "mention"),
        (f"Fixed by {PR}", {"resolution": "NOTABUG"}, "mention"), (f"Fixed by {PR}", {"status": "REOPENED"}, "mention"),
        (f"Added a test in {PR}", FIXED, "mention"), (f"The trouble starts here:\n{PR}", FIXED, "mention"),
        (f"This regression was introduced in {PR}", FIXED, "cause"), (f"Bisected it to {PR}", {}, "cause"),
        (f"{PR} broke the gear.", {}, "cause"), (f"Caused by:\n{PR}", FIXED, "cause"),
        (f"Caused by {PR}, fixed by {OTHER_PR}", {}, "cause fix"), (f"Reverting {PR} fixes it.", FIXED, "cause"),
        (f"Perhaps caused by {PR}", {}, "mention"), (f"It is not caused by {PR}", FIXED, "mention"),
        (f"This started failing after {PR} merged", FIXED, "cause"), (f"Root cause: {PR}", FIXED, "cause"),
        (f"The commit {PR} that introduced the file is fine.", FIXED, "mention"),
        (f"Broken by [1]. Fixed by [2].\n\n[1]: {PR}\n[2]: {OTHER_PR}", FIXED, "cause fix"),
        (f"Broken by [1]. Fixed by [2]. [1] {PR} [2] {OTHER_PR}", FIXED, "cause fix"),
        (f"The check dates from [1]. A fix is in.\n\n[1]: {PR}", FIXED, "mention"),
        (f"{PR} has merged.", FIXED, "fix"), (f"Opened {PR} to fix this.", FIXED, "fix"),
        (f"Gear CLI master pull request: {PR}", FIXED, "fix"), (f"PR for this: {PR}", FIXED, "fix"),
        (f"Hit this in PR {PR}", FIXED, "mention"), (f"CI failed on this PR: {PR}", FIXED, "mention"),
        (f"Last good commit: {PR}", FIXED, "mention"), (f"PR {PR} added this check", FIXED, "mention"),
        (f"This came from commit: {PR}", FIXED, "mention"), (f"Original PR: {PR}", FIXED, "mention"),
        (f"GEAR-9 was fixed by {PR}", FIXED, "mention"), (f"Bug 1000 is fixed by {PR}", {**FIXED, "id": "1000"}, "fix"),
        (f"This regression is caused by GEAR-9.\nPR: {PR}", FIXED, "mention"),
        (f"To fix the draw problem caused by sync: {PR}", FIXED, "mention"),
        (f"The new flag was introduced in {PR}", FIXED, "mention"), (f"Mends what was caused by #3: {PR}", FIXED, "mention"),
    ],
)  # fmt: skip
def test_roles(text, fields, roles):
    assert " ".join(change.role for change in facts(text, **fields).changes) == roles


@pytest.mark.parametrize(
    "later", [f"{PR} was reverted.", f"We reverted {PR}.", "The fix was backed out.", f"{PR} did not fix it."]
)
def test_a_fix_taken_back_is_no_fix(later):
    bug = facts(f"Fixed by {PR}", later, f"Fixed by {OTHER_PR}", **FIXED)
    assert [(change.url, change.role) for change in bug.changes] == [(PR, "mention"), (OTHER_PR, "fix")]


def test_a_stated_change_is_kept_and_gives_its_release():
    stated = Change(PR, "fix", release="v2.1.0")
    bug = facts(f"Caused by {PR}/files", changes=[stated])
    assert (bug.changes, bug.fixed_in) == ((stated,), ("v2.1.0",))


def test_numbers_that_name_pull_requests_on_github():
    assert [(c.url, c.role) for c in facts("Fixed by #12", **GITHUB).changes] == [(PR, "fix")]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (f"{PR}/files#diff-1", PR), ("http://www.github.com/example/widget/pull/12/commits/abcdef12", PR),
        ("https://git.example.com/a/b/-/merge_requests/3/diffs", "https://git.example.com/a/b/-/merge_requests/3"),
        ("https://git.example.com/a/commit/abcdef12.patch", "https://git.example.com/a/commit/abcdef12"),
        ("https://review.example.com/#/c/123/4", "https://review.example.com/123"),
        ("https://review.example.com/c/a/b/+/123", "https://review.example.com/123"),
        ("https://git.example.com/a.git/commit/?h=main&id=abcdef12", "https://git.example.com/a.git/commit/?id=abcdef12"),
        ("https://git.example.com/?p=a.git;a=commitdiff;h=abcdef12", "https://git.example.com/?p=a.git;a=commit;h=abcdef12"),
        ("https://svn.example.com/viewvc?rev=12&view=rev", "https://svn.example.com/viewvc?view=revision&revision=12"),
        ("https://hg.example.com/a/rev/123456789012", "https://hg.example.com/a/rev/123456789012"),
        ("https://github.com/example/widget/blob/abcdef12/a.c", None), ("https://github.com/example/widget/issues/1", None),
        ("https://github.com/example/widget/commits/master", None), ("https://[bad/pull/1", None),
        ("https://ci.example.com/logs/pr-logs/pull/123/e2e/4", None), ("https://ci.example.com/view/gcs/pr-logs/pull/example_widget/12/e2e", None),
    ],
)  # fmt: skip
def test_change_url(url, expected):
    assert change_url(url) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Workaround: restart the gear service.", "## Workaround\n\nDelete the lock file.", "Workaround: 1. Stop it. 2. Oil it.",
        "The workaround is to oil the gear. Then restart it.", "As a workaround, you can oil the gear.",
        "You can work around this by oiling the gear.", "To work around this, run:\n\n  oil --all",
        "I found a workaround. Delete the lock file.", "Restarting the pod fixes the problem.",
        "After deleting the lock file, the service started fine.", "In the meantime, you can use the old gear.",
        "This can be avoided by restarting the gear.", "WA: restart the gear", "Deleting the lock did the trick.", "Restarting it makes the error go away.",
        "A temporary fix is to oil the gear.",
        "To recover, delete the stale lease.", "Approving the requests allowed the install to continue.",
        "After a reboot the service started well and went on as expected.", "The customer worked around it by oiling the gear.",
    ],
)  # fmt: skip
def test_workaround(text):
    (workaround,) = facts(f"Hello.\n\n{text}\n\nThanks.").workarounds
    assert (workaround.text, workaround.comment, workaround.inferred) == (text.removeprefix("## "), 1, True)


@pytest.mark.parametrize(
    "text",
    [
        "Is there a workaround?", "There is no workaround.", "Workaround: none", "Workaround (if any):\n\nResult: it fails",
        "Thanks for the workaround.", "We need a workaround by next week.", "The workaround is to oil it, but that does not work.",
        "> Workaround: oil the gear.", "Restarting the pod never fixes the problem.", "Does restarting fix it? Restarting fixes it?",
        "After rebooting it works fine, but then it hangs again.", "This patch works around the race by locking.",
        "Any workaround would be welcome.", "The workaround is working for me.",
        "It would be nice to know what I might try as a workaround.", "The linker joins the flags in order to work around a limit with a cache.",
    ],
)  # fmt: skip
def test_no_workaround(text):
    assert facts(text).workarounds == ()


@pytest.mark.parametrize(
    ("text", "resolution"),
    [
        ("Closing this as won't fix.", "WONTFIX"), ("Closed as not a bug.", "NOTABUG"), (ERRATA, "ERRATA"),
        (MARKED.format(2000), "DUPLICATE"), ("Closing as WONTFIX. Reopening: it is back.", None),
        ("Should we close this as WONTFIX?", None), ("If nobody objects I will close this as wontfix.", None),
        ("Bug 2000 was closed as WONTFIX.", None), ("That won't fix it.", None), ("The socket closed invalid handles.", None),
    ],
)  # fmt: skip
def test_resolution(text, resolution):
    bug = facts(text)
    assert (bug.resolution, bug.status) == (resolution, resolution and "CLOSED")
    assert facts(text, status="NEW").resolution is None


def test_errata_notice():
    bug = facts("It began with RHBA-2030:0001.", ERRATA)
    assert (bug.advisories, bug.fixed_in, bug.versions) == (("RHBA-2031:0042",), ("9.1.4",), ())


SECTION = "Version-Release number of selected component (if applicable):\n{}\n\nHow reproducible:\n1.5 times an hour"


@pytest.mark.parametrize(
    ("description", "comment", "expected"),
    [
        (SECTION.format("RHEL 8.2, OCP 4.6.3, etcd 3.4.9"), "", {"versions": ("4.6.3",)}),
        (SECTION.format("gear-1.2.3-4.el8.x86_64"), "", {"versions": ("1.2.3",)}),
        (SECTION.format("registry.example.com/ocp-v4.0-art 10.0.0.1"), "", {}),
        (SECTION.format(""), "", {}),
        (SECTION.format("4.6.3"), "Also seen on 4.7.1, but not on 4.8.", {"versions": ("4.6.3", "4.7.1")}),
        (SECTION.format("4.6.3"), "It also happens with Python 4.1. Does it happen on 4.9?", {"versions": ("4.6.3",)}),
        (SECTION.format("4.6.3"), "This worked in 4.5.9.", {"versions": ("4.6.3",), "last_good": ("4.5.9",)}),
        (SECTION.format("4.6.3"), "It works on 4.7.0.", {"versions": ("4.6.3",)}),
        ("### Version\n\nv2.3.1\n\n### Logs\n\n5.5", "Fixed in v2.3.2.", {"versions": ("2.3.1",), "fixed_in": ("2.3.2",)}),
        ("It breaks.", "Verified on 9.1.0-0.nightly-2030-01-02-030405", {"fixed_in": ("9.1.0-0.nightly-2030-01-02-030405",)}),
        ("It breaks.", "Verified with 4.6.3, still failing.", {}),
        ("It breaks.", "Not fixed in 2.3. Is it fixed in 2.4? It will be fixed in 2.5. Fixed in Python 3.9.", {}),
        ("=== Gear Kit ===\nVersion: 6.4", "", {}),
    ],
)  # fmt: skip
def test_versions(description, comment, expected):
    bug = facts(comment, description=description)
    found = {name: getattr(bug, name) for name in ("versions", "last_good", "fixed_in") if getattr(bug, name)}
    assert found == expected
    assert all(fact.value in fact.evidence for fact in bug.inferred)


def test_attachments_and_component():
    bug = facts(
        "Created attachment 55 [details]\ngear log\n\nSee it.", "Moving this to the Gear Box component."
    )
    assert ([(a.id, a.name) for a in bug.attachments], bug.components) == (
        [("55", "gear log")],
        ("Gear Box",),
    )
    assert facts("Moving to the right component.").components == ()


def test_evidence_is_bounded_where_line_breaks_were_lost():
    (change,) = facts("İ noise " * 5000 + f"this was caused by {PR} " + "noise " * 5000).changes
    assert change.role == "cause"
    assert PR in change.evidence
    assert len(change.evidence) < 800
