"""The lists of a release, by example and against what each family says for itself."""

import asyncio
import json
import random

import pytest

from kb import Bug, Change, Comment, InputError, KnowledgeBase, Link
from kb.cli import main
from tests.intake.test_ancestry import generated

FIXED = {"status": "CLOSED", "resolution": "FIXED"}
OPEN = {"status": "NEW"}
ERROR = "ERROR cannot renew lease for volume ledger: quorum token was revoked by the arbiter"

BUGS = {
    "cured": {**FIXED, "versions": ["3.4.5"], "fixed_in": ["3.4.7", "3.5.0"], "severity": "minor"},
    "blocker": {**OPEN, "versions": ["3.3.0"], "priority": "Blocker"},
    "doubled": {**OPEN, "severity": "major"},
    "twin": {"status": "CLOSED", "resolution": "DUPLICATE", "versions": ["3.4"], "links": [Link("duplicate_of", "doubled")]},
    "failing": {**OPEN, "versions": ["3.4.6"], "severity": "major", "description": ERROR},
    "quiet": {**OPEN, "versions": ["3.4.6"], "severity": "major"},
    "long-fixed": {**FIXED, "versions": ["3.3.0"], "fixed_in": ["3.4.0"]},
    "only-fixed": {**FIXED, "fixed_in": ["3.4.8"]},
    "came-and-went": {**FIXED, "versions": ["3.4.8"], "fixed_in": ["3.4.9"]},
    "regressed": {**OPEN, "versions": ["3.4.9"], "last_good": ["3.4.8"]},
    "seen-later": {**OPEN, "versions": ["3.4.9"]},
    "unversioned": OPEN,
    "fixed-somewhere": {**FIXED, "versions": ["3.4.1"]},
    "no-bug": {"status": "CLOSED", "resolution": "NOTABUG", "versions": ["3.4.1"]},
    "gear": {**OPEN, "versions": ["1.0"], "product": "Gearbox", "severity": "trivial"},
}  # fmt: skip


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("release") / "bugs.db") as base:
        for name, fields in BUGS.items():
            base.add(Bug(id=name, title=f"Bug {name}", **{"product": "Ledger"} | fields))
        base.mark("means", "failing", ERROR)
        base.lookup(ERROR, record="nightly")
        yield base


def ids(bugs):
    return [bug.key.partition(":")[2] for bug in bugs]


def test_a_release_lists_its_bugs_the_worst_first_and_counts_the_rest(ledger):
    view = ledger.release("3.4.6", product="ledger")
    assert ids(view.affects) == ["blocker", "doubled", "failing", "quiet", "cured"]
    assert [bug.advice.action for bug in view.affects] == ["wait"] * 4 + ["upgrade"]
    assert (view.affects[1].duplicates, view.affects[2].runs) == (1, 1)
    assert (view.fixes, view.brings, view.families) == ([], [], 13)
    assert view.left_out == {"no_version": 2, "undecided": 1, "not_a_bug": 1}


