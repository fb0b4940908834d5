"""Two LSTMs side by side, one for each direction. Arrays are (time, side, word, unit), in the order of reading."""

from typing import NamedTuple

import numpy as np


class Step(NamedTuple):
    gates: np.ndarray  # input, forget and output gates, then the new content
    squashed: np.ndarray
    cell: np.ndarray
    hidden: np.ndarray


def step(drive: np.ndarray, cell: np.ndarray) -> Step:
    """One step from `drive`, the summed input to the gates."""
    # One tanh serves all four: scaled, it is a sigmoid. Each gate is made contiguous, which numpy needs for speed.
    gates = np.tanh(_by_gate(drive), order="C")
    gates[:3] *= 0.5
    gates[:3] += 0.5
    cell = gates[1] * cell + gates[0] * gates[3]
    squashed = np.tanh(cell)
    return Step(gates, squashed, cell, gates[2] * squashed)


def _by_gate(drive: np.ndarray) -> np.ndarray:
    lead = drive.ndim - 1
    return drive.reshape(*drive.shape[:-1], 4, -1).transpose(lead, *range(lead), lead + 1)


def forward(drives: np.ndarray, recurrent: np.ndarray) -> tuple[np.ndarray, list[Step]]:
    """The hidden states, and the steps that `backward` needs."""
    steps = [step(drives[0], np.zeros((), drives.dtype))]
    for drive in drives[1:]:
        steps.append(step(drive + steps[-1].hidden @ recurrent, steps[-1].cell))
    return np.stack([each.hidden for each in steps]), steps


def backward(errors: np.ndarray, steps: list[Step], recurrent: np.ndarray) -> np.ndarray:
    """The gradient of the drives, from that of the hidden states."""
    length, sides, words, units = errors.shape
    drives = np.empty((sides, length, words, 4 * units), errors.dtype).swapaxes(0, 1)  # each side in one piece
    transposed = np.ascontiguousarray(recurrent.transpose(0, 2, 1))
    cell = np.zeros_like(errors[0])
    for time in reversed(range(len(steps))):
        gates, squashed, _, _ = steps[time]
        hidden = errors[time] + drives[time + 1] @ transposed if time + 1 < len(steps) else errors[time]
        cell += hidden * gates[2] * (1 - squashed * squashed)
        slopes = 1 - gates
        slopes[:3] *= gates[:3]
        slopes[0] *= gates[3]
        slopes[1] *= steps[time - 1].cell if time else 0
        slopes[:2] *= 2 * cell
        slopes[2] *= 2 * hidden * squashed
        slopes[3] *= (1 + gates[3]) * gates[0] * cell
        _by_gate(drives[time])[...] = slopes
        cell *= gates[1]
    return drives
