"""Sentences as the n-grams that a model is asked about."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from xlkaldi.lm.ngrams import ABSENT, Integers
from xlkaldi.lm.symbols import SENTENCE_END, SENTENCE_START, UNKNOWN_WORD, words_of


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
