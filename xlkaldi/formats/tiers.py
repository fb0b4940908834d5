"""A document as the tiers that Praat and ELAN show."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count

from xlkaldi.corpus.generated import LINE_TIER, PHONE_TIER, WORD_TIER, marked
from xlkaldi.formats.document import Document, Passage, Span
from xlkaldi.formats.lines import passage_lines
from xlkaldi.runtime.progress import log


@dataclass(frozen=True)
class Tier:
    """Its spans are in order, and don't overlap."""

    name: str
    speaker: str
    spans: Sequence[Span]


def tiers(document: Document, taken: Collection[str] = ()) -> list[Tier]:
    """Recognised phones, recognised lines and words, or aligned words and phones, under names not `taken`."""
    several = len({each.speaker for each in document.passages}) > 1
    found: list[Tier] = []
    for lane in _lanes(document.passages):
        speaker = lane[0].speaker if lane else ""
        words = [word for each in lane for word in each.words]
        if document.of_phones:
            contents = {PHONE_TIER: words}
        elif document.recognised:
            lines = [Span(marked(line.text), line.start, line.end) for each in lane for line in passage_lines(each)]
            contents = {LINE_TIER: lines, WORD_TIER: words}
        else:
            contents = {WORD_TIER: words, PHONE_TIER: [phone for each in lane for phone in each.phones]}
        for kind, spans in contents.items():
            ending = f"@{speaker}" if several and speaker else ""
            names = chain([kind + ending], (f"{kind}-{number}{ending}" for number in count(2)))
            used = {*taken, *(tier.name for tier in found)}
            found.append(Tier(next(name for name in names if name not in used), speaker, spans))
    return found


def _lanes(passages: Iterable[Passage]) -> list[list[Passage]]:
    """One for each speaker, and more where a speaker's passages overlap."""
    lanes: list[list[Passage]] = []
    for each in sorted(passages, key=lambda passage: (passage.speaker, passage.start)):
        free = next((lane for lane in lanes if lane[-1].speaker == each.speaker and lane[-1].end <= each.start), None)
        if free:
            free.append(each)
        else:
            lanes.append([each])
    return lanes or [[]]


def within(document: Document, start: int, annotation: object) -> Document:
    """The part that an annotation file can hold, if its clock starts at `start` in the recording."""
    if lost := sum(word.start < start for each in document.passages for word in each.words):
        log.warning("%s: starts %.3f s into the recording, so %d words are left out", annotation, start / 1000, lost)
    return document.since(start)
