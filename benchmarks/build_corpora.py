"""Build the corpora from their public archives, and check each against its checksums.

    python benchmarks/build_corpora.py [hadoop titanium xamarin syzbot]
    python benchmarks/build_corpora.py --check [hadoop titanium xamarin syzbot openshift]

An archive is cloned with git, unless CLONES/NAME holds it already. Each corpus is frozen at a cut: earlier
bugs carry what was known then, and later bugs only what was filed, so that no bug gives an answer away.
The exit status is 1 if a corpus differs from the one that the published figures were measured on.
"""

import argparse
import gzip
import hashlib
import json
import random
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from corpus import BUGS, CORPORA, TRUTH, families_of
from corpus_sources import SOURCES, Post

CHECKSUMS = Path(__file__).with_name("corpora.sha256")
MOST_FRESH = 1000
BUG_REFERENCE = re.compile(
    r"""(?:(?i:\bbug\s*\#?)|\#|\bid=|/issues/)\d{3,6}\b     # bug 1234, #1234, id=1234 or /issues/1234
      | \b(?:HADOOP|HDFS|MAPREDUCE|YARN|HIVE|AMQ|STORM|ZOOKEEPER
            |TIMOB|TISTUD|TIDOC|ALOY|APSTUD|AC|TC|MOD|CLI|DAEMON)-\d+
    """,
    re.VERBOSE,
)
MAIL_ADDRESS = re.compile(r"\b[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.(?:com|org|net|edu|io|de|uk)\b")


def members_by_id(reports):
    """For each report's id, all the reports of its family, in the order given."""
    family = families_of({report.id: report.dupe_of for report in reports})
    members = defaultdict(list)
    for report in reports:
        members[family[report.id]].append(report)
    return {key: members[root] for key, root in family.items()}


def without_answers(text, report, family, cut):
    """The text without the names of bugs that a lookup has to find by itself."""
    if report.created >= cut:
        # Every later bug is masked, so that the mask itself marks no duplicate.
        text = BUG_REFERENCE.sub("NNN", text)
    for member in family:
        if max(report.created, member.created) >= cut:
            text = re.sub(rf"(?<!\w){member.alias or member.id}(?!\d)", "", text)
    return text


def as_known_at(cut, report, family):
    """The report as a bug of Bugzilla's REST API, without what happened to it from the cut on."""
    is_earlier = report.created < cut
    is_closed = is_earlier and bool(report.closed) and report.closed < cut
    has_later_master = any(member.id == report.dupe_of and member.created >= cut for member in family)
    posts = [Post(report.created, report.creator, without_answers(report.text, report, family, cut))]
    if is_earlier:
        posts += [post for post in report.comments if post.time < cut]
    changes = [post.time for post in posts]
    if is_closed:
        changes.append(report.closed)
    return {
        "id": report.id,
        "alias": [report.alias] if report.alias else [],
        "summary": without_answers(report.summary, report, family, cut),
        "product": report.product,
        "component": report.component,
        "version": report.version,
        "creator": report.creator,
        "creation_time": report.created,
        "status": "CLOSED" if is_closed else "NEW",
        "resolution": report.resolution if is_closed else "",
        "cf_last_closed": report.closed if is_closed else None,
        "last_change_time": max(changes),
        "dupe_of": report.dupe_of if is_closed and not has_later_master else None,
        "comments": [as_comment(number, post) for number, post in enumerate(posts)],
    }


def as_comment(number, post):
    text = MAIL_ADDRESS.sub("someone@example.com", post.text)
    return {"count": number, "creation_time": post.time, "creator": post.author, "text": text}


def truth_at(cut, reports, members):
    """The later duplicates with their earlier family, and a sample of the later bugs that nobody linked."""
    duplicates = {}
    fresh = []
    for report in reports:
        if report.created < cut:
            continue
        family = members[report.id]
        earlier = [member.id for member in family if member.created < report.created]
        if earlier:
            duplicates[report.id] = earlier
        elif len(family) == 1 and report.resolution != "DUPLICATE" and report.was_triaged:
            fresh.append(report.id)
    return {
        "cut": cut,
        "duplicates": duplicates,
        "fresh": sorted(random.Random(0).sample(fresh, min(MOST_FRESH, len(fresh)))),
        "duplicate_share": round(len(duplicates) / (len(duplicates) + len(fresh)), 4),
    }


def freeze(reports, folder):
    """Write the corpus. Its cut is the time at which the median duplicate was filed."""
    reports = sorted(reports, key=lambda report: (report.created, report.id))
    members = members_by_id(reports)
    duplicates = [report for report in reports if members[report.id][0].created < report.created]
    if not duplicates:
        sys.exit(f"{folder.name}: its clone holds {len(reports)} bugs, and no duplicate to set the cut by")
    cut = duplicates[len(duplicates) // 2].created
    folder.mkdir(parents=True, exist_ok=True)
    with gzip.GzipFile(folder / BUGS, "wb", mtime=0) as lines:
        for report in reports:
            bug = as_known_at(cut, report, members[report.id])
            lines.write(json.dumps(bug, ensure_ascii=False).encode(errors="replace") + b"\n")
    truth = truth_at(cut, reports, members)
    (folder / TRUTH).write_bytes(json.dumps(truth).encode() + b"\n")
    print(f"{folder.name}: {len(reports):,} bugs, cut at {cut}, {len(truth['duplicates']):,} queries")


def build(name, clones, corpora):
    source = SOURCES[name]
    clone = clones / name
    if not clone.exists():
        cloning = subprocess.run(["git", "clone", "--bare", "--depth=1", source.address, clone])
        if cloning.returncode:
            sys.exit(f"{name}: git could not clone {source.address} into {clone}")
    freeze(source.read(clone), corpora / name)


def checksum(path):
    """Of the unpacked bytes, since those of a gzip file vary with the library that packed them."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_as_published(folder):
    """Whether the corpus has the kept checksums. Prints the finding for each file."""
    rows = map(str.split, CHECKSUMS.read_text().splitlines())
    published = {name: digest for digest, name in rows}
    findings = []
    for path in (folder / BUGS, folder / TRUTH):
        expected = published[f"{folder.name}/{path.name.removesuffix('.gz')}"]
        if not path.exists():
            finding = "missing"
        elif checksum(path) == expected:
            finding = "ok"
        else:
            finding = "differs from the published corpus, so figures will differ too"
        print(f"{path}: {finding}")
        findings.append(finding)
    return set(findings) == {"ok"}


def main():
    buildable = [name for name, source in SOURCES.items() if source.read]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=buildable, metavar="NAME")
    parser.add_argument("--corpora", type=Path, default=CORPORA, help="where they go (default: corpora)")
    parser.add_argument("--clones", type=Path, help="where the archives are (default: CORPORA/clones)")
    parser.add_argument("--check", action="store_true", help="build nothing, and only check")
    args = parser.parse_args()
    for name in args.names:
        if name not in SOURCES:
            parser.error(f"there is no corpus {name}: choose from {', '.join(SOURCES)}")
        if name not in buildable and not args.check:
            parser.error(
                f"{name} has no builder, and can only be checked. It is from {SOURCES[name].address}"
            )
    if not args.check:
        for name in args.names:
            build(name, args.clones or args.corpora / "clones", args.corpora)
    results = [is_as_published(args.corpora / name) for name in args.names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
