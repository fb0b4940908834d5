from itertools import combinations

import numpy as np
import pytest
import soundfile
import soxr
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from xlkaldi import lm
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import Moments
from xlkaldi.adapt.map import PriorWeights
from xlkaldi.corpus import Audio, Utterance
from xlkaldi.features.cepstra import Cepstra
from xlkaldi.lid.chapter.events import best_states
from xlkaldi.lid.chapter.front_end import WARPS, front_end_of, pitch_tracks, prosodic_tokens, slopes, warp_matrix
from xlkaldi.lid.chapter.gmm_ubm import Nuisance, adapt, top_posteriors, train_background
from xlkaldi.lid.chapter.phonotactics import LanguageNgrams
from xlkaldi.lid.chapter.recognisers import GROUPS, PhoneString, class_of_groups, cut_triplets, group_of
from xlkaldi.lid.system import Clips


def clips_of(recordings, folder, workspace):
    utterances = []
    for number, samples in enumerate(recordings):
        soundfile.write(path := folder / f"{number}.wav", samples, 16000)
        utterances.append(Utterance(str(number), str(number), Audio(path), None, str(path)))
    return Clips(utterances, workspace)


def test_phones_fall_in_the_groups_of_the_thesis():
    table = "i ɪ y|u ʊ uː|o ɔ|e ɛ ə|a ɑ|ei aʊ|m n ŋ|r ɾ ɹ|l lː|j|w|tʃ f s|ð dʒ ɣ z||b bʱ|p pʰ|d ɖ nd|t tʰ ʈ|ɡ|k kʰ"
    for group, phones in zip(GROUPS, table.split("|"), strict=True):
        assert all(group_of(phone) == group for phone in phones.split()), group
    assert group_of("AH0") is None
    assert class_of_groups(4).tolist() == [0] * 6 + [1] * 5 + [2] * 2 + [3] * 7
    assert class_of_groups(6).tolist() == [0, 0, 1, 2, 1, 2] + [3] * 5 + [4] * 2 + [5] * 7


def test_triplets_overlap_and_leave_out_the_middle_of_a_pause():
    string = PhoneString(np.array([0, 2, 3, 2]), np.array([30, 3, 4, 5]))
    cut = cut_triplets(string, np.array([3, 3, 0, 1]), 4)
    assert cut.events.tolist() == [int("301", 4), int("010", 4)]
    assert cut.lengths.tolist() == [17, 12]
    assert cut.frames.tolist() == [*range(5), *range(25, 37), *range(30, 42)]
    assert (cut.progress[17:] * 3).astype(int).tolist() == [0] * 3 + [1] * 4 + [2] * 5


def test_viterbi_finds_what_brute_force_does():
    random = np.random.default_rng(0)
    lengths = random.integers(1, 11, 60)
    likelihoods = random.standard_normal((lengths.sum(), 4)).astype(np.float32)
    edges = np.cumsum(lengths)[:-1]
    for own, found in zip(
        np.split(likelihoods, edges), np.split(best_states(likelihoods, lengths), edges), strict=True
    ):
        times = np.arange(len(own))
        paths = [np.searchsorted(steps, times, "right") for steps in combinations(times[1:], min(len(own), 4) - 1)]
        assert found.tolist() == paths[np.argmax([own[times, path].sum() for path in paths])].tolist()


def weighted_densities(frames, weights, means, variances):
    return np.log(weights) + norm.logpdf(frames[:, None], means, np.sqrt(variances)).sum(2)


def test_the_five_likeliest_gaussians_are_kept():
    random = np.random.default_rng(1)
    mixture = Mixtures(np.array([20]), np.full(20, 0.05), 0.3 * random.standard_normal((20, 3)), np.ones((20, 3)))
    frames = random.standard_normal((50, 3)).astype(np.float32)
    densities = np.exp(weighted_densities(frames, mixture.weights, mixture.means, mixture.variances))
    densities[densities < np.sort(densities)[:, -5:-4]] = 0
    found = top_posteriors(mixture, frames, np.zeros(50, int)).toarray()
    np.testing.assert_allclose(found, densities / densities.sum(1, keepdims=True), atol=1e-5)


def test_top_five_scores_are_near_full_scores_under_map_done_by_hand(workspace):
    random = np.random.default_rng(2)
    means, weights, variances = 2 * random.standard_normal((16, 6)), np.full(16, 1 / 16), random.uniform(1, 2, (16, 6))
    planted = [means + 0.3 * random.standard_normal(means.shape) for _ in range(2)]
    speech = [(own[random.integers(16, size=2000)] + random.standard_normal((2000, 6))) for own in planted]

    def observe(batch):
        return np.vstack(batch).astype(np.float32), np.zeros(sum(map(len, batch)), int)

    background, strength = Mixtures(np.array([16]), weights, means, variances), PriorWeights(means=20, weights=300)
    adapted = adapt(background, speech, [2000] * 2, np.arange(2), observe, strength, workspace)
    frames, leaves = observe([speech[0][:500]])
    for own, found in zip(speech, adapted.log_ratios(frames, leaves).T, strict=True):
        shares = softmax(weighted_densities(own, weights, means, variances), axis=1)
        new_means = (shares.T @ own + 20 * means) / (shares.sum(0)[:, None] + 20)
        after = weighted_densities(frames, (shares.sum(0) + 300 * weights) / 2300, new_means, variances)
        expected = logsumexp(after, axis=1) - logsumexp(weighted_densities(frames, weights, means, variances), axis=1)
        assert np.abs(found - expected).mean() < 0.05 * np.abs(expected).mean()


