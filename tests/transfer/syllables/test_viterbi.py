from itertools import combinations, pairwise, product

import numpy as np
import pytest

from xlkaldi.acoustic.hmm.inventory import Unit
from xlkaldi.transfer.syllables.instances import Instances, SpokenSyllables
from xlkaldi.transfer.syllables.judges import LeavingOut, Triphones, log_likelihoods
from xlkaldi.transfer.syllables.search import best_strings, may_replace, voicing_partners
from xlkaldi.transfer.syllables.syllabary import Syllabary


def best_path(scores):
    """By trying every way to give each column a frame or more, in order."""
    frames, states = scores.shape
    cuts = ((0, *inner, frames) for inner in combinations(range(1, frames), states - 1))
    totals = (sum(scores[a:b, n].sum() for n, (a, b) in enumerate(pairwise(each))) for each in cuts)
    return max(totals, default=-np.inf)


@pytest.fixture
def spoken(toy, toy_aligned):
    return SpokenSyllables.find(toy_aligned, Syllabary.of(toy.lexicon))


@pytest.mark.parametrize("additive", [False, True])
def test_a_batch_scores_as_brute_force_does(toy_aligned, spoken, additive):
    model, random, forms = toy_aligned.model, np.random.default_rng(0), [("a",), ("k", "i"), ("s", "u", "n")]
    judge, ids = LeavingOut(spoken)(next(iter(spoken.spans))) if additive else Triphones(model), model.inventory.ids
    lengths, positions = np.array([10, 7, 11, 9]), np.array(list("BIES"))
    neighbours, frames = random.integers(1, len(ids), (4, 4)), random.choice(spoken.frames, lengths.sum())
    found = log_likelihoods(judge, forms, Instances(frames, lengths, np.zeros((4, 2), int), neighbours, positions))
    for (row, form), (column, own) in product(enumerate(forms), enumerate(np.split(frames, np.cumsum(lengths)[:-1]))):
        begins, ends = positions[column] in "BS", positions[column] in "ES"
        places = ["IEBS"[2 * (begins and n == 0) + (ends and n == len(form) - 1)] for n in range(len(form))]
        units = [*neighbours[column, :2], *map(ids.get, map(Unit, form, places)), *neighbours[column, 2:]]
        events = np.array([(*units[n : n + 3], state) for n in range(len(units) - 2) for state in range(3)])[2:-2]
        if additive:
            means, standard = judge.effects[judge.terms(events)[0]].sum(0), (own - judge.centre) / judge.deviation
            scores = -0.5 * (((standard[:, None] - means) ** 2).sum(2) - (standard**2).sum(1, keepdims=True))
        else:
            scores = model.mixtures.log_likelihoods(own)[:, model.tree.pdfs_of(events)]
        expected = max(best_path(scores[:, first:end]) for first in (0, 1) for end in (-1, None))
        assert found[row, column] == pytest.approx(expected, rel=1e-4, abs=0.01)
    assert np.isneginf(found).sum() == 1


def test_every_syllable_is_found_and_scores_as_in_kaldis_alignment(toy, toy_aligned, spoken):
    model, sentences = toy_aligned.model, toy.corpus("dev").sentences + toy.corpus("test").sentences
    assert {each: spoken.count(each) for each in spoken.spans} == Syllabary.of(toy.lexicon).counts(sentences)
    aligned = model.mixtures.log_likelihoods(spoken.frames)[
        np.arange(len(spoken.frames)), spoken.alignment.pdfs(model.tree)
    ]
    gaps = []
    for syllable, spans in spoken.spans.items():
        instances = spoken.instances(syllable)
        edges = spoken.edges[spans] + instances.margins * [-1, 1]
        found = log_likelihoods(Triphones(model), [syllable], instances)[0]
        gaps += list(found - [aligned[start:end].sum() for start, end in edges])
    # Kaldi's path also pays for its transitions, so ours is as good or a little better.
    assert min(gaps) > -0.01 and np.median(gaps) < 1


@pytest.mark.parametrize("seed", range(4))
def test_the_loop_gives_the_best_distinct_strings(seed):
    scores = np.random.default_rng(seed).normal(size=(8, 3, 2))
    strings = [string for length in (1, 2, 3) for string in product(range(3), repeat=length)]
    strings.sort(key=lambda string: 0.7 * len(string) - best_path(np.hstack([scores[:, n] for n in string])))
    assert best_strings(scores, 6, 3, 0.7) == strings[:6]
    assert best_strings(scores[:1], 6, 3, 0.7) == []


def test_a_first_plosive_may_change_only_its_voicing():
    forms = [("b", "a"), ("p", "e"), ("t", "a"), ("f", "a"), ("a",)]
    assert [may_replace(("p", "a"), form, True) for form in forms] == [True, True, False, False, False]
    assert all(may_replace(("p", "a"), form, False) and may_replace(("s", "a"), form, True) for form in forms)
    assert not may_replace(("p", "a"), ("p", "s"), False)
    assert voicing_partners(["p", "ts", "s"], ["b", "d", "dz", "z", "pʰ"]) == ["b", "dz"]
