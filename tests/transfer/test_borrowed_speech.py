"""Each source frame here is its own number, so a borrowed frame shows where it came from."""

import numpy as np
import pytest

from tests.transfer.planted import babble, events_of, inventory_of, names, planted_model, source_of
from xlkaldi.acoustic.hmm.inventory import Unit
from xlkaldi.acoustic.hmm.tree_builder import monophone_tree
from xlkaldi.transfer import borrowed_speech
from xlkaldi.transfer.borrowed_speech import BorrowedSpeech, PossibleTriphones
from xlkaldi.transfer.phone_map import PhoneMap, StandIn

THEIRS, OURS = inventory_of("a˥ a˩ i p t"), inventory_of("a˥ a˩ ɑ ɪ b d")
PHONES = {"a": "a", "ɑ": "a", "ɪ": "i", "b": "p", "d": "t"}
STAND_INS = PHONES | {"sil": "sil", "spn": "sil", "": ""}


@pytest.fixture
def borrow(tmp_path, workspace):
    """Gives all source events, the row of each borrowed frame among them, and its target event."""
    model = planted_model(THEIRS, monophone_tree(THEIRS, {}))
    _, alignment = babble(model, 1500)
    numbers = np.column_stack(np.divmod(np.arange(len(alignment.units)), 100)).astype(np.float32)
    source = source_of(model, numbers, alignment, tmp_path)

    def gather(target=OURS, phone_map=None, possible=None):
        borrowed = BorrowedSpeech.gather(source, target, phone_map or PhoneMap.of_phones(PHONES), workspace, possible)
        [shard], [labels] = borrowed.speech.shards, borrowed.labels
        return events_of(alignment), (shard.frames() @ [100, 1]).astype(int), events_of(labels)

    return gather


def test_a_frame_counts_once_for_each_phone_that_it_stands_in_for(borrow):
    theirs, rows, ours = borrow()
    assert (np.vectorize(STAND_INS.get)(names(OURS, ours[:, :3])) == names(THEIRS, theirs[rows, :3])).all()
    assert (ours[:, 3] == theirs[rows, 3]).all()
    for phone in OURS.by_phone:
        expected = np.flatnonzero(names(THEIRS, theirs[:, 1]) == STAND_INS[phone])
        assert sorted(rows[names(OURS, ours[:, 1]) == phone]) == expected.tolist()
    lefts = names(OURS, ours[:, 0])
    assert (lefts == "a").sum() == pytest.approx((lefts == "ɑ").sum(), rel=0.1)


def test_word_positions_and_shared_tones_carry_over(borrow):
    theirs, rows, ours = borrow()
    ours, theirs = ours[:, :3], theirs[rows, :3]
    assert (names(OURS, ours, "position") == names(THEIRS, theirs, "position")).all()
    tonal = names(OURS, ours) == "a"
    assert (names(OURS, ours[tonal], "tone") == names(THEIRS, theirs[tonal], "tone")).all()


def test_a_toneless_phone_lends_to_every_tone(borrow):
    target = inventory_of("i i˥ i˩")
    _, _, ours = borrow(target, PhoneMap.of_phones({"i": "i"}))
    assert set(ours[:, 1]) == set(target.ids.values())


def test_a_sequence_takes_each_state_from_its_part(borrow):
    target = inventory_of("ai b")
    theirs, rows, ours = borrow(target, PhoneMap({"ai": (StandIn("a"), StandIn("i")), "b": (StandIn("p"),)}))
    whole = names(target, ours[:, 1]) == "ai"
    found = zip(ours[whole, 3], names(THEIRS, theirs[rows[whole], 1]), theirs[rows[whole], 3], strict=True)
    assert set(found) == {(0, "a", 0), (1, "a", 2), (2, "i", 2)}
    assert set(names(target, ours[names(THEIRS, theirs[rows, 0]) == "t", 0])) == {"b"}  # t stands in for nothing


def test_removal_keeps_silence_and_exactly_the_possible_triphones(borrow):
    word = [OURS.ids[Unit(phone, position)] for phone, position in zip("bɪd", "BIE", strict=True)]
    possible = {"b ɪ d"} | {f"{left} b ɪ" for left in ("d", "sil", "")} | {f"ɪ d {right}" for right in ("b", "sil", "")}
    _, all_rows, everything = borrow()
    _, rows, kept = borrow(possible=PossibleTriphones(OURS, [word]))
    wanted = [" ".join(each) in possible or each[1] in ("sil", "spn") for each in names(OURS, everything[:, :3])]
    assert OURS.is_speech[kept[:, 1]].any()
    np.testing.assert_array_equal(kept, everything[wanted])
    np.testing.assert_array_equal(rows, all_rows[wanted])


def test_plentiful_states_are_thinned_to_the_limit(borrow, monkeypatch):
    monkeypatch.setattr(borrowed_speech, "MOST_SECONDS_A_STATE", 3)
    _, _, ours = borrow()
    _, counts = np.unique(np.column_stack([OURS.phone_numbers[ours[:, 1]], ours[:, 3]]), axis=0, return_counts=True)
    np.testing.assert_allclose(counts, np.full(3 * len(OURS.by_phone), 300), rtol=0.15)
