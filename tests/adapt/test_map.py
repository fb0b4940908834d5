import numpy as np

from xlkaldi.acoustic.gmm.estimation import accumulate
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import Moments
from xlkaldi.adapt.map import PriorWeights, maximum_a_posteriori, shifted_by_groups


def test_the_update_is_kaldis(toy_aligned, kaldi):
    kaldi.write_aligned(toy_aligned)
    kaldi.run("gmm-acc-stats-ali", "final.mdl", "ark:frames.ark", "ark:ali.ark", "acc")
    options = "--update-flags=mvw", "--mean-tau=7", "--variance-tau=20", "--weight-tau=3"
    kaldi.run("gmm-est-map", *options, "final.mdl", "acc", "new.mdl")
    moments = accumulate(toy_aligned.model, toy_aligned.speech, toy_aligned.alignments)
    ours = maximum_a_posteriori(toy_aligned.model.mixtures, moments, PriorWeights(means=7, variances=20, weights=3))
    for found, expected in zip((ours.weights, ours.means, ours.variances), kaldi.gaussians("new.mdl"), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3, rtol=1e-3)


def test_unheard_gaussians_move_with_their_group_alone():
    means, variances = np.array([[0.0], [10], [20], [30]]), np.ones((4, 1))
    prior = Mixtures(np.array([2, 1, 1]), np.array([0.5, 0.5, 1, 1]), means, variances)
    moments = Moments.of_gaussians(np.array([10.0, 0, 0, 0]), means + 4, variances)
    shifted = shifted_by_groups(prior, moments, [np.array([0, 0, 1]), np.arange(3)], prior_weight=10)
    # The group goes half way, and the heard leaf half of the rest.
    np.testing.assert_allclose((shifted.means - means).ravel(), [3, 3, 2, 0])


def test_the_transitions_are_kaldis(toy_aligned, kaldi):
    model = toy_aligned.model
    kaldi.write_aligned(toy_aligned)
    kaldi.run("gmm-acc-stats-ali", "final.mdl", "ark:frames.ark", "ark:ali.ark", "acc")
    kaldi.run("gmm-est-map", "--update-flags=mvwt", "--transition-tau=8", "final.mdl", "acc", "new.mdl")
    text = kaldi.run("gmm-copy", "--binary=false", "new.mdl", "-")
    expected = np.exp(kaldi.parse_matrix(text.partition("<LogProbs>")[2])[0])
    path = np.concatenate([each.to_transitions(model.tree, model.hmms) for each in toy_aligned.alignments])
    ours = model.hmms.reestimated(np.bincount(path, minlength=len(expected)), 8).probabilities
    assert abs(ours - model.hmms.probabilities).max() > 0.05
    np.testing.assert_allclose(ours[1:], expected[1:], atol=0.01)  # our floor, which Kaldi's MAP lacks


def test_plenty_of_speech_recovers_planted_parameters(prior, random):
    weights = random.dirichlet(np.full(25, 9), 8).ravel()
    means, variances = prior.means + random.normal(size=prior.means.shape), prior.variances[::-1]
    found = maximum_a_posteriori(prior, Moments.of_gaussians(1e8 * weights, means, variances), PriorWeights())
    for ours, expected in ((found.weights, weights), (found.means, means), (found.variances, variances)):
        np.testing.assert_allclose(ours, expected, atol=1e-3)
