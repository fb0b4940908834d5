"""The weights of a mixture, by expectation-maximisation."""

import numpy as np

from xlkaldi.lm.ngrams import Floats

_MOST_ROUNDS = 2000
_SETTLED = 1e-7


def likeliest_weights(probabilities: Floats) -> Floats:
    """`probabilities` has a row for each event and a column for each component. No row may be all zero."""
    weights = np.full(probabilities.shape[1], 1 / probabilities.shape[1])
    for _ in range(_MOST_ROUNDS):
        previous, weights = weights, weights * ((1 / (probabilities @ weights)) @ probabilities) / len(probabilities)
        if np.abs(weights - previous).max() < _SETTLED:
            break
    return weights
