"""Where recognised words agree with a long transcript."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

SHORTEST_ANCHOR = 3  # words
MOST_PLACES = 100  # a phrase that is written more often tells little, and would make the search quadratic


class Anchor(NamedTuple):
    """`length` words that are the same from these two positions on."""

    hypothesis: int
    written: int
    length: int


def find_anchors(hypothesis: Sequence[str], written: Sequence[str]) -> list[Anchor]:
    """In order in both. An edit alignment would take time and memory that grow with the square of the length."""
    places = defaultdict[tuple[str, ...], list[int]](list)
    for place, phrase in enumerate(_phrases(written)):
        places[phrase].append(place)
    pairs = {
        (position + step, place + step)
        for position, phrase in enumerate(_phrases(hypothesis))
        if len(places[phrase]) <= MOST_PLACES
        for place in places[phrase]
        for step in range(SHORTEST_ANCHOR)
    }
    chain = _longest_chain(sorted(pairs, key=lambda pair: (pair[0], -pair[1])))
    runs = groupby(enumerate(chain), lambda each: (each[1][0] - each[0], each[1][1] - each[0]))
    anchors = (Anchor(*run[0][1], len(run)) for run in (list(run) for _, run in runs))
    # Where a word of a phrase fits two places, the chain may leave the phrase without it.
    return [anchor for anchor in anchors if anchor.length >= SHORTEST_ANCHOR - 1]


def _phrases(words: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(words[first : first + SHORTEST_ANCHOR]) for first in range(len(words) - SHORTEST_ANCHOR + 1)]


def _longest_chain(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs whose second numbers rise, by patience sorting."""
    ends, before = list[int](), list[int]()
    for number, (_, place) in enumerate(pairs):
        length = bisect_left(ends, place, key=lambda end: pairs[end][1])
        before.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [number]
    chain, number = [], ends[-1] if ends else -1
    while number >= 0:
        chain.append(pairs[number])
        number = before[number]
    return chain[::-1]
