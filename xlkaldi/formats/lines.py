"""Grouping words into lines at pauses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from xlkaldi.formats.document import Document, Passage, Span

_PAUSE_MS = 400
_LONGEST_LINE_MS = 8000
# A corrected line becomes training speech, which needs the edges of its first and last words.
_MARGIN_MS = 100


@dataclass(frozen=True)
class Line:
    speaker: str
    start: int
    end: int
    words: Sequence[Span]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def lines(document: Document) -> list[Line]:
    return sorted((line for each in document.passages for line in passage_lines(each)), key=lambda line: line.start)


def passage_lines(passage: Passage) -> list[Line]:
    groups = list(_grouped(passage.words))
    if not groups:
        return []
    limits = [passage.start, *((one[-1].end + other[0].start) // 2 for one, other in pairwise(groups)), passage.end]
    return [
        Line(passage.speaker, max(low, words[0].start - _MARGIN_MS), min(high, words[-1].end + _MARGIN_MS), words)
        for words, (low, high) in zip(groups, pairwise(limits), strict=True)
    ]


def _grouped(words: Sequence[Span]) -> Iterator[Sequence[Span]]:
    cuts = [index for index in range(1, len(words)) if _pause_before(words, index) >= _PAUSE_MS]
    for first, last in pairwise([0, *cuts, len(words)] if words else []):
        yield from _shortened(words[first:last])


def _shortened(words: Sequence[Span]) -> Iterator[Sequence[Span]]:
    if len(words) == 1 or words[-1].end - words[0].start <= _LONGEST_LINE_MS:
        yield words
        return
    margin = max(1, len(words) // 5)
    inner = range(margin, len(words) - margin + 1)
    cut = max(inner, key=lambda index: (_pause_before(words, index), -abs(2 * index - len(words))))
    yield from _shortened(words[:cut])
    yield from _shortened(words[cut:])


def _pause_before(words: Sequence[Span], index: int) -> int:
    return words[index].start - words[index - 1].end
