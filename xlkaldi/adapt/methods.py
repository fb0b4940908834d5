"""The adaptations. Each takes a model with new speech, aligned and in its space, and gives the same tree adapted."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from xlkaldi.acoustic.gmm.estimation import accumulate
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import Moments
from xlkaldi.acoustic.gmm.training import Schedule, Trained, iterate
from xlkaldi.acoustic.gmm.transforms import align_adapting, refit_fmllr
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.misfits import without_misfits
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.adapt.map import PriorWeights, maximum_a_posteriori, shifted_by_groups, strength_from_speech
from xlkaldi.adapt.mce import ClassificationLoss, descended
from xlkaldi.adapt.mllr import (
    most_probable_regression,
    phonetic_classes,
    regression_tree,
    transformed_means,
    transformed_variances,
)
from xlkaldi.features.speech import Speech
from xlkaldi.runtime.errors import InputError, parameter

Adaptation = Callable[[Trained, Lang], Trained]
Estimator = Callable[[Mixtures, Moments], Mixtures]

DEFAULT_ADAPTATION = "map"
MAP_SCHEDULE = Schedule(5, realign_after=(1, 3), transform_after=(2, 4))
TRANSFORM_SCHEDULE = Schedule(3, realign_after=(1, 2), transform_after=(1,))
LEVELS_BEFORE_MAP = 2  # all leaves, then speech and silence: the transform need only remove what they share
MCE_STEPS, MCE_STEP_SIZE, MCE_PRIOR_FRAMES = 4, 1.0, 50


def mllr(start: Trained, lang: Lang) -> Trained:
    """MLLR of the means, with a regression tree."""
    return _adapted(start, lang, partial(transformed_means, levels=regression_tree(start.model)), "MLLR")


def mllr_phonetic(start: Trained, lang: Lang) -> Trained:
    """MLLR of the means, by phonetic class."""
    return _adapted(start, lang, partial(transformed_means, levels=phonetic_classes(start.model)), "MLLR")


def mllr_variance(start: Trained, lang: Lang) -> Trained:
    """`mllr`, and a least-squares transform of the log variances."""
    levels = regression_tree(start.model)

    def estimate(prior: Mixtures, moments: Moments) -> Mixtures:
        return transformed_variances(transformed_means(prior, moments, levels), moments, levels)

    return _adapted(start, lang, estimate, "MLLR")


def map_adaptation(start: Trained, lang: Lang, *, strength: PriorWeights | None = None) -> Trained:
    """MAP of means, variances, weights and transitions. By default, the speech itself tells the priors' `strength`."""
    return _structural_map(start, lang, strength, lambda prior, _: prior, "MAP adaptation")


def mllr_map(start: Trained, lang: Lang, *, strength: PriorWeights | None = None) -> Trained:
    """MAP from a prior that MLLR has moved."""
    moved = partial(transformed_means, levels=phonetic_classes(start.model)[:LEVELS_BEFORE_MAP])
    return _structural_map(start, lang, strength, moved, "MLLR and MAP")


def maplr(start: Trained, lang: Lang) -> Trained:
    """MAPLR of means and log variances, with a regression tree."""
    return _adapted(start, lang, partial(most_probable_regression, levels=regression_tree(start.model)), "MAPLR")


def mce(start: Trained, lang: Lang, *, costs: np.ndarray | None = None, step_size: float = MCE_STEP_SIZE) -> Trained:
    """MCE of means and variances. `costs` is (spoken, heard) over `spoken_phones`; by default, phonetic distances.

    Alignments, speaker transforms and the first pass's Gaussians stay, since maximum likelihood is what suits them.
    """
    model, speech, alignments = start.model, start.speech, start.alignments
    loss = ClassificationLoss.suited_to(model, speech, alignments, costs)
    inertia = (accumulate(model, speech, alignments).occupancy + MCE_PRIOR_FRAMES) / step_size

    def update(mixtures: Mixtures, pulls: Moments, progress: float) -> Mixtures:
        return descended(mixtures, pulls, inertia)

    trained = iterate(start, lang, Schedule(MCE_STEPS), update, "MCE", gather=loss.pulls)
    return replace(start, model=replace(model, mixtures=trained.model.mixtures))


ADAPTATIONS: dict[str, Adaptation] = {
    "mllr": mllr,
    "mllr-phonetic": mllr_phonetic,
    "mllr-variance": mllr_variance,
    "map": map_adaptation,
    "mllr-map": mllr_map,
    "maplr": maplr,
    "mce": mce,
}


def choose_adaptation(name: str) -> Adaptation:
    if name not in ADAPTATIONS:
        raise InputError(
            parameter("method"), f"there is no adaptation called {name!r}", f"Use one of {', '.join(ADAPTATIONS)}"
        )
    return ADAPTATIONS[name]


def adapt_to(model: AcousticModel, speech: Speech, lang: Lang, adaptation: Adaptation) -> Trained:
    """A finished model adapted to `speech`, which holds front-end frames. It keeps its training's occupancies."""
    aligned = Trained(model, *align_adapting(model, lang, speech.in_space(model.space)))
    trained = adaptation(without_misfits(aligned, lang), lang)
    return replace(trained, model=replace(trained.model, occupancy=model.occupancy))


def _structural_map(start: Trained, lang: Lang, strength: PriorWeights | None, first: Estimator, title: str) -> Trained:
    levels = [start.model.phone_states, np.arange(start.model.tree.pdf_count)]

    def estimate(prior: Mixtures, moments: Moments, weights: PriorWeights) -> Mixtures:
        shifted = shifted_by_groups(first(prior, moments), moments, levels, weights.groups)
        return maximum_a_posteriori(shifted, moments, weights)

    strength = strength or strength_from_speech(start)
    return _adapted(start, lang, partial(estimate, weights=strength), title, MAP_SCHEDULE, strength.transitions)


def _adapted(
    start: Trained,
    lang: Lang,
    estimate: Estimator,
    title: str,
    schedule: Schedule = TRANSFORM_SCHEDULE,
    transition_prior: float = math.inf,
) -> Trained:
    """Every update starts from the prior again; the latest model only says which Gaussian each frame belongs to."""
    prior = start.model

    def update(_: Mixtures, moments: Moments, progress: float) -> Mixtures:
        return estimate(prior.mixtures, moments)

    refit = refit_fmllr if prior.unadapted else None
    trained = iterate(start, lang, schedule, update, title, refit, transition_prior=transition_prior)
    if prior.unadapted is None:
        return trained
    moments = accumulate(trained.model, trained.speech, trained.alignments, trained.speech.with_transforms({}))
    return replace(trained, model=replace(trained.model, unadapted=estimate(prior.unadapted, moments)))
