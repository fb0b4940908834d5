from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from xlkaldi.corpus import Audio, Utterance
from xlkaldi.lid import pieces
from xlkaldi.lid.backend import Fusion, Gaussians
from xlkaldi.lid.encoder_system import Novelty
from xlkaldi.lid.system import Clips, Setup, System, held_out_scores, shared_scores, speaker_folds


def planted(random, labels):
    """Scores whose noise falls with length, their seconds, and the true probabilities."""
    seconds = random.choice([3.0, 30.0], len(labels))
    variances = (0.2 + 2 / seconds)[:, None]
    scores = np.eye(3)[labels] + random.normal(size=(len(labels), 3)) * np.sqrt(variances)
    return scores, seconds, softmax(scores / variances, axis=1)


@pytest.mark.parametrize("counts", [(1000, 1000, 1000), (3000, 300, 300)])
def test_fusion_finds_the_true_probabilities_and_ignores_a_useless_system(counts):
    random, labels = np.random.default_rng(0), np.repeat(range(3), counts)
    scores, seconds, truth = planted(random, labels)
    systems = [1000 * scores + random.normal(size=(len(labels), 1)), random.normal(size=scores.shape)]
    found = np.exp(Fusion.fit(systems, labels, seconds).log_probabilities(systems, seconds))
    for length in (3, 30):
        assert np.abs(found - truth)[seconds == length].mean() < 0.02


def test_a_few_clips_that_are_all_right_give_no_certainty():
    labels, seconds = np.arange(10) % 2, np.full(10, 4.0)
    scores = [np.eye(2)[labels]]
    assert 0.9 < np.exp(Fusion.fit(scores, labels, seconds).log_probabilities(scores, seconds)[0, 0]) < 0.97


def test_discriminants_are_the_gaussians_log_likelihoods():
    vectors = np.random.default_rng(0).normal(5, size=(30, 4))
    gaussians = Gaussians.fit(vectors, np.arange(30) % 3)
    weights, offsets = gaussians.discriminants()
    logs = [multivariate_normal(mean, gaussians.root @ gaussians.root.T).logpdf(vectors) for mean in gaussians.means]
    np.testing.assert_allclose(softmax(vectors @ weights + offsets, axis=1), softmax(np.transpose(logs), axis=1))


@pytest.mark.parametrize("languages", [2, 5])
def test_planted_new_languages_are_told_from_new_speakers(languages):
    random = np.random.default_rng(0)
    means = random.normal(size=(languages + 5, 60))

    def spoken(labels, seconds):
        voices = random.normal(scale=0.5, size=(len(labels) // 5, 60)).repeat(5, axis=0)
        return means[labels] + voices + random.normal(size=voices.shape) * np.sqrt(2 / seconds[:, None])

    labels = np.arange(languages).repeat(50)
    seconds, speakers = random.uniform(2, 6, len(labels)), np.arange(len(labels)) // 5
    novelty = Novelty.fit(spoken(labels, seconds), labels, seconds, speakers, speakers % 5)
    labels = np.arange(len(means)).repeat(50)
    for length in (3.0, 30.0):
        seconds = np.full(len(labels), length)
        rejected = Novelty.restore(novelty.arrays()).log_odds(spoken(labels, seconds), seconds) > 0
        assert rejected[labels < languages].mean() < 0.1 < 0.9 < rejected[labels >= languages].mean()


def utterances(speakers, recordings):
    return [Utterance("", a, Audio(Path(b)), None, "") for a, b in zip(speakers, recordings, strict=True)]


@pytest.mark.parametrize(
    ("speakers", "recordings", "folds"),
    [("aaab", "wxyz", [1, 1, 1, 0]), ("aaaa", "xyyy", [0, 1, 1, 1]), ("aaa", "xxx", [0, 1, 2]), ("a", "x", [-1])],
)
def test_speakers_are_held_out_or_else_recordings_or_else_clips(speakers, recordings, folds):
    assert speaker_folds(utterances(speakers, recordings), np.zeros(len(folds), int)).tolist() == folds


def test_no_held_out_speaker_was_heard():
    class Spy:
        def __init__(self, clips, labels, _):
            assert set(labels) == {0, 1}
            self.heard = {each.speaker for each in clips.utterances}

        def scores(self, clips):
            return np.array([[each.speaker in self.heard, ord(each.speaker)] for each in clips.utterances])

    speakers = "aabbbcdefgxxyyy"
    clips, labels = Clips(utterances(speakers, speakers), None), np.repeat([0, 1], [10, 5])
    cheap, dear = (held_out_scores(System(Spy, None, each), clips, labels, Setup()) for each in (True, False))
    assert cheap.scores.tolist() == [[0, ord(each)] for each in speakers]
    scores, numbers = shared_scores([cheap, dear])
    assert set(labels[numbers]) == {0, 1}
    assert scores[0].tolist() == scores[1].tolist() == [[0, ord(speakers[n])] for n in numbers]


@pytest.mark.parametrize("seed", range(10))
def test_smoothing_finds_the_best_of_all_paths(seed):
    logs = np.random.default_rng(seed).uniform(-pieces.MOST_PIECE_COST, 0, (6, 3))

    def gain(path):
        return logs[range(6), path].sum() - pieces.SWITCH_COST * np.count_nonzero(np.diff(path))

    assert tuple(pieces.smoothed(logs)) == max(product(range(3), repeat=6), key=gain)
