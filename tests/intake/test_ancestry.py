"""Answers for a release, held against what its tag holds."""

import random
import subprocess

import pytest

from kb import Bug, Change, Comment

FIXED = {"tracker": "jira.example.com", "product": "GEAR", "status": "Closed", "resolution": "Fixed"}


class History:
    """Writes a history for `git fast-import`, and keeps for each branch the commit that mends each bug."""

    def __init__(self):
        self.stream = []
        self.marks = 0
        self.tips = {}
        self.mends = {"master": {}}
        self.releases = {}

    def commit(self, message, branch="master"):
        self.marks += 1
        self.tips[branch] = self.marks
        person = f"Dev <dev@example.com> {1_700_000_000 + 60 * self.marks} +0000"
        head = f"commit refs/heads/{branch}\nmark :{self.marks}\ncommitter {person}"
        self.stream.append(f"{head}\ndata {len(message)}\n{message}\n")

    def branch(self, name):
        self.stream.append(f"reset refs/heads/{name}\nfrom :{self.tips['master']}\n")
        self.tips[name] = self.tips["master"]
        self.mends[name] = dict(self.mends["master"])

    def tag(self, name, branch="master", release=None):
        self.stream.append(f"reset refs/tags/{name}\nfrom :{self.tips[branch]}\n")
        self.releases[release or name] = set(self.mends[branch])

    def fix(self, number, branch="master", title=None):
        title = title or f"GEAR-{number}. Mend part {number}"
        self.commit(title, branch)
        self.mends[branch][number] = title

    def revert(self, number, branch="master", *, by_title=True):
        title = self.mends[branch].pop(number)
        self.commit(f'Revert "{title}"' if by_title else f"Reverting GEAR-{number}, which hangs", branch)

    def write(self, path):
        subprocess.run(["git", "init", "-q", "--bare", "-b", "master", path], check=True)
        subprocess.run(
            ["git", "-C", path, "fast-import", "--quiet"], input="".join(self.stream).encode(), check=True
        )
        return path


def generated(seed, bugs):
    """Lines are cut from the trunk, and released in any order. Fixes are backported, reverted and redone."""
    dice = random.Random(seed)
    history = History()
    history.commit("Start")
    prefix = dice.choice(["release-", "v", "rel/release-", ""])
    candidate = dice.choice(["-rc{}", "-{}"])
    next_patch = {}
    for _ in range(130):
        branch = dice.choice(list(history.mends))
        number = dice.randint(1, bugs)
        roll = dice.random()
        if roll < 0.05 or not next_patch:
            line = f"3.{8 + len(next_patch)}"
            history.branch(f"branch-{line}")
            next_patch[f"branch-{line}"] = 0
        elif roll < 0.3:
            branch = dice.choice(list(next_patch))
            release = f"{branch.removeprefix('branch-')}.{next_patch[branch]}"
            next_patch[branch] += 1
            history.commit(f"Prepare {release}", branch)
            history.tag(prefix + release + candidate.format(0), branch, f"{release}-rc0")
            if number not in history.mends[branch] and dice.random() < 0.5:
                history.fix(number, branch)
            history.tag(prefix + release, branch, release)
        elif number not in history.mends[branch]:
            history.fix(number, branch, dice.choice([None, f"GEAR-{number}: mend it on {branch}"]))
        elif roll < 0.6:
            history.revert(number, branch, by_title=dice.random() < 0.7)
    return history


@pytest.mark.parametrize("seed", range(12))
def test_a_release_holds_a_fix_if_its_tag_does(base, tmp_path, seed):
    history = generated(seed, 10)
    for number in range(1, 11):
        base.add(Bug(id=f"GEAR-{number}", title=f"Part {number} breaks", versions=["3.8.0"], **FIXED))
    base.ingest(git=history.write(tmp_path / "gear.git"))
    mended = {number for number in range(1, 11) if base.get(f"GEAR-{number}").changes}
    assert len(mended) > 5 < len(history.releases)
    for number in mended:
        answers = {
            name: base.family_facts(f"GEAR-{number}", version=name).has_fix for name in history.releases
        }
        assert answers == {name: number in held for name, held in history.releases.items()}
        assert all(answers[name.removeprefix("v")] for name in base.family_facts(f"GEAR-{number}").fixed_in)


@pytest.fixture
def history():
    """3.4.6 and 3.5.0 lack the fix. The branch of 3.4 and the trunk get it, and 3.5.1 is tagged first."""
    history = History()
    history.commit("Start")
    history.branch("branch-3.4")
    history.tag("release-3.4.6", "branch-3.4")
    history.commit("Open 3.5")
    history.tag("release-3.5.0")
    history.fix(1)
    history.fix(2)
    history.fix(1, "branch-3.4")
    history.tag("release-3.5.1-rc3")
    history.tag("release-3.5.1")
    history.tag("release-3.4.7-rc0", "branch-3.4")
    history.tag("release-3.4.7", "branch-3.4")
    history.commit("Open 3.6")
    history.tag("release-3.6.0-0")
    history.tag("release-3.6.0")
    return history


@pytest.fixture
def told(base, history, tmp_path):
    def told(number=1, **fields):
        base.add(Bug(id=f"GEAR-{number}", title="It breaks", **FIXED | fields))
        base.ingest(git=history.write(tmp_path / "gear.git"))
        return lambda version=None: base.family_facts(f"GEAR-{number}", version=version)

    return told


