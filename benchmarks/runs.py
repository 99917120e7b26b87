"""Does each failure of a run get its own verdict?

    python benchmarks/runs.py corpora/{hadoop,syzbot,titanium,xamarin}

A failure is a bug's log and trace lines. A run has up to three that are `known` when asked alone, from held
bugs and their later duplicates, and one from a later bug that nobody linked. It comes as a JUnit report
with passing tests that print errors, and as a log, short or over 1 MB, in which the failures stand among a
real log's own errors.
"""

import argparse
import gzip
import io
import json
import random
import runpy
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree as Xml

from kb import KnowledgeBase

PASSING_TESTS = 40
SURE = ("known", "regression")


def as_junit(failures, noise, chance):
    """The report, and for each failure a function that tells its rows."""
    suite = Xml.Element("testsuite", name="nightly")
    for number, text in enumerate(failures):
        for passing in range(PASSING_TESTS // len(failures)):
            case = Xml.SubElement(suite, "testcase", classname="nightly", name=f"passes{number}x{passing}")
            at = chance.randrange(len(noise))
            Xml.SubElement(case, "system-out").text = "\n".join(noise[at : at + 10])
        case = Xml.SubElement(suite, "testcase", classname="nightly", name=f"case{number}")
        Xml.SubElement(case, "failure").text = text
    tells = [lambda row, name=f"nightly.case{n}": name in (row.name, *row.also) for n in range(len(failures))]
    return Xml.tostring(suite, encoding="unicode"), tells


def as_log(failures, noise, chance):
    lines, tells, done = [], [], 0
    for text, at in zip(failures, sorted(chance.sample(range(len(noise)), len(failures))), strict=True):
        lines += noise[done:at]
        own = range(len(lines) + 1, len(lines) + text.count("\n") + 2)
        lines += text.split("\n")
        tells.append(lambda row, own=own: row.line in own)
        done = at
    return "\n".join([*lines, *noise[done:]]), tells


def as_long_log(failures, noise, chance):
    """Too long to be held, so that only its errors and the lines round them are kept."""
    log, tells = as_log(failures, noise, chance)
    return log + "\nINFO nothing happened" * 60_000, tells


FORMS = as_junit, as_log, as_long_log


def measure(base, folder, scorer, count, trace):
    with gzip.open(folder / "bugs.jsonl.gz") as lines:
        bugs = {bug["id"]: bug for bug in map(json.loads, lines)}
    truth = json.loads((folder / "truth.json").read_text())
    noises = [log.read_text(errors="replace").splitlines() for log in scorer["NOISE"]]
    family = scorer["known_families"](list(bugs.values()))

    def failure(key):
        """A bug's log and trace lines, if an error is among them."""
        log = scorer["query"](bugs[key], "log", None)
        return log and scorer["query"](bugs[key], "error", None) and log["text"]

    chance = random.Random(1)
    unknowns = [int(key) for key in truth["fresh"] if failure(int(key))]
    before = min(bugs[key]["creation_time"] for key in unknowns)
    duplicates = [int(key) for key in truth["duplicates"] if failure(int(key))]
    held = [key for key in bugs if bugs[key]["creation_time"] < before and failure(key)]
    by_family = {}
    for key in [*chance.sample(duplicates, min(2 * count, len(duplicates))), *chance.sample(held, count)]:
        if (alone := base.lookup(failure(key), before=before)).verdict in SURE:
            by_family.setdefault(family[int(alone.matches[0].bug.id)], failure(key))
    if not by_family:
        print(f"{folder.name}: no sampled failure is known when asked alone", file=sys.stderr)
        return {}
    tallies = {form: Counter() for form in FORMS}
    for unknown in chance.sample(unknowns, min(count, len(unknowns))):
        known = {by_family[found]: found for found in chance.sample(list(by_family), min(3, len(by_family)))}
        texts = chance.sample([*known, failure(unknown)], len(known) + 1)
        known_alone = base.lookup(failure(unknown), before=before).verdict in SURE
        for form, tally in tallies.items():
            run, tells = form(texts, chance.choice(noises), chance)
            start = time.process_time()
            rows = base.lookup(files=io.BytesIO(run.encode(errors="replace")), before=before).failures
            tally.update(runs=1, known_alone=known_alone, cpu_ms=1000 * (time.process_time() - start))
            for text, tell in zip(texts, tells, strict=True):
                own = list(filter(tell, rows))
                named = {family[int(row.bug.rpartition(":")[2])] for row in own if row.known_bug}
                if trace and (known[text] not in named if text in known else named or not own):
                    found = [[row.verdict, row.bug, row.error] for row in own]
                    miss = {"form": form.__name__, "known": text in known, "text": text, "rows": found}
                    print(json.dumps(miss), file=trace, flush=True)
                if text in known:
                    tally["same_bug"] += (known[text] in named) / len(known)
                else:
                    tally.update(unknown_listed=bool(own), unknown_listed_not_known=bool(own) and not named)
    return tallies


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=50, help="for each corpus")
    parser.add_argument("--keep", type=Path, help="a folder in which the databases are kept and reused")
    parser.add_argument("--trace", type=argparse.FileType("w"), help="write each miss here")
    arguments = parser.parse_args()
    scorer = runpy.run_path(arguments.corpora[0].parents[1] / "bench" / "score.py")
    totals = {form: Counter() for form in FORMS}
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.corpora:
            with KnowledgeBase(Path(arguments.keep or scratch, f"{folder.name}.db")) as base:
                if not base.bugs():
                    base.ingest(folder / "bugs.jsonl.gz")
                for form, tally in measure(base, folder, scorer, arguments.runs, arguments.trace).items():
                    totals[form].update(tally)
                    report(folder.name, form, tally)
    for form, tally in totals.items():
        if tally:
            report("all", form, tally)


def report(corpus, form, tally):
    shares = {name: round(total / tally["runs"], 3) for name, total in sorted(tally.items())}
    row = {"corpus": corpus, "form": form.__name__.removeprefix("as_"), **shares, "runs": tally["runs"]}
    print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
