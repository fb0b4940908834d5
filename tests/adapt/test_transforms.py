import re
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pytest

from xlkaldi.acoustic.gmm.estimation import accumulate
from xlkaldi.acoustic.gmm.statistics import Moments
from xlkaldi.adapt.mllr import (
    Regression,
    least_squares,
    mean_regression,
    most_probable,
    most_probable_regression,
    phonetic_classes,
    regression_tree,
    towards_target,
    transformed_means,
    transformed_variances,
)

PLENTY = np.full(200, 1e5)


def test_mllr_recovers_each_class_even_for_unheard_gaussians(prior, levels, planted):
    moments = Moments.of_gaussians(PLENTY * (np.arange(200) % 2), planted(prior.means), prior.variances)
    np.testing.assert_allclose(transformed_means(prior, moments, levels).means, planted(prior.means), atol=1e-6)


def test_mllr_is_kaldis(toy_aligned, kaldi):
    model, speech = toy_aligned.model, toy_aligned.speech
    kaldi.write_aligned(toy_aligned)
    (kaldi.folder / "spk2utt").write_text(" ".join(["all", *(key for shard in speech.shards for key in shard.ids)]))
    kaldi.run("ali-to-post", "ark:ali.ark", "ark:post.ark")
    kaldi.run("gmm-make-regtree", "final.mdl", "regtree")
    inputs = "--spk2utt=ark:spk2utt", "final.mdl", "ark:frames.ark", "ark:post.ark", "regtree"
    text = kaldi.run("gmm-est-regtree-mllr", "--mllr-min-count=10", *inputs, "ark,t:-")
    matrix = kaldi.parse_matrix(re.search(r"\[[^]]*]", text)[0])
    moments, prior = accumulate(model, speech, toy_aligned.alignments), model.mixtures
    ours = transformed_means(prior, moments, regression_tree(model)[:1], Regression.full)
    assert abs(ours.means - prior.means).max() > 0.3
    np.testing.assert_allclose(ours.means, prior.means @ matrix[:, :-1].T + matrix[:, -1], atol=0.01)


@pytest.mark.parametrize(("frames", "coefficients"), [(500, 20), (100, 8), (30, 4), (10, 0), (0, 0)])
def test_short_data_gets_fewer_parameters(prior, levels, planted, frames, coefficients):
    moments = Moments.of_gaussians(np.full(200, frames / 200), planted(prior.means), prior.variances)
    found = mean_regression(prior, moments).fit(levels[:1], partial(least_squares, frames_per_coefficient=25))
    assert np.count_nonzero(found.matrices[0] - np.eye(4, 5)) == coefficients


def test_many_frames_of_one_gaussian_give_only_an_offset(prior, levels):
    moments = Moments.of_gaussians(PLENTY * (np.arange(200) == 0), prior.means + 3, prior.variances)
    np.testing.assert_allclose(transformed_means(prior, moments, levels).means, prior.means + 3)


def test_an_unheard_class_takes_its_parents_transform(prior, levels):
    moments = Moments.of_gaussians(PLENTY * (prior.pdf_of < 4), 2 * prior.means[:, ::-1], prior.variances)
    np.testing.assert_allclose(transformed_means(prior, moments, levels).means, 2 * prior.means[:, ::-1], atol=1e-6)


def test_a_diagonal_transform_is_a_weighted_line_for_each_dimension(prior, random):
    problem = Regression(prior.pdf_of, random.uniform(1, 9, 200), prior.means, prior.means**2, 1 / prior.variances)
    found = problem.diagonal()
    for n in range(4):
        line = np.polyfit(problem.inputs[:, n], problem.targets[:, n], 1, w=np.sqrt(problem.weights[:, n]))
        np.testing.assert_allclose(found[n, [n, -1]], line, rtol=1e-6)


def test_planted_log_variances_are_recovered(prior, levels, planted):
    variances = np.exp(planted(np.log(prior.variances)))
    found = transformed_variances(prior, Moments.of_gaussians(PLENTY, prior.means, variances), levels)
    np.testing.assert_allclose(found.variances, variances, rtol=1e-3)


def test_variances_from_few_frames_are_not_too_low(prior, levels, random):
    frames = random.normal(prior.means, np.sqrt(prior.variances), (4, 200, 4))
    moments = Moments(sum(Moments.of_frames(each).rows for each in frames))
    assert abs(np.log(transformed_variances(prior, moments, levels).variances / prior.variances).mean()) < 0.08


def test_maplr_recovers_planted_means_and_variances(prior, levels, planted):
    means, variances = planted(prior.means), np.exp(planted(np.log(prior.variances)))
    found = most_probable_regression(prior, Moments.of_gaussians(PLENTY, means, variances), levels)
    np.testing.assert_allclose(found.means, means, atol=1e-3)
    np.testing.assert_allclose(found.variances, variances, rtol=1e-3)


@pytest.mark.parametrize("frames", [20, 2000])
def test_maplr_weighs_an_offset_against_its_prior(prior, levels, frames):
    prior = replace(prior, variances=np.ones((200, 4)))
    moments = Moments.of_gaussians(np.full(200, frames / 200), prior.means + 1, prior.variances)
    found = transformed_means(prior, moments, levels[:1] * 2, partial(most_probable, prior_frames=20))
    np.testing.assert_allclose(found.means - prior.means, frames / (frames + 20), atol=1e-6)


def test_augmentation_moves_frames_as_the_means_moved(toy_recognizer, random):
    model = toy_recognizer.acoustic_model
    mixtures, spoken = model.mixtures, model.inventory.is_speech[model.hmms.table.unit[model.hmms.transition_of_pdf]]
    shifts = np.where(spoken, 2.0, -1.0)[mixtures.pdf_of, None]
    moments = Moments.of_gaussians(np.full(len(shifts), 1e6), mixtures.means + shifts, mixtures.variances)
    frames = random.normal(mixtures.means, np.sqrt(mixtures.variances))
    moved = towards_target(model, moments).apply(frames, mixtures.pdf_of)
    errors = abs(moved - frames - shifts)[spoken[mixtures.pdf_of]]
    assert errors.mean() < 0.1


@pytest.mark.parametrize("classes", [regression_tree, phonetic_classes])
def test_each_level_divides_the_one_before(classes, toy_recognizer):
    levels = classes(toy_recognizer.acoustic_model)
    assert [len(set(level)) for level in levels[:2]] == [1, 2] and len(set(levels[-1])) > 8
    for coarse, fine in pairwise(levels):
        assert len(set(zip(coarse, fine, strict=True))) == fine.max() + 1
