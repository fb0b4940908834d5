"""Moving source speech towards a target's, so that the two can be pooled (Nieuwoudt and Botha)."""

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.statistics import Moments
from xlkaldi.adapt.classes import phonetic_classes
from xlkaldi.adapt.maplr import most_probable
from xlkaldi.adapt.mllr import mean_regression
from xlkaldi.adapt.regression import LeafTransforms


def towards_target(source: AcousticModel, target_moments: Moments) -> LeafTransforms:
    """For frames in the space of `source`, by their leaf. `target_moments` are of its Gaussians on target speech.

    The transforms are those of the means, by kind of phone. Their prior keeps them from flattening the frames in
    directions along which the means hardly differ, as plain MLLR's would.
    """
    return mean_regression(source.mixtures, target_moments).fit(phonetic_classes(source)[:-1], most_probable)
