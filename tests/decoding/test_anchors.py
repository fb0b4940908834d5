import numpy as np
import pytest

from xlkaldi.decoding.anchors import Anchor, find_anchors


def pairs_of(anchors):
    return [(each.hypothesis + step, each.written + step) for each in anchors for step in range(each.length)]


def test_a_phrase_heard_out_of_order_is_no_anchor():
    assert find_anchors(list("xyz-abcd-fgh"), list("abcdefghxyz")) == [Anchor(4, 0, 4), Anchor(9, 5, 3)]


def test_a_text_that_repeats_itself_is_matched_throughout():
    assert find_anchors(list("abcde" * 20), list("abcde" * 20)) == [Anchor(0, 0, 100)]


@pytest.mark.parametrize(("heard", "written"), [("", "abc"), ("abc", ""), ("ab", "ab"), ("abcd", "dcba")])
def test_nothing_in_common(heard, written):
    assert find_anchors(list(heard), list(written)) == []


@pytest.mark.parametrize("seed", range(5))
def test_planted_errors_leave_the_other_words_in_their_places(seed):
    random = np.random.default_rng(seed)
    written = [str(word) for word in random.integers(0, 300, 3000)]
    said = [*range(1000), *range(1200, 3000)]
    heard = [written[n] if random.random() > 0.1 else "?" for n in said]
    pairs = pairs_of(find_anchors(heard, written))
    assert len(pairs) > 0.8 * len(said)
    assert np.mean([said[position] == place for position, place in pairs]) > 0.998
    assert (np.diff(pairs, axis=0) > 0).all()
