"""From sentences to n-gram counts."""

from array import array
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from xlkaldi.lm.ngrams import ABSENT, Floats, Integers, pack, sum_by, unpack
from xlkaldi.lm.symbols import MARKERS, SENTENCE_END, SENTENCE_START, UNKNOWN_WORD, check_split, check_word
from xlkaldi.runtime.errors import InputError

START_ID, END_ID, UNKNOWN_ID = map(MARKERS.index, (SENTENCE_START, SENTENCE_END, UNKNOWN_WORD))


@dataclass(frozen=True, eq=False)
class NgramCounts:
    """The counts of one order, in rows as in `NgramTable`."""

    keys: Integers
    occurrences: Integers
    suffixes: Integers  # the row, in the order below, of each n-gram less its first symbol

    def history_sums(self, values: Floats | Integers) -> Floats:
        """For each n-gram, the sum of `values` over the n-grams with its history."""
        histories, _ = unpack(self.keys)
        return sum_by(histories, values, 0)[histories]


class _Ids(dict[str, int]):
    """Numbers words as they first appear, or takes them for `<unk>` once `is_full`."""

    is_full = False
    place = "vocabulary"

    def __missing__(self, word: str) -> int:
        if self.is_full:
            return UNKNOWN_ID
        check_word(word, self.place)
        self[word] = len(self)
        return self[word]


def encode(
    sentences: Iterable[Sequence[str]], vocabulary: Collection[str] | None, least_count: int = 1
) -> tuple[list[str], Integers]:
    """The symbols (markers, then sorted words) and the ids of all the text, each sentence between its markers.

    A word outside `vocabulary`, or seen less than `least_count` times, is `<unk>`.
    """
    # Text prepared for other tools may bring its own markers, which are dropped.
    ids = _Ids({SENTENCE_START: ABSENT, SENTENCE_END: ABSENT, UNKNOWN_WORD: UNKNOWN_ID})
    id_of = ids.__getitem__
    check_split(vocabulary)
    for word in vocabulary or ():
        id_of(word)
    ids.is_full = vocabulary is not None
    stream = array("i")
    for number, sentence in enumerate(sentences, 1):
        check_split(sentence)
        ids.place = f"sentence {number}"
        stream.fromlist([START_ID, *map(id_of, sentence), END_ID])
    if not stream:
        raise InputError("language model", "there is no text to train on", "Give at least one sentence")
    tokens = np.asarray(stream)
    tokens = tokens[tokens != ABSENT]
    words = list(ids)[len(MARKERS) :]
    if least_count > 1:
        words = list(compress(words, np.bincount(tokens, minlength=len(ids))[len(MARKERS) :] >= least_count))
    words.sort()
    new_ids = np.full(len(ids), UNKNOWN_ID, np.int64)
    new_ids[[*range(len(MARKERS)), *map(id_of, words)]] = np.arange(len(MARKERS) + len(words))
    return [*MARKERS, *words], new_ids[tokens]


def count_ngrams(tokens: Integers, symbol_count: int, highest_order: int) -> list[NgramCounts]:
    """Counts for each order from 1. Every symbol has a unigram, and no n-gram spans two sentences."""
    unigram_keys = np.arange(symbol_count, dtype=np.int64)
    counts = [NgramCounts(unigram_keys, np.bincount(tokens, minlength=symbol_count), np.zeros_like(unigram_keys))]
    counts[0].occurrences[START_ID] = 0  # <s> is never predicted
    rows = tokens  # of the n-gram that ends at each token, in the last order counted
    for _ in range(1, highest_order):
        ends = np.flatnonzero((rows[:-1] != ABSENT) & (tokens[1:] != START_ID)) + 1
        keys, found, occurrences = np.unique(
            pack(rows[ends - 1], tokens[ends]), return_inverse=True, return_counts=True
        )
        suffixes = np.empty_like(keys)
        suffixes[found] = rows[ends]
        counts.append(NgramCounts(keys, occurrences, suffixes))
        rows = np.full_like(tokens, ABSENT)
        rows[ends] = found
    return counts