def test_git_corrects_the_tracker_and_each_release_has_one_name(told):
    facts = told(fixed_in=["3.4.7", "3.5.2", "3.6.0"])
    assert sorted(facts().fixed_in) == ["3.4.7", "3.5.1", "3.6.0"]
    asked = ["3.4.6", "3.4.7", "release-3.4.7-rc0", "3.4.9", "3.5.0", "3.5.1", "release-3.6.0-0", "3.7.0"]
    assert [facts(name).has_fix for name in asked] == [False, True, True, True, False, True, True, True]


def test_the_commit_of_the_askers_branch_comes_first(told):
    facts = told(fixed_in=["3.4.7", "3.5.1"])
    assert facts("3.4.6").fixes[0].release == "release-3.4.7"
    assert facts("3.5.0").fixes[0].release == "release-3.5.1"


def test_a_backport_that_only_the_tracker_knows_cannot_be_told(told):
    facts = told(2, fixed_in=["3.4.7", "3.5.1"])
    assert [facts(name).has_fix for name in ("3.4.6", "3.4.7")] == [False, None]


def test_a_fix_that_missed_its_milestone(told):
    facts = told(2, target_releases=["3.4.0"], versions=["3.4.6"])
    assert (facts().fixed_in, facts("3.4.7").has_fix) == (["3.5.1"], False)


def test_a_line_that_reverted_the_fix_is_not_fixed(told, history):
    history.revert(1, "branch-3.4")
    history.tag("release-3.4.8", "branch-3.4")
    facts = told(fixed_in=["3.4.7", "3.5.1"])
    assert facts().fixed_in == ["3.5.1"]
    assert [facts(name).has_fix for name in ("3.4.7", "3.4.8")] == [True, False]
    assert facts("3.4.9").has_fix is not True


def test_a_tag_with_a_leading_zero_is_found(told, history):
    history.tag("v22.04")
    history.revert(1)
    history.tag("v22.05")
    history.fix(1)
    history.tag("v22.10")
    facts = told(versions=["3.5.0"])
    assert [facts(name).has_fix for name in ("22.04", "22.05", "22.10")] == [True, False, True]


def test_a_tag_that_reads_as_another_release_cannot_be_told(told, history):
    history.tag("v3.06", "branch-3.4")
    facts = told(2, versions=["3.5.0"])
    assert [facts(name).has_fix for name in ("3.06", "v3.06", "3.6.0")] == [None, None, True]


def test_a_cherry_pick_of_a_cited_commit_is_a_fix(base, history, tmp_path):
    history.commit("Wait for the lease")
    path = history.write(tmp_path / "gear.git")

    def git(*arguments):
        command = ["git", "-C", path, "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    sha = git("rev-parse", "master")
    message = f"Wait longer\n\n(cherry picked from commit {sha})"
    git("tag", "release-3.4.8", git("commit-tree", "-p", "branch-3.4", "-m", message, "master^{tree}"))
    base.add(Bug(id="GEAR-9", title="It breaks", changes=[Change(f"commit:{sha}", "fix")], **FIXED))
    base.ingest(git=path)
    assert base.family_facts("GEAR-9").fixed_in == ["3.4.8"]


@pytest.mark.parametrize(
    "state", [{"status": "Reopened"}, {"status": "Open", "keywords": ["Reopened"]}, {"status": "Open", "comments": ["Reopening, as it is back."]}]
)  # fmt: skip
def test_a_reopened_bug_is_fixed_in_no_release(told, base, state):
    facts = told(**state, resolution=None)("3.5.1")
    assert (facts.fixed_in, facts.has_fix, base.get("GEAR-1").fixed_in) == ([], None, ())


def test_a_beta_lacks_the_fix_only_beside_a_separate_final(told, history):
    history.tag("release-3.7.0-beta")
    history.fix(3)
    history.tag("release-3.7.0")
    assert told(2, fixed_in=["3.5.1"])("3.5.1-beta").has_fix is None
    assert told(8, fixed_in=["3.7.0"])("3.7.0-beta").has_fix is False


def test_a_release_without_the_commit_that_caused_the_bug_is_older_than_it(base, history, tmp_path):
    history.commit("Open 3.7")
    history.tag("release-3.7.0")
    clone = history.write(tmp_path / "gear.git")
    log = subprocess.run(
        ["git", "-C", clone, "log", "--grep=part 1", "--format=%H"], capture_output=True, text=True
    )
    comments = [Comment(f"This regression was introduced by commit {log.stdout.strip()}.")]
    base.add(Bug(id="GEAR-9", title="It hangs", status="NEW", versions=["3.7.0"], comments=comments))
    for _ in range(2):
        base.ingest(git=clone)
        facts = {
            name: base.family_facts("GEAR-9", version=name) for name in ("3.4.6", "3.4.7", "3.5.0", "3.7.0")
        }
        # 3.4.7 has a backport of the cause.
        assert [told.affected for told in facts.values()] == [False, None, False, True]
        assert (facts["3.7.0"].fixes, facts["3.7.0"].fixed_in) == ([], [])
    assert [bug.key for bug in base.release("3.5.0", to="3.7.0").brings] == ["local:GEAR-9"]


def test_a_fix_that_no_tag_holds_has_not_shipped(told, history):
    history.fix(3)
    advice = told(3, versions=["3.6.0"], fixed_in=["3.7.0"])("3.6.0").advice
    assert (advice.action, "planned for 3.7.0" in advice.text) == ("wait", True)
