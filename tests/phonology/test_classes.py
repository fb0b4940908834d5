import pytest

from xlkaldi.phonology import natural_classes

INVENTORY = "p b t d k ɡ pʰ tʰ mb nd ts f s z ʃ m n ŋ l r j w i iː u e o a aː ã ai au AH0"


@pytest.mark.parametrize(
    ("name", "members"),
    [
        ("vowel", "i iː u e o a aː ã ai au"),
        ("nasal", "m n ŋ"),
        ("starts nasal", "m n ŋ mb nd"),
        ("ends stop", "p b t d k ɡ pʰ tʰ mb nd"),
        ("labial", "p b pʰ mb f m w"),
        ("voiceless", "p t k pʰ tʰ ts f s ʃ"),
        ("voiced stop", "b d ɡ"),
        ("sibilant", "ts s z ʃ"),
        ("aspirated", "pʰ tʰ"),
        ("liquid", "l r"),
        ("glide", "j w"),
        ("close vowel", "i iː u"),
        ("back vowel", "u o"),
        ("long", "iː aː"),
        ("nasal or nasalised", "m n ŋ ã"),
        ("diphthong", "ai au"),
        ("starts open vowel", "a aː ã ai au"),
        ("ends front vowel", "i iː e ai"),
    ],
)
def test_members(name, members):
    assert natural_classes(INVENTORY.split())[name] == set(members.split())


def test_classes_are_distinct_and_do_not_depend_on_order():
    classes = natural_classes(INVENTORY.split())
    assert all(classes.values())
    assert len(set(classes.values())) == len(classes)
    assert list(natural_classes(reversed(INVENTORY.split())).items()) == list(classes.items())


def test_other_names_have_no_classes():
    assert natural_classes(["AA", "B", "7"]) == {}
