import math
from itertools import product

import pytest

from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.runtime.errors import InputError

ENTRIES = ["a\t1\ta", "ah\t1\ta", "at\t1\ta t", "ta\t1\tt a", "ta\t0.25\tt a t", "tat\t1\tt a t"]
SPELLINGS = [
    ("a", ("a_S",), 1),
    ("ah", ("a_S",), 1),
    ("at", ("a_B", "t_E"), 1),
    ("ta", ("t_B", "a_E"), 1),
    ("ta", ("t_B", "a_I", "t_E"), 0.25),
    ("tat", ("t_B", "a_I", "t_E"), 1),
    ("<unk>", ("spn",), 1),
]


@pytest.fixture
def lang(lexicon_of):
    lexicon = lexicon_of(*ENTRIES)
    return Lang.build(Inventory.for_phones(lexicon.phones), lexicon, pause_probability=0.2)


def short_paths(lang, most_words):
    """The units, words and cost of each path through L, leaving out back-off."""
    fst, found = pywrapfst.Fst.read_from_string(lang.fst), []
    pending = [(fst.start(), (), (), 0.0)]
    while pending:
        state, units, words, cost = pending.pop()
        if math.isfinite(final := float(fst.final(state))):
            found.append((units, words, cost + final))
        for arc in fst.arcs(state):
            said = (*words, lang.words[arc.olabel]) if arc.olabel else words
            heard = (*units, arc.ilabel) if arc.ilabel else units
            if len(said) <= most_words and "#0" not in said:
                pending.append((arc.nextstate, heard, said, cost + float(arc.weight)))
    return found


def test_the_transducer_accepts_exactly_the_lexicon_with_optional_pauses(lang):
    pauses, expected = [((), 0.8), (("sil",), 0.2)], {}
    for length in range(3):
        for (units, chance), *rest in product(pauses, *[list(product(SPELLINGS, pauses))] * length):
            for (_, spelling, probability), (pause, pause_chance) in rest:
                units, chance = units + spelling + pause, chance * probability * pause_chance
            expected[units, tuple(entry[0] for entry, _ in rest)] = -math.log(chance)
    found = {
        (tuple(str(lang.inventory.unit(unit)) for unit in units if unit not in lang.disambiguators), words): cost
        for units, words, cost in short_paths(lang, 2)
    }
    assert found == pytest.approx(expected, abs=1e-4)


def test_disambiguation_symbols_leave_one_reading_of_every_input(lang):
    inputs = [units for units, _, _ in short_paths(lang, 3)]
    assert len(set(inputs)) == len(inputs) > 1000


def test_unknown_words_and_kaldis_symbols_are_garbage(lang):
    units = lang.spell_out(["ta", "zebra", "#0", "<s>", "<eps>"])
    assert [str(lang.inventory.unit(unit)) for unit in units] == ["t_B", "a_E", *["spn"] * 4]


def test_a_phone_that_the_model_lacks_is_named(lang, lexicon_of):
    with pytest.raises(InputError, match=r"'ma'.*'m'"):
        Lang.build(lang.inventory, lexicon_of("ma\tm a"))


def test_tones_are_units_of_one_phone_and_survive_storage(lexicon_of):
    inventory = Inventory.for_phones(lexicon_of("high\tm a˥", "low\tm a˩").phones)
    assert inventory.spoken_phones == ["a", "m"]
    assert {inventory.unit(unit).tone for unit in inventory.by_phone["a"]} == {"˥", "˩"}
    assert len(set(map(str, inventory.units))) == len(inventory.units)
    assert Inventory.from_json(inventory.to_json()) == inventory
