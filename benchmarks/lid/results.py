"""Fused and calibrated answers, pooled over the folds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.lid.conditions import SINGLE
from benchmarks.lid.folds import Fold
from benchmarks.lid.scores import Scores
from xlkaldi.lid.backend import Fusion
from xlkaldi.lid.identifier import SystemScores
from xlkaldi.lid.system import HeldOut, shared_scores
from xlkaldi.lid.training import fit_fusion
from xlkaldi.runtime.errors import InputError

REPLICATES = 200

Measure = Callable[[np.ndarray, np.ndarray], float]


class Result(NamedTuple):
    """A row for each clip. Clips with one of the `voices` may share a speaker."""

    log_probabilities: np.ndarray
    labels: np.ndarray
    ids: np.ndarray
    voices: np.ndarray
    lengths: np.ndarray

    def percent(self, measure: Measure, rows: np.ndarray | slice = slice(None)) -> float:
        return 100 * measure(self.log_probabilities[rows], self.labels[rows])

    def interval(self, of_rows: Callable[[np.ndarray], float]) -> tuple[float, float]:
        """The 95% bootstrap interval. Whole voices are resampled, since one speaker's clips fail together."""
        groups = [np.flatnonzero(self.voices == voice) for voice in np.unique(self.voices)]
        draws = np.random.default_rng(0).integers(len(groups), size=(REPLICATES, len(groups)))
        low, high = np.percentile([of_rows(np.concatenate([groups[n] for n in draw])) for draw in draws], [2.5, 97.5])
        return float(low), float(high)


def fused(
    systems: Sequence[str], folds: Sequence[Fold], conditions: Sequence[str], scores: Scores
) -> dict[str, Result]:
    """By condition, less any that has no clips. A single system is calibrated in the same way."""
    parts: dict[str, list[Result]] = {condition: [] for condition in conditions}
    for fold in folds:
        fusion = _fitted(systems, fold, scores)
        for condition in conditions:
            first, *_ = tested = [scores.tested(system, fold, condition) for system in systems]
            logs = fusion.log_probabilities([each["scores"] for each in tested], first["seconds"])
            # Joined clips mix all the speakers that a language has in a fold.
            speakers = first["speakers"] if condition == SINGLE else [fold.group] * len(logs)
            voices = np.array([f"{label} {each}" for label, each in zip(first["labels"], speakers, strict=True)], str)
            parts[condition].append(Result(logs, first["labels"], first["ids"], voices, first["lengths"]))
    pooled = {condition: Result(*map(np.concatenate, zip(*each, strict=True))) for condition, each in parts.items()}
    return {condition: result for condition, result in pooled.items() if len(result.labels)}


def _fitted(systems: Sequence[str], fold: Fold, scores: Scores) -> Fusion:
    """On held-out training speakers, as `xlkaldi lid train` does."""
    first, *_ = stored = [scores.held_out(system, fold) for system in systems]
    if not all(np.array_equal(each[key], first[key]) for each in stored for key in ("seconds", "folds")):
        raise InputError(scores.work / "scores", "the systems heard different pieces", "Delete the older ones' folders")
    shared, numbers = shared_scores([HeldOut(each["scores"], each["numbers"]) for each in stored])
    labels, folds, speakers, seconds = (first[key][numbers] for key in ("labels", "folds", "speakers", "seconds"))
    return fit_fusion(SystemScores(shared, np.zeros((len(numbers), 1)), seconds), labels, folds, speakers)
