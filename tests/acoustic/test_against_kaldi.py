"""Kaldi's programs, given the same model, frames and alignments, give the same answers."""

import numpy as np
import pytest
import scipy.linalg

from xlkaldi.acoustic.gmm import mixtures, transforms
from xlkaldi.acoustic.gmm.estimation import accumulate, maximum_likelihood
from xlkaldi.acoustic.gmm.transforms import class_scatter
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.hmm.tree import Tree


@pytest.fixture
def aligned(toy_aligned, kaldi):
    kaldi.write_aligned(toy_aligned)
    return toy_aligned.model, toy_aligned.speech, toy_aligned.alignments


@pytest.fixture
def speech_posteriors(aligned, kaldi, monkeypatch):
    """With no silence, and with no Gaussian's small share pruned on our side."""
    monkeypatch.setattr(mixtures, "SMALLEST_POSTERIOR", 1e-8)
    silences = ":".join(map(str, aligned[0].inventory.nonspeech))
    kaldi.run("ali-to-post", "ark:ali.ark", "ark:all.post")
    kaldi.run("weight-silence-post", 0, silences, "final.mdl", "ark:all.post", "ark:speech.post")
    return "ark:speech.post"


def test_likelihoods(aligned, kaldi):
    model, speech, _ = aligned
    frames = speech.shards[0].frames()
    expected = kaldi.matrices("gmm-compute-likes", "final.mdl", kaldi.archive("long", {"a": frames}))["a"]
    np.testing.assert_allclose(model.mixtures.log_likelihoods(frames), expected, rtol=1e-4)


def test_an_em_step(aligned, kaldi):
    model = aligned[0]
    moments = accumulate(*aligned)
    ours = maximum_likelihood(model.mixtures, moments, variance_smoothing=0, prune=False)
    kaldi.run("gmm-acc-stats-ali", "final.mdl", "ark:frames.ark", "ark:ali.ark", "acc")
    options = "--min-gaussian-occupancy=0", "--remove-low-count-gaussians=false", "--write-occs=occs"
    kaldi.run("gmm-est", *options, "final.mdl", "acc", "new.mdl")
    weights, means, variances = kaldi.gaussians("new.mdl")
    occupancy = kaldi.parse_matrix(kaldi.run("copy-vector", "--binary=false", "occs", "-"))[0]
    np.testing.assert_allclose(model.mixtures.sum_by_pdf(moments.occupancy), occupancy, atol=1e-2)
    heard = moments.occupancy > 10
    assert heard.sum() > 20
    np.testing.assert_allclose(ours.means[heard], means[heard], atol=1e-3)
    np.testing.assert_allclose(ours.variances[heard], variances[heard], atol=2e-3, rtol=1e-3)
    # We treat the weights of barely heard Gaussians differently, so only their neighbours' ratios must agree.
    pairs = np.flatnonzero(heard[:-1] & heard[1:] & (np.diff(ours.pdf_of) == 0))
    assert len(pairs)
    np.testing.assert_allclose(ours.weights[pairs] / ours.weights[pairs + 1], weights[pairs] / weights[pairs + 1], 1e-3)


def test_fmllr(aligned, kaldi, speech_posteriors):
    speakers = {}
    for shard in aligned[1].shards:
        for speaker, key in zip(shard.speakers, shard.ids, strict=True):
            speakers.setdefault(speaker, []).append(key)
    (kaldi.folder / "spk2utt").write_text("".join(f"{name} {' '.join(keys)}\n" for name, keys in speakers.items()))
    options = "--spk2utt=ark:spk2utt", "--fmllr-min-count=0", f"--fmllr-num-iters={transforms.FMLLR_SWEEPS}"
    expected = kaldi.matrices("gmm-est-fmllr", *options, "final.mdl", "ark:frames.ark", speech_posteriors)
    ours = transforms.estimate_fmllr(*aligned, prior_frames=0)
    assert ours.keys() == expected.keys()
    for speaker, transform in ours.items():
        np.testing.assert_allclose(transform, expected[speaker], atol=0.01)


