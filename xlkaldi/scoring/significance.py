"""Whether two systems differ by more than chance."""

from collections import Counter
from collections.abc import Iterable

import numpy as np


def sign_flip_test(differences: Iterable[int]) -> float:
    """The exact two-sided p-value of the sum of paired `differences`, if each is as likely to have the other sign."""
    from scipy.signal import convolve
    from scipy.stats import binom

    differences = [each for each in differences if each]
    chances = np.ones(1)  # of each sum of the positive differences
    for size, count in sorted(Counter(map(abs, differences)).items()):
        spread = np.zeros(size * count + 1)
        spread[::size] = binom.pmf(np.arange(count + 1), count, 0.5)
        chances = convolve(chances, spread)
    smaller_side = (len(chances) - 1 - abs(sum(differences))) // 2
    return float(np.clip(2 * chances[: smaller_side + 1].sum(), 0, 1))
