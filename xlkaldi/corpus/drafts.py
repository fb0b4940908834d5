"""Which lines of a draft somebody has checked.

A line counts once its words are corrected or its mark is deleted. Splitting, merging and find-and-replace change lines
that nobody has listened to, so those are looked for, with the help of the recogniser's own words on their tier.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Literal, NamedTuple

from xlkaldi.corpus.documents import Annotation, Check, Document, Tier
from xlkaldi.corpus.generated import (
    LINE_TIER,
    MARK,
    MARK_OR_REMAINS,
    WORD_TIER,
    bare,
    has_checksum,
    is_timing_tier,
    readings,
)

_MOST_SPLITS = 5  # of one line, on each side of its mark
_MOST_WORDS = 100  # in a line of the recogniser's, which lasts 8 s at most
_FEWEST_REPLACED = 3  # lines with the same change, for it to be taken for find-and-replace

_Form = Literal["NFC", "NFD"]


class _Piece(NamedTuple):
    """The text up to a mark, or to the end of its annotation, in which case `checksum` is None."""

    line: int
    text: str
    checksum: str | None


def with_drafts_checked(document: Document) -> Document:
    """Without marks and tiers of timings, and with the `check` of each line of a draft."""
    tiers = []
    for number, tier in enumerate(document.tiers):
        if is_timing_tier(tier.name or ""):
            continue
        is_draft = tier.generated or any(MARK.search(each.text) for each in tier.annotations)
        tiers.append(_checked(tier, _recognised_words(document, number)) if is_draft else tier)
    return replace(document, tiers=tiers)


def _recognised_words(document: Document, number: int) -> list[Annotation]:
    """Their tier is written next after the lines', which finds it even if that has been renamed."""
    name = (document.tiers[number].name or "").replace(LINE_TIER, WORD_TIER, 1)
    near = [*document.tiers[number + 1 : number + 2], *(tier for tier in document.tiers if tier.name == name)]
    words = next((tier.annotations for tier in near if (tier.name or "").startswith(WORD_TIER)), ())
    return sorted(words, key=_middle)


def _checked(tier: Tier, words: Sequence[Annotation]) -> Tier:
    lines = sorted(tier.annotations, key=lambda each: (each.speaker, each.start))
    parts = [MARK_OR_REMAINS.split(each.text) for each in lines]
    texts = [" ".join(" ".join(each[::2]).split()) for each in parts]
    pieces = [
        _Piece(line, text, checksum)
        for line, each in enumerate(parts)
        for text, checksum in zip(each[::2], [*each[1::2], None], strict=True)
        if checksum is not None or bare(text)
    ]
    marks = Counter(piece.line for piece in pieces if piece.checksum is not None)
    guesses = {line: _said_during(words, lines[line]) for line in marks}
    unchecked = {line for index in range(len(pieces)) for line in _unchanged(pieces, index, marks, guesses)}
    edits = {line: (guesses[line], texts[line]) for line in marks if guesses[line]}
    # A letter may be replaced under all its accents, or only where it has none.
    replaced = _replaced(edits, "NFC") | _replaced(edits, "NFD")
    for line in marks.keys() - unchecked:
        if guesses[line] and bare(guesses[line]) in readings(texts[line]):
            # Replacing on all tiers at once changes the recognised words along with the lines.
            is_intact = has_checksum(guesses[line], parts[line][1]) or marks[line] > 1
            (unchecked if is_intact else replaced).add(line)

    def check(line: int) -> Check | None:
        if line in unchecked or line in replaced:
            return Check.UNCHECKED if line in unchecked else Check.REPLACED
        return Check.CORRECTED if line in marks else Check.ACCEPTED if tier.generated else None

    return replace(tier, annotations=[replace(each, text=texts[n], check=check(n)) for n, each in enumerate(lines)])


