import pytest

from ingest.fix_claims import claimed_bugs, reverted_bugs

REPO = "github.com/acme/widget"


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Bug 1920027: wait for the lease", ["local:1920027"]),
        ("Bug 1, 2: wait", ["local:1", "local:2"]),
        ("Bug 1, Bug 2 and bug 3: wait", ["local:1", "local:2", "local:3"]),
        ("Bug 1, 2 nodes hang", ["local:1"]),
        ("Bug 77 - Wait for the lease. r=someone", ["local:77"]),
        ("[release-4.7] Bug 55: wait (#9)", ["local:55"]),
        ("[release-4.7] [manual] OCPBUGS-123,OCPBUGS-124: wait", ["local:OCPBUGS-123", "local:OCPBUGS-124"]),
        ("HDFS-123. Wait for the lease. Contributed by dev1.", ["local:HDFS-123"]),
        ("[SPARK-9][SQL] Wait", ["local:SPARK-9"]),
        ("Wait\n\nFixes #12", [f"{REPO}:12"]),
        ("Wait\n\nFixes #12, #13 and GH-14.", [f"{REPO}:12", f"{REPO}:13", f"{REPO}:14"]),
        ("Wait (fixes #12)", [f"{REPO}:12"]),
        ("Wait\r\n\r\n**Fixes:** #12\r\n", [f"{REPO}:12"]),
        ("Wait\n\nCloses Other/Repo#12", ["github.com/other/repo:12"]),
        ("Wait\n\nResolves: rhbz#123\nRelated: rhbz#124", ["bugzilla.redhat.com:123"]),
        ("Wait\n\nCloses-Bug: #123", ["local:123"]),
        ("Wait\n\nFixes https://bugzilla.example.com/show_bug.cgi?id=5.", ["bugzilla.example.com:5"]),
        ("Wait\n\nFixes [it](https://jira.example.com/browse/AB-5)", ["jira.example.com:AB-5"]),
        ("Merge pull request #12 from dev/lease\n\nBug 55: wait", ["local:55"]),
        ('Bug 56: Revert "Bug 55: wait"', ["local:56"]),
        ('Revert "Wait, fixes #3"\n\nThis reverts commit abc.\nFixes #4', [f"{REPO}:4"]),
        ('Revert "Revert "Bug 55: wait""', ["local:55"]),
        ('Reapply "Bug 55: wait"', ["local:55"]),
    ],
)
def test_claims(text, keys):
    assert [key for key, _ in claimed_bugs(text, REPO)] == keys


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Merge pull request #12 from dev/fix-13",
        "Wait for the lease (#12)",
        "Fix the lease (#12)",
        "Add a test for bug 55",
        "Bug 55 is still open, so skip the test",
        "Wait\n\nSee #12 and OCPBUGS-3.\nBug 55: has the details",
        'Revert "Bug 55: wait"',
        '[release-4.7] Revert "Fixes #12"',
        'Revert "Revert "Revert "Bug 55: wait"""',
        'Bug 55: Revert "Bug 55: wait"',
        'Merge pull request #13 from dev/revert-12\n\nRevert "Bug 55: wait"',
        "Backed out changeset 0a1b2c (bug 55)",
        "Wait\n\nThis does not fix #12",
        "Wait\n\nThis doesn't fully resolve #12",
        "Wait\n\nPartially fixes #12",
        "Wait\n\nFixes #12?",
        "Wait\n\nBroken by the fix for #12",
        "Wait\n\n<!-- Write e.g.\nFixes #12 -->\n> Fixes #13\n```\nFixes #14\n```",
        "Wait\n\nFixes https://github.com/acme/widget/pull/12",
        'Wait\n\nFixes: 1234567 ("an older commit")',
        "UTF-8 names",
        "CVE-2024-1234: update the parser",
        "Fix 3 typos",
        "Add prefixes #12",
    ],
)
def test_no_claim(text):
    assert claimed_bugs(text, REPO) == []


def test_the_sentence_is_kept_and_an_unknown_tracker_is_local():
    assert claimed_bugs("Wait\n\nIt raced. This fixes #12 for good. Tested.", None) == [
        ("local:12", "This fixes #12 for good")
    ]


def test_another_repository_is_on_the_same_host():
    assert claimed_bugs("Fixes a/b#1", "git.example.com/c/d")[0][0] == "git.example.com/a/b:1"


@pytest.mark.parametrize(
    ("title", "fixed", "reverted"),
    [
        ("Gear-12: oil it", "GEAR-12", None), ("branch-3.4: GEAR-12. Oil it", "GEAR-12", None), ("Backport GEAR-12 to 3.4", "GEAR-12", None),
        ("Oil the gear (GEAR-12)", "GEAR-12", None), ("HW_2-7: slow the fan", "HW_2-7", None),
        ('Revert "GEAR-12: oil it"', None, "GEAR-12"), ("Reverting the patch for GEAR-12", None, "GEAR-12"),
        ("GEAR-12. Revert because it hangs", None, "GEAR-12"), ("GEAR-13. Revert GEAR-12", "GEAR-13", "GEAR-12"),
        ("GEAR-13. Revert to the old parser", "GEAR-13", None), ("Prepare 3.4.7 (after GEAR-12)", None, None),
    ],
)  # fmt: skip
def test_titles_of_backports_and_reverts(title, fixed, reverted):
    assert [key for key, _ in claimed_bugs(title, None)] == [f"local:{fixed}"] * bool(fixed)
    assert reverted_bugs(title, None) == [f"local:{reverted}"] * bool(reverted)
