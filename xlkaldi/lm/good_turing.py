"""Good-Turing discounts, as in Katz's back-off model."""

from collections.abc import Iterator, Sequence

import numpy as np

from xlkaldi.lm.counting import NgramCounts
from xlkaldi.lm.ngrams import Floats, Integers

_LARGEST_DISCOUNTED_COUNT = 7
_SAFE_DISCOUNT = 0.5


def good_turing(counts: Sequence[NgramCounts]) -> Iterator[Floats]:
    """For each order, the probability that each n-gram keeps after discounting."""
    for ngrams in counts:
        discounted = _discounted(ngrams.occurrences)
        totals = ngrams.history_sums(ngrams.occurrences)
        # A history with only large counts frees nothing, so it counts one more event, for the unseen words.
        yield discounted / (totals + (ngrams.history_sums(discounted) == totals))


def _discounted(counts: Integers) -> Floats:
    """Katz's discounts, up to the largest count for which all are sound; a fixed one if the text is too short."""
    top = _LARGEST_DISCOUNTED_COUNT + 2
    events = np.arange(top + 1) * np.bincount(np.minimum(counts, top), minlength=top + 1)  # with each count
    for largest in range(_LARGEST_DISCOUNTED_COUNT, 1, -1):
        own, following = events[1 : largest + 1], events[2 : largest + 2]
        # Whole numbers until the last division, so that rounding cannot pass off zero as a ratio.
        above, below = following * events[1] - own * following[-1], own * (events[1] - following[-1])
        if ((above > 0) & (above < below)).all():
            ratios = np.concatenate([[1.0], above / below, [1.0]])
            return counts * ratios[np.minimum(counts, largest + 1)]
    return np.maximum(counts - _SAFE_DISCOUNT, 0)
