"""From sentences to n-gram counts."""

from array import array
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.lm.ngrams import ABSENT, Integers, pack
from xlkaldi.lm.symbols import MARKERS, SENTENCE_END, SENTENCE_START, UNKNOWN_WORD, check_word
from xlkaldi.runtime.errors import InputError

START_ID, END_ID, UNKNOWN_ID = map(MARKERS.index, (SENTENCE_START, SENTENCE_END, UNKNOWN_WORD))


@dataclass(frozen=True, eq=False)
class NgramCounts:
    """The counts of one order, in rows as in `NgramTable`."""

    keys: Integers
    occurrences: Integers
    suffixes: Integers  # the row, in the order below, of each n-gram less its first symbol


def encode(sentences: Iterable[Sequence[str]], vocabulary: Collection[str] | None) -> tuple[list[str], Integers]:
    """The symbols (markers, then sorted words) and the ids of all the text, each sentence between its markers."""
    # Ids follow first appearance until the text ends, since `sentences` may be a stream.
    ids = {marker: index for index, marker in enumerate(MARKERS)}
    for word in vocabulary or ():
        check_word(word, "vocabulary")
        ids.setdefault(word, len(ids))
    tokens = array("i")
    for number, sentence in enumerate(sentences, 1):
        if isinstance(sentence, str):
            raise TypeError("a sentence is a sequence of words, not a string: split it first")
        tokens.append(START_ID)
        for word in sentence:
            index = ids.get(word)
            if index is None and vocabulary is not None:
                index = UNKNOWN_ID
            elif index is None:
                check_word(word, f"sentence {number}")
                index = ids[word] = len(ids)
            if index not in (START_ID, END_ID):  # text prepared for other tools may bring its own markers
                tokens.append(index)
        tokens.append(END_ID)
    if not tokens:
        raise InputError("language model", "there is no text to train on", "Give at least one sentence")
    symbols = [*MARKERS, *sorted(ids.keys() - MARKERS)]
    sorted_ids = np.argsort([ids[symbol] for symbol in symbols]).astype(np.int64)
    return symbols, sorted_ids[np.asarray(tokens)]


def count_ngrams(tokens: Integers, symbol_count: int, highest_order: int) -> list[NgramCounts]:
    """Counts for each order from 1. Every symbol has a unigram, and no n-gram spans two sentences."""
    unigram_keys = np.arange(symbol_count, dtype=np.int64)
    counts = [NgramCounts(unigram_keys, np.bincount(tokens, minlength=symbol_count), np.zeros_like(unigram_keys))]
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