def test_a_background_model_comes_near_each_leafs_planted_mixture():
    random = np.random.default_rng(3)
    centres, leaves = 2 * random.standard_normal((2, 4, 10)), random.integers(2, size=4000)
    frames = (centres[leaves, random.integers(4, size=4000)] + random.standard_normal((4000, 10))).astype(np.float32)
    found = train_background(frames, leaves, 3, 24, random).log_likelihoods(frames)
    assert np.isfinite(found).all()
    for leaf in range(2):
        planted = logsumexp(weighted_densities(frames[leaves == leaf], np.full(4, 0.25), centres[leaf], 1), axis=1)
        assert found[leaves == leaf, leaf].mean() == pytest.approx(planted.mean(), abs=0.2)


def test_a_planted_channel_is_removed_and_the_languages_difference_stays():
    random = np.random.default_rng(6)
    background = Mixtures(np.array([8]), np.full(8, 1 / 8), random.standard_normal((8, 5)), np.ones((8, 5)))
    channel, difference = np.linalg.qr(random.standard_normal((40, 2)))[0].T.reshape(2, 8, 5)
    languages = np.arange(60) % 2
    means = [background.means + random.standard_normal() * channel + 5 * n * difference for n in languages]
    by_clip = [Moments.of_gaussians(np.full(8, 50.0), each, background.variances) for each in means]
    nuisance = Nuisance.estimate(background, by_clip, languages)
    np.testing.assert_allclose(nuisance.removed_from(difference + 3 * channel), difference, atol=1e-4)


def test_ngram_scores_match_the_language_models_asked_one_by_one():
    random = np.random.default_rng(4)
    strings, languages = [random.integers(4 + n % 2, size=30) for n in range(8)], np.arange(8) % 2
    ngrams = LanguageNgrams.train(strings, languages, 2, prior_tokens=40)
    texts = [list(map(str, string)) for string in strings]
    asked = [("4",), ("1",), ("0",), ("<s>", "4"), ("4", "1"), ("1", "0")]
    background, *own = (
        10 ** lm.train(text, 2, list("01234"), smoothing="witten-bell").ngram_log10_probabilities(asked)
        for text in (texts, texts[::2], texts[1::2])
    )
    expected = [np.log((0.75 * each + 0.25 * background) / background).mean() for each in own]
    np.testing.assert_allclose(ngrams.scores([np.array([4, 1, 0, 9]), np.zeros(0, int)]), [expected, [0, 0]], atol=1e-6)


@pytest.mark.parametrize("planted", [1, 7])
def test_a_warp_matrix_undoes_a_change_of_speed(planted):
    def mean_cepstrum(speed):
        noise = np.fft.rfft(np.random.default_rng(5).standard_normal(160000))
        hertz = np.fft.rfftfreq(160000, 1 / 16000) / speed
        formants = 0.1 + sum(np.exp(-(((hertz - peak) / (0.2 * peak)) ** 2)) for peak in (600, 1500, 3000))
        return Cepstra().compute((0.1 * np.fft.irfft(noise * formants)).astype(np.float32)).mean(0)

    plain, fast = mean_cepstrum(1), mean_cepstrum(WARPS[planted])
    errors = [np.linalg.norm((warp_matrix(warp, Cepstra().band, 13) @ fast - plain)[1:]) for warp in WARPS]
    assert np.argmin(errors) == planted


def test_the_chosen_warp_follows_a_planted_one(toy_source, toy_source_languages, tmp_path, workspace):
    samples = np.concatenate([each.audio.read(16000) for each in list(toy_source_languages[0].corpus())[:4]])
    recordings = [soxr.resample(samples, 16000 * speed, 16000) for speed in (0.92, 1, 1.08)]
    slow, plain, fast = (
        each.warp for each in front_end_of(toy_source).features(clips_of(recordings, tmp_path, workspace))
    )
    assert slow < plain < fast
    assert fast / slow == pytest.approx(1.08 / 0.92, abs=0.06)


def test_a_planted_glide_has_its_slope(tmp_path, workspace):
    hertz = 120 * np.exp(0.5 * np.arange(16000) / 16000)
    phase = 2 * np.pi * np.cumsum(hertz) / 16000
    (track,) = pitch_tracks(clips_of([0.1 * sum(np.sin(n * phase) for n in (1, 2, 3))], tmp_path, workspace))
    # Kaldi doubles log pitch, and its running mean takes up to half of a steady rise.
    assert 0.005 * 0.9 < np.median(slopes(track.astype(np.float32))[:, 1]) < 0.01 * 1.1
    assert np.median(track[:, 0]) < -0.5


def test_prosodic_tokens_mark_class_shape_and_length():
    unvoiced, rising, falling = [0, 0, 0, 1, 1], [-1, 0, 0, 1, 1], [-1, 0, 0, -1, 1]
    contour = np.array([unvoiced] * 3 + [rising] * 8 + [falling] * 9)
    assert prosodic_tokens(contour, np.array([2] * 3 + [0] * 15 + [1] * 2)).tolist() == [20, 9, 4, 14]
