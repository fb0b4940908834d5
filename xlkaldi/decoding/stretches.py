"""Dividing a long recording and its transcript into stretches that can be aligned apart."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xlkaldi.decoding.anchors import Anchor
from xlkaldi.decoding.hearing import FirstPass

MARGIN_SECONDS = 0.3  # of the pause on each side of a stretch
MOST_WORDS = 30  # of an anchor in one stretch, if it has no pause
DISPLACED = 3  # words on each side of one with no pronunciation, which recognition may have laid over its speech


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
