"""The bot on the bugs filed after each corpus's cut, at their natural rate of duplicates.

    python benchmarks/bot.py FOLDER_OF_DATABASES ../shared/corpora/{hadoop,titanium,xamarin}

Every later duplicate is asked, and one in `--every` of the other later bugs, each counting for that many.
A database is made if it is missing.
"""

import argparse
import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kb import KnowledgeBase
from kb.agent.policy import Policy, as_filed, offers
from kb.agent.replay import THRESHOLDS


class Trial(NamedTuple):
    corpus: str
    bug: int
    is_duplicate: bool
    weight: int
    confidence: float
    is_right: bool


def trials(corpus: Path, db: Path, every: int) -> Iterator[Trial]:
    truth = json.loads((corpus / "truth.json").read_text())
    twins = {int(key): set(map(str, family)) for key, family in truth["duplicates"].items()}
    with gzip.open(corpus / "bugs.jsonl.gz") as lines:
        later = [bug["id"] for bug in map(json.loads, lines) if bug["creation_time"] >= truth["cut"]]
    others = [number for number in later if number not in twins][::every]
    is_new = not db.exists()
    with KnowledgeBase(db, read_only=not is_new) as base:
        if is_new:
            base.ingest(corpus / "bugs.jsonl.gz")
        for number in (*twins, *others):
            found = offers(base, as_filed(base.get(number)), Policy(min(THRESHOLDS)))[:1]
            named = {bug.id for match in found for bug in base.family(match.bug.key)}
            confidence, is_twin = found[0].confidence if found else 0.0, number in twins
            is_right = is_twin and bool(named & twins[number])
            yield Trial(corpus.name, number, is_twin, 1 if is_twin else every, confidence, is_right)


def figures(asked: list[Trial], threshold: float) -> str:
    made = [trial for trial in asked if trial.confidence >= threshold]
    comments, right = sum(trial.weight for trial in made), sum(trial.is_right for trial in made)
    duplicates = sum(trial.is_duplicate for trial in asked)
    return f"{comments:5} comments, {right / max(comments, 1):4.0%} right, {right / duplicates:5.1%} caught"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--trace", type=Path, help="write each trial here")
    arguments = parser.parse_args()
    groups = {
        corpus.name: list(trials(corpus, arguments.databases / f"{corpus.name}.db", arguments.every))
        for corpus in arguments.corpora
    }
    groups["pooled"] = [trial for group in groups.values() for trial in group]
    if arguments.trace:
        arguments.trace.write_text(json.dumps(groups["pooled"]))
    for name, asked in groups.items():
        duplicates = sum(trial.is_duplicate for trial in asked)
        print(f"{name}: {duplicates} duplicates in {sum(trial.weight for trial in asked)} bugs")
        for threshold in THRESHOLDS:
            print(f"  {threshold:<5} {figures(asked, threshold)}")


if __name__ == "__main__":
    main()
