"""The cause classifier, against the same network written out one word at a time."""

import numpy as np
import pytest

from ingest.facts.cause_model import WEIGHTS, chances, rough_sentences
from ingest.facts.thread import ThreadText
from ingest.facts.word_network import readings
from ingest.model import Bug, Comment

BUG = Bug(
    title="Uploads stall",
    description="The second upload never ends. It shows no error at all.\n  at com.example.Up.run(Up.java:3)",
    comments=[
        Comment("I looked at it today. Uploader.retry() doesn’t rewind the zorbled body, so it hangs.")
    ],
)


def plainly(sentences):
    with np.load(WEIGHTS) as stored:
        words = stored["words"].tobytes().decode().split("\n")
        fitted = {name: stored[name].astype(float) for name in stored}

    def layer(name, *parts):
        return np.maximum(np.concatenate(parts) @ fitted[name] + fitted[f"{name}_bias"], 0)

    def convolved(name, rows, reach):
        padded = [*[0 * rows[0]] * reach, *rows, *[0 * rows[0]] * reach]
        return np.array([layer(name, *padded[at : at + 2 * reach + 1 : reach]) for at in range(len(rows))])

    tokens = [[pair for run in one.text.split() for pair in readings(run)] for one in sentences]
    numbers = [[*(words.index(word if word in words else sort) for word, sort in own), 0] for own in tokens]
    phrases = convolved("near", fitted["meanings"][np.concatenate(numbers)], 1)
    phrases = np.split(phrases + convolved("far", phrases, 2), np.cumsum([*map(len, numbers)])[:-1])
    own = [
        layer("sentence", rows.max(0), rows.sum(0) / 2 / len(rows) ** 0.5, np.log1p(one.setting))
        for rows, one in zip(phrases, sentences, strict=True)
    ]
    for at, one in enumerate(sentences):
        near = [own[n % len(own)] * (sentences[n % len(own)].place == one.place) for n in (at - 1, at + 1)]
        context = layer("context", own[at], *near, own[0], np.max(own, axis=0))
        logit = np.concatenate((own[at], context)) @ fitted["verdict"] + fitted["verdict_bias"]
        yield 1 / (1 + np.exp(-logit[0]))


def test_the_chances_are_those_of_the_plain_network():
    sentences = rough_sentences(ThreadText(BUG))
    assert [one.place for one in sentences] == [-1, 0, 0, 1, 1]
    assert chances(sentences) == pytest.approx([*plainly(sentences)], abs=1e-4)
    assert np.argmax(chances(sentences)[1:]) == 3


@pytest.mark.parametrize("text", ["\0 " * 30, "END " * 30, "(…) " * 30, "<p> " * 30, "' " * 30])
def test_a_sentence_without_words_still_gets_one_chance(text):
    sentences = rough_sentences(ThreadText(Bug(description=text)))
    assert len(chances(sentences)) == len(sentences) == 2
