"""The methods before their adaptation, on a source in which `a` sounds different after `p`."""

from dataclasses import replace

import numpy as np
import pytest

import xlkaldi as xk
from tests.transfer import planted
from tests.transfer.planted import babble, events_of, every_event, means_of, names, planted_model, tree_asking
from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.acoustic.gmm.training import Schedule, Trained, TrainingSettings
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.hmm.tree import LEFT, RIGHT, Split
from xlkaldi.acoustic.hmm.tree_builder import monophone_tree
from xlkaldi.transfer import methods, target_structure
from xlkaldi.transfer import target_structure as pooled_training
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.shared_work import Transfer
from xlkaldi.transfer.without_speech import METHODS_WITHOUT_SPEECH, TextTransfer

UNITS = planted.inventory_of("a i p t")
EVENTS = every_event(UNITS)
CENTRES, LEFTS, RIGHTS = (names(UNITS, EVENTS[:, key]) for key in (1, LEFT, RIGHT))
SAME = PhoneMap.of_phones({phone: phone for phone in "aipt"})
THEIRS = planted_model(UNITS, tree_asking(UNITS, "a", "p"))
OURS = planted_model(UNITS, tree_asking(UNITS, "a", "t", RIGHT), seed=1)
SOURCE_MEANS = means_of(THEIRS, EVENTS)


@pytest.fixture
def transfer_of(tmp_path, workspace, lexicon_of, monkeypatch):
    """With the target's true alignments. The source's frames lie 1 above its Gaussians, to tell which one was used."""
    monkeypatch.setattr(methods, "map_adaptation", lambda start, _: start)

    def make(words=("pat p a t", "i i"), unlent=(), unheard=()):
        frames, alignment = babble(THEIRS, 6000, without=unlent)
        source = planted.source_of(THEIRS, frames + 1, alignment, tmp_path)
        frames, alignment = babble(OURS, 6000, seed=1, without=unheard)
        speech, lang = planted.speech_of(frames, workspace), Lang.build(UNITS, lexicon_of(*words))
        settings = replace(TrainingSettings.for_speech(speech), leaves=OURS.tree.pdf_count)
        mapped = Trained(source.model_of(UNITS, SAME), speech, [alignment])
        return Transfer(Stages(speech, lang, settings), source, SAME, mapped, _adapted=[mapped])

    return make


def assert_ties_as(tree, expected):
    pairs = set(zip(tree.pdfs_of(EVENTS), expected.pdfs_of(EVENTS), strict=True))
    assert len(pairs) == tree.pdf_count == expected.pdf_count


def assert_has_the_sources_mixtures(model, where):
    ours, theirs = (each.mixtures.of_pdfs(each.tree.pdfs_of(EVENTS[where])) for each in (model, THEIRS))
    for field in ("sizes", "weights", "means", "variances"):
        np.testing.assert_array_equal(getattr(ours, field), getattr(theirs, field))


def test_ts_ctm_trains_the_targets_tree_on_the_sources_frames(transfer_of):
    model = methods.ts_ctm(transfer_of()).model
    assert_ties_as(model.tree, OURS.tree)
    expected = SOURCE_MEANS + 1
    plain = ~np.isin(CENTRES, ["a", "spn"])
    np.testing.assert_allclose(means_of(model, EVENTS[plain]), expected[plain], atol=0.06)
    for state in range(3):
        where = (CENTRES == "a") & (EVENTS[:, 3] == state)
        after_p, elsewhere = (expected[where & chosen][0] for chosen in (LEFTS == "p", LEFTS != "p"))
        found = means_of(model, EVENTS[where & (RIGHTS != "t")][:1])[0]
        np.testing.assert_allclose(found, 0.2 * after_p + 0.8 * elsewhere, atol=0.3)


def test_only_poor_leaves_take_the_source_trees_mixtures(transfer_of):
    model = methods.ts_ctm(transfer_of(unlent="t")).model
    poor = (CENTRES == "t") | (CENTRES == "a") & (RIGHTS == "t")
    assert_has_the_sources_mixtures(model, poor)
    assert not np.isin(model.tree.pdfs_of(EVENTS[~poor]), model.tree.pdfs_of(EVENTS[poor])).any()
    np.testing.assert_allclose(means_of(model, EVENTS[CENTRES == "i"]), SOURCE_MEANS[CENTRES == "i"] + 1, atol=0.06)


