"""Modified Kneser-Ney smoothing."""

from collections.abc import Iterator, Sequence

import numpy as np

from xlkaldi.lm.counting import NgramCounts
from xlkaldi.lm.ngrams import Floats, Integers

# For counts of 0, 1, 2, and 3 or more.
_SAFE_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


def kneser_ney(counts: Sequence[NgramCounts]) -> Iterator[Floats]:
    """For each order, the probability that each n-gram keeps after discounting."""
    for order, ngrams in enumerate(counts, 1):
        adjusted = ngrams.occurrences
        if order < len(counts):
            # Below the highest order, an n-gram counts once for each distinct symbol that comes before it.
            predecessors = np.bincount(counts[order].suffixes, minlength=len(ngrams.keys))
            # Nothing precedes an n-gram that opens with <s>, so it keeps its own count.
            adjusted = np.where(predecessors > 0, predecessors, adjusted)
        yield (adjusted - _discounts(adjusted)[np.minimum(adjusted, 3)]) / ngrams.history_sums(adjusted)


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
