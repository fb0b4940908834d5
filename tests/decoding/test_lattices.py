from dataclasses import replace

import numpy as np
import pytest
import soundfile

import xlkaldi as xk
from xlkaldi.decoding.decoder import Decoder
from xlkaldi.features.extraction import extract


@pytest.fixture
def speech(noisy):
    return noisy.subset(each.id for each in noisy.utterances[4:8])


@pytest.fixture
def small(toy, toy_recognizer):
    """With a bigram, and an LM weight so high that the language model changes the words."""
    settings = replace(toy_recognizer.settings, lm_weight=100, beam=25, max_active=100_000, lattice_beam=3)
    lm = xk.lm.train(toy.corpus("train").sentences, order=2, vocabulary=toy.lexicon)
    return replace(toy_recognizer.edited(grammar=lm), settings=settings)


@pytest.fixture
def large_lm(toy):
    return xk.lm.train(toy.corpus("test").sentences, vocabulary=toy.lexicon)


def kaldi_nbest(kaldi, archive, recognizer, count):
    """By utterance, each sentence's graph cost and acoustic cost, best first."""
    scale = f"--acoustic-scale={1 / recognizer.settings.lm_weight}"
    kaldi.run("lattice-to-nbest", scale, f"--n={count}", archive, "ark:nbest")
    kaldi.run("nbest-to-linear", "ark:nbest", "ark:ali", "ark,t:words", "ark,t:graph", "ark,t:acoustic")
    lists = {}
    files = ((kaldi.folder / name).read_text().splitlines() for name in ("words", "graph", "acoustic"))
    for (key, *words), (_, graph), (_, acoustic) in zip(*(map(str.split, lines) for lines in files), strict=True):
        text = " ".join(recognizer.graph.words[int(word)] for word in words)
        lists.setdefault(key.rpartition("-")[0], {})[text] = (float(graph), float(acoustic))
    return lists


def assert_same_lists(lattices, expected, count):
    assert [each.id for each in lattices] == list(expected)
    for lattice in lattices:
        ours = lattice.nbest(count)
        assert [each.text for each in ours] == list(expected[lattice.id])
        costs = [(each.graph_cost, each.acoustic_cost) for each in ours]
        np.testing.assert_allclose(costs, list(expected[lattice.id].values()), atol=0.02, rtol=1e-5)
    assert max(map(len, expected.values())) == count


def test_lattices_and_nbest_lists_are_kaldis(small, speech, kaldi, workspace):
    small.save(folder := kaldi.folder / "model")
    decoder = Decoder(small.acoustic_model, small.graph, small.settings)
    prepared = decoder.prepare(extract(speech, decoder.model.space.front_end, workspace))
    options = "--acoustic-scale=0.01", "--beam=25", "--lattice-beam=3"
    kaldi.run(
        "gmm-latgen-faster", *options, folder / "final.mdl", folder / "HCLG.fst", kaldi.frames(prepared), "ark:lat"
    )
    lattices = list(decoder.lattices(prepared))
    assert_same_lists(lattices, kaldi_nbest(kaldi, "ark:lat", small, 4), 4)
    xk.write_lattices(lattices, kaldi.folder / "ours.gz")
    assert_same_lists(lattices, kaldi_nbest(kaldi, "ark:gunzip -c ours.gz|", small, 4), 4)
    assert [each.nbest(1)[0].words for each in lattices] == [each.words for each in decoder.transcribe(prepared)]


def test_rescoring_is_lattice_lmrescore(small, speech, large_lm, kaldi):
    small.save(kaldi.folder / "model")
    xk.write_lattices(lattices := small.lattices(speech), kaldi.folder / "lat0")
    for step, (lm, scale) in enumerate([(small.graph.grammar.main, -1), (large_lm, 1)]):
        lm.restricted_to(small.lexicon).write(kaldi.folder / "lm.arpa")
        kaldi.run("arpa2fst", "--disambig-symbol=#0", "--read-symbol-table=model/words.txt", "lm.arpa", "G.fst")
        kaldi.run("fstproject", "--project_type=output", "G.fst", "words.fst")
        kaldi.run("lattice-lmrescore", f"--lm-scale={scale}", f"ark:lat{step}", "words.fst", f"ark:lat{step + 1}")
    rescored = xk.rescore(lattices, large_lm)
    assert_same_lists(rescored, kaldi_nbest(kaldi, "ark:lat2", small, 3), 3)
    xk.write_lattices(rescored, kaldi.folder / "ours")
    assert_same_lists(rescored, kaldi_nbest(kaldi, "ark:ours", small, 3), 3)
    restored = xk.rescore(rescored, small.graph.grammar.main)
    assert [each.nbest(1)[0].cost for each in restored] == pytest.approx(
        [each.nbest(1)[0].cost for each in lattices], abs=0.02
    )


def test_rescoring_a_wide_lattice_equals_decoding_with_the_larger_model(small, speech, large_lm, workspace):
    decoder = Decoder(small.acoustic_model, small.graph, replace(small.settings, lattice_beam=9))
    prepared = decoder.prepare(extract(speech, decoder.model.space.front_end, workspace))
    direct = Decoder(decoder.model, small.edited(grammar=large_lm).graph, small.settings)
    expected, first = [each.nbest(1)[0] for each in direct.lattices(prepared)], list(decoder.lattices(prepared))
    rescored = [each.nbest(1)[0] for each in xk.rescore(first, large_lm)]
    assert (
        [each.text for each in rescored]
        == [each.text for each in expected]
        != [each.nbest(1)[0].text for each in first]
    )
    assert [each.cost for each in rescored] == pytest.approx([each.cost for each in expected], abs=0.05)


def test_words_that_the_larger_model_lacks_and_slots_survive(toy, toy_recognizer):
    utterance = toy.corpus("test").utterances[0]
    first, *rest = utterance.words
    recognizer = toy_recognizer.edited(grammar=xk.lm.train([["$x", *rest]]), slots={"$x": [first]})
    (before,) = recognizer.lattices(toy.corpus("test").subset([utterance.id]))
    (after,) = xk.rescore([before], xk.lm.train([rest[:1]]))
    assert (
        after.nbest(1)[0].text.split() == list(utterance.words)
        and after.nbest(1)[0].graph_cost > before.nbest(1)[0].graph_cost + 1
    )


def test_silence_and_a_single_sample_give_one_empty_sentence(toy_recognizer, large_lm, kaldi):
    (folder := kaldi.folder / "audio").mkdir()
    soundfile.write(folder / "no sound.wav", np.zeros(16000), 16000)
    soundfile.write(folder / "short.wav", np.ones(1) / 2, 16000)
    lattices = xk.rescore(toy_recognizer.lattices(xk.Corpus.read(folder)), large_lm)
    assert [[each.text for each in lattice.nbest(1)] for lattice in lattices] == [[""], [""]]
    xk.write_lattices(lattices, kaldi.folder / "lat")
    assert kaldi.integers("lattice-best-path", "ark:lat").keys() == {"no%20sound", "short"}
