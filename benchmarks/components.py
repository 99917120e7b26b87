"""How often a draft names a later bug's component among its three, beside always naming the three commonest.

    python benchmarks/components.py corpora/hadoop hadoop.db

The classifier knows only the bugs filed before the corpus's cut. The database is made if it is missing.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from corpus import description, open_base, read_corpus, read_truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("db", type=Path)
    parser.add_argument("--bugs", type=int, default=600, help="how many later bugs to draft, evenly spread")
    arguments = parser.parse_args()
    bugs = [bug for bug in read_corpus(arguments.corpus) if bug["component"]]
    cut = read_truth(arguments.corpus)["cut"]
    earlier = Counter(bug["component"][0] for bug in bugs if bug["creation_time"] < cut)
    commonest = {name for name, _ in earlier.most_common(3)}
    later = [bug for bug in bugs if bug["creation_time"] >= cut]
    asked = sorted(later[:: max(len(later) // arguments.bugs, 1)], key=lambda bug: bug["product"])
    hits: Counter[str] = Counter()
    with open_base(arguments.corpus, arguments.db) as base:
        for bug in asked:
            right = set(bug["component"])
            hits["commonest"] += bool(right & commonest)
            for name, product in (("draft", None), ("draft with product", bug["product"])):
                draft = base.draft(description(bug), bug["summary"], product=product, before=cut)
                hits[name] += bool(right & set(draft.components))
    shares = {name: round(count / len(asked), 3) for name, count in hits.items()}
    print(json.dumps({"corpus": arguments.corpus.name, "bugs": len(asked), **shares}))


if __name__ == "__main__":
    main()
