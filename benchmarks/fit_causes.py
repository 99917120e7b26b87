"""Refits the cause classifier to the `train` bugs of labels/causes.tsv.gz. It needs the extra `fit`.

    python benchmarks/fit_causes.py

The words start from what their neighbours in the corpora say of them. `--without` leaves a corpus out,
so that `facts.py --only` shows how an unseen tracker fares.
"""

import argparse
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from corpus import CORPORA, read_corpus
from facts import RAW, load, rows, spans
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from torch import nn
from torch.nn import functional

from ingest.facts.cause_model import WEIGHTS, rough_sentences
from ingest.facts.thread import ThreadText
from ingest.facts.word_network import SORTS, readings
from ingest.trackers.bugzilla.rest import read_bug

WORDS, MEANING, PHRASE, SENTENCE = 9000, 48, 48, 48
PASSES, BUGS_A_STEP, STEP, SLOWER_FOR_WORDS = 4, 32, 0.006, 0.25
HIDDEN_WORDS, HIDDEN_UNITS = 0.1, 0.15
BORDERLINE = 0.5


class Lesson(NamedTuple):
    """One bug, or several end to end."""

    words: torch.Tensor
    sorts: torch.Tensor
    sizes: torch.Tensor
    settings: torch.Tensor
    places: torch.Tensor
    causes: torch.Tensor


class Reader(dict):
    """Numbers the tokens of each run, as it meets them."""

    def __init__(self):
        self.numbers = {word: number for number, word in enumerate(("END", *SORTS))}

    def __missing__(self, run):
        self[run] = [self.numbers.setdefault(x, len(self.numbers)) for pair in readings(run) for x in pair]
        return self[run]

    def read(self, sentences):
        """A row for each token, with its word and its sort."""
        found = [
            n
            for one in sentences
            for run in [*one.text.split(), None]
            for n in (self[run] if run else (0, 0))
        ]
        return np.array(found, np.int32).reshape(-1, 2)


def vocabulary(reader, corpora):
    """The words that most bugs use, and the new number of each token's word."""
    texts = [
        reader.read(rough_sentences(ThreadText(read_bug(bug)))) for c in corpora for bug in read_corpus(c)
    ]
    holders = Counter(word for text in texts for word in set(text[:, 0].tolist()) if word > len(SORTS))
    kept = [*range(len(SORTS) + 1), *(word for word, _ in holders.most_common(WORDS))]
    numbers = np.full(len(reader.numbers), -1)
    numbers[kept] = range(len(kept))
    spelled = list(reader.numbers)
    return [spelled[word] for word in kept], numbers, np.concatenate(texts)


def known(numbers, tokens):
    words = numbers[tokens[:, 0]]
    return np.where(words < 0, tokens[:, 1], words)


def meanings(stream, count):
    """The SVD of each word's positive mutual information with its neighbours, and with those further off."""

    def beside(*distances):
        ones = np.ones(len(stream), np.float32)
        pairs = (sparse.csr_matrix((ones, (stream, np.roll(stream, d))), (count, count)) for d in distances)
        return sum(pairs)[:, :4000]

    counts = sparse.hstack([*map(beside, (-2, -1, 1, 2)), beside(-5, -4, -3, 3, 4, 5)]).tocoo()
    by_word, by_neighbour = counts.sum(axis=1).A1, counts.sum(axis=0).A1 ** 0.75
    expected = by_word[counts.row] * by_neighbour[counts.col] / by_neighbour.sum()
    counts.data = np.log(counts.data / expected).clip(min=0)
    left, values, _ = randomized_svd(normalize(counts.tocsr()), MEANING, random_state=0)
    found = normalize(left * values**0.5)
    found -= found.mean(axis=0)
    return torch.tensor(0.5 * found / found.std(), dtype=torch.float32)


def lesson(row, bug, reader, numbers):
    thread, texts = ThreadText(bug), RAW[row["corpus"], row["bug"]]
    sentences = rough_sentences(thread)
    middles, causes = np.array([one.middle for one in sentences]), np.zeros(len(sentences), np.float32)
    for column, share in (("borderline", BORDERLINE), ("spans", 1)):
        for place, start, end in spans(row[column]):
            if (at := thread.text.find(texts[place][start:end].strip(), *thread.span(place))) >= 0:
                causes[(at <= middles) & (middles < at + end - start)] = share
    tokens = reader.read(sentences)
    sizes = np.diff(np.flatnonzero(tokens[:, 0] == 0), prepend=-1)
    settings = np.log1p(np.array([one.setting for one in sentences], np.float32))
    places = [one.place for one in sentences]
    return Lesson(*map(torch.tensor, (known(numbers, tokens), tokens[:, 1], sizes, settings, places, causes)))


