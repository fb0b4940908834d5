from dataclasses import replace

import numpy as np
import pytest

from xlkaldi.acoustic.gmm.estimation import accumulate, single_gaussians
from xlkaldi.adapt.map import misfit, strength_from_speech


def with_means_off_by(trained, deviations):
    """One Gaussian a leaf, fitted to the speech and then moved."""
    model = trained.model
    moments = accumulate(model, trained.speech, trained.alignments)
    fitted = single_gaussians(moments.grouped(model.mixtures.pdf_of, model.tree.pdf_count), 10)
    moved = replace(fitted, means=fitted.means + deviations * np.sqrt(fitted.variances))
    return replace(trained, model=replace(model, mixtures=moved))


@pytest.mark.parametrize("deviations", [1, 2])
def test_a_planted_misfit_is_found(toy_aligned, deviations):
    assert misfit(with_means_off_by(toy_aligned, deviations)) == pytest.approx(deviations**2, rel=0.2)


def test_a_prior_that_fits_is_trusted_more(toy_aligned):
    near, far = (strength_from_speech(with_means_off_by(toy_aligned, off)) for off in (0, 1))
    assert near.means > 4 * far.means
