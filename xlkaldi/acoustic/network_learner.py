"""A network in training: its gradient and its parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.runtime.adam import Adam

# The shares of the loss for a frame's leaf, for its phone state, and for the leaves' priors (label smoothing).
LEAF_SHARE, STATE_SHARE, PRIOR_SHARE = 0.4, 0.5, 0.1
LEARNING_RATE, WARM_UP, WEIGHT_DECAY = 3e-3, 0.1, 0.1
LOWEST_LOG_ODDS = -30  # far below this, floats turn subnormal and slow


@dataclass(frozen=True, eq=False)
class Classes:
    """By leaf, its share of the frames and a number for its phone state."""

    priors: np.ndarray
    states: np.ndarray


def gradients(
    parameters: Sequence[np.ndarray], inputs: np.ndarray, leaves: np.ndarray, classes: Classes
) -> list[np.ndarray]:
    """Of the three cross-entropies, summed over the rows of `inputs`."""
    hidden_weights, hidden_bias, output_weights, output_bias = parameters
    hidden = np.maximum(inputs @ hidden_weights + hidden_bias, 0)
    outputs = hidden @ output_weights + output_bias
    odds = np.exp(np.maximum(outputs - outputs.max(1, keepdims=True), LOWEST_LOG_ODDS))
    in_state = odds * (classes.states == classes.states[leaves, None])
    error = odds / odds.sum(1, keepdims=True) - in_state * (STATE_SHARE / in_state.sum(1, keepdims=True))
    error -= PRIOR_SHARE * classes.priors
    error[np.arange(len(leaves)), leaves] -= LEAF_SHARE
    hidden_error = (error @ output_weights.T) * (hidden > 0)
    return [inputs.T @ hidden_error, hidden_error.sum(0), hidden.T @ error, error.sum(0)]


class Learner:
    """Parameters, ordered as `gradients` takes them, that will be stepped `total_steps` times."""

    def __init__(self, inputs: int, hidden: int, classes: Classes, total_steps: int, random: np.random.Generator):
        self.classes, self.random = classes, random
        self.parameters = [
            random.standard_normal((inputs, hidden), np.float32) * (0.5 / inputs) ** 0.5,
            np.zeros(hidden, np.float32),
            np.zeros((hidden, len(classes.priors)), np.float32),
            np.log(classes.priors),
        ]
        decays = [WEIGHT_DECAY * (each.ndim == 2) for each in self.parameters]
        self.optimizer = Adam(self.parameters, decays, total_steps, LEARNING_RATE, WARM_UP, floor=1e-6)

    def step(self, inputs: np.ndarray, leaves: np.ndarray) -> None:
        self.optimizer.step(gradients(self.parameters, inputs, leaves, self.classes))
