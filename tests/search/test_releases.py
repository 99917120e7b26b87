import pytest

from kb import Bug, Change, Comment, Link

ERROR = "ERROR cannot renew lease for volume ledger: quorum token was revoked by the arbiter"
FIXED = {"title": "Lease is lost", "description": ERROR, "status": "CLOSED", "resolution": "ERRATA"}


@pytest.mark.parametrize(
    ("version", "verdict", "shown", "has_fix"),
    [
        ("4.6.3", "known", "2", False),
        ("4.6.12", "regression", "2", True),
        ("4.7.0-rc.1", "known", "1", False),
        ("4.7.2", "regression", "1", True),
        ("4.5.40", "known", "3", False),
        ("unspecified", "known", None, None),
    ],
)
def test_the_askers_release_decides_clone_and_verdict(base_of, version, verdict, shown, has_fix):
    clone = [Link("clone_of", "1")]
    base = base_of(
        Bug(id=1, target_releases=["4.7.0"], **FIXED),
        Bug(id=2, target_releases=["4.6.z"], fixed_in=["4.6.9"], links=clone, **FIXED),
        Bug(
            id=3,
            target_releases=["4.5.z"],
            links=clone,
            title="Lease is lost",
            description=ERROR,
            status="NEW",
        ),
    )
    answer = base.lookup(ERROR, version=version)
    assert (answer.verdict, answer.matches[0].has_fix) == (verdict, has_fix)
    assert shown is None or (answer.matches[0].bug.id, answer.matches[0].release) == (shown, "same")


@pytest.mark.parametrize(
    "state", [{"status": "NEW"}, {"status": "REOPENED"}, {"status": "CLOSED", "resolution": "WONTFIX"}]
)
def test_a_target_release_is_no_fix_until_the_bug_is_fixed(base_of, state):
    base = base_of(Bug(id=1, title="Lease is lost", description=ERROR, target_releases=["4.6.0"], **state))
    answer = base.lookup(ERROR, version="4.8.1")
    assert (answer.verdict, answer.matches[0].fixed_in) == ("known", [])


def test_the_fix_for_the_askers_release_comes_first(base_of):
    urls = [f"https://github.com/example/ledger/pull/{number}" for number in (7, 8)]
    base = base_of(
        Bug(id=1, target_releases=["4.7.0"], changes=[Change(urls[0], "fix")], **FIXED),
        Bug(
            id=2,
            target_releases=["4.6.z"],
            changes=[Change(urls[1], "fix")],
            links=[Link("clone_of", "1")],
            **FIXED,
        ),
    )
    assert [fix.url for fix in base.lookup(ERROR, version="4.6.1").matches[0].fixes] == urls[::-1]


@pytest.mark.parametrize(
    ("theirs", "ours", "has_fix"),
    [
        ("Ledger", "Gearbox", None), ("Ledger", "ledger", True), ("Ledger", None, True), (None, "Ledger", True),
        ("LEDGER", "Apache Ledger", True), ("example/ledger", "Ledger", True), ("example/ledger", "example/gearbox", None),
        ("OCPBUGS", "OpenShift", True), ("OpenShift Container Platform", "OKD", True),
    ],
)  # fmt: skip
def test_versions_are_compared_only_within_a_product(base_of, theirs, ours, has_fix):
    base = base_of(Bug(id=1, product=theirs, versions=["4.7.0"], fixed_in=["4.7.1"], **FIXED))
    match = base.lookup(ERROR, version="4.7.2", product=ours).matches[0]
    assert (match.has_fix, match.verdict == "regression", match.release) == (
        has_fix,
        bool(has_fix),
        has_fix and "same",
    )


@pytest.mark.parametrize(("product", "has_fix"), [("OCPBUGS", True), ("OKD", True), ("Ledger", None)])
def test_a_detected_product_limits_the_detected_version(base_of, tmp_path, product, has_fix):
    log = tmp_path / "install.log"
    log.write_text(f'level=debug msg="OpenShift Installer 4.7.2"\n{ERROR}\n')
    base = base_of(Bug(id=1, product=product, fixed_in=["4.7.1"], **FIXED))
    assert base.lookup(files=[log]).matches[0].has_fix is has_fix


PULL = "https://github.com/example/ledger/pull/7"


@pytest.mark.parametrize(
    ("reports", "answers"),
    [
        ([f"We had to revert {PULL} in 2.5.1 because it was slow."], [True, False, False, None]),
        (["The fix was reverted in 2.5.1."], [True, False, False, None]),
        (["The fix was reverted in 2.5.1.", "Fixed in 2.5.2."], [True, False, True, None]),
        (["I have reverted the patch from branch-2.5."], [None, None, None, True]),
        (["I have reverted the patch."], [None] * 4),
        (["I have reverted the patch.", "Committed the new one."], [True] * 4),
        ([f"Should we revert {PULL} in 2.5.1?"], [True] * 4),
        (["We reverted https://github.com/example/ledger/pull/3 in 2.5.1."], [True] * 4),
    ],
)
def test_a_revert_that_the_thread_reports(base_of, reports, answers):
    base = base_of(Bug(id=1, comments=[f"Fixed in 2.5.0 by {PULL}", *reports], **FIXED))
    assert [
        base.family_facts(1, version=name).has_fix for name in ("2.5.0", "2.5.1", "2.5.2", "2.6.0")
    ] == answers


@pytest.mark.parametrize(("listed", "has_fix"), [("3.5.3", None), ("3.5.4-beta", False)])
def test_a_beta_lacks_the_fix_where_the_tracker_lists_it_apart(base_of, listed, has_fix):
    base = base_of(Bug(id=1, product="Ledger", fixed_in=["3.5.4"], **FIXED))
    base.add(Bug(id=2, product="Ledger", title="Slow", versions=[listed]))
    assert base.family_facts(1, version="3.5.4-beta").has_fix is has_fix


def test_people_read_the_trackers_number_of_a_comment(base_of):
    advice = Comment("As a workaround, restart the arbiter on each node.", number=3)
    base = base_of(Bug(id=1, comments=[Comment("Same here.", number=1), advice], **FIXED))
    answer = base.lookup(ERROR)
    assert "comment 3" in answer.to_markdown()
    assert answer.to_dict()["matches"][0]["workarounds"][0]["comment"] == 2
