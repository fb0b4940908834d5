"""N-grams as sorted arrays: a trie with one table for each order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

ABSENT = -1
# ARPA's stand-in for the logarithm of zero. It keeps the weights of a decoding graph finite.
LOG10_ZERO = -99.0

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
