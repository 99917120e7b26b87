"""Fits the model that ranks a failed step's lines, and scores it on projects that it has not seen.

    python benchmarks/fit_lines.py LOGS.jsonl.xz            # writes weights.json
    python benchmarks/fit_lines.py LOGS.jsonl.xz --score    # writes nothing

The file has one log a line: its `source`, `project` and `log`, and the `lines` that explain its failure.
To score, the projects are dealt into five folds. Each fold's logs are looked up as files, as a user would,
with a model that was fitted to the other four.
"""

import argparse
import json
import lzma
import random
import re
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier

from ingest.logs.console import as_shown, without_colours
from ingest.runs.jobs import ranking
from ingest.runs.jobs.line_features import line_features
from ingest.runs.jobs.model import Step
from ingest.runs.jobs.scanning import job_in
from kb import Bug, KnowledgeBase

FOLDS = 5
MOST_LABELLED = 30
MOST_ALARMING = 60
MOST_PLAIN = 100
"""So many of a step's labelled lines are used, of its other lines with an error word, and of the rest."""
WEIGHT_OF_THE_REST = 4
SHORT_STEPS = 4
WEIGHT_OF_SHORT_STEPS = 0.5
"""So many are made from each log, and together they weigh this much against its real steps."""
GREP = re.compile(r"\b(?:error|fail(?:ed|ure)?|fatal)\b|\wError\b|Exception\b", re.IGNORECASE)


class Examples(NamedTuple):
    """Lines of one failed step."""

    project: str
    features: dict
    labels: np.ndarray
    weights: np.ndarray


def examples_of(row):
    """The log's failed steps, and short steps that are made from its lines."""
    job = job_in(row["log"])
    steps = [
        step for step in (job.failed_steps if job else ()) if any(step.keeps(None, n) for n in row["lines"])
    ]
    for step in steps:
        yield from lines_of(row["project"], step, row["lines"], 1 / len(steps))
    for step, labelled in short_steps(row, steps[0]) if steps else ():
        yield from lines_of(row["project"], step, labelled, WEIGHT_OF_SHORT_STEPS / SHORT_STEPS)


def short_steps(row, step):
    """The first labelled lines, among a few that the same log printed while all was well.

    Real steps of a few lines are rare in the data. Without these, a line's place would outweigh its words.
    """
    above = row["log"].split("\n")[: step.span.start - 1]
    quiet = [line for line in map(as_shown, above) if not (GREP.search(line) or "$ " in line)]
    quiet = [line for line in quiet if without_colours(line).strip()]
    first = next(number for number in row["lines"] if step.keeps(None, number)) - step.first_line
    chance = random.Random(row["log"][-1000:])
    for _ in range(SHORT_STEPS if quiet else 0):
        told = step.lines[first : first + chance.randint(1, min(len(row["lines"]), 3))]
        before = quiet[chance.randrange(len(quiet)) :][: chance.randint(1, 12)]
        after = quiet[chance.randrange(len(quiet)) :][: chance.choice((0, 0, 1, 2, 5))]
        lines = [*before, *told, *after]
        if chance.random() < 0.5:
            lines = list(map(without_colours, lines))
        yield Step(None, "", range(1, len(lines) + 1), lines), len(before) + 1 + np.arange(len(told))


def lines_of(project, step, labelled, weight):
    """A step has its weight however many of its lines are labelled. The first of them weigh most."""
    numbers, features = line_features(step)
    labels = np.isin(numbers, labelled)
    if not labels.any():
        return
    chance = np.random.default_rng(0)
    is_alarming = features["alarm"] + features["signature"] > 0
    right = np.flatnonzero(labels)[:MOST_LABELLED]
    alarming = chance.permutation(np.flatnonzero(~labels & is_alarming))[:MOST_ALARMING]
    plain = chance.permutation(np.flatnonzero(~labels & ~is_alarming))[:MOST_PLAIN]
    wrong = np.concatenate([alarming, plain])
    of_right = 1 / np.arange(1, len(right) + 1)
    of_wrong = np.full(len(wrong), WEIGHT_OF_THE_REST / max(len(wrong), 20))
    weights = np.concatenate([of_right / of_right.sum(), of_wrong]) * weight
    used = np.concatenate([right, wrong])
    yield Examples(project, {n: c[used] for n, c in features.items()}, labels[used], weights)


