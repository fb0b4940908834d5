"""Growing a model to the sizes that the settings give."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from xlkaldi.acoustic.estimation import accumulate, maximum_likelihood, single_gaussians, split_gaussians
from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.questions import Questions, all_questions
from xlkaldi.acoustic.settings import TrainingSettings
from xlkaldi.acoustic.statistics import EventStatistics, Moments
from xlkaldi.acoustic.training import Trained, Update
from xlkaldi.acoustic.tree import Tree
from xlkaldi.acoustic.tree_builder import grow_tree
from xlkaldi.features.speech import Speech
from xlkaldi.lang.inventory import Inventory

GROWTH_ENDS_AT = 0.7  # the share of a stage's updates after which its mixtures have their full size

Asking = Callable[[Inventory, EventStatistics], Questions]


def grown(
    tree: Tree,
    statistics: EventStatistics,
    inventory: Inventory,
    settings: TrainingSettings,
    questions: Asking = all_questions,
) -> Tree:
    """`tree` with its spoken leaves split, up to `settings.leaves`."""
    if settings.leaves <= tree.leaf_count:
        return tree
    return grow_tree(
        tree,
        statistics,
        questions(inventory, statistics),
        max_leaves=settings.leaves,
        min_occupancy=settings.min_occupancy,
        variance_smoothing=settings.variance_smoothing,
        fixed_units=inventory.nonspeech,
    )


def single_gaussian_model(
    tree: Tree, statistics: EventStatistics, inventory: Inventory, speech: Speech, settings: TrainingSettings
) -> AcousticModel:
    """`statistics` are those of `speech`."""
    assert speech.space
    by_leaf = statistics.moments.grouped(tree.leaves_of(statistics.events), tree.leaf_count)
    mixtures = single_gaussians(by_leaf, settings.variance_smoothing)
    return AcousticModel.assemble(speech.space, inventory, tree, mixtures, by_leaf.occupancy)


def growing(gaussians: int, settings: TrainingSettings) -> Update:
    """Maximum likelihood, with splits that lead to `gaussians` in all."""
    random = np.random.default_rng(settings.seed)

    def update(mixtures: Mixtures, moments: Moments, progress: float) -> Mixtures:
        occupancy, leaves = mixtures.sum_by_leaf(moments.occupancy), len(mixtures.sizes)
        mixtures = maximum_likelihood(mixtures, moments, settings.variance_smoothing)
        if progress > GROWTH_ENDS_AT + 0.15:
            return mixtures
        total = leaves + round((gaussians - leaves) * min(progress / GROWTH_ENDS_AT, 1))
        return split_gaussians(mixtures, occupancy, total, random)

    return update


def with_first_pass(trained: Trained, settings: TrainingSettings, others: Moments | None = None) -> Trained:
    """With Gaussians for speech that has no speaker transform yet. `others` adds the statistics of more speech."""
    model, speech = trained.model, trained.speech
    moments = accumulate(model, speech, trained.alignments, speech.with_transforms({}))
    moments = moments + others if others else moments
    unadapted = maximum_likelihood(model.mixtures, moments, settings.variance_smoothing, prune=False)
    return replace(trained, model=replace(model, unadapted=unadapted))
