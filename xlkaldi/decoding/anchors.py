"""Where recognised words agree with a long transcript, and the stretches between that can be aligned apart."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from xlkaldi.decoding.first_pass import FirstPass

SHORTEST_ANCHOR = 3  # words
MOST_PLACES = 100  # a phrase that is written more often tells little, and would make the search quadratic
MARGIN_SECONDS = 0.3  # of the pause on each side of a stretch
MOST_WORDS = 30  # of an anchor in one stretch, if it has no pause
DISPLACED = 3  # words on each side of one with no pronunciation, which recognition may have laid over its speech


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


@dataclass(frozen=True)
class Stretch:
    """Positions of recognised words, and those of the written words that may belong to them.

    One that lies between anchors includes the nearest words of each, and `fallbacks` has those alone.
    """

    hypothesis: range
    written: range
    anchored: bool = True
    fallbacks: tuple["Stretch", ...] = ()
    only_unsayable: bool = False  # there are words between its anchors, and none has a pronunciation to judge by

    def frames(self, first_pass: FirstPass, frame_rate: int) -> tuple[int, int]:
        """Up to halfway to the neighbouring words."""
        spans, margin = first_pass.spans, round(MARGIN_SECONDS * frame_rate)
        start, end = 0, len(first_pass.times)
        if first := self.hypothesis[0]:
            start = max(spans[first, 0] - margin, (spans[first - 1, 1] + spans[first, 0]) // 2)
        if (last := self.hypothesis[-1]) + 1 < len(spans):
            end = min(spans[last, 1] + margin, (spans[last, 1] + spans[last + 1, 0]) // 2)
        return int(start), int(end)


def stretches_of(
    anchors: Sequence[Anchor], first_pass: FirstPass, written: Sequence[str], sayable: Container[str]
) -> Iterator[Stretch]:
    """In order. They cover the written words."""
    pauses = np.array([0, *(after.start - before.end for before, after in pairwise(first_pass.words)), 0])
    anchors = _settled(anchors, [word.text for word in first_pass.words], written, pauses)
    edges, head = (Anchor(0, 0, 0), Anchor(len(first_pass.words), len(written), 0)), 0
    for left, right in pairwise([edges[0], *anchors, edges[1]]):
        said = [word in sayable for word in written[left.written + left.length : right.written]]
        reach = 1 if all(said) else DISPLACED
        tail = min(reach, left.length - head)
        inner = range(head, left.length - tail)
        cuts = [n for n in inner if n % MOST_WORDS == head or pauses[left.hypothesis + n] >= MARGIN_SECONDS]
        yield from (_part(left, first, last) for first, last in pairwise([*cuts, inner.stop]))
        head = min(reach, max(right.length - 1, 0))
        before = [_part(left, inner.stop, left.length)] if tail else []
        after = [_part(right, 0, head)] if head else []
        yield Stretch(
            range(left.hypothesis + inner.stop, right.hypothesis + head),
            range(left.written + inner.stop, right.written + head),
            anchored=False,
            fallbacks=(*before, *after),
            only_unsayable=bool(said) and not any(said),
        )


def _part(anchor: Anchor, first: int, last: int) -> Stretch:
    return Stretch(
        range(anchor.hypothesis + first, anchor.hypothesis + last), range(anchor.written + first, anchor.written + last)
    )


def _settled(
    anchors: Sequence[Anchor], hypothesis: Sequence[str], written: Sequence[str], pauses: np.ndarray
) -> list[Anchor]:
    """Untranscribed speech is often taken for the words that come next, or last, which are then heard twice.

    Of the two places for such words, take the one that leaves the untranscribed speech between the longer pauses.
    """
    settled = list(anchors)
    for number in range(len(settled) - 1):
        left, right = settled[number : number + 2]
        end, seam = left.hypothesis + left.length, left.written + left.length
        if seam != right.written:
            continue
        shifts = [
            shift
            for shift in range(2 - left.length, right.length - 1)
            if abs(shift) <= MOST_WORDS
            for origin in [end if shift > 0 else right.hypothesis]
            if hypothesis[slice(*sorted((origin, origin + shift)))]
            == list(written[slice(*sorted((seam, seam + shift)))])
        ]
        shift = max(shifts, key=lambda shift: pauses[end + shift] + pauses[right.hypothesis + shift])
        settled[number] = left._replace(length=left.length + shift)
        settled[number + 1] = Anchor(right.hypothesis + shift, right.written + shift, right.length - shift)
    return settled
