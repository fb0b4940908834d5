"""Speech as shards of frames on disk. All work over speech is a map over these."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from xlkaldi.features.cepstra import Cmvn, ImportedCepstra
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.space import FeatureSpace
from xlkaldi.runtime.arrays import map_array, read_array, write_array
from xlkaldi.runtime.errors import InputError, XlkaldiError
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.folders import is_sealed, seal
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workspace

T = TypeVar("T")

SHARD_SECONDS = 300
FEWEST_SHARDS = 4


@dataclass(frozen=True)
class Item:
    """An utterance on its way into a shard. `load` gives its frames, and which of them are speech."""

    id: str
    speaker: str
    words: tuple[str, ...]
    seconds: float
    load: Callable[[FrontEnd], tuple[np.ndarray, np.ndarray]]
    fingerprint: Callable[[], str] | None = None  # a hash of what `load` reads


@dataclass(frozen=True, eq=False)
class Frames:
    """One utterance as a scorer gets it."""

    transformed: np.ndarray  # in the model's feature space: after splicing, LDA and any fMLLR
    read_front_end: Callable[[], np.ndarray]  # after CMVN alone; these are large, so they are read only if wanted


@dataclass(frozen=True, eq=False)
class Shard:
    """Utterances, grouped by speaker, whose frames lie end to end in one file."""

    path: Path
    ids: tuple[str, ...]
    speakers: tuple[str, ...]
    transcripts: tuple[tuple[str, ...], ...]
    offsets: np.ndarray  # (utterances + 1,)
    active: np.ndarray  # (frames,): loud enough to be speech
    means: Mapping[str, np.ndarray] = field(default_factory=dict)  # by speaker, subtracted on reading
    rotation: np.ndarray | None = None  # (D, D), applied next
    transforms: Mapping[str, np.ndarray] = field(default_factory=dict)  # by speaker, (D, D + 1), applied last
    deviations: Mapping[str, np.ndarray] = field(default_factory=dict)  # by speaker, divided by after `means`
    origin: "Shard | None" = None  # the front-end frames that these were projected from

    @property
    def spans(self) -> list[slice]:
        return [slice(start, end) for start, end in pairwise(self.offsets.tolist())]

    @property
    def speaker_spans(self) -> dict[str, slice]:
        spans, first = {}, 0
        for speaker, run in groupby(self.speakers):
            last = first + len(list(run))
            spans[speaker], first = slice(self.offsets[first], self.offsets[last]), last
        return spans

    def frames(self, adapted: bool = True) -> np.ndarray:
        frames = np.array(map_array(self.path)[: self.offsets[-1]], np.float32)
        for speaker, span in self.speaker_spans.items():
            if speaker in self.means:
                frames[span] -= self.means[speaker]
            if speaker in self.deviations:
                frames[span] /= self.deviations[speaker]
            if self.rotation is not None:
                frames[span] = frames[span] @ self.rotation.T.astype(np.float32)
            if adapted and speaker in self.transforms:
                transform = self.transforms[speaker].astype(np.float32)
                frames[span] = frames[span] @ transform[:, :-1].T + transform[:, -1]
        return frames

    def utterances(self) -> list[np.ndarray]:
        frames = self.frames()
        return [frames[span] for span in self.spans]

    def scorer_inputs(self) -> list[Frames]:
        """Each utterance of a shard that is in a model's feature space."""
        transformed, front_end = self.frames(), cache((self.origin or self).frames)
        return [Frames(transformed[span], partial(lambda own: front_end()[own], span)) for span in self.spans]

    def first(self, count: int) -> "Shard":
        offsets = self.offsets[: count + 1]
        ids, speakers, transcripts = self.ids[:count], self.speakers[:count], self.transcripts[:count]
        active = self.active[: offsets[-1]]
        return replace(self, ids=ids, speakers=speakers, transcripts=transcripts, offsets=offsets, active=active)

    def _own(self, by_speaker: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {speaker: by_speaker[speaker] for speaker in self.speakers if speaker in by_speaker}


@dataclass(frozen=True, eq=False)
class Speech:
    """Shards in one feature space; with no `space`, the front end's frames less each speaker's mean."""

    workspace: Workspace
    front_end: FrontEnd
    items: Sequence[Item]
    shards: tuple[Shard, ...]
    dimension: int
    space: FeatureSpace | None = None
    cmvn_prior: np.ndarray | None = None  # of front-end frames, where brief speakers' means lean on one
    left_out: frozenset[str] = frozenset()  # the utterances that are never aligned, so never trained on
    written_space: FeatureSpace | None = None  # that of the files, before any rotation

    @classmethod
    def gather(
        cls,
        items: Sequence[Item],
        front_end: FrontEnd,
        workspace: Workspace,
        centre: bool = True,
        fewest_shards: int = FEWEST_SHARDS,
        lasting: Path | None = None,
    ) -> "Speech":
        """Write `items` to shards. `centre` subtracts each speaker's mean over speech, so pauses don't shift it.

        An imported front end is normalised as its model's training speech was. In a `lasting` folder, shards that
        an earlier run made of the same audio are used again.
        """
        groups = _deal(sorted(items, key=lambda item: (item.speaker, item.id)), fewest_shards)
        paths = [lasting / f"shard-{n}.npy" if lasting else workspace.new_path(".npy") for n in range(len(groups))]
        write = partial(_write_shard, front_end=front_end, lasting=lasting is not None)
        shards, totals, faults = [], dict[str, np.ndarray](), list[InputError]()
        for shard, sums, errors in workspace.map(write, groups, paths, title="Computing features"):
            shards += [shard] if shard else []
            faults += errors
            for speaker, total in sums.items():
                totals[speaker] = totals.get(speaker, 0) + total
        if 2 * len(faults) > len(items):
            raise faults[0]
        for fault in faults:
            log.warning("Left out %s", fault)
        if isinstance(front_end, ImportedCepstra):
            shards = [_with_cmvn(shard, front_end.cmvn, totals) for shard in shards]
            return cls(workspace, front_end, items, tuple(shards), front_end.dimension)
        means = {speaker: (total[1:] / max(total[0], 1)).astype(np.float32) for speaker, total in totals.items()}
        if centre:
            shards = [replace(shard, means=shard._own(means)) for shard in shards]
        return cls(workspace, front_end, items, tuple(shards), len(next(iter(means.values()))))

    @property
    def active_seconds(self) -> float:
        return sum(int(shard.active.sum()) for shard in self.shards) / self.front_end.frame_rate

    @property
    def transcripts(self) -> dict[str, tuple[str, ...]]:
        """By id."""
        return {key: words for shard in self.shards for key, words in zip(shard.ids, shard.transcripts, strict=True)}

    @property
    def vocabulary(self) -> set[str]:
        return {word for shard in self.shards for words in shard.transcripts for word in words}

    def map(self, function: Callable[..., T], *by_shard: Iterable[Any], title: str = "", **shared: Any) -> Iterator[T]:
        """`function(shard, *by_shard, **shared)` for each shard, in order."""
        return self.workspace.map(partial(function, **shared), self.shards, *by_shard, title=title)

    def through(self, front_end: FrontEnd) -> "Speech":
        """The same utterances in any front end."""
        return self if front_end == self.front_end else Speech.gather(self.items, front_end, self.workspace)

    def sampled(self, seconds: float) -> "Speech":
        """Evenly spaced shards that hold at least about `seconds` of speech."""
        step = int(self.active_seconds // seconds)
        if step < 2:
            return self
        kept = {key for shard in self.shards[::step] for key in shard.ids}
        return replace(self, items=[item for item in self.items if item.id in kept], shards=self.shards[::step])

    def openings(self, seconds: float) -> "Speech":
        """The first utterances of each shard, about `seconds` long in all."""
        frames = seconds * self.front_end.frame_rate / len(self.shards)
        shards = (shard.first(int(np.searchsorted(shard.offsets[:-1], frames))) for shard in self.shards)
        return replace(self, shards=tuple(shards))

    def in_space(self, space: FeatureSpace) -> "Speech":
        """These front-end frames in `space`."""
        if space.front_end != self.front_end:
            raise XlkaldiError(f"The speech has {self.front_end} features and the model needs {space.front_end}.")
        assert self.space is None
        paths = [self.workspace.new_path(".npy") for _ in self.shards]
        dimension = 3 * self.dimension if space.projection is None else len(space.projection)
        shards = tuple(self.map(_project, paths, space=space))
        return replace(self, shards=shards, dimension=dimension, space=space, written_space=space)

    def with_transforms(self, by_speaker: Mapping[str, np.ndarray]) -> "Speech":
        return replace(self, shards=tuple(replace(shard, transforms=shard._own(by_speaker)) for shard in self.shards))

    def rotated(self, matrix: np.ndarray) -> "Speech":
        """In the space that `matrix` leads to from this one."""
        assert self.space is not None
        earlier = self.shards[0].rotation
        rotation = matrix if earlier is None else matrix @ earlier
        shards = tuple(replace(shard, rotation=rotation) for shard in self.shards)
        return replace(self, shards=shards, space=self.space.followed_by(matrix))


def _deal(items: Sequence[Item], fewest: int) -> list[list[Item]]:
    """Runs of about equal length. They don't depend on the workers, so neither do the results."""
    seconds = np.array([item.seconds for item in items]) + 1e-3
    count = fewest * math.ceil(seconds.sum() / SHARD_SECONDS / fewest)
    shard_of = ((np.cumsum(seconds) - seconds / 2) / seconds.sum() * count).astype(int)
    return [[item for _, item in run] for _, run in groupby(zip(shard_of, items, strict=True), lambda pair: pair[0])]


def _write_shard(
    wanted: Sequence[Item], path: Path, front_end: FrontEnd, lasting: bool
) -> tuple[Shard | None, dict[str, np.ndarray], list[InputError]]:
    """Also gives the count and sums that normalise each speaker, and why any items are missing."""
    key, faults = _identity(wanted, front_end) if lasting else None, []
    if key and is_sealed(path, key):
        with path.open("rb") as file:
            frames, offsets, active, numbers = (read_array(file) for _ in range(4))
    else:
        loaded = []
        for number, item in enumerate(wanted):
            try:
                loaded.append((number, *item.load(front_end)))
            except InputError as fault:
                faults.append(fault)
        if not loaded:
            return None, {}, faults
        found, utterances, activity = zip(*loaded, strict=True)
        frames, active = np.concatenate(utterances), np.concatenate(activity)
        offsets, numbers = np.cumsum([0, *map(len, utterances)]), np.array(found)
        _save(path, frames, offsets, active, numbers)
        if key and not faults:
            seal(path, key)
    items = [wanted[number] for number in numbers]
    shard = Shard(
        path,
        tuple(item.id for item in items),
        tuple(item.speaker for item in items),
        tuple(item.words for item in items),
        offsets,
        active,
    )
    if isinstance(front_end, ImportedCepstra):
        return shard, {speaker: Cmvn.statistics(frames[span]) for speaker, span in shard.speaker_spans.items()}, faults
    spoken = {speaker: frames[span][active[span]] for speaker, span in shard.speaker_spans.items()}
    return shard, {speaker: np.r_[len(part), part.sum(0, np.float64)] for speaker, part in spoken.items()}, faults


def _identity(items: Sequence[Item], front_end: FrontEnd) -> str | None:
    """A hash of all that the items' frames depend on, if that is known."""
    try:
        prints = [item.fingerprint and item.fingerprint() for item in items]
    except InputError:
        return None
    return hashlib.sha256(repr((front_end.settings(), prints)).encode()).hexdigest() if all(prints) else None


def _save(path: Path, *arrays: np.ndarray) -> None:
    """All at once, since a task that runs twice must not disturb a reader."""
    with atomic_file(path, durable=False) as partial_path, partial_path.open("wb") as file:
        for array in arrays:
            write_array(file, array)


def _with_cmvn(shard: Shard, cmvn: Cmvn, statistics: Mapping[str, np.ndarray]) -> Shard:
    means, deviations = {}, {}
    for speaker in shard.speaker_spans:
        means[speaker], deviations[speaker] = cmvn.mean_and_deviation(statistics[speaker])
    return replace(shard, means=means, deviations=deviations)


def _project(shard: Shard, path: Path, space: FeatureSpace) -> Shard:
    _save(path, np.concatenate([space.apply(frames) for frames in shard.utterances()]))
    return replace(shard, path=path, means={}, deviations={}, origin=shard)
