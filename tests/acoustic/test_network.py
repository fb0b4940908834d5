from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, replace
from multiprocessing import get_context
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp

import xlkaldi as xk
from xlkaldi.acoustic.gmm.training import Trained
from xlkaldi.acoustic.gmm.transforms import align_adapting
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.nnet.network import Network
from xlkaldi.acoustic.nnet.training import LEAF_SHARE, PRIOR_SHARE, STATE_SHARE, Classes, gradients, with_network
from xlkaldi.decoding.decoder import Decoder
from xlkaldi.features.extraction import extract
from xlkaldi.features.profile import ENCODER
from xlkaldi.features.space import FeatureSpace, splice
from xlkaldi.features.speech import Item, Speech
from xlkaldi.runtime.workspace import open_workspace


def test_gradient_matches_finite_differences():
    random = np.random.default_rng(0)
    parameters = [random.normal(size=shape) for shape in [(4, 6), 6, (6, 5), 5]]
    inputs, leaves = random.normal(size=(9, 4)), random.integers(5, size=9)
    classes = Classes(random.dirichlet(np.ones(5)), np.array([3, 3, 7, 3, 1]))

    def loss():
        first, first_bias, second, second_bias = parameters
        logs = log_softmax(np.maximum(inputs @ first + first_bias, 0) @ second + second_bias, 1)
        return -sum(
            LEAF_SHARE * row[leaf]
            + STATE_SHARE * logsumexp(row[classes.states == classes.states[leaf]])
            + PRIOR_SHARE * row @ classes.priors
            for row, leaf in zip(logs, leaves, strict=True)
        )

    for parameter, gradient in zip(parameters, gradients(parameters, inputs, leaves, classes), strict=True):
        for index in np.ndindex(parameter.shape):
            before = loss()
            parameter[index] += 1e-7
            assert gradient[index] == pytest.approx((loss() - before) / 1e-7, abs=1e-4)


@pytest.mark.parametrize("length", [1, 2, 30])
def test_scores_are_those_of_spliced_frames(length):
    random = np.random.default_rng(length)
    first, bias, second, last, frames = (random.normal(size=each) for each in [(5, 3, 6), 6, (6, 4), 4, (length, 3)])
    expected = np.maximum(splice(frames, 2) @ first.reshape(15, 6) + bias, 0) @ second + last
    network = Network(np.arange(-2, 3), first, bias, second, last, np.array([2.0, 0.5]))
    np.testing.assert_allclose(network.log_likelihoods(frames), expected)


def test_classes_planted_in_learned_frames_reach_the_decoder(toy_recognizer, toy_aligned, workspace):
    """The Gaussians are all alike and their frames all zero, so only the front end's tell the leaves apart."""
    front_end, model = SimpleNamespace(profile=ENCODER, frame_rate=100), toy_aligned.model
    alike = model.mixtures.of_pdfs(np.zeros(model.tree.pdf_count, int))
    model = replace(model, space=FeatureSpace(front_end, np.zeros((alike.means.shape[1], 200))), mixtures=alike)
    random, spread = np.random.default_rng(0), np.r_[0, np.geomspace(0.01, 100, 199)]
    centres, truth, words = random.normal(size=(model.tree.pdf_count, 200)), {}, {}
    for shard, alignment in zip(toy_aligned.speech.shards, toy_aligned.alignments, strict=True):
        truth |= zip(shard.ids, alignment.by_utterance, strict=True)
        words |= zip(shard.ids, map(list, shard.transcripts), strict=True)

    def planted():
        items = []
        for key, alignment in truth.items():
            loaded = random.normal(centres[alignment.pdfs(model.tree)], 0.5) * spread, alignment.aligned
            items.append(Item(key, "all", (), 1.0, lambda _, loaded=loaded: loaded))
        return Speech.gather(items, front_end, workspace, centre=False)

    speech = planted()
    alignments = [Alignment.join([truth[key] for key in shard.ids]) for shard in speech.shards]
    model = with_network(Trained(model, speech.in_space(model.space), alignments), speech, 0).model
    decoder, unheard = Decoder(model, toy_recognizer.graph, toy_recognizer.settings), planted()
    heard = {each.id: each.text.split() for each in decoder.transcribe(decoder.prepare(unheard))}
    assert xk.score(words, heard).wer < 5


@pytest.fixture(scope="module")
def train_network(toy, toy_recognizer):
    def train(workers, seed=0, split="dev"):
        model = toy_recognizer.acoustic_model
        with open_workspace(workers) as workspace:
            speech = extract(toy.corpus(split), model.space.front_end, workspace)
            aligned = align_adapting(model, Lang.build(model.inventory, toy.lexicon), speech.in_space(model.space))
            return with_network(Trained(model, *aligned), speech, seed).model

    return train


@pytest.fixture(scope="module")
def hybrid(toy_recognizer, train_network):
    return replace(toy_recognizer, acoustic_model=train_network(2, split="train"))


def with_mix(recognizer, *mix):
    model = recognizer.acoustic_model
    network = replace(model.network, mix=np.array(mix, np.float32))
    return replace(recognizer, acoustic_model=replace(model, network=network))


def test_the_network_depends_on_the_seed_and_not_on_the_workers(train_network):
    def trained(workers, seed=0):
        return [array.tobytes() for array in astuple(train_network(workers, seed).network)[:-1]]

    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        assert trained(1) == trained(3) == trained(processes) != trained(1, seed=1)


def test_the_network_recognises_alone_and_mixed(toy, hybrid, word_error_rate):
    assert word_error_rate(hybrid, toy.corpus("test")) < 10
    assert word_error_rate(with_mix(hybrid, 4, 0), toy.corpus("test")) < 10


def test_every_search_uses_the_network_and_alignment_does_not(toy, toy_recognizer, hybrid, workspace):
    corpus, settings = toy.corpus("dev"), hybrid.settings
    speech, results = extract(corpus, hybrid.acoustic_model.space.front_end, workspace), []
    contrary = with_mix(hybrid, -4, 0)
    for recognizer in (toy_recognizer, with_mix(hybrid, 0, 1), contrary):
        decoder = Decoder(recognizer.acoustic_model, recognizer.graph, settings)
        prepared = decoder.prepare(speech)
        paths = [each.units.tolist() for each in decoder.best_paths(prepared)]
        tuned = decoder.words_by_weight(prepared, [(settings.lm_weight, 0.0)])
        results.append((list(decoder.transcribe(prepared)), paths, tuned))
    for plain, unweighted, misled in zip(*results, strict=True):
        assert plain == unweighted != misled
    assert contrary.align(corpus) == toy_recognizer.align(corpus)


def test_the_folder_holds_the_network_beside_the_same_gaussians(toy, hybrid, toy_model_folder, contents, tmp_path):
    alone = with_mix(hybrid, 4, 0)
    alone.save(tmp_path / "model")
    loaded, corpus = xk.Recognizer.load(tmp_path / "model"), toy.corpus("dev")
    np.testing.assert_equal(astuple(loaded.acoustic_model.network), astuple(alone.acoustic_model.network))
    assert loaded.transcribe_corpus(corpus) == alone.transcribe_corpus(corpus)
    changed = dict(contents(tmp_path / "model").items() ^ contents(toy_model_folder).items())
    assert {name for name in changed if not name.endswith(".json")} == {"network.bin"}
