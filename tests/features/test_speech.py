import numpy as np
import pytest

from xlkaldi.features.cepstra import Cepstra
from xlkaldi.features.extraction import ENOUGH_SECONDS, with_cmvn_prior
from xlkaldi.features.space import FeatureSpace
from xlkaldi.features.speech import Item, Speech
from xlkaldi.runtime.errors import InputError, XlkaldiError

MFCC = Cepstra("mfcc")
FRAMES = np.random.default_rng(0).normal(size=(12, 20, 3)).astype(np.float32)
ACTIVE = np.arange(20) >= 5


def gather(workspace, unreadable=()):
    def item(number):
        def load(front_end):
            if number in unreadable:
                raise InputError(f"{number}.wav", "broken", "Mend it")
            return FRAMES[number], ACTIVE

        return Item(str(number), ("even", "odd")[number % 2], (), 0.2, load)

    return Speech.gather([item(number) for number in range(len(FRAMES))], MFCC, workspace)


def stacked(speech):
    by_id = {int(key): part for shard in speech.shards for key, part in zip(shard.ids, shard.utterances(), strict=True)}
    return np.stack([by_id[key] for key in sorted(by_id)])


def test_each_speakers_mean_is_taken_over_their_speech_in_all_shards(workspace):
    speech = gather(workspace)
    assert sum("odd" in shard.speakers for shard in speech.shards) > 1
    for own in (slice(0, None, 2), slice(1, None, 2)):
        np.testing.assert_allclose(stacked(speech)[own], FRAMES[own] - FRAMES[own, ACTIVE].mean((0, 1)), atol=1e-5)


def test_rotating_speech_agrees_with_the_space_that_it_reports(workspace):
    random, speech = np.random.default_rng(1), gather(workspace)
    projected = speech.in_space(FeatureSpace(MFCC, random.normal(size=(4, 9)), 1))
    rotated = projected.rotated(random.normal(size=(4, 4))).rotated(random.normal(size=(4, 4)))
    np.testing.assert_allclose(stacked(rotated), stacked(speech.in_space(rotated.space)), atol=1e-4)


def test_mixing_front_ends_is_an_error(workspace):
    with pytest.raises(XlkaldiError, match=r"mfcc.*plp"):
        gather(workspace).in_space(FeatureSpace(Cepstra("plp")))


def test_a_few_unreadable_items_are_named_and_many_are_an_error(workspace, caplog):
    assert len(stacked(gather(workspace, {0, 2, 10}))) == 9
    assert "10.wav" in caplog.text
    with pytest.raises(InputError, match="broken"):
        gather(workspace, range(7))


def test_a_brief_speakers_mean_is_made_up_with_the_typical_one(workspace):
    speech, own = gather(workspace), FRAMES[::2, ACTIVE].mean((0, 1))
    heard = 6 * ACTIVE.sum() / (ENOUGH_SECONDS * 100)
    for given, typical in ((np.ones(3), np.ones(3)), (None, FRAMES[:, ACTIVE].mean((0, 1)))):
        expected = FRAMES[::2] - (heard * own + (1 - heard) * typical)
        np.testing.assert_allclose(stacked(with_cmvn_prior(speech, given))[::2], expected, atol=1e-5)