def test_mllt(aligned, kaldi, speech_posteriors, monkeypatch):
    monkeypatch.setattr(transforms, "MLLT_SWEEPS", 200)  # fixed in est-mllt
    kaldi.run("gmm-acc-mllt", "--rand-prune=0", "final.mdl", "ark:frames.ark", speech_posteriors, "acc")
    expected = kaldi.parse_matrix(kaldi.run("est-mllt", "--binary=false", "-", "acc"))
    np.testing.assert_allclose(transforms.estimate_mllt(*aligned), expected, atol=0.02)


def test_lda(aligned, kaldi, speech_posteriors):
    model, speech, alignments = aligned
    kaldi.run("acc-lda", "--rand-prune=0", "final.mdl", "ark:frames.ark", speech_posteriors, "acc")
    expected = kaldi.parse_matrix(kaldi.run("est-lda", "--binary=false", "--dim=8", "-", "acc"))
    ours = class_scatter(speech, alignments, model.tree, model.inventory.is_speech * 1.0, 0).projection(8)
    assert scipy.linalg.subspace_angles(ours.T, expected.T).max() < 0.01
    np.testing.assert_allclose(np.abs(ours), np.abs(expected), atol=0.01)


def test_alignments_agree_on_units_leaves_and_transitions(aligned, kaldi, toy):
    model, speech, alignments = aligned
    lang = Lang.build(model.inventory, toy.lexicon)
    (kaldi.folder / "L.fst").write_bytes(lang.fst)
    (kaldi.folder / "disambig").write_text("\n".join(map(str, lang.disambiguators)))
    said = {each.id: lang.encode(each.words) for each in toy.corpus()}
    text = kaldi.archive("text", {key: said[key] for shard in speech.shards for key in shard.ids})
    kaldi.run("compile-train-graphs", "--read-disambig-syms=disambig", "tree", "final.mdl", "L.fst", text, "ark:graphs")
    scales = "--acoustic-scale=0.1", "--self-loop-scale=0.1", "--beam=100"
    paths = kaldi.integers("gmm-align-compiled", *scales, "final.mdl", "ark:graphs", "ark:frames.ark")
    archive = kaldi.archive("theirs", paths)
    units, leaves = (kaldi.integers(program, "final.mdl", archive) for program in ("ali-to-phones", "ali-to-pdf"))
    units_by_frame = kaldi.integers("ali-to-phones", "--per-frame", "final.mdl", archive)
    for shard, ours in zip(speech.shards, alignments, strict=True):
        path = np.concatenate([paths[key] for key in shard.ids])
        read = Alignment.from_transitions(path, shard.offsets, model.hmms)
        derived = read.units[read.starts], read.units, read.pdfs(model.tree)
        for found, expected in zip(derived, (units, units_by_frame, leaves), strict=True):
            np.testing.assert_array_equal(found, np.concatenate([expected[key] for key in shard.ids]))
        np.testing.assert_array_equal(read.to_transitions(model.tree, model.hmms), path)
        assert (ours.pdfs(model.tree) == read.pdfs(model.tree)).mean() > 0.99


def test_a_tree_survives_kaldis_copy(toy_recognizer, toy_model_folder, kaldi):
    model = toy_recognizer.acoustic_model
    kaldi.run("copy-tree", toy_model_folder / "tree", "binary")
    copy = Tree.from_kaldi(kaldi.run("copy-tree", "--binary=false", "binary", "-").encode())
    size = len(model.inventory.units) + 1
    events = np.random.default_rng(0).integers([0, 1, 0, 0], [size, size, size, 3], (20_000, 4))
    np.testing.assert_array_equal(copy.pdfs_of(events), model.tree.pdfs_of(events))
    assert f"num-pdfs {model.tree.pdf_count}\n" in kaldi.run("tree-info", "binary")


def test_kaldis_own_monophone_tree_is_read(toy_recognizer, kaldi):
    inventory = toy_recognizer.acoustic_model.inventory
    (kaldi.folder / "topo").write_text(inventory.topology)
    kaldi.run("gmm-init-mono", "topo", 2, "mono.mdl", "tree")
    tree = Tree.from_kaldi(kaldi.run("copy-tree", "--binary=false", "tree", "-").encode())
    events = np.array([(5, unit, 7, state) for unit in inventory.ids.values() for state in range(3)])
    assert tree.pdfs_of(events).tolist() == list(range(len(events)))
