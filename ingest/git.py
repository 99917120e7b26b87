"""The fixes that a clone's history names.

Each branch and tag gets one bit, and each commit the bits of those that hold it. A revert clears its
own bits in the commit that it undoes. What is left tells in which releases a change is in force.
"""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import NamedTuple
from urllib.parse import urlsplit

from ingest.errors import InputError
from ingest.fix_claims import claimed_bugs, reverted_bugs
from ingest.keys import host_of, split_key
from ingest.model import Bug, Change, CitedCause, CitedFix, Supplement, Tags
from ingest.references import change_id, commit_hash
from ingest.tags import SpanWriter, release_names
from ingest.versions import Stage, parse_version

_TRUNK = re.compile(r"main|master|trunk|develop|devel|HEAD")
# As in `release-4.7`, `2.x`, `v1.2-stable`, `maint` and `stable/queens`.
_RELEASE_BRANCH = re.compile(
    r"""(?: (?:releases? | rel | stable | maint(?:enance)? | branch | support | lts | enterprise) [-_/]? )?
        v? \d{1,4} (?:[._] (?:\d+|[xz]))+ (?:[-_] (?:stable | maint | lts | release | branch))?
      | (?:release | stable | maint | branch) (?:[-_] v? \d+ (?:\.x)?)?
      | (?:releases? | stable) / [\w.]+
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MERGED_PULL = re.compile(r"\AMerge pull request #(\d+)|^See merge request \S*!(\d+)", re.MULTILINE)
_SQUASHED_PULL = re.compile(r" \(#(\d+)\)$")
_REVERTED_COMMIT = re.compile(
    r"\b(?:This\s+reverts|^Reverts?)\s+(?:commit\s+)?([0-9a-f]{7,64})\b", re.MULTILINE
)
_REVERTED_REVISION = re.compile(  # Revert r1301079, or svn merge -c -1301079
    r"(?:\brevert(?:s|ed|ing)?\ (?:of\ )?(?:r|rev(?:ision)?\ r?)? | \bmerge\ (?:-c|--change)\ -) (\d{3,9})\b",
    re.VERBOSE | re.IGNORECASE,
)
_PICKED_FROM = re.compile(r"\bcherry[ -]picked from commit ([0-9a-f]{7,64})\b")
_SVN_REVISION = re.compile(r"^git-svn-id: \S+@(\d+)", re.MULTILINE)
_DAY = 86400
_MOST_TWINS = 20
_REVERTED_TITLE = re.compile(r'Revert "(.+)"')


@dataclass(slots=True, eq=False)
class _Commit:
    sha: str
    parents: list[str]
    title: str
    pull: str | None
    claims: list[tuple[str, str]]
    reverts: list[str]
    """The hashes that it says it reverts, and the svn revisions as `r1301079`."""
    unfixes: list[str]
    """The bugs whose fix it says it reverts."""
    picked_from: list[str]
    revision: str | None
    """Its number in the svn repository that git-svn copied it from."""
    time: int
    authored: int
    held: int = 0
    undone: int = 0
    merge: "_Commit | None" = None
    """The merge commit that brought this one in."""
    members: list["_Commit"] = field(default_factory=list)

    @property
    def in_force(self) -> int:
        return self.held & ~self.undone


class _Tip(NamedTuple):
    name: str
    sha: str


def read_history(
    repository: str | os.PathLike[str], cited: Sequence[CitedFix] = (), causes: Sequence[CitedCause] = ()
) -> Iterator[Tags | Supplement]:
    """The clone's tags, then one optional Supplement for each bug that a merged change claims to fix.

    A commit that a bug cites, by its hash or svn revision, counts as claiming that bug.
    Each of the `causes` that the clone has is given the releases that hold it.
    """
    trunks, branches, tags = _refs(repository)
    web = _web_address(repository)
    tracker = f"{host_of(web)}{urlsplit(web).path.lower()}" if web else None
    commits = _commits(repository, [*trunks, *branches, *tags], tracker)
    if not commits:
        return
    _add_citations(commits, cited)
    clone = web or f"commit:{next(reversed(commits))[:12]}"
    times = {tag.name: commits[tag.sha].time for tag in tags}
    releases = release_names(times, web.rpartition("/")[2] if web else "")
    yield Tags(clone, releases)

    shas = dict(tags)
    tags = [_Tip(name, shas[name]) for name in releases]
    _mark_holders(commits, [*tags, *branches, *trunks])
    _follow_cherry_picks(commits)
    _assign_merges(commits, [*trunks, *branches, *tags])
    _apply_reverts(commits)

    writer = SpanWriter(list(releases.values()))
    versions = map(parse_version, releases.values())
    finals = sum(1 << bit for bit, version in enumerate(versions) if version and version.stage is Stage.FINAL)
    all_tags = (1 << len(tags)) - 1
    tags_and_branches = (1 << len(tags) + len(branches)) - 1

    def first_tag(holders: int) -> str | None:
        released = holders & finals or holders & all_tags
        return tags[(released & -released).bit_length() - 1].name if released else None

    def change(url: str, evidence: str, held: int, in_force: int) -> Change:
        made = Change(url, "mention", evidence, state="reverted", clone=clone, spans=writer.spans(in_force))
        # The trunk has the last word; for a backport, its branch; with no branch, the highest tag.
        trunk = held & ~tags_and_branches
        deciding = trunk or held & ~all_tags or 1 << held.bit_length() - 1
        if trunk & ~in_force or not deciding & in_force:
            return made
        return replace(made, role="fix", state="merged", release=first_tag(in_force))

    changes: dict[str, dict[str, Change]] = defaultdict(dict)
    for commit in reversed(commits.values()):
        for key, sentence in commit.claims:
            found = []
            if web and (pull := _pull_request(commit)):
                found.append(change(f"{web}/{pull.pull}", sentence, pull.held, _pull_in_force(pull, key)))
            if not (found and commit.pull and commit.members):
                url = f"{web}/commit/{commit.sha}" if web else f"commit:{commit.sha}"
                made = change(url, sentence, commit.held, _pull_in_force(commit, key))
                found.append(replace(made, revision=commit.revision))
            for one in found:
                changes[key].setdefault(one.url, one)
    for (key, url), title, held in _cause_holders(commits, causes, web):
        cause = Change(url, "cause", title, release=first_tag(held), clone=clone, spans=writer.spans(held))
        if not any(cause.ids & fix.ids for fix in changes[key].values()):
            changes[key][url] = cause
    for key, by_url in changes.items():
        owner, bug_id = split_key(key)
        bug = Bug(tracker=owner, id=bug_id, changes=list(by_url.values()))
        yield Supplement(bug, os.fspath(repository), optional=True)


def _git(repository: str | os.PathLike[str], *arguments: str, stdin: str = "") -> str:
    """Only plumbing is run, and with no transport allowed: a clone's configuration cannot start a program."""
    path = os.fspath(repository)
    if not os.path.isdir(path):  # noqa: PTH112 (Path would read "" as the current folder)
        raise InputError(f"{path}: no such folder; give the path of a git clone")
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "CONFIG" in name
    }
    environment |= {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
    command = ["git", "--no-pager", "-c", "core.fsmonitor=false", "-C", path, *arguments]
    try:
        done = subprocess.run(
            command, input=stdin.encode(), capture_output=True, env=environment, check=False
        )
    except OSError as error:
        raise InputError(f"cannot run git ({error.strerror}); install it to read {path}") from None
    # Status 1 without a message is how git says "there is none".
    if done.returncode and (done.returncode != 1 or done.stderr):
        cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise InputError(f"{path}: {cause}")
    return done.stdout.decode(errors="replace")


def _refs(repository: str | os.PathLike[str]) -> tuple[list[_Tip], list[_Tip], list[_Tip]]:
    """The trunk's tips, the release branches and the release tags. Other branches are unmerged work."""
    trunks = []
    branches = []
    tags = []
    listing = _git(repository, "for-each-ref", "--sort=creatordate", "--format=%(objectname) %(refname)")
    names = [line.split(" ", 1) for line in listing.split("\n") if line]
    wanted = "".join(f"{sha}^{{commit}}\n" for sha in [*(sha for sha, _ in names), "HEAD"])
    *peeled, head = _git(repository, "cat-file", "--batch-check=%(objectname)", stdin=wanted).splitlines()
    for (_, ref), sha in zip(names, peeled, strict=True):
        _, kind, name = [*ref.split("/", 2), ""][:3]
        if kind == "remotes" and name.startswith(("origin/", "upstream/")):
            kind = "heads"
            name = name.partition("/")[2]
        if not sha.isalnum():
            continue  # This is a tag of something other than a commit.
        if kind == "tags" and re.search(r"\d", name):
            tags.append(_Tip(name, sha))
        elif kind == "heads" and _TRUNK.fullmatch(name):
            trunks.append(_Tip(name, sha))
        elif kind == "heads" and _RELEASE_BRANCH.fullmatch(name):
            branches.append(_Tip(name, sha))
    if not trunks and head.isalnum():
        trunks.append(_Tip("HEAD", head))
    return trunks, branches, tags


def _web_address(repository: str | os.PathLike[str]) -> str | None:
    """Where the project is on the web, without the credentials that a remote may hold."""
    for remote in ("upstream", "origin", *_git(repository, "remote").split()):
        address = _git(repository, "config", "--get", f"remote.{remote}.url").strip()
        if short := re.fullmatch(r"(?:[^/@]+@)?([\w.-]+):(?!//)/?(.+)", address):
            address = f"ssh://{short[1]}/{short[2]}"
        found = re.fullmatch(r"(https?|ssh|git|git\+ssh)://(?:.*@)?([\w.-]+)(:\d+)?/([\w./-]+)", address)
        if not found or "." not in found[2]:
            continue
        scheme, host, port, path = found.groups(default="")
        if not scheme.startswith("http"):
            scheme = "https"
            host = host.removeprefix("ssh.")
            port = ""
        path = path.strip("/").removesuffix(".git")
        if path.count("/") == 1 or "gitlab" in host:
            return f"{scheme}://{host.lower()}{port}/{path}"
    return None


def _commits(repository: str | os.PathLike[str], tips: list[_Tip], tracker: str | None) -> dict[str, _Commit]:
    """The commits by their hash, each before its parents."""
    if not tips:
        return {}
    options = ("--stdin", "--date-order", "--encoding=UTF-8", "--format=%ct %at%n%P%n%B%x00")
    log = _git(repository, "rev-list", *options, stdin="".join(f"{tip.sha}\n" for tip in tips))
    commits = {}
    for entry in log.split("\0")[:-1]:
        header, times, parents, message = entry.lstrip("\n").split("\n", 3)
        sha = header.split()[1]
        title = message.partition("\n")[0].strip()
        pull = None
        if merged := _MERGED_PULL.search(message):
            pull = f"pull/{merged[1]}" if merged[1] else f"-/merge_requests/{merged[2]}"
        elif squashed := _SQUASHED_PULL.search(title):
            pull = f"pull/{squashed[1]}"
            title = title[: squashed.start()]
        svn = _SVN_REVISION.search(message)
        committed, _, authored = times.partition(" ")
        revisions = [f"r{number}" for number in _REVERTED_REVISION.findall(message)] if svn else []
        commits[sha] = _Commit(
            sha=sha,
            parents=parents.split(),
            title=title,
            pull=pull,
            claims=claimed_bugs(message, tracker),
            reverts=[*_REVERTED_COMMIT.findall(message), *revisions],
            unfixes=reverted_bugs(title, tracker),
            picked_from=_PICKED_FROM.findall(message),
            revision=svn[1] if svn else None,
            time=int(committed),
            authored=int(authored or 0),
        )
    return commits


def _add_citations(commits: dict[str, _Commit], cited: Sequence[CitedFix]) -> None:
    """A number or a short hash may be another repository's, so the commit must also fit the bug."""
    by_id = {f"commit:{sha[:7]}": commit for sha, commit in commits.items()} if cited else {}
    by_id |= {f"revision:{commit.revision}": commit for commit in commits.values() if commit.revision}
    for key, url, created, updated in cited:
        commit = by_id.get(change_id(url))
        sha = commit_hash(url) or ""
        if commit is None or not commit.sha.startswith(sha):
            continue
        claimed = [split_key(other)[1] for other, _ in commit.claims]
        too_early = created and commit.time < created.timestamp() - _DAY
        doubtful = len(sha) < 10 and (too_early or (updated and commit.time > updated.timestamp() + _DAY))
        if split_key(key)[1] not in claimed and not (doubtful and (claimed or too_early)):
            commit.claims.append((key, commit.title))


def _cause_holders(
    commits: dict[str, _Commit], causes: Sequence[CitedCause], web: str | None
) -> Iterator[tuple[CitedCause, str, int]]:
    """Each cause that the clone has, its title, and the refs that hold it or what may be a backport of it."""
    by_id: dict[str, _Commit] = {}
    holders: dict[str, int] = defaultdict(int)
    for commit in commits.values() if causes else ():
        by_id[f"commit:{commit.sha[:7]}"] = commit
        if commit.revision:
            by_id[f"revision:{commit.revision}"] = commit
        if web and commit.pull:
            by_id[change_id(f"{web}/{commit.pull}")] = commit
        for mark in _marks_of_a_copy(commit):
            holders[mark] |= commit.held
    for cause in causes:
        found = by_id.get(change_id(cause.url))
        if found and found.sha.startswith(commit_hash(cause.url) or ""):
            marks = (mark for commit in (found, *found.members) for mark in _marks_of_a_copy(commit))
            yield cause, found.title, reduce(or_, (holders[mark] for mark in marks))


def _marks_of_a_copy(commit: _Commit) -> list[str]:
    """A backport shares one of these with its original. A false match only makes the answer less sure."""
    hashes = (sha[:7] for sha in (commit.sha, *commit.picked_from))
    return [commit.title, *hashes, *(key for key, _ in commit.claims)]


def _mark_holders(commits: dict[str, _Commit], refs: list[_Tip]) -> None:
    for bit, ref in enumerate(refs):
        commits[ref.sha].held |= 1 << bit
    for commit in commits.values():
        commit.parents = [sha for sha in commit.parents if sha in commits]  # A shallow clone lacks some.
        for sha in commit.parents:
            parent = commits[sha]
            parent.held = parent.held | commit.held if parent.held else commit.held


def _follow_cherry_picks(commits: dict[str, _Commit]) -> None:
    """A copy fixes what its original does. Without `-x`, it still keeps the title and the author's time."""
    by_prefix = {sha[:7]: commit for sha, commit in commits.items()}
    twins: dict[tuple[str, int], list[_Commit]] = defaultdict(list)
    for commit in reversed(commits.values()):
        earlier = twins[commit.title, commit.authored]
        named = [by_prefix[sha[:7]] for sha in commit.picked_from if sha[:7] in by_prefix]
        # Two commits that one branch holds are not each other's backport.
        unnamed = [twin for twin in earlier[-_MOST_TWINS:] if not twin.held & commit.held]
        for original in (*named, *unnamed):
            claims = list((dict(original.claims) | dict(commit.claims)).items())
            commit.claims = claims
            original.claims = original.claims or claims
        earlier.append(commit)


def _assign_merges(commits: dict[str, _Commit], tips: list[_Tip]) -> None:
    seen = set()
    lines: list[tuple[str, _Commit | None]] = [(tip.sha, None) for tip in reversed(tips)]
    while lines:
        sha, merge = lines.pop()
        while sha not in seen:
            seen.add(sha)
            commit = commits[sha]
            commit.merge = merge
            if merge:
                merge.members.append(commit)
            lines += [(side, commit) for side in commit.parents[1:]]
            sha = commit.parents[0] if commit.parents else sha


def _apply_reverts(commits: dict[str, _Commit]) -> None:
    """Newest first, so that a revert is known to be reverted itself before it undoes anything."""
    by_name = {sha[:7]: commit for sha, commit in commits.items()}
    by_revision = {f"r{commit.revision}": commit for commit in commits.values() if commit.revision}
    titles: dict[str, int] = defaultdict(int)
    quoted_titles = set(map(_reverted_title, commits.values()))
    for commit in commits.values():
        if commit.title in quoted_titles:
            titles[commit.title] |= commit.held
    by_title: dict[str, int] = defaultdict(int)
    by_bug: dict[str, int] = defaultdict(int)
    for commit in commits.values():
        if commit.title in by_title:
            commit.undone |= by_title[commit.title]
            by_title[commit.title] &= ~commit.held
        for key, _ in commit.claims:
            commit.undone |= by_bug.get(key, 0)
        if commit.merge:
            commit.undone |= commit.merge.undone
        if len(commit.parents) > 1:
            continue
        unexplained = commit.in_force
        for name in commit.reverts:
            target = by_revision.get(name) or commits.get(name) or by_name.get(name[:7])
            if target and (name in by_revision or target.sha.startswith(name)):
                target.undone |= commit.in_force
                unexplained &= ~target.held
        # A squashed or cherry-picked revert names no commit of its own branch, only the title or the bug.
        title = _reverted_title(commit)
        if title and unexplained:
            by_title[title] |= unexplained
        if unexplained and commit.unfixes and not titles.get(title or "", 0) & unexplained:
            for key in commit.unfixes:
                by_bug[key] |= unexplained


def _reverted_title(commit: _Commit) -> str | None:
    quoted = _REVERTED_TITLE.search(commit.title)
    return _SQUASHED_PULL.sub("", quoted[1]) if quoted else None


def _pull_request(commit: _Commit) -> _Commit | None:
    """The commit that merged this one's pull request."""
    found: _Commit | None = commit
    while found and not found.pull:
        found = found.merge
    return found


def _pull_in_force(pull: _Commit, key: str) -> int:
    """Where a merge still fixes a bug: with a commit that names the bug, or if none does, any commit."""
    work = [commit for commit in pull.members if len(commit.parents) < 2]
    naming = [commit for commit in work if key in dict(commit.claims)]
    left = 0
    for commit in naming or work or [pull]:
        left |= commit.in_force
    return pull.in_force & left
