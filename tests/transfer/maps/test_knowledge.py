import pytest

from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.phonology import Phone
from xlkaldi.transfer.maps.knowledge import map_by_knowledge
from xlkaldi.transfer.phone_map import PhoneMap, StandIn

SOURCE = "a e i o u ə p t k b d ɡ m n ŋ f s ʃ h j w l r ɹ"


def mapped(phone, seconds=None):
    found = map_by_knowledge([phone], seconds or dict.fromkeys(SOURCE.split(), 100))
    return " ".join(part.phone for part in found.stand_ins[phone])


@pytest.mark.parametrize(
    ("phone", "expected"),
    [
        ("ŋ", "ŋ"),
        ("aː", "a"),
        ("pʰ", "p"),
        ("ɻ", "ɹ"),
        ("ɹ̩", "ɹ"),
        ("ʂ", "ʃ"),
        ("ɓ", "b"),
        ("ai̯", "a i"),
        ("au", "a u"),
        ("ts", "t s"),
        ("ᵐb", "m b"),
        ("ŋɡ", "ŋ ɡ"),
    ],
)
def test_a_missing_phone_maps_as_a_phonetician_would(phone, expected):
    assert mapped(phone) == expected


def test_a_well_heard_whole_beats_its_parts_and_a_barely_heard_one_does_not():
    plenty = dict.fromkeys(["a", "i", "p"], 500)
    assert mapped("ai", plenty | {"ai": 100}) == "ai"
    assert mapped("pʰ", plenty | {"pʰ": 0.5}) == "p"


@pytest.mark.parametrize(
    ("parts", "rate", "expected"),
    [
        ([("a",)], 100, "a0 a1 a2"),
        ([("a",)], 50, "a0 a2"),
        ([("a",), ("i",)], 100, "a0 a2 i2"),
        ([("a",), ("i",)], 50, "a0 i2"),
        ([("i", 2), ("a", 1), ("i", 0)], 100, "i2 a1 i0"),
    ],
)
def test_stand_ins_share_a_phones_states_in_order(parts, rate, expected):
    target, source = Inventory.for_phones([Phone("x")], rate), Inventory.for_phones([Phone("a"), Phone("i")], 100)
    states = PhoneMap({"x": tuple(StandIn(*part) for part in parts)}).states("x", target, source)
    assert " ".join(f"{phone}{state}" for phone, state in states) == expected
