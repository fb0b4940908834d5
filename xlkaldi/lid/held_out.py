"""Scores of speakers whom the scoring model never heard."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xlkaldi.corpus import Utterance
from xlkaldi.lid.clips import Clips
from xlkaldi.lid.system import Setup, System

FOLDS = 5
RUN_SIZES = 1, 3, 8, 24


class HeldOut(NamedTuple):
    """`scores` has a row for each of the clips with these `numbers`, which ascend."""

    scores: np.ndarray
    numbers: np.ndarray

    def of(self, numbers: np.ndarray) -> np.ndarray:
        return self.scores[np.searchsorted(self.numbers, numbers)]


def held_out_scores(system: System, clips: Clips, labels: np.ndarray, setup: Setup) -> HeldOut:
    """Of all clips if the system is cheap. If not, of a share that is the same for all systems."""
    folds = speaker_folds(clips.utterances, labels)
    scores = np.zeros((len(clips), labels.max() + 1))
    for fold in range(folds.max() + 1 if system.cheap else 1):
        heard, unheard = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        scores[unheard] = system.train(clips.subset(heard), labels[heard], setup).scores(clips.subset(unheard))
    numbers = np.flatnonzero(folds >= 0 if system.cheap else folds == 0)
    return HeldOut(scores[numbers], numbers)


def shared_scores(held_out: Sequence[HeldOut]) -> tuple[list[np.ndarray], np.ndarray]:
    """Each system's scores of the clips that all have held out, and those clips' numbers."""
    numbers = min((each.numbers for each in held_out), key=len)
    return [each.of(numbers) for each in held_out], numbers


def speaker_folds(utterances: Sequence[Utterance], labels: np.ndarray) -> np.ndarray:
    """A fold for each clip. Fold 0 has the smallest share of each language; a language's only clip gets -1."""
    folds = np.full(len(utterances), -1)
    for label in np.unique(labels):
        if len(numbers := np.flatnonzero(labels == label)) > 1:
            folds[numbers] = _balanced(_parts([utterances[n] for n in numbers.tolist()]))
    return folds


def _parts(utterances: Sequence[Utterance]) -> Sequence[Hashable]:
    """Speakers; or one speaker's recordings; or runs of one recording's clips."""
    for parts in (
        [each.speaker for each in utterances],
        [(each.audio.path, each.audio.command) for each in utterances],
    ):
        if len(set(parts)) > 1:
            return parts
    return [n * FOLDS // len(utterances) for n in range(len(utterances))]


def _balanced(parts: Sequence[Hashable]) -> np.ndarray:
    counts = Counter(parts)
    totals, fold_of = np.zeros(min(FOLDS, len(counts))), {}
    for part, count in counts.most_common():
        fold_of[part] = fold = totals.argmin()
        totals[fold] += count
    return totals.argsort(kind="stable").argsort()[[fold_of[part] for part in parts]]


def longer_clips(voices: Sequence[Hashable]) -> list[np.ndarray]:
    """Groups of clips' numbers: each alone, and runs of one voice, which show how far length helps."""
    numbers = defaultdict(list)
    for number, voice in enumerate(voices):
        numbers[voice].append(number)
    groups = list(np.arange(len(voices))[:, None])
    for shorter, size in pairwise(RUN_SIZES):
        for own in numbers.values():
            groups += [run for run in np.array_split(own, math.ceil(len(own) / size)) if len(run) > shorter]
    return groups


def group_means(rows: np.ndarray, seconds: np.ndarray, groups: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([np.average(rows[group], axis=0, weights=seconds[group]) for group in groups])
