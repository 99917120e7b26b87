"""More bugs than the corpora hold: they are repeated, threads and links included, with other rare words."""

import json
import re
from collections import Counter
from itertools import count, islice

from corpus import read_corpus
from measuring import report_of

QUERIES = 200
RARE = 5
"""A word that no more reports than this hold is changed in each copy."""
WORD = re.compile(r"\b[A-Za-z]\w{3,}")
IDS_PER_CORPUS = 1_000_000
LIGHT_CHARS = 500
CUT = "\ue000"


def templates(bugs):
    """Each bug's JSON in pieces, cut after every rare word."""
    holders = Counter(
        word for _, bug in bugs for word in set(WORD.findall(" ".join(report_of(bug).values())))
    )

    def marked(text):
        return WORD.sub(lambda found: found[0] + CUT * (0 < holders[found[0]] <= RARE), text)

    for corpus, bug in bugs:
        comments = [{**comment, "text": marked(comment["text"])} for comment in bug["comments"]]
        rest = {name: bug[name] for name in bug if name not in ("id", "dupe_of", "alias")}
        text = json.dumps({**rest, "summary": marked(bug["summary"]), "comments": comments})
        yield corpus, bug["id"], bug["dupe_of"], text[1:].split(json.dumps(CUT).strip('"'))


def synthetic(bugs, corpora):
    pieces = list(templates(bugs))
    for copy in count():
        suffix = f"q{chr(ord('a') + copy % 26) * (1 + copy // 26)}" if copy else ""
        for corpus, number, master, parts in pieces:
            first = (copy * corpora + corpus) * IDS_PER_CORPUS
            head = json.dumps({"id": first + number, "dupe_of": master and first + master})
            yield f"{head[:-1]}, {suffix.join(parts)}\n"


def lightened(bug):
    """Without its thread, and with the opening of its description. It ingests three times as fast."""
    first = bug["comments"][0]
    return bug | {"comments": [first | {"text": first["text"][:LIGHT_CHARS]}]}


def write_exports(folders, sizes, exports, light=False):
    """Each export takes the base to its size. Gives the reports that are kept back as queries."""
    kept = exports[0].with_name("queries.json")
    if not all(path.exists() for path in (*exports, kept)):
        bugs = [(corpus, bug) for corpus, folder in enumerate(folders) for bug in read_corpus(folder)]
        step = len(bugs) // QUERIES
        rest = [(c, lightened(bug) if light else bug) for n, (c, bug) in enumerate(bugs) if n % step]
        lines = synthetic(rest, len(folders))
        for export, held, size in zip(exports, [0, *sizes], sizes, strict=False):
            with export.open("w") as file:
                file.writelines(islice(lines, size - held))
        kept.write_text(json.dumps([report_of(bug) for _, bug in bugs[::step]]))
    return json.loads(kept.read_text())
