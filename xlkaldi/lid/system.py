"""What all identification systems share: their input, their interface, their storage and cross-validation."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.corpus import Audio, Utterance
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.transfer.source import Source

T = TypeVar("T")

Arrays = Mapping[str, np.ndarray]

_MIXTURE_FIELDS = ("sizes", "weights", "means", "variances")

FOLDS = 5
RUN_SIZES = 1, 3, 8, 24


@dataclass(frozen=True, eq=False)
class Clips:
    """Short utterances to score, with a cache of the analyses that the systems share.

    Each is analysed alone, so that its scores don't depend on the others or on speaker labels.
    """

    utterances: Sequence[Utterance]
    workspace: Workspace
    _analyses: dict[Hashable, dict[Audio, Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.utterances)

    def subset(self, numbers: Iterable[int]) -> "Clips":
        """It shares the analyses, so training again on other speakers repeats none."""
        return replace(self, utterances=[self.utterances[n] for n in numbers])

    def analysed(self, key: Hashable, analyse: Callable[[Sequence[Audio], Workspace], Iterable[T]]) -> list[T]:
        """A result for each clip. `analyse` gets those that have none yet under `key`."""
        known = self._analyses.setdefault(key, {})
        if new := list(dict.fromkeys(each.audio for each in self.utterances if each.audio not in known)):
            known.update(zip(new, analyse(new, self.workspace), strict=True))
        return [known[each.audio] for each in self.utterances]


class Scorer(Protocol):
    def scores(self, clips: Clips) -> np.ndarray:
        """(clips, languages), finite and higher for a likelier language. They don't grow with a clip's length."""

    def arrays(self) -> Arrays:
        """All that `System.restore` needs, a phone recogniser included. None holds Python objects."""


@dataclass(frozen=True)
class Setup:
    """The settings for training a system. Phone recognisers are made from `source`. None means the default."""

    source: Source | None = None
    features: str | Path | None = None
    layer: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class System:
    """A way to identify languages. `train` takes each clip's language as a number from 0 up. Every number has a clip.

    A `cheap` system trains in moments once its clips are analysed, so it can be cross-validated.
    """

    train: Callable[[Clips, np.ndarray, Setup], Scorer]
    restore: Callable[[Arrays], Scorer]
    cheap: bool = False


def nested(**parts: Arrays) -> Arrays:
    return {f"{prefix}-{name}": array for prefix, arrays in parts.items() for name, array in arrays.items()}


def part(arrays: Arrays, prefix: str) -> Arrays:
    """The inverse of `nested`."""
    return {name.removeprefix(f"{prefix}-"): arrays[name] for name in arrays if name.startswith(f"{prefix}-")}


def mixture_arrays(mixtures: Mixtures) -> Arrays:
    return {name: getattr(mixtures, name) for name in _MIXTURE_FIELDS}


def restore_mixtures(arrays: Arrays) -> Mixtures:
    return Mixtures(*(arrays[name] for name in _MIXTURE_FIELDS))


def digest_of(arrays: Arrays) -> str:
    """Equal models have equal digests, so they share their analyses even after being restored."""
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()


class HeldOut(NamedTuple):
    """`scores` has a row for each of the clips with these `numbers`, which ascend."""

    scores: np.ndarray
    numbers: np.ndarray

    def of(self, numbers: np.ndarray) -> np.ndarray:
        return self.scores[np.searchsorted(self.numbers, numbers)]


def held_out_scores(system: System, clips: Clips, labels: np.ndarray, setup: Setup) -> HeldOut:
    """Cross-validated scores: of all clips if the system is cheap, or else of one fold, the same for all systems."""
    folds = speaker_folds(clips.utterances, labels)
    scores = np.zeros((len(clips), labels.max() + 1))
    for fold in range(folds.max() + 1 if system.cheap else 1):
        training, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        scores[held_out] = system.train(clips.subset(training), labels[training], setup).scores(clips.subset(held_out))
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
