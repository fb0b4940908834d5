"""The Adam optimiser, for small networks in numpy."""

from collections.abc import Sequence

import numpy as np

_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.99


class Adam:
    """The rate rises to `rate` over the share `warm_up` of `total_steps`, and falls to zero.

    `decays` has each weight array's decay. `floor` damps the steps of weights whose gradients are tiny.
    """

    def __init__(
        self,
        weights: Sequence[np.ndarray],
        decays: Sequence[float],
        total_steps: int,
        rate: float,
        warm_up: float,
        floor: float,
    ) -> None:
        self.steps, self.total_steps, self._rate, self._warm_up, self._floor = 0, total_steps, rate, warm_up, floor
        self._state = [
            (each, decay, np.zeros_like(each), np.zeros_like(each)) for each, decay in zip(weights, decays, strict=True)
        ]

    def step(self, gradients: Sequence[np.ndarray]) -> None:
        """Move the weights in place. `gradients` are used up, since new arrays would cost as much as they did."""
        progress = (self.steps + 0.5) / self.total_steps
        rate = self._rate * min(progress / self._warm_up, (1 - progress) / (1 - self._warm_up))
        self.steps += 1
        sums_scale, squares_scale = ((1 - kept) / (1 - kept**self.steps) for kept in (_MOMENTUM, _SQUARE_MOMENTUM))
        for (weight, decay, sums, squares), work in zip(self._state, gradients, strict=True):
            work += 1e-12  # keeps the sums clear of denormal numbers, which are slow
            sums *= _MOMENTUM
            sums += work
            squares *= _SQUARE_MOMENTUM
            squares += np.square(work, out=work)
            np.sqrt(squares, out=work)
            work += self._floor
            np.divide(sums, work, out=work)
            work *= rate * sums_scale / squares_scale**0.5
            weight *= 1 - rate * decay
            weight -= work
