"""What to do on a release, for each way in which a bug can stand."""

import json

import pytest

from kb import Bug, Change, Comment, KnowledgeBase, Link, Workaround
from kb.render.terminal_answer import answer_lines

ERROR = "ERROR cannot renew lease for volume ledger: quorum token was revoked by the arbiter"
FIXED = {"status": "CLOSED", "resolution": "FIXED"}
PULL = "https://git.example.com/acme/ledger/pull/7"
RESTART = [Workaround("Workaround: restart the arbiter.")]
RETENTION = "Your retention is shorter than the backup interval. Raise it."

BUGS = {
    "fixed": {**FIXED, "versions": ["3.4.5"], "fixed_in": ["3.6.0", "3.5.4", "3.4.11"], "workarounds": RESTART},
    "twin": {"status": "CLOSED", "resolution": "DUPLICATE", "links": [Link("duplicate_of", "fixed")]},
    "stray": {"status": "CLOSED", "resolution": "DUPLICATE", "links": [Link("duplicate_of", "404")]},
    "trunk": {**FIXED, "fixed_in": ["3.4.11", "3.6.0"]},
    "nameless": {**FIXED, "versions": ["3.4.5"], "closed": "2024-05-01"},
    "nightly": {**FIXED, "fixed_in": ["4.7.0-0.nightly-2021-01-05-000000"], "target_releases": ["4.7.0"]},
    "stream": {**FIXED, "target_releases": ["4.7.z"]},
    "open": {"status": "NEW", "versions": ["3.4.5"], "target_releases": ["3.7.0"]},
    "posted": {"status": "POST", "changes": [Change(PULL, proposed=True)], "workarounds": RESTART},
    "on-qa": {"status": "ON_QA", "versions": ["3.4.5"], "fixed_in": ["3.4.11"]},
    "reopened": {"status": "REOPENED", "fixed_in": ["3.4.11"]},
    "reverted": {**FIXED, "comments": [Comment(f"Fixed in 2.5.0 by {PULL}"), Comment(f"We had to revert {PULL} in 2.5.1.")]},
    "regressed": {"status": "NEW", "versions": ["4.7.3"], "last_good": ["4.7.2"]},
    "backported": {**FIXED, "versions": ["4.7.3"], "last_good": ["4.7.2"], "fixed_in": ["4.7.5", "4.6.20"]},
    "gainsaid": {"status": "NEW", "versions": ["4.7.3", "4.6.1"], "last_good": ["4.7.2"]},
    "caused": {"status": "NEW", "versions": ["4.7.9"], "changes": [Change(PULL, "cause", release="v4.7.4")]},
    "no-bug": {"status": "CLOSED", "resolution": "NOTABUG", "versions": ["3.4.5"], "closed": "2024-05-01", "comments": [
        Comment(RETENTION, "ana", "2024-04-30"), Comment("Closing this as not a bug.", "ana", "2024-05-01"),
        Comment("I still think that this is wrong.", "bo", "2024-06-01")]},
    "wontfix": {"status": "CLOSED", "resolution": "WONTFIX", "versions": ["3.4.5"], "workarounds": RESTART},
    "long": {"status": "NEW", "workarounds": [Workaround("Stop the arbiter.\nrm -rf /var/lib/" + "ledger/" * 60)]},
}  # fmt: skip


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("advice") / "bugs.db") as base:
        for name, fields in BUGS.items():
            assert not base.add(Bug(id=name, title=f"Bug {name}", product="Ledger", **fields)).problems
        yield base


@pytest.mark.parametrize(
    ("bug", "version", "affected", "action", "release", "words"),
    [
        ("fixed", "3.4.6", True, "upgrade", "3.4.11", "Upgrade to 3.4.11. Until then: restart the arbiter."),
        ("twin", "3.5.1", True, "upgrade", "3.5.4", "Upgrade to 3.5.4."),
        ("fixed", "3.3.9", True, "upgrade", "3.4.11", "no release of your line"),
        ("fixed", "3.4.12", False, "file", None, "mention bug fixed: 3.4.12 should already have"),
        ("fixed", None, None, "check_version", None, "no version was given. If yours is older than the fix, upgrade. If it is not, file"),
        ("fixed", "master", None, "check_version", None, "no version number"),
        ("fixed", "3.4", None, "check_version", None, "before or after the fix"),
        ("trunk", "3.5.1", None, "check_version", None, "whether the line of 3.5.1 got the fix"),
        ("nameless", "3.4.6", None, "check_version", None, "on 2024-05-01, but names no release"),
        ("nightly", "4.6.9", True, "upgrade", "4.7.0", "Upgrade to 4.7.0,"),
        ("stream", "4.6.9", True, "upgrade", "4.7.z", "the latest 4.7.z"),
        ("open", "3.4.6", True, "wait", None, "is open; it is planned for 3.7.0. No workaround is known."),
        ("open", "3.4.1", None, "wait", None, "is open"),
        ("posted", None, None, "wait", None, "#7 is proposed. Until then: restart"),
        ("on-qa", "3.4.6", True, "wait", None, "has not shipped; it is planned for 3.4.11"),
        ("on-qa", None, None, "wait", None, "has not shipped"),
        ("reopened", "3.4.12", None, "wait", None, "was reopened"),
        ("reverted", "2.5.1", True, "wait", None, "was reverted"),
        ("reverted", "2.4.0", True, "wait", None, "was reverted"),
        ("stray", "3.4.6", None, "wait", None, "404, which is not held"),
        ("regressed", "4.7.2", False, "file", None, "4.7.2 is older than that bug"),
        ("regressed", "4.6.30", False, "file", None, "older"),
        ("regressed", "4.7.3", True, "wait", None, "is open"),
        ("backported", "4.7.1", False, "file", None, "older"),
        ("backported", "4.6.19", True, "upgrade", "4.6.20", "Upgrade"),
        ("gainsaid", "4.7.1", True, "wait", None, "is open"),
        ("caused", "4.7.3", False, "file", None, "older"),
        ("caused", "4.7.4", None, "wait", None, "is open"),
        ("no-bug", "3.4.6", None, "declined", None, f"as not a bug. Its thread says: {RETENTION}"),
        ("wontfix", "3.4.6", True, "declined", None, "as won't fix. Instead: restart the arbiter."),
        ("long", None, None, "wait", None, "Until then: Stop the arbiter. […]"),
    ],
)  # fmt: skip
def test_advice_follows_the_bugs_state_and_the_release(base, bug, version, affected, action, release, words):
    facts = base.family_facts(f"local:{bug}", version=version)
    assert (facts.affected, facts.advice.action, facts.advice.release) == (affected, action, release)
    assert words in facts.advice.text


