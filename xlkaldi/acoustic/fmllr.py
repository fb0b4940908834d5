"""fMLLR: an affine transform of each speaker's features towards the model."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from xlkaldi.acoustic.aligner import align
from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.linear_transforms import RowStatistics, best_transforms
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.lang.lang import Lang

PRIOR_FRAMES = 200.0
SWEEPS = 10
BATCH_SPEAKERS = 16

Transforms = dict[str, np.ndarray]


def estimate_fmllr(
    model: AcousticModel, speech: Speech, alignments: Sequence[Alignment], prior_frames: float | None = None
) -> Transforms:
    """By speaker. Each also gets `prior_frames` drawn from the model, so a brief speaker stays near the identity."""
    prior = _prior(model, PRIOR_FRAMES if prior_frames is None else prior_frames)
    shard_counts = Counter(speaker for shard in speech.shards for speaker in set(shard.speakers))
    spread = frozenset(speaker for speaker, count in shard_counts.items() if count > 1)
    transforms, pending = Transforms(), dict[str, RowStatistics]()
    for solved, parts in speech.map(_estimate, alignments, model=model, prior=prior, spread=spread):
        transforms |= solved
        for speaker, part in parts.items():
            pending[speaker] = pending.get(speaker, prior) + part
            shard_counts[speaker] -= 1
        # A speaker's statistics are forty times the size of their transform, so they don't wait for the end.
        finished = [speaker for speaker in pending if not shard_counts[speaker]]
        if len(finished) >= BATCH_SPEAKERS:
            transforms |= _solve({speaker: pending.pop(speaker) for speaker in finished[:BATCH_SPEAKERS]})
    return transforms | _solve(pending)


def refit_fmllr(model: AcousticModel, speech: Speech, alignments: Sequence[Alignment]) -> tuple[AcousticModel, Speech]:
    """The speech with new transforms. Its present ones only decide which Gaussians the frames belong to."""
    return model, speech.with_transforms(estimate_fmllr(model, speech, alignments))


def align_adapting(model: AcousticModel, lang: Lang, speech: Speech) -> tuple[Speech, list[Alignment]]:
    """Align with any model: in two passes, with fMLLR between them, if it is speaker-adaptive."""
    alignments = align(model.first_pass(), lang, speech)
    if model.unadapted is None:
        return speech, alignments
    for _ in range(2):
        _, speech = refit_fmllr(model, speech, alignments)
    return speech, align(model, lang, speech)


def _estimate(
    shard: Shard, alignment: Alignment, model: AcousticModel, prior: RowStatistics, spread: frozenset[str]
) -> tuple[Transforms, dict[str, RowStatistics]]:
    """Transforms of the speakers who are wholly in this shard, and statistics of the others."""
    spoken, mixtures = np.flatnonzero(model.inventory.is_speech[alignment.units]), model.mixtures
    shares = mixtures.posteriors(shard.frames()[spoken], alignment.leaves(model.tree)[spoken])
    precisions = shares @ (1 / mixtures.variances).astype(np.float32)
    pulls = shares @ (mixtures.means / mixtures.variances).astype(np.float32)
    extended = np.pad(shard.frames(adapted=False)[spoken], ((0, 0), (0, 1)), constant_values=1)
    parts = {}
    for speaker, span in shard.speaker_spans.items():
        own = slice(*np.searchsorted(spoken, [span.start, span.stop]))
        parts[speaker] = RowStatistics.of_vectors(own.stop - own.start, extended[own], precisions[own], pulls[own])
    whole = {speaker: prior + part for speaker, part in parts.items() if speaker not in spread}
    return _solve(whole), {speaker: part for speaker, part in parts.items() if speaker in spread}


def _solve(by_speaker: dict[str, RowStatistics]) -> Transforms:
    speakers, transforms = list(by_speaker), Transforms()
    for start in range(0, len(speakers), BATCH_SPEAKERS):
        batch = speakers[start : start + BATCH_SPEAKERS]
        transforms |= zip(batch, best_transforms([by_speaker[speaker] for speaker in batch], SWEEPS), strict=True)
    return transforms


def _prior(model: AcousticModel, frames: float) -> RowStatistics:
    """The expected statistics of speech that the model itself generates."""
    mixtures, table = model.mixtures, model.hmms.table
    occupancy = np.zeros(len(mixtures.sizes))
    spoken = table.leaf[model.inventory.is_speech[table.unit]]
    occupancy[spoken] = model.occupancy[spoken] + 1
    weights = (frames * occupancy / occupancy.sum())[mixtures.leaf_of] * mixtures.weights
    precisions, dimension = weights[:, None] / mixtures.variances, mixtures.means.shape[1]
    extended = np.pad(mixtures.means, ((0, 0), (0, 1)), constant_values=1)
    statistics = RowStatistics.of_vectors(frames, extended, precisions, precisions * mixtures.means)
    statistics.quadratic[:, np.arange(dimension), np.arange(dimension)] += precisions.T @ mixtures.variances
    return statistics
