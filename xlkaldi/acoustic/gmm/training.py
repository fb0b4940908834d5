"""The one training loop of GMMs, and the sizes to which it grows them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlkaldi.acoustic.gmm.estimation import accumulate, maximum_likelihood, single_gaussians, split_gaussians
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import EventStatistics, Moments
from xlkaldi.acoustic.hmm.aligner import TRAINING_BEAMS, align
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.hmm.tree import Tree
from xlkaldi.acoustic.hmm.tree_builder import Questions, all_questions, grow_tree
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Speech
from xlkaldi.runtime.progress import track

MOST_COMPACT_MINUTES = 600  # a model that went on growing would cost more for each hour of speech
Update = Callable[[Mixtures, Moments, float], Mixtures]  # the last argument runs up to 1 over the iterations
Gather = Callable[[AcousticModel, Speech, Sequence[Alignment]], Moments]
Refit = Callable[[AcousticModel, Speech, Sequence[Alignment]], tuple[AcousticModel, Speech]]
GROWTH_ENDS_AT = 0.7  # the share of a stage's updates after which its mixtures have their full size
Asking = Callable[[Inventory, EventStatistics], Questions]


@dataclass(frozen=True)
class TrainingSettings:
    """Sizes and smoothing. Occupancies and smoothing weights count frames."""

    leaves: int
    gaussians: int
    monophone_gaussians: int
    min_occupancy: float
    rare_phone_frames: float
    variance_smoothing: float
    dimension: int  # after LDA
    shrinkage: float = 0.05  # of LDA's within-class covariance towards its diagonal
    seed: int = 0

    @classmethod
    def for_speech(cls, speech: Speech, seed: int = 0, compact: bool = False) -> "TrainingSettings":
        """Pauses don't count. `compact` is for a model that only lends or aligns."""
        return cls.for_seconds(speech.active_seconds, speech.front_end, seed, compact)

    @classmethod
    def for_seconds(
        cls, seconds: float, front_end: FrontEnd, seed: int = 0, compact: bool = False
    ) -> "TrainingSettings":
        minutes, rate = max(seconds / 60, 0.1), front_end.frame_rate
        if compact:
            minutes = min(minutes, MOST_COMPACT_MINUTES)
        profile = front_end.profile
        leaves, gaussians = profile.leaves(minutes, compact), profile.gaussians(minutes, compact)
        return cls(
            leaves=round(leaves),
            gaussians=round(gaussians),
            monophone_gaussians=min(round(gaussians) // 2, 1000),
            min_occupancy=0.5 * rate,
            rare_phone_frames=0.6 * rate,
            variance_smoothing=profile.variance_smoothing,
            dimension=profile.lda_dimension,
            seed=seed,
        )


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
            model = replace(model, mixtures=mixtures, occupancy=model.mixtures.sum_by_pdf(moments.occupancy))
        if done in schedule.realign_after:
            alignments = align(model, lang, speech, beams=TRAINING_BEAMS)
        if done in schedule.transform_after and refit:
            model, speech = refit(model, speech, alignments)
    return with_transitions(Trained(model, speech, alignments), transition_prior)


def with_transitions(trained: Trained, prior_frames: float = 0) -> Trained:
    """With transition probabilities from the alignments. The present ones are worth `prior_frames`."""
    model = trained.model
    paths = (alignment.to_transitions(model.tree, model.hmms) for alignment in trained.alignments)
    counts = np.zeros(len(model.hmms.table.pdf), int)
    for path in paths:
        counts += np.bincount(path, minlength=len(counts))
    return replace(trained, model=replace(model, hmms=model.hmms.reestimated(counts, prior_frames)))


def grown(
    tree: Tree,
    statistics: EventStatistics,
    inventory: Inventory,
    settings: TrainingSettings,
    questions: Asking = all_questions,
) -> Tree:
    """`tree` with its spoken leaves split, up to `settings.leaves`."""
    if settings.leaves <= tree.pdf_count:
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
    by_pdf = statistics.moments.grouped(tree.pdfs_of(statistics.events), tree.pdf_count)
    mixtures = single_gaussians(by_pdf, settings.variance_smoothing)
    return AcousticModel.assemble(speech.space, inventory, tree, mixtures, by_pdf.occupancy)


def growing(gaussians: int, settings: TrainingSettings) -> Update:
    """Maximum likelihood, with splits that lead to `gaussians` in all."""
    random = np.random.default_rng(settings.seed)

    def update(mixtures: Mixtures, moments: Moments, progress: float) -> Mixtures:
        occupancy, leaves = mixtures.sum_by_pdf(moments.occupancy), len(mixtures.sizes)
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
