import os
import subprocess

import pytest

from ingest.errors import InputError
from ingest.git import read_history
from ingest.model import Supplement

WEB = "https://github.com/acme/widget"


def supplements(path):
    return [record for record in read_history(path) if isinstance(record, Supplement)]


class Clone:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "-b", "main")
        self.git("remote", "add", "origin", "git@github.com:acme/widget.git")
        self.commit("Start")

    def git(self, *arguments):
        identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            ["git", *identity, *arguments],
            cwd=self.path,
            env=environment,
            check=True,
            capture_output=True,
            text=True,
        )
        return done.stdout.strip()

    def commit(self, message):
        self.git("commit", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def revert(self, sha):
        return self.commit(
            f'Revert "{self.git("log", "-1", "--format=%s", sha)}"\n\nThis reverts commit {sha}.'
        )

    def pull(self, number, title, *messages):
        """The merge commit, then the pull request's own commits."""
        self.git("switch", "-c", f"topic{number}")
        commits = [self.commit(message) for message in messages]
        self.git("switch", "-")
        self.git(
            "merge",
            "--no-ff",
            f"topic{number}",
            "-m",
            f"Merge pull request #{number} from dev/topic\n\n{title}",
        )
        return self.git("rev-parse", "HEAD"), *commits

    def changes(self, key):
        found = [
            change
            for record in supplements(self.path)
            if record.bug.key == key
            for change in record.bug.changes
        ]
        assert all((change.role == "fix") == (change.state == "merged") for change in found)
        return {
            change.url.removeprefix(f"{WEB}/").removeprefix("commit/"): (change.state, change.release)
            for change in found
        }


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path / "clone")


def test_commits_and_pull_requests_with_their_first_tag(clone):
    clone.git("tag", "v1.0")
    plain = clone.commit("Wait for the lease\n\nFixes #12")
    clone.pull(5, "Bug 100: retry", "Retry")
    clone.git("tag", "latest")
    clone.git("tag", "v1.9")
    squashed = clone.commit("WID-7: close the file (#6)")
    clone.git("tag", "-a", "v1.10", "-m", "Release")
    _, inner = clone.pull(7, "Tidy up", "Bug 101: lock first")

    assert clone.changes("github.com/acme/widget:12") == {plain: ("merged", "v1.9")}
    assert clone.changes("local:100") == {"pull/5": ("merged", "v1.9")}
    assert clone.changes("local:WID-7") == dict.fromkeys(["pull/6", squashed], ("merged", "v1.10"))
    assert clone.changes("local:101") == dict.fromkeys(["pull/7", inner], ("merged", None))
    records = supplements(clone.path)
    assert len(records) == 4
    assert all(record.optional for record in records)


def test_backports_count_and_side_branches_do_not(clone):
    clone.git("switch", "-c", "release-1.0")
    backport = clone.commit("[release-1.0] Bug 1: retry")
    clone.git("tag", "v1.0.1")
    clone.git("switch", "-c", "release-1.0-try-this")
    clone.commit("Bug 2: an idea")
    assert clone.changes("local:1") == {backport: ("merged", "v1.0.1")}
    assert clone.changes("local:2") == {}


@pytest.mark.parametrize("target", [0, 1], ids=["merge", "commit"])
def test_a_revert_undoes_the_pull_request_and_a_second_restores_it(clone, target):
    commits = clone.pull(5, "Bug 1: retry", "Bug 1: retry twice")
    revert = clone.revert(commits[target])
    clone.git("tag", "v1")
    assert clone.changes("local:1") == dict.fromkeys(["pull/5", commits[1]], ("reverted", None))
    clone.revert(revert)
    clone.git("tag", "v2")
    changes = clone.changes("local:1")
    assert changes["pull/5"] == changes[commits[1]] == ("merged", "v2")


def test_a_squashed_revert_is_matched_by_title_and_spares_a_later_try(clone):
    clone.commit("Bug 1: retry (#5)")
    clone.commit('Revert "Bug 1: retry" (#6)\n\nReverts acme/widget#5')
    clone.commit("Bug 1: retry (#7)")
    changes = clone.changes("local:1")
    assert (changes["pull/5"][0], changes["pull/7"][0]) == ("reverted", "merged")
    assert "pull/6" not in changes


def test_a_revert_counts_only_on_its_own_branch(clone):
    fix = clone.commit("Bug 1: retry")
    for branch in ("release-1.0", "experiment"):
        clone.git("switch", "-c", branch, "main")
        clone.revert(fix)
    assert clone.changes("local:1") == {fix: ("merged", None)}


@pytest.mark.parametrize(
    ("remote", "start"),
    [
        (
            "https://dev:" + "sesame@git.example.com:8443/acme/widget.git/",
            "https://git.example.com:8443/acme/widget/commit/",
        ),
        ("ssh://git@git.example.com:2222/acme/widget", "https://git.example.com/acme/widget/commit/"),
        ("/srv/acme/widget.git", "commit:"),
        (None, "commit:"),
    ],
)
def test_addresses_come_from_the_remote(clone, remote, start):
    clone.git("remote", *(["set-url", "origin", remote] if remote else ["remove", "origin"]))
    sha = clone.commit("Bug 1: retry")
    assert list(clone.changes("local:1")) == [start + sha]


def test_the_clone_s_configuration_runs_nothing(clone, tmp_path):
    marker, program = tmp_path / "ran", tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {marker}\n")
    program.chmod(0o755)
    head, _, message = clone.git("cat-file", "commit", clone.commit("Bug 1: retry")).partition("\n\n")
    signed = tmp_path / "signed"
    signed.write_text(
        f"{head}\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n{message}\n"
    )
    clone.git("update-ref", "HEAD", clone.git("hash-object", "-t", "commit", "-w", str(signed)))
    clone.git("config", "log.showSignature", "true")
    for name in ("gpg.program", "core.pager", "core.fsmonitor"):
        clone.git("config", name, str(program))
    assert clone.changes("local:1")
    assert not marker.exists()
    clone.git("log", "-1")
    assert marker.exists()


def test_empty_bare_and_shallow_clones(clone, tmp_path):
    clone.commit("Bug 1: retry")
    clone.git("tag", "tree1", "HEAD^{tree}")
    clone.git("init", str(tmp_path / "empty"))
    clone.git("clone", "--bare", "--depth=1", clone.path.as_uri(), str(tmp_path / "bare"))
    assert list(read_history(tmp_path / "empty")) == []
    for path in (tmp_path / "bare", clone.path):
        assert [record.bug.id for record in supplements(path)] == ["1"]


def test_what_is_no_repository(clone, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="not a git repository"):
        list(read_history(tmp_path))
    with pytest.raises(InputError, match="no such folder"):
        list(read_history(tmp_path / "missing"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="cannot run git"):
        list(read_history(clone.path))
