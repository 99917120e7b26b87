"""What each rule changes: the scorer's queries, asked again without each rule that fired.

python benchmarks/rules.py corpora/{hadoop,titanium,xamarin,syzbot}
"""

import gzip
import json
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

from fit_weights import arguments, database_of
from score import known_families, query

from kb import KnowledgeBase
from kb.search import judge

OUTCOMES = ("right first", "right known", "false known", "fresh new")
THRESHOLDS = {"known", "related"}


def outcome(answer, wanted):
    first, sure = bool(answer.matches) and int(answer.matches[0].bug.id) in wanted, answer.verdict == "known"
    return first, first and sure, sure and not first, not wanted and answer.verdict == "new"


def queries(corpus, every):
    with gzip.open(corpus / "bugs.jsonl.gz") as lines:
        bugs = {bug["id"]: bug for bug in map(json.loads, lines)}
    truth = json.loads((corpus / "truth.json").read_text())
    families, members = known_families([*bugs.values()]), defaultdict(set)
    for key, family in families.items():
        members[family].add(key)
    for key in sorted([*map(int, truth["duplicates"]), *truth["fresh"]])[::every]:
        wanted = {kin for twin in truth["duplicates"].get(str(key), []) for kin in members[families[twin]]}
        for mode in ("report", "title", "log", "error"):
            if asked := query(bugs[key], mode, None):
                yield asked | {"before": bugs[key]["creation_time"]}, wanted


def main():
    parser = arguments(__doc__)
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth bug")
    args, effects, count = parser.parse_args(), defaultdict(Counter), 0
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in args.corpora:
            with KnowledgeBase(database_of(corpus, args.keep or Path(scratch)), read_only=True) as base:
                for asked, wanted in queries(corpus, args.every):
                    answer, count = base.lookup(**asked, explain=True), count + 1
                    for name in {fired.name for fired in answer.explanation.rules} - THRESHOLDS:
                        with patch.object(
                            judge, "RULES", [rule for rule in judge.RULES if rule.name != name]
                        ):
                            ours, theirs = outcome(answer, wanted), outcome(base.lookup(**asked), wanted)
                        effects[name].update(
                            dict(zip(OUTCOMES, map(int.__sub__, ours, theirs), strict=True)), fired=1
                        )
    print(f"{count} queries\n\n| rule | fired |", " | ".join(OUTCOMES), "|")
    for name in (rule.name for rule in judge.RULES if rule.name not in THRESHOLDS):
        print(
            f"| {name} | {effects[name]['fired']} |",
            " | ".join(f"{effects[name][o]:+}" for o in OUTCOMES),
            "|",
        )


if __name__ == "__main__":
    main()
