"""Precision and recall of the facts found in threads, against the model-labelled samples in labels/.

    python benchmarks/facts.py corpora [--half develop] [--misses KIND]

Causes and workarounds also have a `fresh` sample, which `--half fresh` scores. What was labelled as
borderline is counted apart: `strict` is the precision where it is wrong. `--half drawn` scores first
workarounds that were drawn from the output and then labelled, so it tells only their precision.
"""

import argparse
import csv
import gzip
import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ingest.facts import add_facts
from ingest.model import Bug
from ingest.references import change_id
from ingest.trackers.bugzilla.rest import read_bug

LABELS = Path(__file__).with_name("labels")
KINDS = ("fixes", "masters", "workarounds", "causes")

Bugs = dict[tuple[str, str], Bug]


class Span(NamedTuple):
    place: int
    start: int
    end: int


def rows(name: str) -> list[dict[str, str]]:
    (path,) = LABELS.glob(f"{name}.tsv*")
    with (
        gzip.open(path, "rt", encoding="utf-8")
        if path.suffix == ".gz"
        else path.open(encoding="utf-8") as file
    ):
        return list(csv.DictReader(file, delimiter="\t"))


def spans(text: str) -> list[Span]:
    return [Span(*map(int, found)) for found in re.findall(r"(\d+):(\d+)-(\d+)", text)]


def load(corpora: Path, labelled: Iterable[dict[str, str]]) -> Bugs:
    """The labelled bugs, without the tracker's own duplicate link. Offsets count in the corpus's raw text."""
    wanted = {(row["corpus"], row["bug"]) for row in labelled}
    bugs = {}
    for corpus in {corpus for corpus, _ in wanted}:
        with gzip.open(corpora / corpus / "bugs.jsonl.gz", "rt", encoding="utf-8") as lines:
            for line in lines:
                if (name := (corpus, line[7 : line.index(",")])) in wanted:
                    record = json.loads(line)
                    RAW[name] = [comment["text"] for comment in record["comments"]]
                    bugs[name] = read_bug(record | {"dupe_of": None})
    return bugs


RAW: dict[tuple[str, str], list[str]] = {}


def letters(text: str) -> str:
    """What is left to compare when markup and wrapping are gone."""
    return re.sub(r"</?\w+[^>]*>|\{(?:html|code|noformat)[^}]*\}|^h\d\. |[\W_]", "", text.lower())


def overlap(found: str, label: str) -> bool:
    a, b = letters(found), letters(label)
    return a in b or b in a or any(b[n : n + 40] in a for n in range(0, len(b) - 39, 10))


def is_right(kind: str, found: str, label: str) -> bool:
    if kind == "fixes":
        name = re.findall(r"[0-9a-f]{7,40}\b|\d+", re.sub(r"(?<=\d)/(?:files|commits)?/?$|#\D.*", "", label))[
            -1
        ]
        return re.split("[:/]", change_id(found))[-1] == name[:7]
    if kind == "masters":
        return label in (found.rpartition(":")[2], found.rpartition("-")[2])
    # A workaround must be whole: it holds the end of the labelled steps.
    return overlap(found, label) and (kind == "causes" or letters(label)[-20:] in letters(found))


def found_in(kind: str, bug: Bug) -> list[str]:
    if kind == "fixes":
        return [change.url for change in bug.changes if change.role == "fix"]
    if kind == "masters":
        return [link.target for link in bug.links if link.kind == "duplicate_of"]
    return [passage.text for passage in getattr(bug, kind, ())]


def score(kind: str, bugs: Bugs, sample: list[dict[str, str]], show_misses: bool) -> str:
    """Precision counts all that is found. Recall counts fixes one by one, and the rest by bug."""
    count = Counter[str]()
    for row in sample:
        name = row["corpus"], row["bug"]
        labels = [RAW[name][place][start:end] for place, start, end in spans(row["spans"])]
        found = found_in(kind, add_facts(bugs[name]))
        if kind == "workarounds" and row["half"] in ("fresh", "drawn"):
            found = found[:1]  # Advice quotes the first.
        wrong = [one for one in found if not any(is_right(kind, one, label) for label in labels)]
        unclear = [RAW[name][place][start:end] for place, start, end in spans(row.get("borderline", ""))]
        count["borderline"] += sum(any(overlap(one, label) for label in unclear) for one in wrong)
        missed = [label for label in labels if not any(is_right(kind, one, label) for one in found)]
        if kind != "fixes":
            missed, labels = missed[:1] if missed == labels else [], labels[:1]
        count.update(bugs=1, found=len(found), wrong=len(wrong), labelled=len(labels), missed=len(missed))
        for word, texts in (("wrong", wrong), ("missed", missed)) if show_misses else ():
            for text in texts:
                print(word, *name, repr(text[:300]))
    right, recall = count["found"] - count["wrong"], 1 - count["missed"] / count["labelled"]
    precision, strict = right / max(count["found"] - count["borderline"], 1), right / max(count["found"], 1)
    sizes = f"{count['bugs']:5} {count['labelled']:9} {count['found']:6}"
    return f"{kind:12} {sizes} {precision:10.3f} {recall:7.3f} {strict:7.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--half", choices=("develop", "report", "fresh", "drawn"), default="report")
    parser.add_argument("--misses", choices=KINDS, nargs="+", default=())
    parser.add_argument("--only", metavar="CORPUS")
    args = parser.parse_args()
    samples = {
        kind: [row for row in rows(kind) if row["half"] == args.half and args.only in (None, row["corpus"])]
        for kind in KINDS
    }
    bugs = load(args.corpora, [row for sample in samples.values() for row in sample])
    lines = [score(kind, bugs, sample, kind in args.misses) for kind, sample in samples.items() if sample]
    print("kind          bugs  labelled  found  precision  recall  strict", *lines, sep="\n")


if __name__ == "__main__":
    main()
