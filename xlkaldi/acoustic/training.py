"""The one training loop: accumulate and update, realigning and refitting transforms on a schedule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlkaldi.acoustic.aligner import align
from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.estimation import accumulate
from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.statistics import Moments
from xlkaldi.features.speech import Speech
from xlkaldi.lang.lang import Lang
from xlkaldi.runtime.progress import track

Update = Callable[[Mixtures, Moments, float], Mixtures]  # the last argument runs up to 1 over the iterations
Gather = Callable[[AcousticModel, Speech, Sequence[Alignment]], Moments]
Refit = Callable[[AcousticModel, Speech, Sequence[Alignment]], tuple[AcousticModel, Speech]]


@dataclass(frozen=True, eq=False)
class Trained:
    """A model, with its training speech as the model sees it and that speech's alignments."""

    model: AcousticModel
    speech: Speech
    alignments: Sequence[Alignment]


@dataclass(frozen=True)
class Schedule:
    """As Kaldi's `num_iters`, `realign_iters` and `fmllr_iters`. Iterations count from 1, so 0 is before the first."""

    iterations: int
    realign_after: tuple[int, ...] = ()
    transform_after: tuple[int, ...] = ()


def iterate(
    start: Trained,
    lang: Lang,
    schedule: Schedule,
    update: Update,
    title: str,
    refit: Refit | None = None,
    gather: Gather = accumulate,
    transition_prior: float = 0,
) -> Trained:
    """Each iteration accumulates statistics and updates the Gaussians. `refit` estimates MLLT or fMLLR.

    `gather` gives the statistics for `update`: by default, those of the aligned speech. The transitions are
    estimated last, with their present values worth `transition_prior` frames.
    """
    model, speech, alignments = start.model, start.speech, start.alignments
    for done in track(range(schedule.iterations + 1), title, schedule.iterations + 1):
        if done:
            moments = gather(model, speech, alignments)
            mixtures = update(model.mixtures, moments, done / schedule.iterations)
            model = replace(model, mixtures=mixtures, occupancy=model.mixtures.sum_by_leaf(moments.occupancy))
        if done in schedule.realign_after:
            alignments = align(model, lang, speech)
        if done in schedule.transform_after and refit:
            model, speech = refit(model, speech, alignments)
    paths = (alignment.to_transitions(model.tree, model.hmms) for alignment in alignments)
    counts = np.zeros(len(model.hmms.table.leaf), int)
    for path in paths:
        counts += np.bincount(path, minlength=len(counts))
    return Trained(replace(model, hmms=model.hmms.reestimated(counts, transition_prior)), speech, alignments)
