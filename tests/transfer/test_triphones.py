from itertools import chain, product

import numpy as np
import pytest

from xlkaldi.acoustic.hmm.inventory import Inventory, units_of
from xlkaldi.phonology import Phone
from xlkaldi.transfer.borrowed_speech import PAUSE_SHARE, PossibleTriphones, imagined_speech

PHONES = [*map(Phone.parse, ["a˥", "a˩", "i", "u", "p", "t", "s"])]
INVENTORY = Inventory.for_phones(PHONES)
NAMES = ["edge", *(unit.phone for unit in INVENTORY.units)]


def spelt(phones):
    return [INVENTORY.ids[unit] for unit in units_of(phones)]


@pytest.mark.parametrize("lengths", [(1,), (2,), (3,), (1, 1, 2), (2, 2, 5), (1, 2, 3, 4), (1, 3, 6)], ids=str)
def test_possible_triphones_are_those_of_any_three_words(lengths):
    random = np.random.default_rng(sum(lengths))
    words = [[PHONES[n] for n in random.integers(len(PHONES), size=length)] for length in lengths]
    tokens = [[phone.symbol for phone in word] for word in words] + [["sil"], ["spn"]]
    said = [["edge", *chain(*run), "edge"] for n in (1, 2, 3) for run in product(tokens, repeat=n)]
    expected = {tuple(phones[n : n + 3]) for phones in said for n in range(len(phones) - 2)}
    asked = list(product(range(len(NAMES)), range(1, len(NAMES)), range(len(NAMES))))
    found = PossibleTriphones(INVENTORY, [spelt(word) for word in words]).contain(*np.array(asked, np.int16).T)
    assert found.tolist() == [(NAMES[left], NAMES[centre], NAMES[right]) in expected for left, centre, right in asked]


def test_imagined_speech_says_words_as_often_as_the_text_does():
    words = [spelt(PHONES[:3]), spelt(PHONES[3:4])]
    speech = imagined_speech(INVENTORY, words, np.array([0.3, 0.1]), 10_000, seed=0)
    expected = np.zeros(len(NAMES))
    expected[words[0]], expected[words[1]], expected[INVENTORY.silence] = 0.75, 0.25, PAUSE_SHARE
    np.testing.assert_allclose(
        np.bincount(speech.units[speech.starts], minlength=len(NAMES)) / 1e4, expected, atol=0.02
    )
    assert speech.states.tolist() == [0, 1, 2] * speech.starts.sum()
