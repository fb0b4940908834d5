"""Input that would crash Kaldi raises instead."""

import numpy as np
import pytest

from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.kaldi.gmm import accumulate, parse_model_file
from xlkaldi.kaldi.graphs import compile_transcripts, read_fst
from xlkaldi.kaldi.objects import matrix_text, read_matrix
from xlkaldi.kaldi.search import Searcher, force_align
from xlkaldi.runtime.errors import InputError, KaldiError


@pytest.fixture
def model(toy_recognizer):
    return toy_recognizer.acoustic_model


def test_frames_of_the_wrong_size_or_not_finite(model):
    size = model.mixtures.means.shape[1]
    for frames, problem in ((np.ones((2, size + 1)), "dimensions"), (np.full((2, size), np.nan), "not finite")):
        with pytest.raises(KaldiError, match=problem):
            accumulate(model.mixtures.native, model.hmms, frames, np.zeros(2, int))


def test_likelihoods_that_are_not_finite(model, toy_recognizer):
    searcher = Searcher(model.hmms, toy_recognizer.graph.fst)
    with pytest.raises(KaldiError, match="not finite"):
        searcher.best_path(np.full((5, model.tree.pdf_count), np.nan), toy_recognizer.settings)


@pytest.mark.parametrize("length", [0, 4])
def test_too_few_frames_for_the_transcript_are_left_unaligned(model, toy, length):
    lang = Lang.build(model.inventory, toy.lexicon)
    (graph,) = compile_transcripts(model.hmms, lang.fst, lang.disambiguators, [lang.encode(list(toy.lexicon)[:3])])
    path = force_align(model.mixtures.native, model.hmms, graph, model.mixtures.means[:length], (10, 100))
    assert path.tolist() == [0] * length


def test_files_that_are_cut_short(toy_model_folder, tmp_path):
    with pytest.raises(KaldiError, match="read the model"):
        parse_model_file((toy_model_folder / "final.mdl").read_bytes()[:-50])
    (tmp_path / "HCLG.fst").write_bytes((toy_model_folder / "HCLG.fst").read_bytes()[:-50])
    with pytest.raises(InputError, match="not a whole FST"):
        read_fst(tmp_path / "HCLG.fst")


def test_a_matrix_is_stored_exactly_under_a_name_that_kaldi_would_take_for_an_offset(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(3, 5)).astype(np.float32)
    (path := tmp_path / "final mat:12").write_text(matrix_text(matrix))
    np.testing.assert_array_equal(read_matrix(path), matrix)
