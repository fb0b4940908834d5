"""The best paths through many short left-to-right HMMs at once."""

import numpy as np


def best_states(likelihoods: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A state for each row of `likelihoods` (frames, states), which holds segments of `lengths` end to end.

    A path starts in the first state and steps on by one at most, at no cost. It ends in the last that it can reach.
    """
    order = np.argsort(-lengths, kind="stable")
    starts, states = (np.cumsum(lengths) - lengths)[order], likelihoods.shape[1]
    running = np.searchsorted(-lengths[order], -np.arange(lengths.max(initial=0)))
    scores = np.full((states, len(lengths)), -np.inf, np.float32)
    scores[0] = 0
    steps = []
    for time, count in enumerate(running):
        now, stepped = scores[:, :count], np.zeros((states, count), bool)
        if time:
            stepped[1:] = now[:-1] > now[1:]
            now[1:] = np.maximum(now[:-1], now[1:])
        now += likelihoods[starts[:count] + time].T
        steps.append(stepped)
    path, state = np.empty(len(likelihoods), int), np.minimum(lengths[order], states) - 1
    for time, count in reversed(list(enumerate(running))):
        path[starts[:count] + time] = state[:count]
        state[:count] -= steps[time][state[:count], np.arange(count)]
    return path
