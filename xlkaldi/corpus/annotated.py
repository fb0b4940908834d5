"""A corpus as annotation files. Only what is annotated becomes an utterance; the rest may well be speech."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.audio_folder import folder_speaker
from xlkaldi.corpus.documents import Annotation, Document, Tier
from xlkaldi.corpus.elan import read_elan
from xlkaldi.corpus.generated import human_text, is_timing_tier
from xlkaldi.corpus.media import MediaFinder
from xlkaldi.corpus.noise_marks import has_words, with_plain_marks
from xlkaldi.corpus.overlaps import MOST_OVERLAP, overlapped
from xlkaldi.corpus.problems import Problems
from xlkaldi.corpus.reading import Reading, matching
from xlkaldi.corpus.stm import read_stm
from xlkaldi.corpus.textgrid import read_textgrid
from xlkaldi.corpus.tier_choice import choose_tiers, describe_tiers, is_filled, role, speaker_of, tier_names
from xlkaldi.corpus.transcriber import read_transcriber
from xlkaldi.corpus.utterance import Utterance, clean_id, split_words
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, some_of

# Where two files annotate the same stretch, the earlier format here is the likelier original.
_READERS = {".eaf": read_elan, ".textgrid": read_textgrid, ".trs": read_transcriber, ".stm": read_stm}
ANNOTATION_SUFFIXES = tuple(_READERS)


@dataclass(frozen=True)
class _Chosen:
    document: Document
    tiers: Sequence[Tier]
    name: str
    offset: float


def read_annotated(
    files: Sequence[Path], folder: Path, recordings: Sequence[Path], reading: Reading
) -> list[Utterance]:
    """Ids are paths below `folder`. `recordings` are all those in it, if it was searched."""
    documents: list[Document] = []
    for path in sorted(files, key=lambda path: ANNOTATION_SUFFIXES.index(path.suffix.lower())):
        with reading.problems.contained():
            documents += map(_without_timing_tiers, _READERS[path.suffix.lower()](path, reading))
    _check_patterns(documents, reading)
    finder, by_recording = MediaFinder(recordings), defaultdict(list)
    for document in documents:
        with reading.problems.contained():
            recording, offset = finder.find(document)
            name = clean_id(
                (document.path.relative_to(folder).parent / (document.name or document.path.stem)).as_posix()
            )
            by_recording[recording].append(_Chosen(document, choose_tiers(document, reading.tiers), name, offset))
    chosen = [each for group in by_recording.values() for each in group]
    if not reading.tiers:
        _tell_choice(chosen)
    tiers_are_speakers = any(sum(not tier.generated for tier in each.tiers) > 1 for each in chosen)
    return [
        utterance
        for recording, group in by_recording.items()
        for utterance in _utterances(recording, group, tiers_are_speakers, reading)
    ]


def _without_timing_tiers(document: Document) -> Document:
    return replace(document, tiers=[tier for tier in document.tiers if not is_timing_tier(tier.name or "")])


def _check_patterns(documents: Sequence[Document], reading: Reading) -> None:
    tiered = [
        each for each in documents if any(tier.name and not tier.generated and is_filled(tier) for tier in each.tiers)
    ]
    if not tiered or not reading.tiers:
        return
    asked, fix = " or ".join(map(repr, reading.tiers)), "Give --tier one of these names, or a pattern like 'tx@*'"
    lacking = [each for each in tiered if not any(matching(tier_names(each), pattern) for pattern in reading.tiers)]
    if len(lacking) == len(tiered):
        raise InputError(tiered[0].path, f"it has no tier {asked}, only {describe_tiers(tiered[0])}", fix)
    for each in lacking:
        reading.problems.warn(each.path, f"it has no tier {asked}, only {describe_tiers(each)}", fix)
    for pattern in reading.tiers:
        if not any(matching(tier_names(each), pattern) for each in tiered):
            reading.problems.warn("--tier", f"no tier is named {pattern!r}", "Check its spelling")


def _tell_choice(chosen: Sequence[_Chosen]) -> None:
    picked = [each for each in chosen if any(is_filled(tier) for tier in each.document.tiers if tier not in each.tiers)]
    if names := sorted({repr(tier.name) for each in picked for tier in each.tiers}):
        log.info("Took %s for the transcript; --tier chooses other tiers", some_of(names))


def _utterances(
    recording: Path, group: Sequence[_Chosen], tiers_are_speakers: bool, reading: Reading
) -> Iterator[Utterance]:
    names: dict[Annotation, str] = {}
    spans: dict[tuple[int, int], tuple[Path, Annotation]] = {}
    differing, unheard = [], []
    for chosen in group:
        for each in _spoken(chosen, tiers_are_speakers, reading.problems):
            path, twin = spans.setdefault(_span(each), (chosen.document.path, each))
            if path == chosen.document.path:
                names[each] = chosen.name
            elif _plain(twin) != _plain(each):
                differing.append(each)
        unheard += _unchosen_speakers(chosen)
    clashing = overlapped([*names, *(each for each in unheard if _span(each) not in spans)]) & names.keys()
    _left_out(differing, "that another file transcribes differently", "Keep one file a recording", reading.problems)
    reason = f"that other speech covers over {MOST_OVERLAP:.0%} of"
    _left_out(list(clashing), reason, "Cut them where the overlap starts, or choose fewer tiers", reading.problems)
    several_channels = len({each.channel for each in names}) > 1
    for each, name in names.items():
        if each not in clashing:
            stem = f"{name}-{each.channel}" if several_channels and each.channel is not None else name
            audio = Audio(recording, each.start, each.end, reading.channel if each.channel is None else each.channel)
            speaker = each.speaker or folder_speaker(name)
            yield Utterance(f"{stem}-{round(1000 * each.start):08d}", speaker, audio, _plain(each), each.place)


def _spoken(chosen: _Chosen, tiers_are_speakers: bool, problems: Problems) -> list[Annotation]:
    """What people wrote on the chosen tiers, with its speaker and its times in the recording."""
    own, corrected, timeless, unchanged = list[Annotation](), list[Annotation](), list[Annotation](), 0
    for tier in chosen.tiers:
        speaker = speaker_of(tier) or (tier.name if tiers_are_speakers and not tier.generated else "") or ""
        for each in _in_recording(tier, chosen.offset):
            if (text := human_text(each.text)) is None:
                unchanged += 1
            elif has_words(text):
                kind = timeless if not 0 <= each.start < each.end else corrected if tier.generated else own
                kind.append(replace(each, text=text, speaker=each.speaker or speaker))
    if unchanged:
        problem = f"left out {unchanged} generated annotations that nobody has changed"
        problems.warn(chosen.document.path, problem, "Correct each, or delete its [auto:...] mark if it is right")
    _left_out(timeless, "with no times, or with an end before the start", "Give each a stretch of the audio", problems)
    doubled = overlapped(own + corrected).intersection(corrected) - overlapped(corrected)
    _left_out(list(doubled), "of a generated tier that your own tiers cover", "Make the corrections there", problems)
    return own + [each for each in corrected if each not in doubled]


def _unchosen_speakers(chosen: _Chosen) -> list[Annotation]:
    """B still talks over A when only tx@A is chosen."""
    roles = {role(tier) for tier in chosen.tiers if not tier.generated and "@" in (tier.name or "")}
    others = [tier for tier in chosen.document.tiers if role(tier) in roles and tier not in chosen.tiers]
    return [each for tier in others for each in _in_recording(tier, chosen.offset) if each.start < each.end]


def _in_recording(tier: Tier, offset: float) -> list[Annotation]:
    return [
        replace(each, start=round(each.start + offset, 6), end=round(each.end + offset, 6))
        for each in tier.annotations
        if has_words(each.text)
    ]


def _span(annotation: Annotation) -> tuple[int, int]:
    return round(1000 * annotation.start), round(1000 * annotation.end)


def _plain(annotation: Annotation) -> tuple[str, ...]:
    return split_words(with_plain_marks(annotation.text))


def _left_out(annotations: Sequence[Annotation], reason: str, fix: str, problems: Problems) -> None:
    if ordered := sorted(annotations, key=lambda each: (each.start, each.place)):
        times = some_of([f"{each.start:.2f}" for each in ordered], 10)
        problems.warn(ordered[0].place, f"left out {len(ordered)} annotations {reason}, at {times} s", fix)
