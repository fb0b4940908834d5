"""A source's evidence on a target's tree: the steps of TS-CTM, PDTS and pooling that come before adaptation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from xlkaldi.acoustic.gmm.estimation import accumulate, joined, merged
from xlkaldi.acoustic.gmm.statistics import EventStatistics, Moments
from xlkaldi.acoustic.gmm.training import (
    Schedule,
    Trained,
    TrainingSettings,
    growing,
    iterate,
    single_gaussian_model,
    with_first_pass,
)
from xlkaldi.acoustic.gmm.transforms import refit_fmllr
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.hmm.tree import Tree
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.features.speech import Speech
from xlkaldi.transfer.borrowed_speech import BorrowedSpeech

GROWTH_SCHEDULE = Schedule(8)
POOR_LEAF_SECONDS = 1
UNHEARD_SHARE = 0.1  # of a merged leaf, for the source's leaves that none of its heard contexts leads to
SOURCE_WORTH_SECONDS = 300  # of target speech, however much the source has
SCHEDULE = Schedule(8, realign_after=(4, 7), transform_after=(5,))


def trained_on(
    tree: Tree, speech: Speech, labels: Sequence[Alignment], lang: Lang, settings: TrainingSettings
) -> AcousticModel:
    """Mixtures for the leaves of `tree`, as large as `speech` can train. `occupancy` tells each leaf's frames."""
    start = single_gaussian_model(tree, EventStatistics.collect(speech, labels), lang.inventory, speech, settings)
    update = growing(TrainingSettings.for_speech(speech, compact=True).gaussians, settings)
    return iterate(Trained(start, speech, labels), lang, GROWTH_SCHEDULE, update, "Training leaves").model


def poor_pdfs(model: AcousticModel) -> np.ndarray:
    """For each leaf, whether it had too few frames to be trusted."""
    return model.occupancy < POOR_LEAF_SECONDS * model.space.front_end.frame_rate


def with_pdfs_of(model: AcousticModel, other: AcousticModel, chosen: np.ndarray) -> AcousticModel:
    """`model`, with the events of the leaves that are `chosen` tied and modelled as in `other`."""
    tree, origins = model.tree.refined_by(other.tree, chosen, model.inventory.state_counts)
    rows = np.where(origins[:, 1] < 0, origins[:, 0], model.tree.pdf_count + origins[:, 1])
    mixtures, occupancy = joined(model.mixtures, other.mixtures), np.concatenate([model.occupancy, other.occupancy])
    return AcousticModel.assemble(model.space, model.inventory, tree, mixtures.of_pdfs(rows), occupancy[rows])


def copied_onto(tree: Tree, model: AcousticModel) -> AcousticModel:
    """`tree` is that of `model` grown further, and each new leaf starts as a copy of its parent."""
    tree, pairs = _overlap(tree, model)
    mixtures, unadapted = (each and each.of_pdfs(pairs[:, 1]) for each in (model.mixtures, model.unadapted))
    assert mixtures
    return AcousticModel.assemble(model.space, model.inventory, tree, mixtures, model.occupancy[pairs[:, 1]], unadapted)


def merged_onto(
    tree: Tree,
    model: AcousticModel,
    event_counts: tuple[np.ndarray, np.ndarray] | None = None,
    most_gaussians: int = 12,
) -> AcousticModel:
    """Each leaf of `tree` merges the leaves of `model` that share events with it, by their occupancy.

    `event_counts` gives some events and the frames of each, which then count far more than the model's own occupancy.
    """
    events, frames = event_counts or (np.zeros((0, 4), int), np.zeros(0))
    shape, (_, pairs) = (tree.pdf_count, model.tree.pdf_count), _overlap(tree, model)
    counted = sparse.csr_array((frames, (tree.pdfs_of(events), model.tree.pdfs_of(events))), shape)
    possible = sparse.csr_array((model.occupancy[pairs[:, 1]] + 1.0, tuple(pairs.T)), shape)
    shares = counted + possible * ((UNHEARD_SHARE * counted.sum(1) + 1) / possible.sum(1))[:, None]
    mixtures = merged(model.mixtures, sparse.csr_array(shares), most_gaussians)
    return AcousticModel.assemble(
        model.space, model.inventory, tree, mixtures, (counted if event_counts else possible).sum(1)
    )


def _overlap(tree: Tree, model: AcousticModel) -> tuple[Tree, np.ndarray]:
    return tree.refined_by(model.tree, np.ones(tree.pdf_count, bool), model.inventory.state_counts)


def pooled(start: Trained, borrowed: BorrowedSpeech, lang: Lang, settings: TrainingSettings) -> Trained:
    """Grow the mixtures of `start` on its own speech and on `borrowed`, whose frames each count for less."""
    seconds = borrowed.speech.active_seconds
    weight, own = min(SOURCE_WORTH_SECONDS / seconds, 1), start.speech.active_seconds
    gaussians = round(settings.gaussians * (1 + weight * seconds / own) ** 0.75)

    def of_source(model: AcousticModel) -> Moments:
        return Moments(weight * accumulate(model, borrowed.speech, borrowed.labels).rows)

    def of_both(model: AcousticModel, speech: Speech, alignments: Sequence[Alignment]) -> Moments:
        return accumulate(model, speech, alignments) + of_source(model)

    refit = refit_fmllr if start.model.unadapted else None
    start = replace(start, model=start.model.first_pass())
    trained = iterate(start, lang, SCHEDULE, growing(gaussians, settings), "Pooling", refit, of_both)
    return with_first_pass(trained, settings, of_source(trained.model)) if refit else trained
