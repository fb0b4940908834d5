"""A network in training: its gradient, and Adam's steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# The shares of the loss for a frame's leaf, for its phone state, and for the leaves' priors (label smoothing).
LEAF_SHARE, STATE_SHARE, PRIOR_SHARE = 0.4, 0.5, 0.1
LEARNING_RATE, WARM_UP, WEIGHT_DECAY = 3e-3, 0.1, 0.1
MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.99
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
        self.classes, self.total_steps, self.random, self.steps = classes, total_steps, random, 0
        self.parameters = [
            random.standard_normal((inputs, hidden), np.float32) * (0.5 / inputs) ** 0.5,
            np.zeros(hidden, np.float32),
            np.zeros((hidden, len(classes.priors)), np.float32),
            np.log(classes.priors),
        ]
        self._sums = [np.zeros_like(each) for each in self.parameters]
        self._squares = [np.zeros_like(each) for each in self.parameters]

    def step(self, inputs: np.ndarray, leaves: np.ndarray) -> None:
        progress = (self.steps + 0.5) / self.total_steps
        rate = LEARNING_RATE * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
        self.steps += 1
        correction = (1 - SQUARE_MOMENTUM**self.steps) ** 0.5 / (1 - MOMENTUM**self.steps)
        found = gradients(self.parameters, inputs, leaves, self.classes)
        for parameter, work, sums, squares in zip(self.parameters, found, self._sums, self._squares, strict=True):
            # In place, because new arrays would cost as much as the gradient.
            sums *= MOMENTUM
            sums += work
            squares *= SQUARE_MOMENTUM
            squares += np.square(work, out=work)
            np.sqrt(squares, out=work)
            work += 1e-6
            np.divide(sums, work, out=work)
            work *= rate * correction
            if parameter.ndim == 2:
                parameter *= 1 - rate * WEIGHT_DECAY
            parameter -= work
