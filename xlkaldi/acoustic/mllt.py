"""MLLT: the rotation of the features under which diagonal Gaussians fit best."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.linear_transforms import RowStatistics, best_transforms
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.features.speech import Shard, Speech

SWEEPS = 20


def estimate_mllt(model: AcousticModel, speech: Speech, alignments: Sequence[Alignment]) -> np.ndarray:
    return best_transforms([reduce(add, speech.map(_statistics, alignments, model=model))], SWEEPS)[0]


def refit_mllt(model: AcousticModel, speech: Speech, alignments: Sequence[Alignment]) -> tuple[AcousticModel, Speech]:
    rotation = estimate_mllt(model, speech, alignments)
    mixtures = replace(model.mixtures, means=model.mixtures.means @ rotation.T)
    return replace(model, space=model.space.followed_by(rotation), mixtures=mixtures), speech.rotated(rotation)


def _statistics(shard: Shard, alignment: Alignment, model: AcousticModel) -> RowStatistics:
    spoken, mixtures = model.inventory.is_speech[alignment.units], model.mixtures
    frames = shard.frames()[spoken]
    shares = mixtures.posteriors(frames, alignment.leaves(model.tree)[spoken]).tocoo()
    residuals = frames[shares.row] - mixtures.means.astype(np.float32)[shares.col]
    precisions = shares.data[:, None] / mixtures.variances.astype(np.float32)[shares.col]
    return RowStatistics.of_vectors(len(frames), residuals, precisions, np.zeros_like(precisions))
