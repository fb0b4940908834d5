"""What it costs to hear one phone as another."""

from collections.abc import Sequence

import numpy as np

from xlkaldi.phonology import distance
from xlkaldi.runtime.errors import InputError


def checked_costs(phones: Sequence[str], given: np.ndarray | None = None) -> np.ndarray:
    """(spoken, heard), with a zero diagonal and a mean of 1 elsewhere. By default, by phonetic distance."""
    costs = np.array([[distance(a, b) for b in phones] for a in phones] if given is None else given, float)
    if costs.shape != (len(phones), len(phones)) or not (np.isfinite(costs) & (costs >= 0)).all():
        fix = f"Give a row and a column for each of the model's {len(phones)} spoken phones, with no negative cost"
        raise InputError("the costs of confusions", "this matrix doesn't fit the model", fix)
    np.fill_diagonal(costs, 0)
    return costs * (costs.size - len(costs)) / (costs.sum() or 1)
