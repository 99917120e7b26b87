"""The bot on the bugs filed after each corpus's cut, at their natural rate of duplicates.

    python benchmarks/bot.py FOLDER_OF_DATABASES corpora/{hadoop,titanium,xamarin}

Every later duplicate is asked, and so is every later bug whose words resemble an earlier one's, since those
draw most false comments. Of the rest one in `--every` is asked, and counts for that many.
A database is made if it is missing.
"""

import argparse
import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from kb import KnowledgeBase
from kb.agent import DEFAULT_THRESHOLD
from kb.agent.bot import THRESHOLDS
from kb.agent.policy import Policy, as_filed, offers

ALIKE = 0.7
"""A cosine of TF-IDF vectors."""


class Trial(NamedTuple):
    corpus: str
    bug: int
    is_duplicate: bool
    weight: int
    confidence: float
    is_right: bool


def likeness(bugs: list[dict], first: int) -> np.ndarray:
    """For each bug from `first` on, how near its title or its text is to an earlier one."""
    nearest = np.zeros(len(bugs) - first)
    for texts in ([bug["summary"] for bug in bugs], [bug["comments"][0]["text"][:5000] for bug in bugs]):
        vectors = TfidfVectorizer(sublinear_tf=True, max_df=0.02, dtype=np.float32).fit_transform(texts)
        by_term = vectors.T.tocsr()
        for start in range(first, len(bugs), 500):
            cosines = np.tril((vectors[start : start + 500] @ by_term).toarray(), start - 1).max(axis=1)
            part = nearest[start - first :][:500]
            np.maximum(part, cosines, out=part)
    return nearest


def sample(corpus: Path, every: int) -> tuple[dict[int, set[str]], dict[int, int]]:
    """The earlier family of each later duplicate, and how many later bugs each one asked stands for."""
    truth = json.loads((corpus / "truth.json").read_text())
    twins = {int(key): set(map(str, family)) for key, family in truth["duplicates"].items()}
    with gzip.open(corpus / "bugs.jsonl.gz") as lines:
        bugs = list(map(json.loads, lines))
    first = sum(bug["creation_time"] < truth["cut"] for bug in bugs)
    nearest = dict(zip((bug["id"] for bug in bugs[first:]), likeness(bugs, first), strict=True))
    certain = dict.fromkeys([*twins, *(number for number in nearest if nearest[number] >= ALIKE)], 1)
    return twins, certain | dict.fromkeys([n for n in nearest if n not in certain][::every], every)


def trials(corpus: Path, db: Path, every: int) -> Iterator[Trial]:
    twins, weights = sample(corpus, every)
    is_new = not db.exists()
    with KnowledgeBase(db, read_only=not is_new) as base:
        if is_new:
            base.ingest(corpus / "bugs.jsonl.gz")
        for number, weight in weights.items():
            found = offers(base, as_filed(base.get(number)), Policy(min(THRESHOLDS)))[:1]
            named = {bug.id for match in found for bug in base.family(match.bug.key)}
            confidence, is_twin = found[0].confidence if found else 0.0, number in twins
            is_right = is_twin and bool(named & twins[number])
            yield Trial(corpus.name, number, is_twin, weight, confidence, is_right)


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
    parser.add_argument("--thresholds", type=float, nargs="+", default=THRESHOLDS, help="from 0.5 on")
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
        for threshold in sorted({*arguments.thresholds, DEFAULT_THRESHOLD}):
            print(f"  {threshold:<5} {figures(asked, threshold)}")


if __name__ == "__main__":
    main()
