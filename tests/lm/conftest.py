import itertools
import random

import pytest


class Arpa:
    """A model's written file, read and backed off by the format's definition."""

    def __init__(self, model):
        rows = [[*line.split("\t"), "0"] for line in model.to_arpa().splitlines() if "\t" in line]
        self.entries = {tuple(row[1].split()): (10 ** float(row[0]), 10 ** float(row[2])) for row in rows}
        self.order = model.order
        self.targets = [ngram[0] for ngram in self.entries if len(ngram) == 1 and ngram != ("<s>",)]

    def probability(self, history, word):
        if (*history, word) in self.entries:
            return self.entries[(*history, word)][0]
        return self.entries.get(history, (1, 1))[1] * self.probability(history[1:], word) if history else 0

    def histories(self):
        words = [word for word in self.targets if word != "</s>"]
        return [history for n in range(self.order) for history in itertools.product(["<s>", *words], repeat=n)]

    def check_sums_to_one(self):
        for history in self.histories():
            assert abs(sum(self.probability(history, word) for word in self.targets) - 1) < 1e-5, history


@pytest.fixture(scope="session")
def arpa():
    return Arpa


@pytest.fixture(scope="session")
def zipfian():
    def sentences(count, kinds, seed=0):
        generator = random.Random(seed)
        words, weights = [f"w{rank}" for rank in range(kinds)], [1 / rank for rank in range(1, kinds + 1)]
        return [generator.choices(words, weights, k=generator.randint(1, 10)) for _ in range(count)]

    return sentences
