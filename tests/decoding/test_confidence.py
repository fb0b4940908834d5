import math
from dataclasses import replace

import numpy as np
import pytest

import xlkaldi as xk
from benchmarks.long_audio import normalised_cross_entropy
from xlkaldi.acoustic.hmm.lang import CONTINUES
from xlkaldi.decoding.confidence import DEFAULT_WEIGHTS, Calibration
from xlkaldi.decoding.lattice import matched, word_posteriors
from xlkaldi.kaldi.search import END, NOTHING_HEARD, LatticeArc

SYMBOLS = ["<eps>", "a", "b", "c", f"{CONTINUES}d"]


def arc(source, target, word, chance):
    """Half of the cost is acoustic, for an LM weight of 10."""
    return LatticeArc(source, target, word, -math.log(chance) / 2, -5 * math.log(chance), "")


def test_posteriors_are_those_of_a_lattice_worked_by_hand():
    # The sentences: a c 0.4, a cd 0.1, b c 0.2, b cd 0.05 and c 0.25.
    arcs = [arc(0, 1, 1, 0.1), arc(0, 1, 2, 0.05), arc(0, 3, 3, 0.25), arc(1, 2, 3, 5), arc(2, 3, 4, 0.2)]
    arcs += [arc(2, END, 0, 0.8), arc(3, END, 0, 1)]
    np.testing.assert_allclose(word_posteriors(["a", "c"], arcs, SYMBOLS, 10), [0.5, 0.85], atol=0.07)
    np.testing.assert_allclose(word_posteriors(["b", "cd"], arcs, SYMBOLS, 10), [0.25, 0.15], atol=0.07)
    assert word_posteriors(["a"], NOTHING_HEARD, SYMBOLS, 10).tolist() == [0]


def test_fitting_finds_planted_weights():
    random, planted = np.random.default_rng(0), np.array([-1, 1.5, 0, -0.5, 0.7])
    evidence = np.column_stack([np.ones(20_000), random.normal(size=(20_000, 4))])
    right = random.random(len(evidence)) < 1 / (1 + np.exp(-evidence @ planted))
    np.testing.assert_allclose(Calibration.fit(evidence, right).weights, planted, atol=0.08)
    assert Calibration.fit(evidence[:0], right[:0]).weights == DEFAULT_WEIGHTS


def test_the_cross_entropy_has_its_closed_form():
    right = np.array([True, False])
    assert normalised_cross_entropy(np.array([0.5, 0.5]), right) == 0
    assert normalised_cross_entropy(np.array([0.8, 0.2]), right) == pytest.approx(1 + math.log2(0.8))


def test_confidences_come_on_request_and_change_no_word(toy_recognizer, noisy):
    plain = toy_recognizer.transcribe_corpus(noisy)
    weighed = toy_recognizer.transcribe_corpus(noisy, confidences=True)
    assert all(0 < word.confidence < 1 for each in weighed for word in each.words)
    assert [tuple(replace(word, confidence=None) for word in each.words) for each in weighed] == [
        each.words for each in plain
    ]


def test_calibrated_confidences_tell_right_from_wrong_and_are_saved(toy, toy_recognizer, altered, noisy, tmp_path):
    random, dev = np.random.default_rng(1), toy.corpus("dev")
    levels = iter(np.geomspace(0.002, 0.06, len(dev)))
    fitted = toy_recognizer.calibrated(altered(dev, lambda x: x + random.normal(0, next(levels), len(x))))
    fitted.save(tmp_path / "model")
    loaded = xk.Recognizer.load(tmp_path / "model")
    assert loaded.calibration == fitted.calibration != Calibration()
    heard = loaded.transcribe_corpus(noisy, confidences=True)
    assert heard != toy_recognizer.transcribe_corpus(noisy, confidences=True)
    right = np.concatenate([matched(each.text.split(), said.words) for each, said in zip(heard, noisy, strict=True)])
    assert normalised_cross_entropy(np.array([word.confidence for each in heard for word in each.words]), right) > 0
