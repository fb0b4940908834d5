"""Kaldi's programs decode with a saved model folder and hear what we hear."""

from dataclasses import replace

import numpy as np
import pytest

import xlkaldi as xk
from xlkaldi.decoding.decoder import Decoder
from xlkaldi.features.extraction import extract

# With next to no pruning, two correct searches find the same path.
WIDE = {"beam": 200, "max_active": 100_000}


@pytest.fixture
def recognizer(toy_recognizer):
    return replace(toy_recognizer, settings=replace(toy_recognizer.settings, **WIDE))


def prepare(recognizer, corpus, workspace):
    decoder = Decoder(recognizer.acoustic_model, recognizer.graph, recognizer.settings)
    return decoder, decoder.prepare(extract(corpus, decoder.model.space.front_end, workspace))


def decode_with_kaldi(kaldi, folder, frames, lm_weight):
    words = dict(line.split()[::-1] for line in (folder / "words.txt").read_text("utf-8").splitlines())
    options = f"--acoustic-scale={1 / lm_weight}", f"--beam={WIDE['beam']}", "--lattice-beam=1"
    paths = kaldi.integers("gmm-latgen-faster", *options, folder / "final.mdl", folder / "HCLG.fst", frames, "ark:lat")
    return {key: [words[str(word)] for word in path] for key, path in paths.items()}


@pytest.mark.parametrize("penalty", [0.0, 1.5])
def test_gmm_latgen_faster_gives_our_transcripts_errors_included(recognizer, noisy, kaldi, workspace, penalty):
    folder = kaldi.folder / "model"
    replace(recognizer, graph=recognizer.graph.with_word_penalty(penalty)).save(folder)
    loaded = xk.Recognizer.load(folder)
    decoder, prepared = prepare(loaded, noisy, workspace)
    ours = {each.id: each.text.split() for each in replace(decoder, guesses=False).transcribe(prepared)}
    frames = kaldi.frames(prepared)
    assert decode_with_kaldi(kaldi, folder, frames, loaded.settings.lm_weight) == ours
    assert 5 < xk.score({each.id: each.words for each in noisy}, ours).wer < 90


def test_tuning_on_one_lattice_hears_what_decoding_with_those_weights_would(recognizer, noisy, workspace):
    # Weights this high let the language model change the words.
    settings = replace(recognizer.settings, lm_weight=100, lattice_beam=8)
    plain = replace(recognizer, graph=recognizer.graph.with_word_penalty(0), settings=settings)
    decoder, prepared = prepare(plain, noisy.subset(each.id for each in noisy.utterances[3:9]), workspace)
    weights = [(100, 0.0), (150, 0.0), (100, 3.0), (70, -1.0)]
    rescored, outcomes = decoder.words_by_weight(prepared, weights), set()
    for number, (lm_weight, penalty) in enumerate(weights):
        direct = Decoder(decoder.model, plain.graph.with_word_penalty(penalty), replace(settings, lm_weight=lm_weight))
        heard = {each.id: each.text for each in direct.transcribe(prepared)}
        assert heard == {key: " ".join(options[number]) for key, options in rescored.items()}
        outcomes.add(tuple(heard.values()))
    assert len(outcomes) > 2


def test_at_the_usual_beam_transcribing_loses_no_paths_that_tuning_keeps(toy_recognizer, noisy, workspace):
    decoder, prepared = prepare(toy_recognizer, noisy, workspace)
    tuned = decoder.words_by_weight(prepared, [(decoder.settings.lm_weight, 0.0)])
    assert sum(each.text.split() != tuned[each.id][0] for each in decoder.transcribe(prepared)) <= 1


def test_the_saved_splicing_and_matrix_lead_kaldi_to_the_models_space(toy, toy_model_folder, kaldi, workspace):
    space = xk.Recognizer.load(toy_model_folder).acoustic_model.space
    speech = extract(toy.corpus("dev"), space.front_end, workspace)
    options = (toy_model_folder / "splice_opts").read_text().split()
    kaldi.run("splice-feats", *options, kaldi.frames(speech), "ark:spliced")
    expected = kaldi.matrices("transform-feats", toy_model_folder / "final.mat", "ark:spliced")
    for shard in speech.in_space(space).shards:
        np.testing.assert_allclose(shard.frames(), np.vstack([expected[key] for key in shard.ids]), atol=1e-3)