def test_a_duplicate_of_another_products_fixed_bug_does_not_wait(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        base.add(Bug(id="fixed", title="Lease is lost", product="Arbiter", **FIXED))
        base.add(Bug(id=2, title="Volume is lost", product="Ledger", versions=["3.4.5"], **BUGS["twin"]))
        view = base.release("3.4.6", product="Ledger")
    assert (view.affects, view.left_out["undecided"]) == ([], 1)


@pytest.fixture
def lone(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as base:

        def holding(**fields):
            bug = Bug(id=1, title="Lease is lost", description=ERROR, product="Ledger", **fields)
            base.add(bug, include_private=True)
            base.mark("means", "1", ERROR)
            return base

        yield holding


def test_advice_leads_every_form_of_the_answer(lone):
    base = lone(**BUGS["fixed"])
    answer = base.lookup(ERROR, version="3.4.6")
    text = "Upgrade to 3.4.11. Until then: restart the arbiter."
    told = {"action": "upgrade", "release": "3.4.11", "text": text, "private": False}
    brief = answer.to_dict(brief=True)
    assert (
        answer.to_dict()["matches"][0]["advice"] == brief["advice"] == brief["matches"][0]["advice"] == told
    )
    assert text in next(answer_lines(answer))
    assert answer.to_markdown().split("\n\n")[1] == "Upgrade to 3.4.11. Until then:"
    elsewhere = base.lookup(ERROR, version="3.4.6", product="Gearbox")
    assert (elsewhere.advice.action, "another product's" in elsewhere.advice.text) == ("check_version", True)


def test_a_release_older_than_the_bug_is_related_and_its_advice_has_a_condition(lone):
    answer = lone(**BUGS["regressed"]).lookup(ERROR, version="4.7.1")
    assert answer.verdict == "related"
    assert answer.advice.text.startswith("If this is your bug, file a new bug and mention bug 1")


@pytest.mark.parametrize(
    ("fields", "verdicts"),
    [
        ({"status": "CLOSED", "resolution": "WONTFIX"}, "known related related known"),
        ({"status": "NEW"}, "known known known known"),
        ({**FIXED, "changes": [Change(PULL, "fix")]}, "known known known known"),
        (
            {"status": "CLOSED", "resolution": "EOL", "target_releases": ["4.9.z"]},
            "known known related known",
        ),
    ],
)
def test_a_closed_bug_with_no_fix_fades_after_four_lines(lone, fields, verdicts):
    base = lone(versions=["4.7.0-0.nightly-2021-01-05-000000"], **fields)
    found = [base.lookup(ERROR, version=version).verdict for version in ("4.10.9", "4.11.0", "5.3.0", "3.11")]
    assert found == verdicts.split()


@pytest.mark.parametrize(
    ("fields", "secret"),
    [
        ({"status": "NEW"}, "Workaround: set the lease to 90 seconds on heron."),
        ({"status": "CLOSED", "resolution": "WONTFIX"}, "We drop this because heron is leaving us."),
        (FIXED, "Fixed in 3.4.77"),
    ],
)
def test_public_advice_holds_nothing_of_a_private_comment(lone, fields, secret):
    base = lone(comments=[Comment(secret, private=True)], **fields)
    answer = base.lookup(ERROR, version="3.4.6")
    word = "heron" if "heron" in secret else "3.4.77"
    assert word in answer.advice.text
    assert answer.advice.private == (word == "heron")
    retold = base.retell(answer.matches[0], version="3.4.6")
    assert word not in answer.to_markdown() + json.dumps(answer.public.to_dict()) + retold.advice.text
