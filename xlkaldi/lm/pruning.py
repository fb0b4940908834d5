"""Stolcke's pruning by relative entropy."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlkaldi.lm.model import LanguageModel
from xlkaldi.lm.ngrams import (
    NO_MASS,
    SENTENCE_END,
    SENTENCE_START,
    Flags,
    Floats,
    Integers,
    NgramTable,
    all_symbol_ids,
    closed_tables,
    conditional,
    find_rows,
    select,
    sum_by,
    unpack,
    with_backoffs,
)
from xlkaldi.runtime.errors import InputError

_PLACE = "language model"

_MOST_ROUNDS = 100
_SETTLED = 1e-4
# Less than a full step, so that a model that repeats one sentence also settles.
_STEP = 0.8


def prune(model: LanguageModel, *, threshold: float | None = None, size: int | None = None) -> LanguageModel:
    """A normalised model without the n-grams that matter least. Every unigram stays.

    With `threshold`, an n-gram goes if its loss alone would raise perplexity by less than that share. With `size`,
    at most that many n-grams of all orders stay. Either way, the history and the suffix of a kept n-gram are kept.
    """
    check_limits(threshold, size)
    if size is not None and size < len(model.symbols):
        fix = f"Allow at least {len(model.symbols)} n-grams, or train with a smaller vocabulary"
        raise InputError(_PLACE, f"the size, {size}, has no room for every word", fix)
    model = model.normalized()
    if model.order == 1 or (size is not None and sum(map(len, model.tables)) <= size):
        return model
    tables = _with_all_suffixes(model.tables)
    suffixes = [find_rows(tables, all_symbol_ids(tables, order)[:, 1:]) for order in range(1, model.order + 1)]
    marginals = history_marginals(tables, suffixes, model.ids[SENTENCE_START], model.ids[SENTENCE_END])
    worths = [np.full(len(tables[0]), np.inf)]
    worths += [_entropy_rises(tables[n - 1], tables[n], suffixes[n], marginals[n]) for n in range(1, model.order)]
    for index in range(model.order - 1, 1, -1):
        for needed in (unpack(tables[index].keys)[0], suffixes[index]):
            np.maximum.at(worths[index - 1], needed, worths[index])
    kept = _best(worths, size) if threshold is None else [worth >= math.log1p(threshold) for worth in worths]
    return LanguageModel(model.symbols, with_backoffs(select(tables, kept)))


def check_limits(threshold: float | None, size: int | None) -> None:
    if (threshold is None) == (size is None):
        raise InputError(_PLACE, "pruning needs one limit", "Give either a threshold or a size")
    if threshold is not None and not 0 <= threshold < math.inf:
        raise InputError(_PLACE, f"the threshold is {threshold}", "Give a small positive number, such as 1e-7")


def _with_all_suffixes(tables: Sequence[NgramTable]) -> list[NgramTable]:
    """The same distributions. Models that other tools have pruned may list "a b c" without "b c"."""
    closed = closed_tables(len(tables[0]), [all_symbol_ids(tables, order) for order in range(2, len(tables) + 1)])
    if list(map(len, closed)) == list(map(len, tables)):
        return list(tables)
    for order, table in enumerate(closed, 1):
        closed[order - 1] = replace(table, log10_probabilities=conditional(tables, all_symbol_ids(closed, order)))
    return with_backoffs(closed)


def _entropy_rises(shorter: NgramTable, table: NgramTable, suffixes: Integers, marginals: Floats) -> Floats:
    """For each n-gram of `table`, the relative entropy in nats to the model that lacks only it."""
    histories, _ = unpack(table.keys)
    own, below = 10**table.log10_probabilities, 10 ** shorter.log10_probabilities[suffixes]
    left, room = (
        np.maximum(1 - sum_by(histories, values, len(shorter)), NO_MASS)[histories] for values in (own, below)
    )
    new_backoffs = (left + own) / (room + below)
    rises = own * np.log(own / (new_backoffs * below)) + left * np.log(left / (new_backoffs * room))
    return marginals[histories] * np.maximum(rises, 0)


def _best(worths: Sequence[Floats], size: int | None) -> list[Flags]:
    together = np.concatenate(worths)
    kept = np.zeros(len(together), bool)
    # In a tie the shorter n-gram wins, since the longer may need it.
    kept[np.argsort(-together, kind="stable")[:size]] = True
    return np.split(kept, np.cumsum([len(worth) for worth in worths[:-1]]))


def history_marginals(tables: Sequence[NgramTable], suffixes: Sequence[Integers], start: int, end: int) -> list[Floats]:
    """For each length from 0 to the order less one: the stationary probability that the text ends in each n-gram.

    The model must be normalised. `suffixes` has, for each table, the row below of each n-gram less its first symbol.
    `start` and `end` are the ids of `<s>` and `</s>`.

    The product of lower-order probabilities would not do: under Kneser-Ney smoothing those count contexts, not events.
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
