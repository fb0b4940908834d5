"""How often each history comes up in the text that a model generates.

The product of lower-order probabilities does not tell: under Kneser-Ney smoothing those count contexts, not events.
"""

from collections.abc import Sequence

import numpy as np

from xlkaldi.lm.ngrams import Floats, Integers, NgramTable, sum_by, unpack

_MOST_ROUNDS = 100
_SETTLED = 1e-4
# Less than a full step, so that a model that repeats one sentence also settles.
_STEP = 0.8


def history_marginals(tables: Sequence[NgramTable], suffixes: Sequence[Integers], start: int, end: int) -> list[Floats]:
    """For each length from 0 to the order less one: the stationary probability that the text ends in each n-gram.

    The model must be normalised. `suffixes` has, for each table, the row below of each n-gram less its first symbol.
    `start` and `end` are the ids of `<s>` and `</s>`.
    """
    chain = _Chain(tables, suffixes)
    marginals = [np.ones(1), 10 ** tables[0].log10_probabilities, *(np.zeros(len(table)) for table in tables[1:-1])]
    endings = [np.flatnonzero(unpack(table.keys)[1] == end) for table in tables[:-1]]
    for number in range(_MOST_ROUNDS + 1):
        following = chain.after_one_word(marginals) if number else marginals
        following[1][start] = following[1][end]
        for values, rows in zip(following[1:], endings, strict=True):
            values[rows] = 0
        change = sum(np.abs(new - old).sum() for new, old in zip(following, marginals, strict=True))
        marginals = [_STEP * new + (1 - _STEP) * old for new, old in zip(following, marginals, strict=True)]
        if number and change < _SETTLED:
            break
    return [np.maximum(values, 0) for values in marginals]


class _Chain:
    """The model as a Markov chain over histories."""

    def __init__(self, tables: Sequence[NgramTable], suffixes: Sequence[Integers]) -> None:
        self.suffixes = suffixes
        self.histories = [unpack(table.keys)[0] for table in tables]
        self.backoffs = [10**table.log10_backoffs for table in tables[:-1]]
        probabilities = [10**table.log10_probabilities for table in tables]
        # What listing an n-gram adds to the probability that backing off would give.
        self.gains = [probabilities[0]]
        for length in range(1, len(tables)):
            backed_off = self.backoffs[length - 1][self.histories[length]] * probabilities[length - 1][suffixes[length]]
            self.gains.append(probabilities[length] - backed_off)
        self.probabilities = probabilities

    def after_one_word(self, marginals: Sequence[Floats]) -> list[Floats]:
        following = [np.ones(1)]
        reaching, added = marginals[-1], 0.0 * self.gains[-1]
        for length in reversed(range(len(marginals))):
            # `reaching` is the probability of being at each history or of backing off to it.
            flows = reaching[self.histories[length]]
            if length < len(marginals) - 1:
                following.insert(1, flows * self.probabilities[length] + added)
            if length:
                count = len(self.gains[length - 1])
                added = sum_by(self.suffixes[length], flows * self.gains[length] + added, count)
                returned = self.backoffs[length - 1] * reaching - marginals[length]
                shorter = marginals[length - 1]
                reaching = shorter + sum_by(self.suffixes[length - 1], returned, len(shorter))
        return following
