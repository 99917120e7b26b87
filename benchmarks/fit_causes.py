"""Refits the weights of the cause sieve and the cause classifier. It reads neither `report` nor `fresh` bugs.

    python benchmarks/fit_causes.py ../shared/corpora

It learns from three files in labels/:

    causes.tsv            whole bugs, of which `train` and `develop` count here
    cause-sentences.tsv   single sentences: 1 for a cause, 0 for none, ? for a borderline case
    cause-scores.tsv.gz   sentences of other bugs, with the probability that all-MiniLM-L6-v2 gave each
                          after fine-tuning on cause-sentences.tsv
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from facts import RAW, Bugs, Span, load, overlap, rows, spans
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from ingest.facts import cause_model, cause_sieve, causes
from ingest.facts.thread import Sentence, Thread

FITTED = ("train", "develop")
TRUST_IN_SCORES = 0.5
KEPT_FROM = 0.3

Name = tuple[str, str]


class Example(NamedTuple):
    bug: Name
    features: Collection[str]
    is_cause: bool
    weight: float = 1


def marks_by_bug() -> dict[Name, dict[Span, str]]:
    marks = defaultdict[Name, dict[Span, str]](dict)
    for row in rows("cause-sentences"):
        marks[row["corpus"], row["bug"]] |= dict.fromkeys(spans(row["span"]), row["cause"])
    for row in (row for row in rows("causes") if row["half"] in FITTED):
        marks[row["corpus"], row["bug"]] |= dict.fromkeys(spans(row["spans"]), "1")
    return marks


def sentences(thread: Thread) -> Iterator[tuple[Sentence, list[bytes]]]:
    for position, words in cause_sieve.rough_sentences(thread):
        yield thread.sentence(position, position + 1), words


def labelled(bugs: Bugs) -> Iterator[Example]:
    """A sentence without a mark is known to be no cause only in a bug that was labelled whole."""
    whole = {(row["corpus"], row["bug"]) for row in rows("causes")}
    for name, marks in marks_by_bug().items():
        thread = Thread(bugs[name])
        for sentence, _ in sentences(thread):
            here = ((RAW[name][p][s:e], mark) for (p, s, e), mark in marks.items() if p == sentence.place)
            mark = max((mark for text, mark in here if overlap(sentence.text, text)), default=None)
            if mark != "?" and (mark or name in whole) and causes.is_statement(sentence, thread):
                yield Example(name, cause_model.features(sentence, thread), mark == "1")


def judged(bugs: Bugs) -> Iterator[Example]:
    """The sieve learns to foresee what the classifier will keep."""
    for name in sorted({(row["corpus"], row["bug"]) for row in rows("cause-sentences")}):
        thread = Thread(bugs[name])
        for sentence, words in sentences(thread):
            kept = causes.is_statement(sentence, thread) and causes.weigh(sentence, thread) >= KEPT_FROM
            yield Example(name, [word.decode() for word in words], kept)


def scored(bugs: Bugs) -> Iterator[Example]:
    """Each sentence counts as a cause and as none, in the shares that its probability gives."""
    for row in rows("cause-scores"):
        name, ((place, start, end),) = (row["corpus"], row["bug"]), spans(row["span"])
        thread = Thread(bugs[name])
        if (position := thread.text.find(RAW[name][place][start:end], *thread.span(place))) >= 0:
            middle, share = position + (end - start) // 2, float(row["cause"])
            features = cause_model.features(thread.sentence(middle, middle + 1), thread)
            yield Example(name, features, True, TRUST_IN_SCORES * share)
            yield Example(name, features, False, TRUST_IN_SCORES * (1 - share))


def weights(examples: list[Example]) -> dict[str, float]:
    """Of a logistic regression. The intercept is added to "^", where every sentence has that."""
    _, features, labels, shares = zip(*examples, strict=True)
    vectorizer, model = CountVectorizer(analyzer=list, min_df=10), LogisticRegression(C=0.1, max_iter=300)
    model.fit(vectorizer.fit_transform(features), labels, shares)
    fitted = dict(zip(vectorizer.get_feature_names_out(), model.coef_[0], strict=True))
    if all("^" in sentence for sentence in features):
        fitted["^"] += model.intercept_[0]
    return {name: round(weight, 2) for name, weight in fitted.items() if abs(weight) >= 0.04}


def save(path: Path, examples: list[Example]) -> None:
    path.write_text(json.dumps(weights(examples), indent=0) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    bugs = load(parser.parse_args().corpora, ("causes", "cause-sentences", "cause-scores"))
    save(cause_model.WEIGHTS, [*labelled(bugs), *scored(bugs)])
    save(cause_sieve.WEIGHTS, list(judged(bugs)))


if __name__ == "__main__":
    main()
