"""Work over clips, a few minutes of them at a time."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from xlkaldi.corpus import Audio
from xlkaldi.lid.clips import Clips
from xlkaldi.runtime.workspace import Workspace

T = TypeVar("T")
R = TypeVar("R")

BATCH_FRAMES = 40_000


def batches(items: Sequence[T], frames: Iterable[int]) -> list[Sequence[T]]:
    """Runs of `items` that don't depend on the workers."""
    numbers = np.cumsum(list(frames)) // BATCH_FRAMES
    return [items[start:end] for start, end in pairwise([*np.flatnonzero(np.diff(numbers, prepend=-1)), len(items)])]


def analysed_further(
    clips: Clips,
    key: Hashable,
    earlier: Sequence[T],
    analyse: Callable[[Sequence[T]], list[R]],
    size: Callable[[T], int],
) -> list[R]:
    """As `Clips.analysed`, from an `earlier` analysis of each clip, whose `size` is in frames."""
    by_audio = {each.audio: item for each, item in zip(clips.utterances, earlier, strict=True)}

    def in_batches(audios: Sequence[Audio], workspace: Workspace) -> Iterable[R]:
        items = [by_audio[audio] for audio in audios]
        return chain.from_iterable(workspace.map(analyse, batches(items, map(size, items))))

    return clips.analysed(key, in_batches)


def once_for(clips: Clips, key: Hashable, make: Callable[[], R]) -> R:
    """What `make` gives for all these clips together. It is kept as an analysis of the first."""
    return clips.subset([0]).analysed((key, *clips.utterances), lambda *_: [make()])[0]
