"""How much of a lattice's probability agrees with each word of a sentence."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from xlkaldi.kaldi.lattices import END, START, LatticeArc
from xlkaldi.lang.pieces import joined

DRAWS = 200


def word_posteriors(
    words: Sequence[str], arcs: Sequence[LatticeArc], symbols: Sequence[str], lm_weight: float
) -> np.ndarray:
    """For each word, the share of sentences drawn from the lattice that have it in its place.

    Whole sentences are drawn because a lattice's arcs are not aligned to words, and may hold only pieces of them.
    """
    agreeing = np.zeros(len(words))
    for labels, count in _drawn_sentences(arcs, lm_weight).items():
        agreeing += count * matched(words, joined(symbols[label] for label in labels))
    return agreeing / DRAWS


def matched(words: Sequence[str], other: Sequence[str]) -> np.ndarray:
    """Which of `words` the fewest edits to `other` leave as they are."""
    kept = np.ones(len(words), bool)
    kept[[edit.src_pos for edit in Levenshtein.editops(words, other) if edit.tag != "insert"]] = False
    return kept


def _drawn_sentences(arcs: Sequence[LatticeArc], lm_weight: float) -> Counter[tuple[int, ...]]:
    """The states are in topological order."""
    leaving = defaultdict[int, list[LatticeArc]](list)
    for arc in arcs:
        leaving[arc.source].append(arc)
    onward, shares = {END: 0.0}, {}
    for state in sorted(leaving, reverse=True):
        scores = np.array([onward[a.target] - a.graph_cost - a.acoustic_cost / lm_weight for a in leaving[state]])
        onward[state] = np.logaddexp.reduce(scores)
        shares[state] = np.exp(scores - onward[state]).cumsum().tolist()
    draws, sentences = random.Random(0), Counter[tuple[int, ...]]()
    for _ in range(DRAWS):
        state, labels = START, []
        while state != END:
            arc = draws.choices(leaving[state], cum_weights=shares[state])[0]
            state = arc.target
            labels.append(arc.word)
        sentences[tuple(filter(None, labels))] += 1
    return sentences
