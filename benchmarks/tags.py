"""How often `has_fix` is wrong for the tags of real clones.

    python benchmarks/tags.py CLONE... [--earlier REVISION] [--misses]

Each commit of a clone's trunk stands for the fix of one closed bug, whose only comment cites it. Every bug
is asked for every tag that names a final release, with the number as people type it. The truth comes from
the diffs, and bugkb reads only the messages: a tag holds a change if it has that patch more often than
its reverse.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from measuring import ROOT, python_in, release

FINAL = re.compile(r"(?:[A-Za-z]+[-_]|v)?(\d+(?:[._]\d+)+)")
ASKER = """
import json, kb
folder, clone, *versions = sys.argv[1:]
with kb.KnowledgeBase(f"{folder}/bugs.db") as base:
    base.ingest(f"{folder}/bugs.jsonl", git=clone)
    for bug in base.bugs():
        print(json.dumps([bug.id, [base.family_facts(bug.key, version=v).has_fix for v in versions]]))
"""


def git(clone, *arguments, given=None):
    return subprocess.run(
        ["git", "-C", clone, *arguments], input=given, check=True, capture_output=True
    ).stdout


def words(clone, *arguments, given=None):
    return git(clone, *arguments, given=given).decode().split()


def project(clone):
    (address,) = words(clone, "remote", "get-url", "origin")
    return Path(address).name.removesuffix(".git")


def patch_ids(clone, *options):
    diffs = git(clone, "log", "--all", "--no-merges", "--unified=0", "--no-prefix", "--no-renames", *options)
    found = words(clone, "patch-id", "--stable", given=diffs)
    return dict(zip(found[1::2], found[::2], strict=True))


def truth(clone):
    """For each commit of the trunk, whether each release holds its change."""
    patches = patch_ids(clone)
    reverses = patch_ids(clone, "-R")
    releases = {}
    for tag in words(clone, "tag"):
        if final := FINAL.fullmatch(tag):
            held = words(clone, "rev-list", f"refs/tags/{tag}")
            releases[final[1].replace("_", ".")] = Counter(map(patches.get, held))
    trunk = words(clone, "rev-list", "--no-merges", "origin/HEAD")
    # A revert is left out, and so is a change of white space alone, which git takes for its own reverse.
    fixes = []
    seen = set()
    for commit in reversed(trunk):
        seen.add(patches.get(commit))
        if commit in patches and reverses[commit] not in seen:
            fixes.append(commit)
    return {
        commit: {name: has[patches[commit]] > has[reverses[commit]] for name, has in releases.items()}
        for commit in fixes
    }


def bug_fixed_by(number, commit, product):
    texts = ["It does not work.", f"Fixed by commit {commit}."]
    comments = [{"count": count, "text": text} for count, text in enumerate(texts)]
    state = {"status": "CLOSED", "resolution": "FIXED"}
    return {"id": number, "summary": f"Fault {number}", "product": product, "comments": comments, **state}


def answers(code, clone, expected):
    """Each commit, release and answer of the bugkb in the folder `code`."""
    commits = dict(enumerate(expected, 1_000_000))
    versions = list(next(iter(expected.values())))
    product = project(clone)
    with tempfile.TemporaryDirectory() as folder:
        bugs = (json.dumps(bug_fixed_by(number, commit, product)) for number, commit in commits.items())
        Path(folder, "bugs.jsonl").write_text("\n".join(bugs))
        lines = subprocess.check_output([*python_in(code, ASKER), folder, clone, *versions]).splitlines()
    for number, said in map(json.loads, lines):
        for version, answer in zip(versions, said, strict=True):
            yield commits[int(number)], version, answer


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--earlier", help="a git revision, or a folder, of the release to compare with")
    parser.add_argument("--misses", action="store_true")
    args = parser.parse_args()
    print("| Clone | bugkb | Answers | Wrong | Null |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        sources = {"earlier": release(args.earlier, Path(scratch))} if args.earlier else {}
        for clone in args.clones:
            expected = truth(clone)
            for name, code in (sources | {"this": ROOT}).items():
                said = list(answers(code, clone, expected))
                sure = [(commit, version, answer) for commit, version, answer in said if answer is not None]
                wrong = [
                    (commit, version, answer)
                    for commit, version, answer in sure
                    if answer != expected[commit][version]
                ]
                shares = f"{len(wrong) / len(said):.2%} | {1 - len(sure) / len(said):.2%}"
                print(f"| {project(clone)} | {name} | {len(said):,} | {shares} |", flush=True)
                for miss in wrong if args.misses and name == "this" else ():
                    print(*miss)


if __name__ == "__main__":
    main()
