"""Score the lookups of someone who meets an old bug today.

    python benchmarks/again.py corpora/hadoop --db hadoop.db

score.py asks on the day that each duplicate was filed. This asks a day after the corpus's last bug, as
someone on an old release does. benchmarks/README.md defines the figures.
"""

import argparse
import json
import random
import re
from datetime import datetime, timedelta
from itertools import takewhile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from corpus import families_of, open_base, read_corpus, read_truth
from score import ERROR_LINE, SURE, known_families, log_lines, query

MOST_FRAMES = 8
FRAME = re.compile(
    r"""[ \t>]*(?:
        at\                     # at com.example.Cart.add(
      | File\ "                 # File "cart.py", line 12
      | \#\d+\s                 # #3 main
      | \d+:?\s+\S*\s*0x        # 3 libshop 0x00a1b2c3
    )""",
    re.VERBOSE,
)
CHANGING_NUMBER = re.compile(
    r"""(?:(?<=\.java:)|(?<=\.cs:)|(?<=\.js:)|(?<=,\ line\ ))\d+    # the 12 of Cart.java:12
      | \b\d\d:\d\d:\d\d                                            # 09:15:00
      | (?<![\w-])\d{6,}\b                                          # 1712049300
    """,
    re.VERBOSE,
)


class Outcome(NamedTuple):
    verdict: str
    is_first: bool
    """Whether the first match is of the bug's own family."""

    @property
    def is_sure(self):
        return self.verdict in SURE


def failure(bug):
    """The bug's first error and up to eight frames, with other line numbers, times and long numbers."""
    lines = log_lines(bug)
    start = next((number for number, line in enumerate(lines) if ERROR_LINE.search(line)), None)
    if start is None:
        return None
    error, *following = lines[start:]
    frames = takewhile(FRAME.match, following[:MOST_FRAMES])
    chance = random.Random(bug["id"])

    def other_digits(number):
        # Ones and twos keep every time a valid one.
        return re.sub(r"\d", lambda _: chance.choice("12"), number[0])

    return CHANGING_NUMBER.sub(other_digits, "\n".join([error, *frames]))


def share(truths):
    truths = list(truths)
    return round(fmean(truths), 3) if truths else None


def sample(bugs, size):
    return random.Random(0).sample(bugs, min(size, len(bugs)))


def true_families(bugs, truth):
    """The families, with the links that were made after the cut."""
    masters = {bug["id"]: bug["dupe_of"] for bug in bugs}
    later_masters = {int(key): earlier[0] for key, earlier in truth["duplicates"].items()}
    return families_of(masters | later_masters)


def own_error_figures(ask, bugs, with_version):
    queries = []
    for bug in bugs:
        version = bug["version"][0] if with_version and bug["version"] else None
        queries.append((bug, {"text": failure(bug), "version": version}))
    held = [ask(bug, **asked) for bug, asked in queries]
    absent = [ask(bug, **asked, exclude=bug["id"]) for bug, asked in queries]
    today = [ask(bug, **asked, before=None) for bug, asked in queries]
    return {
        "queries": len(queries),
        "first": share(one.is_first for one in held),
        "sure_right": share(one.is_first and one.is_sure for one in held),
        "said_new": share(one.verdict == "new" for one in held),
        "absent_sure": share(one.is_sure and not one.is_first for one in absent),
        "moved": share(then != now for then, now in zip(held, today, strict=True)),
    }


def late_report_figures(ask, duplicates):
    late = [ask(bug, **query(bug, "report"), exclude=bug["id"]) for bug in duplicates]
    return {
        "queries": len(late),
        "first": share(one.is_first for one in late),
        "said_new": share(one.verdict == "new" for one in late if one.is_first),
    }


def measure(base, bugs, truth, size):
    """The name and the figures of each kind of query."""
    family = true_families(bugs, truth)
    end = datetime.fromisoformat(bugs[-1]["creation_time"]) + timedelta(days=1)

    def ask(bug, **arguments):
        defaults = {"before": end, "product": bug["product"]}
        answer = base.lookup(**defaults | arguments)
        is_first = bool(answer.matches) and family[int(answer.matches[0].bug.id)] == family[bug["id"]]
        return Outcome(answer.verdict, is_first)

    fixed = sample([bug for bug in bugs if bug["resolution"] == "FIXED" and failure(bug)], size)
    yield "own error, with its version", own_error_figures(ask, fixed, with_version=True)
    yield "own error, no version", own_error_figures(ask, fixed, with_version=False)
    duplicates = sample([bug for bug in bugs if str(bug["id"]) in truth["duplicates"]], size)
    yield "a duplicate's report, late", late_report_figures(ask, duplicates)


def measure_pairs(base, bugs, pairs):
    """How many pairs have each label, and of how many bugkb is sure. They are asked as in score.py."""
    by_id = {bug["id"]: bug for bug in bugs}
    family = known_families(bugs)
    counts = {"same": 0, "same_sure": 0, "other": 0, "other_sure": 0}
    for pair in pairs:
        later = by_id[pair["later"]]
        filed = datetime.fromisoformat(later["creation_time"])
        answer = base.lookup(before=filed, **query(later, pair["mode"]))
        counts[pair["label"]] += 1
        if answer.verdict in SURE and family[int(answer.matches[0].bug.id)] == family[pair["earlier"]]:
            counts[f"{pair['label']}_sure"] += 1
    return counts


def read_pairs(path, corpus):
    pairs = map(json.loads, path.read_text().splitlines())
    return [pair for pair in pairs if pair["corpus"] == corpus.name]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--db", type=Path, help="keep the database here, and reuse it if it exists")
    parser.add_argument("--size", type=int, default=300, help="queries of each kind")
    parser.add_argument("--pairs", type=Path, help="labelled pairs of bugs that share an error")
    args = parser.parse_args()
    truth = read_truth(args.corpus)
    bugs = list(read_corpus(args.corpus))

    def report(name, figures):
        print(json.dumps({"corpus": args.corpus.name, "asked": name, **figures}), flush=True)

    with open_base(args.corpus, args.db) as base:
        if args.pairs:
            report("labelled pairs", measure_pairs(base, bugs, read_pairs(args.pairs, args.corpus)))
        for name, figures in measure(base, bugs, truth, args.size):
            report(name, figures)


if __name__ == "__main__":
    main()
