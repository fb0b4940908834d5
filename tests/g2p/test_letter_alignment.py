import math
import random
from collections import Counter
from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest

from xlkaldi.g2p.letter_alignment import _Lattices, align_letters
from xlkaldi.lm.ngrams import pack


def test_the_lattices_agree_with_listing_every_alignment():
    entries, ids = [("abca", ("p", "q", "r")), ("bdac", ("q", "q", "p"))], {(): 0}
    lattices = _Lattices(entries, ids)
    weights = np.random.default_rng(0).random(len(lattices.keys))
    place = {key: index for index, key in enumerate(lattices.keys.tolist())}
    counts, best = np.zeros(len(weights)), []
    for letters, phones in entries:
        ways = {}
        for inner in combinations_with_replacement(range(4), 3):
            spans = zip(letters, pairwise((0, *inner, 3)), strict=True)
            ways[(0, *inner, 3)] = [place[pack(ord(letter), ids[phones[start:end]])] for letter, (start, end) in spans]
        scores = {cuts: math.prod(weights[arcs]) for cuts, arcs in ways.items()}
        for cuts, arcs in ways.items():
            np.add.at(counts, arcs, scores[cuts] / sum(scores.values()))
        best.append(list(max(scores, key=scores.get)))
    assert lattices.expected_counts(weights) == pytest.approx(counts)
    assert lattices.best_cuts(weights).tolist() == best


def test_the_planted_digraphs_are_found(language, as_lexicon):
    chunks = align_letters(as_lexicon(language[0]))
    found = Counter((text, " ".join(map(str, phones))) for word in chunks.values() for text, phones in word)
    odd = {pair for pair in found if pair[0][0] != pair[1] and pair[0] != "éh"}
    assert odd == {("sh", "ʃ"), ("ng", "ŋ"), ("x", "k s"), ("c", "k"), ("c", "s"), ("é", "ɛ"), ("g", "ɡ")}


@pytest.mark.parametrize("seed", range(5))
def test_chunks_give_back_any_word_and_its_phones(seed, as_lexicon):
    choose = random.Random(seed)
    letters = ["a", "B", "é", "e\u0301", "ɔ\u0303\u0301", "한", "中", "कि", "-", "’", "\u200b"]
    entries = {
        "".join(choose.choices(letters, k=choose.randint(1, 6))): " ".join(
            choose.choices(["a˥", "a", "t͡s", "m"], k=choose.randint(1, 9))
        )
        for _ in range(1 + 10 * seed)
    }
    lexicon = as_lexicon(entries)
    chunks = align_letters(lexicon)
    for word in entries:
        assert "".join(text for text, _ in chunks[word]) == word
        assert sum((phones for _, phones in chunks[word]), ()) == lexicon[word][0].phones
        assert all(phones and text[0] not in "\u0301\u0303\u093f" for text, phones in chunks[word])
