"""Score the search for duplicates on a corpus, beside the peers, on the same queries.

    python benchmarks/score.py corpora/hadoop --engines kb,tfidf,bm25s

Each duplicate filed after the corpus's cut is looked up among the bugs filed before it, and so is each fresh
bug. One line of JSON is printed for each engine and mode. benchmarks/README.md defines the modes and figures.
"""

import argparse
import json
import re
import sys
import time
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from corpus import description, families_of, open_base, read_corpus, read_truth

MODES = ("report", "title", "log", "buried", "error")
SURE = ("known", "regression")
FEWEST_LOG_LINES = 3
PEER_RESULTS = 100
NOT_FOUND = 999
BANDS = 5
SCATTER = 7919
"""A prime, so that bugs with neighbouring ids are buried far apart."""

# These patterns define the queries. They are kept apart from bugkb's own, so that a change to the product
# cannot change what it is asked.
LOG_LINE = re.compile(
    r"""^[ \t>]*(?:
        at\ [\w$.<>`/+\[\],:-]+\ ?\(                # at com.example.Cart.add(
      | \#\d+\s                                     # #3 main
      | \d+:?\s+(?:\S+\s+)?0x[0-9a-f]{6}            # 3 libshop 0x00a1b2c3
      | Caused\ by:
      | [\w.$]+(?:Exception|Error)\b:               # java.io.IOException:
      | \[?(?:ERROR|WARN|INFO|DEBUG|FATAL)\b
      | [VDIWEF]/[\w.-]+\ ?\(                       # E/Shop (
      | \S+\.\w+:\d+:\d+                            # cart.c:12:4
      | error(?:\[\w+\])?:\                         # error[E0308]:
      | (?:task|thread)\ '                          # thread 'main'
      | .{0,14}\d\d:\d\d:\d\d                       # 2024-04-02 09:15:00
      | Traceback\ \(
      | File\ ".+",\ line\ \d
      | [\w.]+(?:\+0x\w+/0x|\ \S+\.[chS]:\d+)       # vfs_read+0x1a/0x90, or vfs_read fs/read.c:12
      | (?:BUG|WARNING|RIP|Call\ Trace):
    )""",
    re.VERBOSE,
)
ERROR_LINE = re.compile(
    r"""(?:\w(?:Exception|Error)|\b(?i:error|fatal|bug)(?:\[\w+\])?):\ (?:\S+\ ){3}  # error: no such file or
      | panicked\ at\ '
    """,
    re.VERBOSE,
)
SYSLOG_PREFIX = re.compile(r"(?:\w{3} +\d+ [\d:]{8} \S+ \S+: )?")  # Apr  2 09:15:00 node1 kubelet[812]:


class Outcome(NamedTuple):
    rank: int
    confidence: float
    verdict: str | None
    seconds: float
    found: list[int]


def log_lines(bug):
    return [line for line in description(bug).splitlines() if LOG_LINE.match(line)]


def read_noise(paths):
    """The lines of each log that queries are buried in."""
    return [path.read_text(errors="replace").splitlines() for path in paths]


def buried(lines, bug, noise):
    """The lines in the midst of an unrelated log, under its syslog prefix if it has one."""
    log = noise[bug["id"] % len(noise)]
    at = bug["id"] * SCATTER % len(log)
    prefix = SYSLOG_PREFIX.match(log[at])[0]
    return log[:at] + [prefix + line for line in lines] + log[at:]


def query(bug, mode, noise=None):
    """The lookup's arguments, or None where the mode does not apply to this bug."""
    if mode == "title":
        return {"text": "", "title": bug["summary"]}
    if mode == "report":
        fields = {name: bug[name][0] for name in ("component", "version") if bug[name]}
        return {"text": description(bug), "title": bug["summary"], "product": bug["product"], **fields}
    lines = log_lines(bug)
    if mode == "error":
        errors = [line for line in lines if ERROR_LINE.search(line)]
        return {"text": errors[0].strip()} if errors else None
    if len(lines) < FEWEST_LOG_LINES:
        return None
    if mode == "buried":
        lines = buried(lines, bug, noise)
    return {"text": "\n".join(lines)}


