from itertools import combinations

import numpy as np
import pytest

from xlkaldi.transfer.maps.confusion import best_matches, count_string_confusions, normalised


@pytest.mark.parametrize("seed", range(10))
def test_the_alignment_is_the_cheapest_of_all(seed):
    costs = np.random.default_rng(seed).normal(0.5, 1, (4, 5))

    def cost(rows, columns):
        return costs[list(rows), list(columns)].sum() + 0.5 * (9 - 2 * len(rows))

    every = [cost(r, c) for n in range(5) for r in combinations(range(4), n) for c in combinations(range(5), n)]
    assert cost(*best_matches(costs, 0.5)) == pytest.approx(min(every))


def test_a_planted_cipher_is_found_through_substitutions_deletions_and_insertions():
    random, pairs = np.random.default_rng(0), []
    cipher = random.permutation(20)[:12]
    for _ in range(80):
        reference = random.integers(12, size=25)
        heard = np.where(random.random(25) < 0.3, random.integers(20, size=25), cipher[reference])
        heard = heard[random.random(25) > 0.15]
        pairs.append((reference, np.insert(heard, random.integers(len(heard), size=3), random.integers(20, size=3))))
    assert (count_string_confusions(pairs, (12, 20)).argmax(1) == cipher).all()


def test_normalising_favours_neither_a_phone_heard_everywhere_nor_one_heard_once():
    counts = np.array([[50, 40, 1, 0], [300, 0, 0, 90]])
    assert normalised(counts)[0].argmax() == 1
