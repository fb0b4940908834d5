"""N-gram tables: their special symbols, their storage as sorted arrays, and their normalisation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlkaldi.runtime.errors import InputError

SENTENCE_START = "<s>"
SENTENCE_END = "</s>"
UNKNOWN_WORD = "<unk>"
MARKERS = (SENTENCE_START, SENTENCE_END, UNKNOWN_WORD)

# Kaldi labels empty and back-off arcs with these, and stops at a model that has them as words.
_KALDI_LABELS = ("<eps>", "#0")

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

# Less probability than this is rounding in a sum.
NO_MASS = 1e-10


def check_word(word: str, place: object) -> None:
    """Raise `InputError` unless `word` can stand in an ARPA file that Kaldi compiles."""
    if word in _KALDI_LABELS:
        raise InputError(place, f"Kaldi reserves {word!r}, so it cannot be a word", "Remove or respell it")
    if word.split() != [word] or "\0" in word:
        raise InputError(place, f"the word {word!r} is empty or has a space or a null in it", "Remove or respell it")


def words_of(sentence: Sequence[str]) -> list[str]:
    """`sentence` without the `<s>` and `</s>` that text prepared for other tools may bring."""
    check_split(sentence)
    return [word for word in sentence if word not in (SENTENCE_START, SENTENCE_END)]


def check_split(words: object) -> None:
    if isinstance(words, str):
        raise TypeError("expected a sequence of words, not a string: split it first")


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


class Windows(NamedTuple):
    ngrams: Integers  # a row for each word and `</s>`, which is its last id; `ABSENT` before the sentence starts
    lengths: Integers  # the rows of each sentence


def windows(sentences: Iterable[Sequence[str]], ids: Mapping[str, int], order: int) -> Windows:
    """A word that `ids` lacks is `<unk>`, or `ABSENT` if it lacks that too."""
    unknown = ids.get(UNKNOWN_WORD, ABSENT)
    opening = [ABSENT] * (order - 1) + [ids[SENTENCE_START]]
    tokens: list[int] = []
    ends: list[int] = []
    lengths = []
    for sentence in sentences:
        predicted = [ids.get(word, unknown) for word in (*words_of(sentence), SENTENCE_END)]
        tokens += opening
        ends += range(len(tokens), len(tokens) + len(predicted))
        tokens += predicted
        lengths.append(len(predicted))
    positions = np.array(ends, np.int64)[:, None] + np.arange(1 - order, 1)
    return Windows(np.array(tokens, np.int64)[positions], np.array(lengths, np.int64))


def rescaled(tables: Sequence[NgramTable], start: int) -> list[NgramTable]:
    """Divide the probabilities after each history by their sum. `start` is the id of `<s>`, which gets none."""
    unigrams = 10 ** tables[0].log10_probabilities
    unigrams[start] = 0
    totals = [np.array([max(unigrams.sum(), 10**LOG10_ZERO)])]  # for the histories of each length
    result = [replace(tables[0], log10_probabilities=log10(unigrams / totals[0]))]
    for length, table in enumerate(tables[1:], 1):
        listed, below = _listed_masses(tables[: length + 1])
        shorter_totals = _shorter_totals(tables, totals)
        room = shorter_totals - below
        backoffs = 10 ** tables[length - 1].log10_backoffs
        totals.append(listed + backoffs * np.where(room > NO_MASS * shorter_totals, room, 0))
        weighted = (listed > 0) & (room > NO_MASS * shorter_totals)
        result[-1] = replace(result[-1], log10_backoffs=_log10_ratio(backoffs * shorter_totals, totals[-1], weighted))
        probabilities = 10**table.log10_probabilities / totals[-1][unpack(table.keys)[0]]
        result.append(replace(table, log10_probabilities=log10(probabilities)))
    return result


def with_backoffs(tables: Sequence[NgramTable]) -> list[NgramTable]:
    """Keep the listed probabilities, and give what they leave to the other words. The unigrams must sum to one.

    Only a history that leaves no word to back off to has its probabilities scaled up.
    """
    result = [tables[0]]
    for table in tables[1:]:
        listed, below = _listed_masses([*result, table])
        has_room = 1 - below > NO_MASS
        backoffs = _log10_ratio(np.maximum(1 - listed, NO_MASS), 1 - below, has_room)
        result[-1] = replace(result[-1], log10_backoffs=backoffs)
        excess = np.where(has_room, 0, log10(listed))[unpack(table.keys)[0]]
        result.append(replace(table, log10_probabilities=table.log10_probabilities - excess))
    return result


def _listed_masses(tables: Sequence[NgramTable]) -> tuple[Floats, Floats]:
    """For each history of the last table: what its listed words have there, and after the next shorter history."""
    histories, count = unpack(tables[-1].keys)[0], len(tables[-2])
    below = conditional(tables, all_symbol_ids(tables, len(tables))[:, 1:])
    return sum_by(histories, 10 ** tables[-1].log10_probabilities, count), sum_by(histories, 10**below, count)


def _shorter_totals(tables: Sequence[NgramTable], totals: Sequence[Floats]) -> Floats:
    """For each history one longer than those in `totals`, the total of the longest listed history it backs off to."""
    histories = all_symbol_ids(tables, len(totals))
    found = np.full(len(histories), totals[0][0])
    for length in range(1, len(totals)):
        rows = find_rows(tables, histories[:, -length:])
        found[rows != ABSENT] = totals[length][rows[rows != ABSENT]]
    return found


def _log10_ratio(above: Floats, below: Floats, where: Flags) -> Floats:
    return log10(np.divide(above, below, out=np.ones(len(above)), where=where))
