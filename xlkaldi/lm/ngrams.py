"""N-grams as sorted arrays: a trie with one table for each order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

HIGHEST_ORDER = 20
ABSENT = -1
# ARPA's stand-in for the logarithm of zero. It keeps the weights of a decoding graph finite.
LOG10_ZERO = -99.0
# Still zero, though back-off weights may have raised it.
LOG10_NEARLY_ZERO = -80.0

_SYMBOL_BITS = 32


def pack(histories: Integers, symbols: Integers) -> Integers:
    """One sortable key for each n-gram. An `ABSENT` history or symbol gives a negative key, which no table has."""
    return (histories << _SYMBOL_BITS) | symbols


def unpack(keys: Integers) -> tuple[Integers, Integers]:
    """The histories and symbols that `pack` was given."""
    return keys >> _SYMBOL_BITS, keys & ((1 << _SYMBOL_BITS) - 1)


@dataclass(frozen=True, eq=False)
class NgramTable:
    """The n-grams of one order, a row each, in rising order of `keys`.

    A key packs the row of the n-gram's history in the table below with the id of its last symbol, so an n-gram
    takes 24 bytes at any order. Every unigram has history 0, and its row is its symbol's id.
    """

    keys: Integers
    log10_probabilities: Floats
    log10_backoffs: Floats

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, histories: Integers, symbols: Integers) -> Integers:
        """The row of each n-gram, or `ABSENT`."""
        wanted = pack(histories, symbols)
        if not len(self):
            return np.full_like(wanted, ABSENT)
        rows = np.minimum(np.searchsorted(self.keys, wanted), len(self) - 1)
        return np.where(self.keys[rows] == wanted, rows, ABSENT)


def find_rows(tables: Sequence[NgramTable], ngrams: Integers) -> Integers:
    """The rows of `ngrams`, symbol ids of shape (count, order), in the table of their order; `ABSENT` if not there."""
    rows = np.zeros(len(ngrams), np.int64)
    for table, symbols in zip(tables, ngrams.T, strict=False):
        rows = table.find(rows, symbols)
    return rows


def symbol_ids(tables: Sequence[NgramTable], order: int, rows: Integers) -> Integers:
    """The inverse of `find_rows`: symbol ids of shape (len(rows), order)."""
    ngrams = np.empty((len(rows), order), np.int64)
    for position in reversed(range(order)):
        rows, ngrams[:, position] = unpack(tables[position].keys[rows])
    return ngrams


def all_symbol_ids(tables: Sequence[NgramTable], order: int) -> Integers:
    """Every n-gram of one order, as in `symbol_ids`."""
    return symbol_ids(tables, order, np.arange(len(tables[order - 1]), dtype=np.int64))


def conditional(tables: Sequence[NgramTable], ngrams: Integers) -> Floats:
    """The log probability of each row's last symbol after the others, backing off as needed.

    No n-gram reaches across an `ABSENT`, so it pads short rows on the left. As a last symbol it gives `-inf`.
    """
    words = ngrams[:, -1]
    scores = np.where(words == ABSENT, -np.inf, tables[0].log10_probabilities[words])
    for length in range(1, min(len(tables), ngrams.shape[1])):
        histories = find_rows(tables, ngrams[:, -1 - length : -1])
        known = histories != ABSENT
        scores[known] += tables[length - 1].log10_backoffs[histories[known]]
        rows = tables[length].find(histories, words)
        listed = rows != ABSENT
        scores[listed] = tables[length].log10_probabilities[rows[listed]]
    return scores


def closed_tables(symbol_count: int, ngrams: Sequence[Integers]) -> list[NgramTable]:
    """Tables with weights of zero for every symbol, for `ngrams` (an array for each order from 2) and their suffixes.

    The history of each of `ngrams` must be among them.
    """
    listed = list(ngrams)
    for index in reversed(range(len(listed) - 1)):
        listed[index] = np.concatenate([listed[index], listed[index + 1][:, 1:]])
    tables = [_blank(np.arange(symbol_count, dtype=np.int64))]
    for rows in listed:
        keys = np.sort(pack(find_rows(tables, rows[:, :-1]), rows[:, -1]))
        tables.append(_blank(keys[np.diff(keys, prepend=ABSENT) != 0]))
    return tables


def _blank(keys: Integers) -> NgramTable:
    return NgramTable(keys, np.zeros(len(keys)), np.zeros(len(keys)))


def select(tables: Sequence[NgramTable], wanted: Sequence[Flags]) -> list[NgramTable]:
    """The `wanted` rows of each table, less those whose history or last symbol is gone. Weights stay as they are."""
    new_ids = np.cumsum(wanted[0]) - 1
    kept = np.array([True])  # the empty history
    selected = []
    for table, flags in zip(tables, wanted, strict=True):
        histories, symbols = unpack(table.keys)
        new_histories = np.cumsum(kept) - 1
        kept = flags & kept[histories] & wanted[0][symbols]
        keys = pack(new_histories[histories[kept]], new_ids[symbols[kept]])
        selected.append(NgramTable(keys, table.log10_probabilities[kept], table.log10_backoffs[kept]))
    return selected


def log10(values: Floats) -> Floats:
    """The logarithm, with `LOG10_ZERO` as its floor."""
    return np.log10(np.maximum(values, 10**LOG10_ZERO))


def sum_by(rows: Integers, values: Floats | Integers, count: int) -> Floats:
    """For each of `count` rows, the sum of the `values` that name it."""
    return np.bincount(rows, values, minlength=count).astype(np.float64, copy=False)
