"""Ingest, size and lookups, beside bm25s, tantivy, scikit-learn or an earlier revision in the same run.

    python benchmarks/speed.py corpora/{hadoop,titanium,xamarin} --bugs 120000 [--earlier REVISION]

Without --bugs the base holds the corpora once. Every engine answers each query in turn, and lookups are
timed in CPU seconds, so that other work on the machine weighs on all alike.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from corpus import read_corpus
from measuring import COMMAND, ROOT, ingested, python_in, release, report_of, run, show, timed
from synthetic import QUERIES, write_exports

PROCESSES = 15
SERVER = """
import json, time, kb
base = kb.KnowledgeBase(sys.argv[1], read_only=True)
for line in sys.stdin:
    asked, start = json.loads(line), time.process_time()
    base.lookup(**asked)
    print(time.process_time() - start, flush=True)
"""


def ask(server, asked):
    print(json.dumps(asked), file=server.stdin, flush=True)
    return float(server.stdout.readline())


def cpu_seconds(search, asked):
    text, start = "\n".join(asked.values()), time.process_time()
    search(text)
    return time.process_time() - start


def with_bm25s(texts):
    import bm25s
    import Stemmer

    tokenize = partial(
        bm25s.tokenize, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False
    )
    engine = bm25s.BM25()
    engine.index(tokenize(texts), show_progress=False)
    return lambda text: engine.retrieve(tokenize([text], return_ids=False), k=10, show_progress=False)


def with_tantivy(texts):
    import tantivy

    schema = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="en_stem", index_option="freq")
    index = tantivy.Index(schema.build())
    writer = index.writer(num_threads=1)
    for text in texts:
        writer.add_document(tantivy.Document(text=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def search(text):
        words = {*"".join(letter if letter.isalnum() else " " for letter in text.lower()).split()}
        return searcher.search(index.parse_query(" ".join(words), ["text"]), 10, count=False)

    return search


def with_tfidf(texts):
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    matrix = vectorizer.fit_transform(texts)
    return lambda text: np.argpartition(-(matrix @ vectorizer.transform([text]).T).toarray().ravel(), 10)[:10]


PEERS = {"bm25s": with_bm25s, "tantivy": with_tantivy, "tfidf": with_tfidf}


def compare_lookups(releases, peers, export, queries):
    with export.open() as lines:
        texts = ["\n".join(report_of(json.loads(line)).values()) for line in lines] if peers else []
    engines = {name: partial(cpu_seconds, PEERS[name](texts)) for name in peers}
    with ExitStack() as running:
        for name, (folder, db) in releases.items():
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            server = running.enter_context(subprocess.Popen([*python_in(folder, SERVER), db], **pipes))
            engines[name] = partial(ask, server)
        # Other queries warm the engines, so that no cache holds the answer to one that is timed.
        for mode, fields in (("report", ("title", "text")), ("title", ("title",))):
            asked = [{field: query[field] for field in fields} for query in queries]
            seconds = {name: [] for name in engines}
            for query in asked[::2] + asked[1::2]:
                for name, engine in engines.items():
                    seconds[name].append(engine(query))
            middle = {name: median(taken[len(asked[::2]) :]) for name, taken in seconds.items()}
            show(**{f"{mode}_ms_{name}": 1000 * value for name, value in middle.items()})
            show(**{f"{mode}_to_{name}": middle["this"] / middle[name] for name in engines if name != "this"})


def compare_processes(db, queries):
    lookups, imports = [], []
    for report in queries[:PROCESSES]:
        command = [*python_in(ROOT, COMMAND), "lookup", "--db", db, "--title", report["title"], "-"]
        lookups.append(timed(run, command, report["text"]))
        imports.append(timed(run, [sys.executable, "-c", "import sklearn.feature_extraction.text"]))
    show(process_s=median(lookups), import_sklearn_s=median(imports), ratio=median(lookups) / median(imports))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--bugs", type=int, help="repeat the corpora up to this size")
    parser.add_argument("--earlier", help="a git revision, or a folder, of the release to compare with")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=[*PEERS])
    parser.add_argument("--folder", type=Path, help="keep the export and the databases here, and reuse them")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.folder or Path(scratch)).resolve()
        size = args.bugs or sum(1 for corpus in args.corpora for _ in read_corpus(corpus)) - QUERIES - 1
        export = folder / f"up-to-{size}.jsonl"
        queries = write_exports(args.corpora, [size], [export])
        sources = {"earlier": release(args.earlier, Path(scratch))} if args.earlier else {}
        releases = {name: (code, folder / f"{name}.db") for name, code in (sources | {"this": ROOT}).items()}
        figures = {name: ingested(code, db, export) for name, (code, db) in releases.items()}
        for name, own in figures.items():
            show(**{f"{figure}_{name}": value for figure, value in own.items()})
        if args.earlier:
            show(
                **{
                    f"{name}_ratio": value / figures["earlier"][name]
                    for name, value in figures["this"].items()
                }
            )
        compare_lookups(releases, args.peers, export, queries)
        compare_processes(folder / "this.db", queries)


if __name__ == "__main__":
    main()
