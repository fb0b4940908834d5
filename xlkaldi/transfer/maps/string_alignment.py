"""Counting confusions between strings in two alphabets, with no times."""

from collections.abc import Sequence

import numpy as np

ROUNDS = 4
GAP_COST = 0.5


def count_string_confusions(pairs: Sequence[tuple[np.ndarray, np.ndarray]], shape: tuple[int, int]) -> np.ndarray:
    """No symbols are known to match, so alignments and substitution costs are estimated in turn."""
    counts = np.zeros(shape)
    for reference, hypothesis in pairs:
        if len(reference) and len(hypothesis):
            places = [(np.arange(len(string)) + 0.5) / len(string) for string in (reference, hypothesis)]
            nearness = np.exp(-np.abs(places[0][:, None] - places[1]) * len(reference) / 2)
            np.add.at(counts, (reference[:, None], hypothesis), nearness / nearness.sum(1, keepdims=True))
    for _ in range(ROUNDS):
        by_chance = np.outer(counts.sum(1), counts.sum(0)) / max(counts.sum(), 1)
        costs, counts = -np.log((counts + 0.5) / (by_chance + 0.5)), np.zeros(shape)
        for reference, hypothesis in pairs:
            rows, columns = best_matches(costs[np.ix_(reference, hypothesis)], GAP_COST)
            np.add.at(counts, (reference[rows], hypothesis[columns]), 1)
    return counts


def best_matches(costs: np.ndarray, gap_cost: float) -> tuple[list[int], list[int]]:
    """The rows and columns paired by the cheapest monotonic alignment."""
    gains = 2 * gap_cost - costs
    totals = np.zeros((len(costs) + 1, costs.shape[1] + 1))
    for above, row, gain in zip(totals, totals[1:], gains, strict=False):
        np.maximum.accumulate(np.maximum(above[1:], above[:-1] + gain), out=row[1:])
    (i, j), rows, columns = costs.shape, [], []
    while i and j:
        if totals[i, j] == totals[i - 1, j]:
            i -= 1
        elif totals[i, j] == totals[i, j - 1]:
            j -= 1
        else:
            rows.append(i := i - 1)
            columns.append(j := j - 1)
    return rows[::-1], columns[::-1]
