"""The bootstrap interval of an error rate."""

from collections.abc import Sequence

import numpy as np

_REPLICATES = 10_000
_CELLS_PER_BLOCK = 500_000
_SEED = 0


def bootstrap_interval(errors: Sequence[int], words: Sequence[int]) -> tuple[float, float]:
    """The 95% percentile interval of `100 * sum(errors) / sum(words)`, resampling utterances (one entry each)."""
    # Utterances with the same figures are interchangeable, so a replicate need only draw how many of each kind it
    # takes. The cost then hardly grows with the corpus, and the order of the utterances makes no difference.
    kinds, sizes = np.unique(np.column_stack([errors, words]), axis=0, return_counts=True)
    generator = np.random.default_rng(_SEED)
    block = max(1, _CELLS_PER_BLOCK // len(kinds))
    totals = np.concatenate(
        [
            generator.multinomial(len(words), sizes / len(words), size=min(block, _REPLICATES - done)) @ kinds
            for done in range(0, _REPLICATES, block)
        ]
    )
    totals = totals[totals[:, 1] > 0]  # a draw of nothing but empty references has no rate
    low, high = np.percentile(100 * totals[:, 0] / totals[:, 1], [2.5, 97.5])
    return float(low), float(high)
