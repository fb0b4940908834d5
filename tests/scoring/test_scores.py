import json
import tracemalloc
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from xlkaldi.corpus.utterance import line_id, transcript_line
from xlkaldi.runtime.errors import InputError
from xlkaldi.scoring import paired_interval, score, word_errors
from xlkaldi.scoring.scores import block_interval, bootstrap_interval

WORDS = st.lists(st.sampled_from(["a", "b", "ab", "ŋé"]), max_size=7).map(tuple)


@cache
def distance(first, second):
    if not first or not second:
        return len(first) + len(second)
    return min(
        distance(first[1:], second) + 1,
        distance(first, second[1:]) + 1,
        distance(first[1:], second[1:]) + (first[0] != second[0]),
    )


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(WORDS, WORDS)
def test_edits_match_brute_force(reference, hypothesis):
    result = score({"u": reference, "right": ["x"]}, {"u": hypothesis, "right": ["x"]})
    assert word_errors(reference, hypothesis) == result.errors == distance(reference, hypothesis)
    assert result.insertions - result.deletions == len(hypothesis) - len(reference)
    assert result.character_errors == distance("".join(reference), "".join(hypothesis))


def test_totals_speakers_and_missing_hypotheses():
    references = {"1": ["the", "cat", "sat"], "2": ["on", "it"], "3": ["no"], "4": []}
    hypotheses = {"1": ["the", "cap", "sat", "up"], "3": ["no"], "4": ["um"]}
    result = score(references, hypotheses, {"1": "ann", "2": "bo", "3": "bo", "4": "cy"})
    assert (result.words, result.substitutions, result.deletions, result.insertions) == (6, 1, 2, 2)
    assert (result.wer, result.cer) == pytest.approx((100 * 5 / 6, 100 * 9 / 15))
    assert result.missing == ("2",)
    assert result.by_speaker["ann"].cer == pytest.approx(100 * 3 / 9)
    saved = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert (saved["wer"], saved["cer"], saved["missing"]) == (result.wer, result.cer, ["2"])
    assert [each["wer"] for each in saved["by_speaker"].values()] == [200 / 3, 200 / 3, None]
    assert str(result).startswith("WER 83.33% (95% interval ")
    assert "No hypothesis for 1 utterance, counted as deleted: 2" in str(result)
    assert str(result).splitlines()[-2].split() == ["66.67", "66.67", "3", "bo"]


def test_interval_of_one_word_utterances_is_binomial():
    references = {str(index): ["a"] for index in range(400)}
    hypotheses = {str(index): ["b" if index < 120 else "a"] for index in range(400)}
    interval = score(references, hypotheses).interval
    assert interval == pytest.approx(binom.ppf([0.025, 0.975], 400, 0.3) / 4, abs=0.3)
    assert score(dict(reversed(references.items())), hypotheses).interval == interval


def test_interval_matches_plain_resampling():
    generator = np.random.default_rng(1)
    words = generator.integers(0, 30, 100)
    errors = generator.binomial(words, generator.random(100))
    draws = generator.integers(0, 100, (10_000, 100))
    expected = np.percentile(100 * errors[draws].sum(axis=1) / words[draws].sum(axis=1), [2.5, 97.5])
    assert bootstrap_interval(errors, words) == pytest.approx(expected, abs=0.4)


def test_a_large_test_set_takes_little_memory():
    generator = np.random.default_rng(1)
    words = generator.integers(1, 20, 100_000)
    errors = generator.binomial(words, 0.25)
    tracemalloc.start()
    try:
        interval = bootstrap_interval(errors, words)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert interval == pytest.approx((25, 25), abs=0.25)
    assert peak < 30e6


def test_pairing_cancels_what_two_systems_share():
    references = {str(index): ["a"] * 10 for index in range(20)}
    better = {key: ["a"] * (1 + int(key) % 9) for key in references}
    worse = {key: words[1:] for key, words in better.items()}
    assert paired_interval(references, better, worse) == (-10, -10)
    assert paired_interval(references, worse, better) == (10, 10)
    assert paired_interval(references, {}, references) == (100, 100)


def test_bad_input():
    with pytest.raises(InputError, match="'v' is not in the reference"):
        score({"u": ["a"]}, {"v": ["a"]})
    with pytest.raises(InputError, match="'v' is not in the reference"):
        paired_interval({"u": ["a"]}, {}, {"v": ["a"]})
    with pytest.raises(InputError, match="no words"):
        score({"u": []}, {"u": ["a"]})
    with pytest.raises(TypeError, match="split"):
        word_errors("a b", ["a", "b"])


def test_lines():
    assert line_id("day 1/a\tb\u00a0c") == "day%201/a%20b%20c"
    assert transcript_line("my file", ["a", "b"]) == "my%20file a b"
    assert transcript_line("silent", []) == "silent"


@pytest.mark.parametrize("count", [3, 5, 20])
def test_the_interval_of_blocks_covers_the_truth_where_neighbours_are_alike(count):
    random, blocks = np.random.default_rng(count), np.repeat(np.arange(count), 12)
    sizes, covered, by_utterance = [30] * len(blocks), 0, 0
    for _ in range(300):
        errors = random.binomial(sizes, random.beta(6, 18, count)[blocks]).tolist()
        low, high = block_interval(errors, sizes, blocks)
        covered += low <= 25 <= high
        low, high = block_interval(errors, sizes, range(len(blocks)))
        by_utterance += low <= 25 <= high
    assert by_utterance / 300 < 0.85 and 0.91 < covered / 300 < 0.995


def test_the_interval_of_blocks_is_never_a_point():
    assert block_interval([0, 0], [50, 50], [0, 1]) == pytest.approx((0, 3.84), abs=0.01)  # 1.96² errors in 100
    assert block_interval([3], [10], [0]) == (0, 100)
    for errors in (5, 10, 13):
        low, high = block_interval([errors] * 4, [10] * 4, [0, 0, 1, 1])
        assert low < 10 * errors <= high