def fit(examples):
    names = list(examples[0].features)
    features = {name: np.concatenate([step.features[name] for step in examples]) for name in names}
    table = np.column_stack(list(features.values()))
    labels = np.concatenate([step.labels for step in examples])
    weights = np.concatenate([step.weights for step in examples])
    booster = GradientBoostingClassifier(
        n_estimators=200,
        learning_rate=0.06,
        max_depth=4,
        max_features=0.1,
        min_samples_leaf=60,
        subsample=0.5,
        init="zero",
        random_state=0,
    )
    booster.fit(table, labels, sample_weight=weights)
    trees = [as_plain(stage.tree_, 0, names, booster.learning_rate) for (stage,) in booster.estimators_]
    gaps = np.abs(ranking.log_odds(trees, features) - booster.decision_function(table))
    if np.quantile(gaps, 0.99) > 0.01:
        raise SystemExit("the plain trees do not score as scikit-learn's do")
    return trees


def as_plain(tree, node, names, rate):
    lower = tree.children_left[node]
    if lower < 0:
        return round(float(rate * tree.value[node].item()), 4)
    branches = [as_plain(tree, child, names, rate) for child in (lower, tree.children_right[node])]
    return [names[tree.feature[node]], round(float(tree.threshold[node]), 6), *branches]


def held_out_failures(rows, examples):
    """Each row, with the line of each of its failures and None for each that was left out."""
    projects = sorted({row["project"] for row in rows})
    with tempfile.TemporaryDirectory() as scratch, KnowledgeBase(Path(scratch, "bugs.db")) as base:
        base.add(Bug(tracker="bugs.example.com", id="1", title="The tooltip is cut off"))
        log = Path(scratch, "build.log")
        for fold in range(FOLDS):
            unseen = projects[fold::FOLDS]
            trees = fit([step for step in examples if step.project not in unseen])
            with patch.object(ranking, "shipped_trees", return_value=trees):
                for row in [row for row in rows if row["project"] in unseen]:
                    log.write_bytes(row["log"].encode())
                    answer = base.lookup(files=[log])
                    yield (
                        row,
                        [failure.line for failure in answer.failures] + [None] * answer.failures_left_out,
                    )


def grep_from_the_end(row):
    return [number for number, line in enumerate(row["log"].split("\n"), 1) if GREP.search(line)][::-1]


def report(engine, results):
    by_source = defaultdict(list)
    for row, found in results:
        by_source[row["source"]].append((set(row["lines"]), found))
    for source, logs in by_source.items():
        failed = [(labelled, found) for labelled, found in logs if labelled]
        quiet = [not found for labelled, found in logs if not labelled]
        figures = {
            name: round(
                statistics.mean(not labelled.isdisjoint(found[:most]) for labelled, found in failed), 3
            )
            for name, most in (("first", 1), ("in_three", 3))
        }
        figures["median_listed"] = statistics.median(len(found) for _, found in failed)
        figures["passed_quiet"] = round(statistics.mean(quiet), 3) if quiet else None
        print(json.dumps({"engine": engine, "source": source, **figures}))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", type=Path)
    parser.add_argument("--score", action="store_true", help="score each project by a fit without it")
    args = parser.parse_args()
    with lzma.open(args.logs) as lines:
        rows = [json.loads(line) for line in lines]
    examples = [step for row in rows for step in examples_of(row)]
    if args.score:
        report("grep, from the end", [(row, grep_from_the_end(row)) for row in rows])
        report("bugkb", held_out_failures(rows, examples))
    else:
        trees = ",\n".join(json.dumps(tree, separators=(",", ":")) for tree in fit(examples))
        ranking.WEIGHTS.write_text(f"[\n{trees}\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
