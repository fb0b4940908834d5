"""Frames are drawn around a mean for each phone, so what was really said is known."""

from collections import defaultdict

import numpy as np
import pytest

from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory, units_of
from xlkaldi.phonology import Phone
from xlkaldi.transfer.syllables.instances import SpokenSyllables
from xlkaldi.transfer.syllables.judges import LeavingOut
from xlkaldi.transfer.syllables.search import Search, Searcher

CONSONANTS, VOWELS = "ptksmnl", "aiuo"
SYLLABLES = [(a, b) for a in CONSONANTS for b in VOWELS if a + b not in ("lo", "mu")]
INVENTORY = Inventory.for_phones(map(Phone, CONSONANTS + VOWELS), 50)
MEANS = {phone: np.random.default_rng(ord(phone)).normal(0, 1.5, (2, 16)) for phone in CONSONANTS + VOWELS}
KO = ("k", "o")


def speech(words, seed, said, stay=lambda n: 3):
    """Words of two syllables. `said` has what is really said, by syllable and position."""
    random, spans, positions = np.random.default_rng(seed), defaultdict(list), defaultdict(list)
    frames, parts = [], []
    for n in range(words):
        word = [SYLLABLES[n % len(SYLLABLES)], SYLLABLES[(n + n // len(SYLLABLES)) % len(SYLLABLES)]]
        for place, (syllable, position) in enumerate(zip(word, "BE", strict=True)):
            means = np.vstack([MEANS[phone] for phone in said.get((syllable, position), syllable)])
            frames.append(means[np.arange(4 * stay(n)) * len(means) // (4 * stay(n))])
            spans[syllable].append(4 * n + 2 * place + np.array([0, 2]))
            positions[syllable].append(position)
        units = [INVENTORY.ids[unit] for unit in units_of([Phone(each) for each in word[0] + word[1]])]
        time = np.arange(8 * stay(n))
        starts = time % (2 * stay(n)) == 0
        parts.append(Alignment(np.repeat(units, 2 * stay(n)), time // stay(n) % 2, starts, np.array([0, len(time)])))
    noisy = random.normal(np.vstack(frames)).astype(np.float32)
    arrays = ({key: np.array(rows) for key, rows in each.items()} for each in (spans, positions))
    return SpokenSyllables(INVENTORY, 50, noisy, Alignment.join(parts), *arrays)


def changes(workspace, said, said_in_dev=None, dev_words=312, **settings):
    training, dev = speech(624, 0, said), speech(dev_words, 1, said if said_in_dev is None else said_in_dev)
    searcher = Searcher(
        Search(sample=4, **settings), {each: each for each in SYLLABLES}, LeavingOut(training), workspace
    )
    found = searcher.confirm(searcher.rank(training, SYLLABLES[8:14]), dev)
    return {(change.syllable, change.positions, "".join(change.new)) for change in found}


def everywhere(form):
    return {(KO, "B"): form, (KO, "E"): form}


@pytest.mark.parametrize("form", ["lo", "o", "mu", "sol"])
def test_what_is_said_is_found_and_nothing_else_changes(workspace, form):
    assert changes(workspace, everywhere(form)) == {(KO, "BIES", form)}


def test_only_the_loop_finds_a_form_two_edits_away(workspace):
    assert (KO, "BIES", "mu") not in changes(workspace, everywhere("mu"), loop_best=0)


def test_a_word_position_can_have_its_own_form(workspace):
    assert changes(workspace, {(KO, "E"): "lo"}) == {(KO, "E", "lo")}


def test_a_change_needs_enough_instances_and_a_gain_on_dev(workspace):
    assert not changes(workspace, everywhere("lo"), said_in_dev={})
    assert not changes(workspace, everywhere("lo"), dev_words=104)
    assert changes(workspace, everywhere("lo"), dev_words=130)
    assert not changes(workspace, everywhere("lo"), least_instances=50)


def test_instances_of_odd_duration_are_culled():
    spoken = speech(624, 0, {}, stay=lambda n: 9 if n == SYLLABLES.index(KO) else 2 + n % 2)
    assert spoken.count(KO) == len(spoken.instances(KO)) == len(spoken.instances(KO, culled=True)) + 2


def test_the_judge_of_a_syllable_has_not_heard_it():
    plain, odd = (LeavingOut(speech(624, 0, said)) for said in ({}, everywhere("mu")))

    def gap(syllable):
        events = np.array([[0, min(INVENTORY.by_phone["k"]), min(INVENTORY.by_phone["o"]), 1]])
        judges = plain(syllable), odd(syllable)
        first, second = (each.effects[each.terms(events)[0]].sum(0) * each.deviation + each.centre for each in judges)
        return np.abs(first - second).max()

    assert gap(KO) < 0.05 < 0.5 < gap(("p", "a"))
