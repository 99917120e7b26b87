import os
import subprocess

import pytest

from kb import Bug
from tests.store.making import record


@pytest.fixture
def git(tmp_path):
    (clone := tmp_path / "clone").mkdir()
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}

    def run(*arguments):
        command = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *arguments]
        return subprocess.run(
            command, cwd=clone, env=environment, check=True, capture_output=True, text=True
        ).stdout

    run("init", "--initial-branch=main")
    run("remote", "add", "origin", "https://github.com/example/widget.git")
    run("commit", "--allow-empty", "-m", "Bug 1920027: unseal the ledger")
    run("commit", "--allow-empty", "-m", "Bug 1999999: mend what is not held")
    run("tag", "v4.7.1")
    run.clone = clone
    return run


def test_a_commit_is_the_fix_until_it_is_reverted(base, load, git):
    report = load(
        record(1920027, status="CLOSED", resolution="ERRATA"), tracker="bugs.example.com", git=git.clone
    )
    bug = base.get(1920027)
    assert (report.added, report.skipped) == (1, {"changes for bugs that are not held": 1})
    assert ([change.role for change in bug.changes], bug.fixed_in) == (["fix"], ("v4.7.1",))
    assert base.ingest(git=[git.clone]).unchanged == 1
    git(
        "commit",
        "--allow-empty",
        "-m",
        f"Undo it\n\nThis reverts commit {git('rev-parse', 'HEAD~').strip()}.",
    )
    assert base.ingest(git=git.clone).updated == 1
    bug = base.get(1920027)
    assert ([change.role for change in bug.changes], bug.fixed_in) == (["mention"], ())


def test_a_change_marked_as_no_fix_takes_its_release_along(base, load, git):
    load(record(1920027), git=git.clone)
    base.mark("not-fix", 1920027, base.get(1920027).changes[0].url)
    base.ingest(git=git.clone)
    assert base.get(1920027).fixed_in == ()


def test_a_newer_export_keeps_the_fix_from_git(base, load, git):
    load(record(1920027), git=git.clone)
    load(record(1920027, cf_fixed_in="", external_bugs=[], last_change_time="2025-01-01T00:00:00Z"))
    assert base.get(1920027).fixed_in == ("v4.7.1",)


def test_a_github_number_is_not_a_local_bugs(base, git):
    base.add(Bug(id=12, title="Copied page"))
    base.add(Bug(tracker="github.com/example/widget", id=12, title="Issue"))
    git("commit", "--allow-empty", "-m", "Mend it\n\nFixes #12")
    base.ingest(git=git.clone)
    assert [len(bug.changes) for bug in base.bugs()] == [0, 1]


def test_a_folder_that_is_no_clone_is_a_problem_beside_the_rest(load, tmp_path):
    report = load(record(1), git=tmp_path / "missing")
    assert report.added == 1
    assert "no such folder" in str(report.problems[0])
