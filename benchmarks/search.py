"""Score the search by words beside bm25s, on the same queries.

    python benchmarks/search.py corpora/hadoop --queries 400

The words are the title of a duplicate that was filed after the corpus's cut, and only the bugs filed
before it are searched. It is found if one of the first ten is of its family. One line of JSON is printed.
"""

import argparse
import random
import time
from pathlib import Path

import numpy as np
from corpus import open_base, read_corpus, read_truth
from measuring import show
from score import known_families, peer_lookup

FIRST = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--db", type=Path, help="Keep the knowledge base here, or use the one that is here.")
    parser.add_argument("--queries", type=int, default=400, help="So many duplicates are drawn at random.")
    arguments = parser.parse_args()
    bugs = sorted(read_corpus(arguments.corpus), key=lambda bug: bug["creation_time"])
    families = known_families(bugs)
    twins = read_truth(arguments.corpus)["duplicates"]
    asked = [bug for bug in bugs if str(bug["id"]) in twins]
    asked = random.Random(0).sample(asked, min(arguments.queries, len(asked)))
    family_of = {str(number): family for number, family in families.items()}
    peer = peer_lookup("bm25s", bugs)
    ours, theirs, seconds = [], [], []
    with open_base(arguments.corpus, arguments.db) as base:
        for bug in asked:
            start = time.process_time()
            page = base.search(bug["summary"], before=bug["creation_time"], limit=FIRST)
            seconds.append(time.process_time() - start)
            wanted = {families[twin] for twin in twins[str(bug["id"])]}
            ours.append(any(family_of[row.key.rpartition(":")[2]] in wanted for row in page.bugs))
            found = peer(bug["creation_time"], bug["summary"])[0][:FIRST]
            theirs.append(any(families[number] in wanted for number in found))
    show(
        queries=len(asked),
        kb_recall=np.mean(ours),
        bm25s_recall=np.mean(theirs),
        kb_median_cpu_ms=1000 * np.median(seconds),
        kb_p95_cpu_ms=1000 * np.percentile(seconds, 95),
    )


if __name__ == "__main__":
    main()