def beside(rows, reach):
    return torch.cat((rows.roll(reach, 0), rows, rows.roll(-reach, 0)), 1)


class Network(nn.Module):
    """As in ingest/facts/cause_model.py, for many bugs at once."""

    def __init__(self, start, settings):
        super().__init__()
        self.meanings = nn.Embedding.from_pretrained(start, freeze=False)
        self.near, self.far = nn.Linear(3 * MEANING, PHRASE), nn.Linear(3 * PHRASE, PHRASE)
        self.sentence = nn.Linear(2 * PHRASE + settings, SENTENCE)
        self.context, self.verdict = nn.Linear(5 * SENTENCE, SENTENCE), nn.Linear(2 * SENTENCE, 1)
        self.hide = nn.Dropout(HIDDEN_UNITS)

    def forward(self, bugs, lengths):
        words = torch.where(torch.rand(len(bugs.words)) < HIDDEN_WORDS, bugs.sorts, bugs.words)
        phrases = self.near(beside(self.meanings(words), 1)).relu()
        phrases = phrases + self.far(beside(phrases, 2)).relu()
        peaks, sums = (torch.segment_reduce(phrases, how, lengths=bugs.sizes) for how in ("max", "sum"))
        summary = self.hide(torch.cat((peaks, sums / (4 * bugs.sizes[:, None]).sqrt()), 1))
        own = self.sentence(torch.cat((summary, bugs.settings), 1)).relu()
        neighbours = (own.roll(n, 0) * (bugs.places.roll(n, 0) == bugs.places)[:, None] for n in (1, -1))
        whole = torch.cat((own[bugs.places < 0], torch.segment_reduce(own, "max", lengths=lengths)), 1)
        seen = self.hide(torch.cat((own, *neighbours, whole.repeat_interleave(lengths, 0)), 1))
        return self.verdict(torch.cat((own, self.context(seen).relu()), 1))[:, 0]


def loss(network, lessons):
    """Of each sentence, and of the choice among a bug's sentences or none."""
    bugs = Lesson(*map(torch.cat, zip(*lessons, strict=True)))
    lengths = torch.tensor([len(one.sizes) for one in lessons])
    logits, counted = network(bugs, lengths), bugs.places >= 0
    each = functional.binary_cross_entropy_with_logits(logits[counted], bugs.causes[counted], reduction="sum")
    odds = logits.clamp(-15, 15).exp() * counted
    total, right = (torch.segment_reduce(x, "sum", lengths=lengths) for x in (odds, odds * bugs.causes))
    return (each + 0.5 * ((1 + total) / torch.where(right > 0, right, 1)).log().sum()) / 300


def fit(lessons, start):
    network = Network(start, lessons[0].settings.shape[1])
    words, *rest = network.parameters()
    optimizer = torch.optim.AdamW([{"params": [words]}, {"params": rest}], weight_decay=0.05, fused=True)
    starts = range(0, len(lessons), BUGS_A_STEP)
    steps = [STEP * SLOWER_FOR_WORDS, STEP]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, steps, PASSES * len(starts), pct_start=0.15)
    for _ in range(PASSES):
        random.shuffle(lessons)
        for first in starts:
            optimizer.zero_grad()
            loss(network, lessons[first : first + BUGS_A_STEP]).backward()
            optimizer.step()
            schedule.step()
    return network


def save(network, words, path):
    arrays = {"words": np.frombuffer("\n".join(words).encode(), np.uint8)}
    for name, values in network.state_dict().items():
        turned = values.T if values.ndim == 2 and name != "meanings.weight" else values
        arrays[name.removesuffix(".weight").replace(".", "_")] = turned.contiguous().half().numpy()
    np.savez_compressed(path, **arrays)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="?", default=CORPORA)
    parser.add_argument("--without", metavar="CORPUS")
    args = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    labelled = [row for row in rows("causes") if row["half"] == "train" and row["corpus"] != args.without]
    bugs, reader = load(args.corpora, labelled), Reader()
    words, numbers, tokens = vocabulary(
        reader, [args.corpora / c for c in sorted({r["corpus"] for r in labelled})]
    )
    lessons = [lesson(row, bugs[row["corpus"], row["bug"]], reader, numbers) for row in labelled]
    save(fit(lessons, meanings(known(numbers, tokens), len(words))), words, WEIGHTS)


if __name__ == "__main__":
    main()