def test_runs_count_for_a_bug_that_was_linked_after_them(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        base.add(Bug(id="late", title="The ledger is read-only", versions=["3.4.6"], **OPEN))
        base.lookup(ERROR, record="monday")
        base.lookup(ERROR, record="tuesday")
        assert base.release("3.4.6").affects[0].runs == 0
        base.mark("means", "late", ERROR)
        assert base.release("3.4.6").affects[0].runs == 2


def test_a_later_change_shows_in_the_same_object(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        for name in ("first", "second"):
            base.add(Bug(id=name, title=f"Bug {name}", versions=["3.4.6"], **OPEN))
            assert ids(base.release("3.4.6").affects)[0] == name
        base.mark("duplicate", "second", "first")
        assert ids(base.release("3.4.6").affects) == ["first"]
        base.add(Bug(id="first", fixed_in=["3.4.6"], **FIXED))
        assert base.release("3.4.6").affects == []


def test_an_upgrade_cures_and_brings_only_what_is_known(ledger):
    view = ledger.release("3.4.6", to="3.4.10", product="Ledger")
    assert (ids(view.fixes), ids(view.brings)) == (["only-fixed", "cured"], ["regressed"])
    assert view.brings[0].advice.action == "wait"


def test_going_back_brings_what_was_fixed(ledger):
    assert ids(ledger.release("3.4.7", to="3.4.6").brings) == ["cured"]


def test_the_lists_come_in_parts_and_name_their_products(ledger):
    view = ledger.release("Ledger 3.4.6", limit=2, offset=1)
    assert (ids(view.affects), view.totals["affects"]) == (["doubled", "failing"], 5)
    assert ledger.release("3.4.6").products == ["Gearbox", "Ledger"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"version": "trunk"}, "'trunk' is not a version"),
        ({"version": " "}, "is not a version"),
        ({"version": 4.10}, "must be text"),
        ({"version": "3.4.6", "to": "next"}, "'next' is not a version"),
        ({"version": "3.4.6", "product": "Kiln"}, "choose from Gearbox, Ledger"),
        ({"version": "3.4.6", "limit": 0}, "limit must be"),
        ({"version": "3.4.6", "offset": -1}, "offset must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause(ledger, arguments, cause):
    with pytest.raises(InputError, match=cause):
        ledger.release(**arguments)


def test_an_empty_base_has_no_bugs(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        assert base.release("1.0", to="2.0").totals == {"affects": 0, "fixes": 0, "brings": 0}


def test_the_command_and_the_tool_give_the_same_lists(ledger, capsys):
    from mcp import Client

    from kb.agent.mcp_server import server

    async def call():
        async with Client(server(ledger)) as client:
            return await client.call_tool("show_release", {"version": "3.4.6", "to": "3.4.10"})

    view = ledger.release("3.4.6", to="3.4.10").to_dict()
    command = ["release", "3.4.6", "--to", "3.4.10", "--db", str(ledger.path)]
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == view
    assert main([*command, "--limit", "2"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("3.4.6 has 6 known bugs. Going to 3.4.10 fixes 2 bugs")
    assert "Upgrade to 3.4.7." in printed and "and 4 more" in printed and "several products" in printed
    told = asyncio.run(call()).structured_content
    assert [bug["advice"] for bug in told["fixes"]] == [bug["advice"] for bug in view["fixes"]]


def dealt(dice, number, names):
    """A bug in any state, with versions that may disagree with git."""
    status, resolution = dice.choice(
        [("CLOSED", "FIXED")] * 6
        + [("NEW", None), ("ON_QA", None), ("REOPENED", None), ("CLOSED", "WONTFIX"), ("CLOSED", "DUPLICATE")]
    )
    kind = "duplicate_of" if resolution == "DUPLICATE" else "clone_of" if dice.random() < 0.2 else None
    pull = f"https://git.example.com/acme/gear/pull/{number}"
    is_reverted = dice.random() < 0.05
    return Bug(
        id=f"GEAR-{number}",
        title="It breaks",
        status=status,
        resolution=resolution,
        versions=["3.0.0", *dice.sample(names, dice.randint(0, 1))],
        fixed_in=dice.sample(names, dice.randint(0, 2)),
        target_releases=dice.sample(names, dice.randint(0, 1)),
        links=[Link(kind, f"GEAR-{dice.randint(1, number - 1)}")] if kind and number > 1 else [],
        changes=[Change(pull, "fix")] if is_reverted else [],
        comments=[Comment(f"We had to revert {pull} in {dice.choice(names)}.")] if is_reverted else [],
    )


@pytest.mark.parametrize("seed", range(2))
def test_the_lists_agree_with_each_familys_own_answer(tmp_path, seed):
    dice = random.Random(seed)
    history = generated(seed, 40)
    names = sorted(history.releases)
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        for number in range(1, 91):
            base.add(dealt(dice, number, names))
        base.ingest(git=history.write(tmp_path / "gear.git"))
        masters = [bug.key for bug in base.bugs() if bug.resolution != "DUPLICATE"]
        for version in [*dice.sample(names, 5), "3.9.40", "4.0.0"]:
            own = {}
            for key in masters:
                facts = base.family_facts(key, version=version)
                own.setdefault(min(facts.family), facts.affected)
            listed = {min(base.family_facts(bug.key).family) for bug in base.release(version).affects}
            assert listed == {family for family, affected in own.items() if affected}