def _unchanged(pieces: Sequence[_Piece], index: int, marks: Mapping[int, int], guesses: Mapping[int, str]) -> set[int]:
    """The lines that hold the words of this piece's mark, if those are as they were."""
    line, text, checksum = pieces[index]
    if checksum is None:
        return set()
    if not re.fullmatch("[0-9a-fA-F]{6}", checksum):
        return {line}  # a damaged mark can't show that anything was corrected

    def parts(neighbours: Sequence[_Piece]) -> int:
        return len(list(takewhile(lambda each: each.checksum in (None, checksum), neighbours)))

    before = parts(pieces[max(0, index - _MOST_SPLITS) : index][::-1])
    after = parts(pieces[index + 1 : index + 1 + _MOST_SPLITS])
    for first in range(index, index - before - 1, -1):
        for end in range(index + 1, index + after + 2):
            # In a line that was never merged, words after the mark are a correction.
            added_to = marks[line] == 1 and end < len(pieces) and pieces[end].line == line
            if not added_to and has_checksum(" ".join(each.text for each in pieces[first:end]), checksum):
                return {each.line for each in pieces[first:end]}
    # So are words before the recogniser's, unless they came with a line that was merged in.
    if guesses[line] and not has_checksum(guesses[line], checksum):
        words = text.split()[-_MOST_WORDS:]
        if any(has_checksum(" ".join(words[first:]), checksum) for first in range(len(words))):
            return {line}
    return set()


def _said_during(words: Sequence[Annotation], line: Annotation) -> str:
    first, end = (bisect_left(words, time, key=_middle) for time in (line.start, line.end))
    return " ".join(" ".join(word.text for word in words[first:end] if word.speaker in ("", line.speaker)).split())


def _middle(word: Annotation) -> float:
    return (word.start + word.end) / 2


def _replaced(lines: Mapping[int, tuple[str, str]], form: _Form) -> set[int]:
    """Of lines as they were and are, those with no change but what was done wherever it could be."""
    pairs = {line: (_spaced(was, form), _spaced(now, form)) for line, (was, now) in lines.items()}
    counts = Counter(change for was, now in pairs.values() for change in sorted(set(_changes(was, now))))
    everywhere = [
        (old, new)
        for (old, new), count in counts.most_common()
        if count >= _FEWEST_REPLACED
        # A few may have been put back since.
        and 10 * sum(old in was and now.count(old) > was.replace(old, new).count(old) for was, now in pairs.values())
        <= count
    ]

    def outcomes(was: str, now: str) -> Iterator[str]:
        all_done = was
        for old, new in everywhere:
            if old not in was or was == now:
                continue
            yield was.replace(old, new)
            # One change is often found in several forms, which must not all be made.
            if _likeness(further := all_done.replace(old, new), now) > _likeness(all_done, now):
                yield (all_done := further)

    return {line for line, (was, now) in pairs.items() if now in outcomes(was, now)}


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other, autojunk=False).ratio()


def _spaced(text: str, form: _Form) -> str:
    """Each word has a space of its own on both sides."""
    return _joined(unicodedata.normalize(form, bare(text)).split()[:_MOST_WORDS])


def _joined(words: Sequence[str]) -> str:
    return "".join(f" {word} " for word in words)


def _changes(was: str, now: str) -> Iterator[tuple[str, str]]:
    """What may have been sought and put in its place: whole words, or letters with or without a neighbour."""
    for old, new in (was.split(), now.split()), (was, now):
        spell = "".join if isinstance(old, str) else _joined
        for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if kind == "replace" and end - start == new_end - new_start > 1:
                yield from (
                    (spell([a]), spell([b])) for a, b in zip(old[start:end], new[new_start:new_end], strict=True)
                )
            for left, right in ((0, 0), (1, 0), (0, 1)) if kind != "equal" else ():
                if left <= min(start, new_start) and (sought := spell(old[start - left : end + right])):
                    yield sought, spell(new[new_start - left : new_end + right])
