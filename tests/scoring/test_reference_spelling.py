"""Marks and capitals in a reference are letters where the language spells with them, and else punctuation."""

import pytest

from xlkaldi.scoring.spelling import spelt_like


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected"),
    [
        ("Ka: ma:lo, ti:na ka.", "ka malo tina ka", "ka: ma:lo ti:na ka"),
        ("Ka:, mi so: ka.", "ka mi so: ka", "ka: mi so: ka"),
        ("taH vaD, TaH tah.", "tah vad tah tah", "taH vaD taH tah"),
        ("TaH, mi.", "tah vaD", "taH mi"),
        ("He said: go.", "he said go", "he said go"),
        ("McKay likes YouTube.", "mckay likes youtube", "mckay likes youtube"),
        ("McKay TAH.", "McKay tah", "McKay tah"),
        ("Say 'go on' now.", "say go on goin'", "say go on now"),
    ],
)
def test_a_letter_is_not_forgiven_and_punctuation_is(reference, hypothesis, expected):
    assert spelt_like({"u": reference.split()}, {"u": hypothesis.split()}) == {"u": tuple(expected.split())}
