"""Fields, marks, moved issues and a clone's history, through the knowledge base."""

import json
from pathlib import Path

import pytest

from kb import Bug, Change, InputError, KnowledgeBase, Link
from kb.store import changes
from tests.facts.test_explanations import ROOT, texts
from tests.facts.test_rules import FIXED, OTHER_PR, PR
from tests.intake.test_git import git  # noqa: F401

ERROR = "ERROR cannot renew lease for volume ledger: quorum token was revoked by the arbiter"
REPORTS = Path(__file__).parents[3] / "shared" / "reports"
DONE = {"name": "Closed", "statusCategory": {"key": "done", "name": "Done"}}


@pytest.fixture
def base(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as opened:
        yield opened


@pytest.fixture
def load(base, tmp_path):
    def ingest(*records):
        (path := tmp_path / "export.json").write_text(json.dumps(records))
        report = base.ingest(path)
        assert not report.problems
        return report

    return ingest


def issue(key="GEAR-1", number="10001", names=None, updated="2030-01-02T00:00:00Z", **fields):
    fields = {"summary": "Lease is lost", "created": "2030-01-01T00:00:00Z", "updated": updated, **fields}
    return {
        "id": number,
        "key": key,
        "self": "https://jira.example.com/rest/api/2/issue/1",
        "fields": fields,
        "names": names,
    }


def test_jira_fields_are_found_by_name_and_a_newer_copy_can_empty_them(base, load):
    names = {
        "customfield_1": "Workaround",
        "customfield_2": "Git Pull Request",
        "customfield_3": "Release Note",
    }
    filled = {
        "customfield_1": "Restart the arbiter.",
        "customfield_2": [PR],
        "customfield_3": "Cause: A late token.",
    }
    load(
        issue(
            names=names,
            status=DONE,
            resolution={"name": "Done"},
            environment="Gear 2.4.1 on Linux 6.1",
            **filled,
        )
    )
    bug = base.get("GEAR-1")
    assert (texts(bug.workarounds), texts(bug.causes)) == (["Restart the arbiter."], ["A late token."])
    assert ([(c.url, c.role) for c in bug.changes], bug.versions) == ([(PR, "fix")], ("2.4.1",))
    base.reindex()
    assert base.get("GEAR-1") == bug
    load(issue(names=names, updated="2030-02-01T00:00:00Z", customfield_1=None))
    assert (base.get("GEAR-1").workarounds, texts(base.get("GEAR-1").causes)) == ((), ["A late token."])


def test_a_crash_signature_is_the_bugs_error(base, load):
    load(
        {
            "id": 5,
            "summary": "Crash",
            "creation_time": "2030-01-01",
            "cf_crash_signature": "[@ gear::Box::Shift]\n[@ Spin]",
        }
    )
    assert texts(base.get(5).signatures) == ["gear::Box::Shift", "Spin"]
    assert base.lookup("gear::Box::Shift").matches[0].bug.id == "5"


@pytest.mark.parametrize(
    ("status", "category", "resolution", "expected"),
    [
        ("Geschlossen", "Fertig", {"id": "1", "name": "Behoben"}, "FIXED"),
        ("Zamknięte", "Gotowe", {"id": "10000", "name": "Gotowe"}, "FIXED"),
        ("Zamknięte", "Gotowe", {"id": "10400", "name": "Wdrożone"}, "FIXED"),
        ("Zamknięte", "Gotowe", {"id": "2", "name": "Nie do naprawy"}, "WONTFIX"),
        ("Closed", "Done", {"id": "10000", "name": "Auto Closed"}, "AUTO CLOSED"),
        ("Shipped", "Done", None, "FIXED"),
        ("Cancelled", "Done", None, "WONTFIX"),
    ],
)
def test_the_status_category_tells_a_fixed_issue_in_any_language(
    base, load, status, category, resolution, expected
):
    shown = {"name": status, "statusCategory": {"key": "done", "name": category}}
    load(issue(status=shown, resolution=resolution, fixVersions=[{"name": "2.5.0"}]))
    bug = base.get("GEAR-1")
    assert (bug.status, bug.resolution, bug.fixed_in) == (
        status,
        expected,
        ("2.5.0",) * (expected == "FIXED"),
    )


@pytest.mark.parametrize(
    ("title", "status", "role", "proposed"),
    [
        ("example/widget#12: [release-4.15] GEAR-1: renew early", "Verified", "fix", False),
        ("example/widget#12: UPSTREAM: <carry>: gear-1, GEAR-3: renew early", "Verified", "fix", False),
        ('example/widget#12: GEAR-3: Revert "GEAR-1: renew early"', "Verified", "mention", False),
        ("example/widget#12: GEAR-1: renew early", "POST", "mention", True),
        ("example/widget#12: GEAR-2: log what GEAR-1 needs", "Verified", "mention", False),
        ('example/widget#12: Revert "GEAR-1: renew early"', "Verified", "mention", False),
    ],
)
def test_a_remote_link_without_a_status_follows_the_issue(title, status, role, proposed):
    from ingest.trackers.jira.rest import read_issue

    remote = [{"object": {"url": PR, "title": title, "status": {"icon": {}}}}]
    (change,) = read_issue(issue(status={"name": status}), remote_links=remote).changes
    assert (change.role, change.proposed) == (role, proposed)


@pytest.mark.parametrize("order", [[[0], [1]], [[1], [0]], [[0, 1]], [[0], [1], [0]]])
def test_a_moved_issue_is_one_bug_under_its_newest_key(base, load, order):
    copies = [issue(description=ERROR), issue("COG-9", updated="2030-03-01T00:00:00Z")]
    link = {"type": {"name": "Duplicate", "outward": "duplicates"}, "outwardIssue": {"key": "GEAR-1"}}
    load(issue("GEAR-2", "10002", issuelinks=[link], summary="Lease again"))
    assert sum(load(*(copies[n] for n in batch)).added for batch in order) == 1
    bug = base.get("GEAR-1")
    assert (bug.id, bug.aliases, bug.description, len(base.bugs())) == ("COG-9", ("GEAR-1",), ERROR, 2)
    assert (base.family_facts("GEAR-2").master, base.check().ok) == (bug.key, True)


def test_a_changelog_tells_of_a_move_and_marks_follow_it(base, load):
    base.add(Bug(tracker="jira.example.com", id="GEAR-1", product="GEAR", title="Older words"))
    base.mark("workaround", "GEAR-1", "Restart the arbiter.")
    load(
        issue("COG-9") | {"changelog": {"histories": [{"items": [{"field": "Key", "fromString": "GEAR-1"}]}]}}
    )
    (bug,) = base.bugs()
    assert (bug.id, texts(bug.workarounds)) == ("COG-9", ["Restart the arbiter."])


def test_duplicates_form_no_circle(base):
    for number, other in ((1, 2), (2, 3), (3, 1)):
        link = Link("duplicate_of", str(other))
        base.add(
            Bug(id=number, title="Lease", resolution="DUPLICATE", created=f"2030-01-0{number}", links=[link])
        )
    assert {base.family_facts(number).master for number in (1, 2, 3)} == {"local:1"}
    assert "duplicate_of" not in {link.kind for link in base.get(1).links}


def test_a_linked_change_takes_the_role_that_the_thread_gives_it(base):
    base.add(
        Bug(
            id=1,
            title="Lease",
            changes=[Change(PR, evidence="see_also")],
            comments=[f"Fixed by {PR}"],
            **FIXED,
        )
    )
    assert [(change.url, change.role) for change in base.get(1).changes] == [(PR, "fix")]


@pytest.mark.parametrize(
    ("kind", "found"), [("cause", ROOT), ("workaround", "As a workaround, restart the arbiter.")]
)
def test_marks_add_and_withdraw_and_outlive_a_new_copy(base, kind, found):
    def shown():
        return texts(getattr(base.lookup(ERROR).matches[0], f"{kind}s"))

    bug = Bug(id=1, title="Lease is lost", description=ERROR, comments=[found])
    base.add(bug)
    added = base.mark(kind, 1, "The clock is skewed.", by="dev@example.com")
    assert (shown(), base.corrections()[0].by) == (["The clock is skewed.", found], "dev@example.com")
    withdrawn = base.mark(f"not-{kind}", 1, found[20:45].upper())
    base.add(Bug(**vars(bug) | {"comments": [found, "Any news?"]}))
    base.reindex()
    assert (shown(), withdrawn.value) == (["The clock is skewed."], found)
    with pytest.raises(InputError, match="none holds those words"):
        base.mark(f"not-{kind}", 1, "the moon")
    base.undo(withdrawn.id)
    base.undo(added.id)
    assert shown() == [found]


def test_a_change_can_be_marked_as_the_cause_and_a_proposal_withdrawn(base):
    base.add(Bug(id=1, title="Lease", status="POST", comments=[f"PR: {OTHER_PR}"]))
    base.mark("cause", 1, f"{PR}/files")
    facts = base.family_facts(1)
    assert ([c.url for c in facts.caused_by], [c.url for c in facts.proposed], facts.fixes) == (
        [PR],
        [OTHER_PR],
        [],
    )
    base.mark("not-cause", 1, PR)
    base.mark("not-fix", 1, OTHER_PR)
    assert base.family_facts(1).caused_by == base.family_facts(1).proposed == []


def test_a_skipped_pair_is_undecided_until_it_is_marked(base):
    for number in (1, 2):
        base.add(Bug(id=number, title="Lease is lost", description=ERROR, status="NEW"))
    base.mark("skip", 2, 1)
    assert (base.triage(), len(base.family(1))) == (0, 1)
    base.mark("duplicate", 2, 1)
    assert [correction.kind for correction in base.corrections()] == ["duplicate"]


def test_the_fixes_of_a_master_that_is_not_held_reach_its_duplicate_and_later_itself(base, git):  # noqa: F811
    link = Link("duplicate_of", "1920027")
    base.add(Bug(id=1920483, title="Lease is lost", description=ERROR, resolution="DUPLICATE", links=[link]))
    assert base.ingest(git=git.clone).skipped == {"changes for bugs that are not held": 1}
    (fix,) = base.lookup(ERROR).matches[0].fixes
    assert (fix.bug, fix.release) == ("local:1920027", "v4.7.1")
    withdrawn = base.mark("not-fix", 1920027, fix.url)
    assert base.family_facts(1920483).fixes == []
    base.undo(withdrawn.id)
    base.add(Bug(tracker="bugs.example.com", id=1920027, title="Ledger is sealed", **FIXED))
    assert [change.url for change in base.get(1920027).changes] == [fix.url]


def test_an_svn_revision_joins_its_git_commit(base, git):  # noqa: F811
    git(
        "commit",
        "--allow-empty",
        "-m",
        "Renew early\n\ngit-svn-id: https://svn.example.com/gear/trunk@1301079 1-2-3",
    )
    git("tag", "v4.7.2")
    url = f"https://github.com/example/widget/commit/{git('rev-parse', 'HEAD').strip()}"
    base.add(Bug(id=1, title="Lease", comments=["Committed revision 1301079."], **FIXED))
    base.add(
        Bug(id=2, title="Later", created="2090-01-01", comments=["Committed revision 1301079."], **FIXED)
    )
    for _ in range(2):
        base.ingest(git=git.clone)
        assert [(c.url, c.role, c.revision, c.release) for c in base.get(1).changes] == [
            (url, "fix", "1301079", "v4.7.2")
        ]
    assert [change.url for change in base.get(2).changes] == ["revision:1301079"]


@pytest.mark.parametrize(
    ("typed", "positions"),
    [
        ("example/widget#12", [1]), ("#12", [1]), (f"{PR}/files", [1]), ("example/cog#12", []), ("#1", []), ("", []),
        ("1A2B3C4", [2]), ("1a2b3c4d5e6f7", [2]), ("1a2b3c4ffff", []), ("r1301079", [2, 3]), ("1301079", [2, 3]),
        ("https://example.com/fork/commit/1a2b3c4d5e", [2]), ("r130107", []),
    ],
)  # fmt: skip
def test_a_typed_change_finds_the_stored_one(typed, positions):
    stored = [
        Change(PR),
        Change("https://example.com/gear/commit/1a2b3c4d5e", revision="1301079"),
        Change("revision:1301079"),
    ]
    named = [changes.names_change(typed, change.url, change.revision) for change in stored]
    assert [position for position, is_named in enumerate(named, 1) if is_named] == positions


@pytest.mark.parametrize(
    ("fields", "tag", "expected"),
    [
        ({"versions": ["4.14"]}, "v1.4.0", None), ({"versions": ["4.14"]}, "v4.2.0", None),
        ({"versions": ["4.14"]}, "v4.15.0", True), ({"product": "Widget"}, "v4.2.0", True),
        ({"target_releases": ["4.15.0"]}, "v1.4.0", True), ({"fixed_in": ["4.14.30"]}, None, None),
    ],
)  # fmt: skip
def test_a_tag_counts_only_where_it_is_the_products_version(base, fields, tag, expected):
    base.add(Bug(id=1, title="Lease", changes=[Change(PR, "fix", release=tag)], **FIXED, **fields))
    facts = base.family_facts(1, version="4.15.2")
    assert (facts.has_fix, facts.fixes[0].in_release) == (expected, expected)


def test_only_the_fix_that_is_in_the_release_says_so(base):
    base.add(Bug(id=1, title="Lease", fixed_in=["4.7.0"], changes=[Change(PR, "fix")], **FIXED))
    clone = {"links": [Link("clone_of", "1")], "changes": [Change(OTHER_PR, "fix")]}
    base.add(Bug(id=2, title="Lease", fixed_in=["4.6.9"], **clone, **FIXED))
    assert [(fix.url, fix.in_release) for fix in base.family_facts(1, version="4.6.12").fixes] == [
        (OTHER_PR, True),
        (PR, False),
    ]


@pytest.mark.skipif(not REPORTS.is_dir(), reason="needs the real reports")
def test_the_real_reports_tell_their_causes(base):
    base.ingest(sorted(REPORTS.glob("0*.txt")))
    told = " ".join(cause.text for bug in base.bugs() for cause in bug.causes)
    assert all(
        words in told
        for words in ("not dropped into kubelet", "rtl8139", "not in NO_PROXY", "is not active yet")
    )


DOC_TEXT = "Cause: The unit starts too early.\nConsequence: It hangs.\nFix: It waits.\nResult: It boots.\nWorkaround (if any): Restart it twice."
COPIED_PAGE = f"""Bug 5 - Nodes hang
Status: CLOSED ERRATA
Product: Widget
Component: Gears
Version: 4.7
Priority: high
Severity: high
Assignee: dev@example.com
Fixed In Version: Doc Type: Bug Fix
Doc Text:
{DOC_TEXT}
Story Points: ---
Clone Of: Environment:
Last Closed: 2030-01-27 22:55:32 UTC Type: Bug
{{}}
The nodes hang after a reboot.
"""
SAVED_PAGE = f"""<html><head><title>5 &ndash; Nodes hang</title></head><body><table>
<tr><th id="field_label_bug_status">Status:</th><td>CLOSED ERRATA</td></tr>
<tr><th id="field_label_cf_release_notes">Doc Text:</th><td><pre class="uneditable_textarea">{DOC_TEXT}</pre></td></tr>
</table><div class="bz_comment" id="c0"><pre class="bz_comment_text">The nodes hang after a reboot.</pre></div>
</body></html>"""


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("5.txt", COPIED_PAGE.format("Description dev@example.com 2030-01-26 09:00:00 UTC")),
        ("5.txt", COPIED_PAGE.format("Description of problem:")),
        ("5.html", SAVED_PAGE),
    ],
    ids=["copied", "copied without comment headers", "saved"],
)
def test_a_page_gives_its_doc_text(base, tmp_path, name, page):
    (tmp_path / name).write_text(page)
    base.ingest(tmp_path / name)
    bug = base.get(5)
    assert (texts(bug.causes), texts(bug.workarounds)) == (
        ["The unit starts too early."],
        ["Restart it twice."],
    )
    assert bug.description.endswith("The nodes hang after a reboot.")
    assert "too early" not in bug.description