def test_augmentation_gives_poor_leaves_the_targets_mixtures_if_they_were_heard(transfer_of):
    transfer = transfer_of(words=["i i"], unheard="p")
    assert_has_the_sources_mixtures(methods.METHODS["ts-ctm-removal"].run(transfer).model, np.isin(CENTRES, [*"apt"]))
    model = methods.METHODS["ts-ctm-augmented"].run(transfer).model
    heard = np.isin(CENTRES, [*"at"]) & (RIGHTS != "p")
    np.testing.assert_allclose(means_of(model, EVENTS[heard]), means_of(OURS, EVENTS[heard]), atol=0.15)
    np.testing.assert_allclose(means_of(model, EVENTS[CENTRES == "i"]), SOURCE_MEANS[CENTRES == "i"] + 1, atol=0.15)
    assert_has_the_sources_mixtures(model, CENTRES == "p")


def test_removal_of_all_speech_leaves_the_sources_model(transfer_of):
    model = methods.METHODS["ts-ctm-removal"].run(transfer_of(words=["t t"], unlent="t")).model
    assert_has_the_sources_mixtures(model, UNITS.is_speech[EVENTS[:, 1]])


def test_pdts_keeps_the_sources_questions_and_mixtures_and_adds_the_targets(transfer_of, monkeypatch):
    monkeypatch.setattr(methods, "PDTS_GROWTH", 6 / OURS.tree.pdf_count)
    model = methods.pdts(transfer_of()).model
    assert_has_the_sources_mixtures(model, CENTRES != "spn")
    leaves, both = model.tree.pdfs_of(EVENTS), (each.tree.pdfs_of(EVENTS) for each in (THEIRS, OURS))
    assert len(set(zip(leaves, *both, strict=True))) == model.tree.pdf_count == THEIRS.tree.pdf_count + 6


def test_a_merged_leaf_weighs_the_sources_leaves_by_the_contexts_heard(monkeypatch):
    monkeypatch.setattr(target_structure, "UNHEARD_SHARE", 0)
    a, p, t = (min(UNITS.by_phone[phone]) for phone in "apt")
    events, frames = np.array([[p, a, t, 0], [t, a, t, 0], [t, a, p, 0]]), np.array([7e6, 1e6, 2e6])
    model = target_structure.merged_onto(monophone_tree(UNITS, {}), THEIRS, (events, frames))
    np.testing.assert_allclose(means_of(model, events)[0], np.average(means_of(THEIRS, events), 0, frames), atol=1e-4)
    np.testing.assert_allclose(means_of(model, EVENTS[CENTRES == "i"]), SOURCE_MEANS[CENTRES == "i"])


@pytest.mark.parametrize("worth", [30, 10_000])
def test_pooled_means_are_the_weighted_means_of_both(transfer_of, monkeypatch, worth):
    monkeypatch.setattr(pooled_training, "SCHEDULE", Schedule(3))
    monkeypatch.setattr(pooled_training, "SOURCE_WORTH_SECONDS", worth)
    transfer = transfer_of()
    model, parts = methods.pool(transfer).model, (transfer.mapped.speech, transfer.borrow_speech().speech)
    own, lent = (speech.shards[0].frames() for speech in parts)
    events = np.vstack([events_of(transfer.mapped.alignments[0]), events_of(transfer.borrow_speech().labels[0])])
    weights = np.r_[np.ones(len(own)), np.full(len(lent), min(100 * worth / len(lent), 1))]
    leaves = model.tree.pdfs_of(events)
    for leaf in range(OURS.tree.pdf_count):
        expected = np.average(np.vstack([own, lent]), 0, weights * (leaves == leaf))
        np.testing.assert_allclose(means_of(model, events[leaves == leaf][:1])[0], expected, atol=0.01)


@pytest.mark.parametrize("keep_frames", [True, False])
@pytest.mark.parametrize(("text", "asks"), [("pa ta ti", True), ("ta ti pi", False)])
def test_a_tree_from_text_asks_what_the_text_has_and_the_source_tells_apart(
    text, asks, keep_frames, tmp_path, workspace, lexicon_of
):
    source = planted.source_of(THEIRS, *babble(THEIRS, 6000), tmp_path, keep_frames)
    lang = Lang.build(UNITS, lexicon_of(*(f"{word} {' '.join(word)}" for word in text.split())))
    model = METHODS_WITHOUT_SPEECH["ts-ctm"](TextTransfer(lang, xk.lm.train([text.split()]), source, SAME, workspace))
    assert model.tree.pdf_count == 3 * len(UNITS.by_phone) + 3 * asks
    assert {node.key for node in model.tree.nodes() if isinstance(node, Split)} & {LEFT, RIGHT} == (
        {LEFT} if asks else set()
    )
    if asks:
        said = np.isin(LEFTS, [*"pt"]) & (CENTRES != "spn")
        # A merged leaf keeps a share for contexts that the text lacks.
        assert np.abs(means_of(model, EVENTS[said]) - SOURCE_MEANS[said]).mean() < 0.15
