"""Interpolated modified Kneser-Ney smoothing."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

import numpy as np

from xlkaldi.lm.counting import START_ID, NgramCounts, count_ngrams, encode
from xlkaldi.lm.model import LanguageModel
from xlkaldi.lm.ngrams import LOG10_ZERO, Floats, Integers, NgramTable, unpack
from xlkaldi.runtime.errors import InputError

# For counts of 0, 1, 2, and 3 or more.
_SAFE_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


def train(
    sentences: Iterable[Sequence[str]], order: int = 3, vocabulary: Collection[str] | None = None
) -> LanguageModel:
    """An interpolated modified Kneser-Ney model in back-off form, valid even from one sentence.

    Words outside a given `vocabulary` count as `<unk>`. The mass that discounting takes from the unigrams is spread
    evenly over the vocabulary, `</s>` and `<unk>`, so a word that the text lacks still has a probability.
    """
    if order < 1:
        raise InputError("language model", f"the order is {order}", "Choose an order of 1 or more")
    symbols, tokens = encode(sentences, vocabulary)
    counts = count_ngrams(tokens, len(symbols), order)

    probabilities = np.array([1 / (len(symbols) - 1)])  # order 0 is uniform over everything but <s>
    log10_probabilities, log10_backoffs = [], []
    for ngrams, adjusted in zip(counts, _adjusted_counts(counts), strict=True):
        histories, _ = unpack(ngrams.keys)
        discounts = _discounts(adjusted)[np.minimum(adjusted, 3)]
        totals = np.bincount(histories, adjusted, minlength=len(probabilities))
        freed = np.bincount(histories, discounts, minlength=len(probabilities))
        backoffs = np.divide(freed, totals, out=np.ones(len(totals)), where=totals > 0)
        lower = probabilities[ngrams.suffixes]
        probabilities = (adjusted - discounts) / totals[histories] + backoffs[histories] * lower
        log10_probabilities.append(np.log10(probabilities))
        log10_backoffs.append(np.log10(backoffs))
    log10_probabilities[0][START_ID] = LOG10_ZERO
    # A back-off weight is found with the n-grams that extend a history, but stored with the history.
    log10_backoffs = [*log10_backoffs[1:], np.zeros(len(probabilities))]
    columns = zip((ngrams.keys for ngrams in counts), log10_probabilities, log10_backoffs, strict=True)
    return LanguageModel(symbols, [NgramTable(*table) for table in columns])


def _adjusted_counts(counts: Sequence[NgramCounts]) -> list[Integers]:
    """Below the highest order, an n-gram counts once for each distinct symbol that comes before it."""
    adjusted = []
    for ngrams, longer in pairwise(counts):
        predecessors = np.bincount(longer.suffixes, minlength=len(ngrams.keys))
        # Nothing precedes an n-gram that opens with <s>, so it keeps its own count.
        adjusted.append(np.where(predecessors > 0, predecessors, ngrams.occurrences))
    adjusted.append(counts[-1].occurrences.copy())
    adjusted[0][START_ID] = 0  # <s> is never predicted
    return adjusted


def _discounts(counts: Integers) -> Floats:
    """Chen and Goodman's discounts for counts of 0, 1, 2, and 3 or more; safe ones if the text is too odd or short."""
    counts_of_counts = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if counts_of_counts.all():
        once, twice = counts_of_counts[:2]
        count = np.arange(1, 4)
        # Whole numbers until the last division, so that rounding cannot pass off zero as a discount.
        denominators = (once + 2 * twice) * counts_of_counts[:3]
        discounts = (count * denominators - (count + 1) * once * counts_of_counts[1:]) / denominators
        if (discounts > 0).all():
            return np.concatenate([[0.0], discounts])
    return np.array(_SAFE_DISCOUNTS)
