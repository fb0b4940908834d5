"""Frames are drawn from known Gaussians and distorted in a known way, which estimation must undo."""

from dataclasses import replace

import numpy as np
import pytest

from xlkaldi.acoustic.gmm.estimation import accumulate, maximum_likelihood, split_gaussians
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.transforms import estimate_fmllr, estimate_mllt
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.tree_builder import monophone_tree
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.features.cepstra import Cepstra
from xlkaldi.features.space import FeatureSpace
from xlkaldi.features.speech import Item, Speech
from xlkaldi.phonology import Phone

SIZE = 4
IDENTITY = np.eye(SIZE, SIZE + 1)


@pytest.fixture
def model():
    random, inventory = np.random.default_rng(0), Inventory.for_phones(map(Phone.parse, "aiupts"))
    tree = monophone_tree(inventory, {})
    shape, ones = (tree.pdf_count, SIZE), np.ones(tree.pdf_count, int)
    mixtures = Mixtures(ones, 1.0 * ones, random.normal(0, 2, shape), np.exp(random.normal(-1, 1, shape)))
    return AcousticModel.assemble(FeatureSpace(Cepstra("mfcc")), inventory, tree, mixtures, 100.0 * ones)


@pytest.fixture
def draw(model, workspace):
    def aligned_speech(transforms, length=4000, utterances=3):
        """By speaker, speech that the speaker's transform takes to the model's."""
        random, items, truth = np.random.default_rng(1), [], {}
        for speaker, transform in transforms.items():
            for number in range(utterances):
                units = random.choice(np.flatnonzero(model.inventory.is_speech), length)
                alignment = Alignment(units, np.arange(length) % 3, np.ones(length, bool), np.array([0, length]))
                leaves = alignment.pdfs(model.tree)
                clean = random.normal(model.mixtures.means[leaves], np.sqrt(model.mixtures.variances[leaves]))
                loaded = np.linalg.solve(transform[:, :-1], (clean - transform[:, -1]).T).T, np.ones(length, bool)
                items.append(Item(f"{speaker}{number}", speaker, (), 1.0, lambda _, loaded=loaded: loaded))
                truth[items[-1].id] = alignment
        speech = Speech.gather(items, model.space.front_end, workspace, centre=False)
        return speech, [Alignment.join([truth[key] for key in shard.ids]) for shard in speech.shards]

    return aligned_speech


def distortion(seed):
    return IDENTITY + np.random.default_rng(seed).normal(0, 0.2, IDENTITY.shape)


@pytest.mark.parametrize(("speakers", "utterances"), [(2, 3), (8, 1)], ids=["across shards", "within shards"])
def test_fmllr_recovers_each_speakers_transform(model, draw, speakers, utterances):
    planted = {f"speaker {seed}": distortion(seed) for seed in range(speakers)}
    found = estimate_fmllr(model, *draw(planted, utterances=utterances), prior_frames=0)
    for speaker, transform in planted.items():
        np.testing.assert_allclose(found[speaker], transform, atol=0.05)


def test_the_prior_keeps_a_brief_speaker_near_the_identity(model, draw):
    brief = draw({"brief": distortion(0)}, length=2, utterances=1)
    np.testing.assert_allclose(estimate_fmllr(model, *brief, prior_frames=5000)["brief"], IDENTITY, atol=0.02)


def test_mllt_recovers_a_rotation(model, draw):
    rotation = distortion(0)[:, :-1]
    speech, alignments = draw({"only": np.pad(rotation, ((0, 0), (0, 1)))})
    heard = replace(model.mixtures, means=np.linalg.solve(rotation, model.mixtures.means.T).T)
    np.testing.assert_allclose(estimate_mllt(replace(model, mixtures=heard), speech, alignments), rotation, atol=0.03)


def test_unaligned_frames_are_not_counted_and_unheard_leaves_keep_their_gaussians(model, draw):
    speech, alignments = draw({"only": IDENTITY}, length=300)
    alignments[0] = replace(alignments[0], units=0 * alignments[0].units)
    moments = accumulate(model, speech, alignments)
    assert moments.occupancy.sum() == pytest.approx(600)
    unheard, updated = moments.occupancy == 0, maximum_likelihood(model.mixtures, moments, 10)
    assert unheard.any()
    np.testing.assert_array_equal(updated.means[unheard], model.mixtures.means[unheard])
    np.testing.assert_allclose(updated.weights, 1)


def test_splitting_keeps_each_leafs_mean_and_follows_occupancy(model):
    mixtures, random = model.mixtures, np.random.default_rng(0)
    occupancy = np.r_[0, np.geomspace(1e3, 1e6, len(mixtures.sizes) - 1)]
    for total in (40, 60, 80):
        mixtures = split_gaussians(mixtures, occupancy, total, random)
        assert mixtures.sizes.sum() == len(np.unique(mixtures.means, axis=0)) == total
    np.testing.assert_allclose(mixtures.sum_by_pdf(mixtures.weights[:, None] * mixtures.means), model.mixtures.means)
    assert mixtures.sizes[0] == 1 and (np.diff(mixtures.sizes) >= 0).all()