def tfidf_scores(texts):
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    by_term = vectorizer.fit_transform(texts).T.tocsr()
    return lambda text: (vectorizer.transform([text]) @ by_term).toarray()[0]


def bm25s_scores(texts):
    import bm25s
    import Stemmer

    options = {"stemmer": Stemmer.Stemmer("english"), "show_progress": False, "return_ids": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts, **options), show_progress=False)

    def scores(text):
        [words] = bm25s.tokenize([text], **options)
        # bm25s refuses a query without words.
        return index.get_scores(words or ["_"])

    return scores


PEERS = {"tfidf": tfidf_scores, "bm25s": bm25s_scores}
ENGINES = ("kb", *PEERS)


def peer_lookup(name, bugs):
    """What a user would write instead of bugkb: an index of titles and descriptions, in memory."""
    scores = PEERS[name]([f"{bug['summary']}\n{description(bug)}" for bug in bugs])
    created = np.array([bug["creation_time"] for bug in bugs])

    def lookup(before, text, title="", **_fields):
        earlier = scores(f"{title}\n{text}")[: np.searchsorted(created, before)]
        count = min(PEER_RESULTS, len(earlier))
        best = np.argpartition(-earlier, count - 1)[:count]
        best = best[np.argsort(-earlier[best])]
        return [bugs[place]["id"] for place in best], float(earlier[best[0]]), None

    return lookup


def bugkb_lookup(base):
    def lookup(before, text, **fields):
        answer = base.lookup(text, before=datetime.fromisoformat(before), limit=10, **fields)
        confidence = answer.matches[0].confidence if answer.matches else 0.0
        return [int(match.bug.id) for match in answer.matches], confidence, answer.verdict

    return lookup


def known_families(bugs):
    """For each bug's id, one id that stands for its family, by the links that the corpus shows."""
    return families_of({bug["id"]: bug["dupe_of"] for bug in bugs})


def rank_of(wanted, families):
    """The place of the first wanted family. A family counts once, however many of its bugs were found."""
    places = (place for place, family in enumerate(dict.fromkeys(families), 1) if family in wanted)
    return next(places, NOT_FOUND)


def calibration_error(right, confidence, weight):
    """The mean gap between confidence and the share that is right, over the bands of confidence."""
    band = np.minimum(confidence * BANDS, BANDS - 1).astype(int)
    gaps = np.bincount(band, weight * (right - confidence))
    return np.abs(gaps).sum() / weight.sum()


def figures_of(duplicates, fresh):
    rank = np.array([one.rank for one in duplicates])
    confidence = np.array([one.confidence for one in duplicates])
    sure = np.array([one.verdict in SURE for one in duplicates])
    said_new = np.array([one.verdict == "new" for one in duplicates])
    first = rank == 1

    fresh_confidence = np.array([one.confidence for one in fresh])
    known_false = np.mean([one.verdict in SURE for one in fresh])
    known_right = (first & sure).mean()

    # The duplicates together weigh as much as the fresh bugs together.
    even_mix = np.r_[np.full(len(duplicates), 1 / len(duplicates)), np.full(len(fresh), 1 / len(fresh))]
    all_right = np.r_[first, np.zeros(len(fresh))]
    all_confidence = np.r_[confidence, fresh_confidence].clip(0, 1)
    milliseconds = [1000 * one.seconds for one in duplicates + fresh]
    return {
        **{f"recall@{places}": (rank <= places).mean() for places in (1, 5, 10)},
        "caught@5%": (first & (confidence > np.quantile(fresh_confidence, 0.95))).mean(),
        "known_right": known_right,
        "known_wrong": (~first & sure).mean(),
        "known_false": known_false,
        "known_precision": known_right / ((sure.mean() + known_false) or 1),
        "said_new": (first & said_new).sum() / max(first.sum(), 1),
        "fresh_new": np.mean([one.verdict == "new" for one in fresh]),
        "calibration_error": calibration_error(all_right, all_confidence, even_mix),
        "p50_ms": np.quantile(milliseconds, 0.5),
        "p95_ms": np.quantile(milliseconds, 0.95),
    }


