"""Refits both models of workarounds to the offers in labels/. It needs the extra `fit`.

    python benchmarks/fit_workarounds.py [corpora] [--without CORPUS]

The logistic regression scales its features by their naive Bayes odds (Wang and Manning, 2012). The network
takes its words' meanings from the network for causes, and leaves them as they are.
`--without` leaves a corpus out, so that `facts.py --only` shows how an unseen tracker fares.
"""

import argparse
import gzip
import json
import random
from pathlib import Path

import numpy as np
import torch
from corpus import CORPORA
from facts import load, rows, spans
from fit_causes import save
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.nn import functional

from ingest.facts import cause_model
from ingest.facts.offers import find_offers
from ingest.facts.thread import ThreadText
from ingest.facts.word_network import WordNetwork
from ingest.facts.workaround_model import NETWORK, WEIGHTS, as_read, features
from ingest.model import Bug, Comment

FEWEST_PASSAGES, FREEDOM, SMALLEST_WEIGHT = 5, 0.15, 0.002
SCALES = {"bias": 5, "sign": 2, "form": 1.5, "edge": 1, "thread": 0.7, "context": 0.2}
"""How freely each group of features may move. The rest, the passage's words, have 0.5."""
PHRASE, SENTENCE = 96, 48
PASSES, PASSAGES_A_STEP, STEP = 8, 48, 0.005
HIDDEN_WORDS, HIDDEN_UNITS = 0.08, 0.2


def labelled(corpora, without):
    """Each passage, and whether it is a workaround. Offsets count within a comment."""
    sample = [row for row in rows("offers") if row["corpus"] != without]
    bugs = load(corpora, sample)
    for row in sample:
        labels = {span: column == "spans" for column in ("spans", "others") for span in spans(row[column])}
        thread = ThreadText(bugs[row["corpus"], row["bug"]])
        for offer in find_offers(thread):
            first, _ = thread.span(offer.sentence.place)
            span = offer.sentence.place, offer.sentence.start - first, offer.end - first
            if span in labels:
                yield offer, labels[span]


def invented():
    for row in rows("invented-offers"):
        comment = Comment(row["passage"].replace("\\n", "\n"))
        offers = list(find_offers(ThreadText(Bug(description="It fails.", comments=[comment]))))
        if offers:
            yield max(offers, key=lambda offer: len(offer.text)), row["label"] == "Y"


def fit_weights(examples):
    right = np.array([is_one for _, is_one in examples])
    counter = CountVectorizer(analyzer=list, min_df=FEWEST_PASSAGES)
    counts = counter.fit_transform(features(offer) for offer, _ in examples)
    names = counter.get_feature_names_out()
    shares = [(counts[rows].sum(axis=0).A1 + 2) / rows.sum() for rows in (right, ~right)]
    scales = np.array([SCALES.get(name.split()[0], 0.5) for name in names])
    scales *= 0.5 + np.abs(np.log(shares[0] / shares[1]))
    model = LogisticRegression(C=FREEDOM, fit_intercept=False, max_iter=1000)
    weights = model.fit(counts.multiply(scales).tocsr(), right).coef_[0] * scales
    return {
        name: round(one, 3) for name, one in zip(names, weights, strict=True) if abs(one) >= SMALLEST_WEIGHT
    }


class Network(nn.Module):
    """As in ingest/facts/word_network.py, for passages that are padded with -1 to one length."""

    def __init__(self, meanings, unknown_word):
        super().__init__()
        self.unknown_word = unknown_word
        self.meanings = nn.Embedding.from_pretrained(meanings)
        self.near, self.far = nn.Linear(3 * meanings.shape[1], PHRASE), nn.Linear(3 * PHRASE, PHRASE)
        self.sentence, self.verdict = nn.Linear(2 * PHRASE, SENTENCE), nn.Linear(SENTENCE, 1)
        self.hide = nn.Dropout(HIDDEN_UNITS)

    def forward(self, words):
        is_word = (words >= 0)[..., None]
        is_hidden = torch.rand(words.shape) < HIDDEN_WORDS * self.training
        meanings = self.hide(self.meanings(torch.where(is_hidden, self.unknown_word, words.clamp(min=0))))
        phrases = self.near(beside(meanings * is_word, 1)).relu() * is_word
        phrases = phrases + self.far(beside(phrases, 2)).relu() * is_word
        summary = torch.cat((phrases.amax(1), phrases.sum(1) / (4 * is_word.sum(1)).sqrt()), 1)
        return self.verdict(self.sentence(self.hide(summary)).relu())[:, 0]


def beside(rows, reach):
    padded = functional.pad(rows, (0, 0, reach, reach))
    return torch.cat((padded[:, : -2 * reach], rows, padded[:, 2 * reach :]), 2)


def batches(examples):
    """Passages of about one length go together, so that little is padding."""
    reader = WordNetwork(cause_model.WEIGHTS)
    read = [(torch.tensor(reader.words([as_read(offer)]).astype(int)), is_one) for offer, is_one in examples]
    read.sort(key=lambda pair: len(pair[0]) + 12 * random.random())
    for first in range(0, len(read), PASSAGES_A_STEP):
        words, labels = zip(*read[first : first + PASSAGES_A_STEP], strict=True)
        yield nn.utils.rnn.pad_sequence(words, True, -1), torch.tensor(labels).float()


def fit_network(examples):
    """The network, and its words."""
    with np.load(cause_model.WEIGHTS) as stored:
        words = stored["words"].tobytes().decode().split("\n")
        network = Network(torch.tensor(stored["meanings"]).float(), words.index("WORD"))
    lessons = list(batches(examples))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, STEP, PASSES * len(lessons), pct_start=0.15)
    for _ in range(PASSES):
        random.shuffle(lessons)
        for passages, labels in lessons:
            optimizer.zero_grad()
            functional.binary_cross_entropy_with_logits(network(passages), labels).backward()
            optimizer.step()
            schedule.step()
    return network, words


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="?", default=CORPORA)
    parser.add_argument("--without", metavar="CORPUS")
    args = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    real, made_up = list(labelled(args.corpora, args.without)), list(invented())
    # The invented passages stand for all other kinds of tracker, so their words count twice.
    weights = fit_weights(real + 2 * made_up)
    WEIGHTS.write_bytes(gzip.compress(json.dumps(weights).encode(), mtime=0))
    save(*fit_network(real + made_up), NETWORK)


if __name__ == "__main__":
    main()
