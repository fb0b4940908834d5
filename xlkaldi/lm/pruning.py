"""Stolcke's pruning by relative entropy."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlkaldi.lm.marginals import history_marginals
from xlkaldi.lm.model import LanguageModel
from xlkaldi.lm.ngrams import (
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
)
from xlkaldi.lm.normalizing import NO_MASS, with_backoffs
from xlkaldi.lm.symbols import SENTENCE_END, SENTENCE_START
from xlkaldi.runtime.errors import InputError

_PLACE = "language model"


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
