import numpy as np

import xlkaldi as xk
from tests.transfer.planted import DEVIATION, inventory_of, means_of, planted_model, speech_of
from xlkaldi.acoustic.hmm.tree_builder import monophone_tree
from xlkaldi.decoding.decoder import PRIOR_FRAMES, Decoder, default_search, self_adapted
from xlkaldi.decoding.graph import Graph
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import mapped_model

FRAMES_A_STATE, REPEATS = 3, 50


def test_two_phones_on_one_source_phone_part_where_the_lexicon_tells_them_apart(lexicon_of, workspace):
    theirs, ours, lexicon = inventory_of("a p t"), inventory_of("a ɑ p t"), lexicon_of("pa p a", "tɑ t ɑ")
    phone_map = PhoneMap.of_phones({"a": "a", "ɑ": "a", "p": "p", "t": "t"})
    model = mapped_model(planted_model(theirs, monophone_tree(theirs, {})), ours, phone_map)
    events = np.array([[0, min(ours.by_phone[phone]), 0, state] for phone in "patɑ" for state in range(3)])
    prior, shifts = means_of(model, events), np.repeat([0, 0.5, 0, -0.5], 3)[:, None]
    clean = np.tile(np.repeat(prior + shifts, FRAMES_A_STATE, 0), (REPEATS, 1))
    speech = speech_of(np.random.default_rng(0).normal(clean, DEVIATION / 5), workspace)
    decoder = Decoder(model, Graph.compile(model, lexicon, xk.lm.train([list(lexicon)])), default_search(model))
    heard = FRAMES_A_STATE * REPEATS
    expected = prior + shifts * heard / (heard + PRIOR_FRAMES)
    np.testing.assert_allclose(means_of(self_adapted(decoder, speech).model, events), expected, atol=0.03)
    np.testing.assert_array_equal(means_of(decoder.model, events), prior)
