"""Precision and recall of the facts found in threads, against the model-labelled samples in labels/.

    python benchmarks/facts.py ../shared/corpora [--half develop] [--misses KIND]

Causes also have a `fresh` sample, which `--half fresh` scores.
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
from ingest.readers.bugzilla_json import read_bug
from ingest.references import change_id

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


def load(corpora: Path, labels: Iterable[str]) -> Bugs:
    """The labelled bugs, without the tracker's own duplicate link. Offsets count in the corpus's raw text."""
    wanted = {(row["corpus"], row["bug"]) for name in labels for row in rows(name)}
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


def score(kind: str, bugs: Bugs, half: str, show_misses: bool) -> str:
    """Precision counts all that is found. Recall counts fixes one by one, and the rest by bug."""
    count = Counter[str]()
    for row in (row for row in rows(kind) if row["half"] == half):
        name = row["corpus"], row["bug"]
        labels = [RAW[name][place][start:end] for place, start, end in spans(row["spans"])]
        found = found_in(kind, add_facts(bugs[name]))
        wrong = [one for one in found if not any(is_right(kind, one, label) for label in labels)]
        missed = [label for label in labels if not any(is_right(kind, one, label) for one in found)]
        if kind != "fixes":
            missed, labels = missed[:1] if missed == labels else [], labels[:1]
        count.update(bugs=1, found=len(found), wrong=len(wrong), labelled=len(labels), missed=len(missed))
        for word, texts in (("wrong", wrong), ("missed", missed)) if show_misses else ():
            for text in texts:
                print(word, *name, repr(text[:300]))
    precision, recall = 1 - count["wrong"] / max(count["found"], 1), 1 - count["missed"] / count["labelled"]
    sizes = f"{count['bugs']:5} {count['labelled']:9} {count['found']:6}"
    return f"{kind:12} {sizes} {precision:10.3f} {recall:7.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--half", choices=("develop", "report", "fresh"), default="report")
    parser.add_argument("--misses", choices=KINDS, nargs="+", default=())
    args = parser.parse_args()
    bugs = load(args.corpora, KINDS)
    kinds = [kind for kind in KINDS if any(row["half"] == args.half for row in rows(kind))]
    lines = [score(kind, bugs, args.half, kind in args.misses) for kind in kinds]
    print("kind          bugs  labelled  found  precision  recall", *lines, sep="\n")


if __name__ == "__main__":
    main()