def write_trace(trace, mode, bug, is_duplicate, outcome):
    row = {
        "mode": mode,
        "bug": bug["id"],
        "duplicate": is_duplicate,
        "rank": outcome.rank,
        "verdict": outcome.verdict,
        "confidence": outcome.confidence,
        "found": outcome.found,
    }
    print(json.dumps(row), file=trace)


def measure(lookup, mode, bugs, truth, noise=None, trace=None):
    """The figures of one engine in one mode. Only counts, if the mode fits no duplicate or no fresh bug."""
    by_id = {bug["id"]: bug for bug in bugs}
    family = known_families(bugs)

    def outcomes(keys):
        for key in keys:
            bug = by_id[int(key)]
            arguments = query(bug, mode, noise)
            if arguments is None:
                continue
            start = time.perf_counter()
            found, confidence, verdict = lookup(bug["creation_time"], **arguments)
            seconds = time.perf_counter() - start
            if any(by_id[other]["creation_time"] >= bug["creation_time"] for other in found):
                sys.exit(f"bug {key}: the answer holds a bug that was not filed yet")
            wanted = {family[other] for other in truth["duplicates"].get(str(key), [])}
            rank = rank_of(wanted, [family[other] for other in found])
            outcome = Outcome(rank, confidence, verdict, seconds, found)
            if trace:
                write_trace(trace, mode, bug, bool(wanted), outcome)
            yield outcome

    duplicates = list(outcomes(truth["duplicates"]))
    fresh = list(outcomes(truth["fresh"]))
    counts = {"queries": len(duplicates), "fresh": len(fresh)}
    figures = figures_of(duplicates, fresh) if duplicates and fresh else {}
    return counts | {name: round(float(value), 3) for name, value in figures.items()}


def some_of(choices):
    """An argument type for a list with commas."""

    def parse(text):
        chosen = text.split(",")
        if not set(chosen) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {','.join(choices)}")
        return chosen

    return parse


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--engines", type=some_of(ENGINES), default="kb", help=f"any of {','.join(ENGINES)}")
    parser.add_argument("--modes", type=some_of(MODES), default="report", help=f"any of {','.join(MODES)}")
    parser.add_argument("--db", type=Path, help="keep the database here, and reuse it if it exists")
    parser.add_argument("--train", action="store_true", help="fit the ranker to this corpus first")
    parser.add_argument("--noise", type=Path, nargs="+", default=[], help="logs to bury queries in")
    parser.add_argument("--trace", type=argparse.FileType("w"), help="write each query's result here")
    args = parser.parse_args()
    if "buried" in args.modes and not args.noise:
        parser.error("the mode buried needs --noise, with logs to bury the queries in")
    return args


def main():
    args = parse_arguments()
    noise = read_noise(args.noise)
    truth = read_truth(args.corpus)
    bugs = list(read_corpus(args.corpus))

    def report(engine, lookup, start):
        build_seconds = round(time.perf_counter() - start, 1)
        head = {"corpus": args.corpus.name, "engine": engine, "build_s": build_seconds}
        for mode in args.modes:
            figures = measure(lookup, mode, bugs, truth, noise, args.trace)
            print(json.dumps({**head, "mode": mode, **figures}), flush=True)

    for engine in args.engines:
        start = time.perf_counter()
        if engine in PEERS:
            report(engine, peer_lookup(engine, bugs), start)
            continue
        with open_base(args.corpus, args.db) as base:
            if args.train:
                base.train()
            report(engine, bugkb_lookup(base), start)


if __name__ == "__main__":
    main()
