import random
from functools import cache
from itertools import product

import pytest

from xlkaldi.scoring import word_errors
from xlkaldi.scoring.details import Alignments
from xlkaldi.scoring.edits import edit_counts, paired
from xlkaldi.scoring.scores import sign_flip_test


@cache
def outcomes(said, heard):
    """The substitutions, deletions and insertions of every alignment."""
    if not said or not heard:
        return {(0, len(said), len(heard))}
    return (
        {(s + (said[0] != heard[0]), d, i) for s, d, i in outcomes(said[1:], heard[1:])}
        | {(s, d + 1, i) for s, d, i in outcomes(said[1:], heard)}
        | {(s, d, i + 1) for s, d, i in outcomes(said, heard[1:])}
    )


def test_the_pairing_has_the_fewest_errors_and_then_substitutions():
    rng = random.Random(0)
    for _ in range(300):
        said, heard = (tuple(rng.choices("abcd", k=rng.randrange(8))) for _ in range(2))
        best = min(outcomes(said, heard), key=lambda counts: (sum(counts), counts[0]))
        pairs = paired(said, heard)
        assert tuple(a for a, _ in pairs if a) == said and tuple(b for _, b in pairs if b) == heard
        kinds = ["I" if not a else "D" if not b else "S" for a, b in pairs if a != b]
        assert edit_counts(said, heard) == tuple(map(kinds.count, "SDI")) == best


@pytest.mark.parametrize("seed", range(20))
def test_the_p_value_is_that_of_trying_every_sign(seed):
    rng = random.Random(seed)
    differences = [rng.randint(-2, 4) for _ in range(seed // 2)]
    sums = [sum(each) for each in product(*((value, -value) for value in differences))]
    assert sign_flip_test(differences) == pytest.approx(
        sum(abs(each) >= abs(sum(differences)) for each in sums) / len(sums)
    )


def test_columns_line_up_with_accents_and_wide_characters():
    shown = str(Alignments.of({"u": ["ɛ́", "你好", "x"]}, {"u": ["ɛ́", "ab", "x", "y"]}))
    assert shown.splitlines() == ["u", "ref ɛ́ 你好 x ***", "hyp ɛ́ ab   x y", "      S      I"]


def test_counts_agree_with_the_pairing_of_long_transcripts():
    rng = random.Random(1)
    for _ in range(20):
        said, heard = (rng.choices(["a", "b", "ab", "ŋé", "𐐨"], k=rng.randrange(60, 300)) for _ in range(2))
        kinds = ["I" if not a else "D" if not b else "S" for a, b in paired(said, heard) if a != b]
        assert edit_counts(said, heard) == tuple(map(kinds.count, "SDI"))
        assert word_errors(said, heard) == len(kinds)
