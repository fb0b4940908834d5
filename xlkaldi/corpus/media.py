"""Finding the recording of an annotation file, and each speaker's microphone in it.

The file's own path for its recording is often from another computer. Where speakers have a channel or a linked file
each, no format but STM says whose is whose, so that is judged from the stretches where one speaker alone is annotated.
"""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from xlkaldi.corpus.audio import Audio, Recording, header
from xlkaldi.corpus.audio_decoding import NEED_FFMPEG
from xlkaldi.corpus.audio_folder import AUDIO_SUFFIXES
from xlkaldi.corpus.tiers import Document, Media
from xlkaldi.corpus.utterance import clean_id
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.ledger import listed_outputs

_USUAL_FOLDERS = ("audio", "wav", "wavs", "sph", "media", "recordings")

Span = tuple[float, float]

_OTHERS = "\n"  # no speaker's name
_RATE, _FRAME = 8000, 400
_MOST_STRETCHES, _LONGEST_SECONDS = 20, 3.0  # heard of each voice
_LEAD_DB = 5  # of a voice's own microphone over the next, once their gains are evened out
_WEAKEST_DB = -15  # of a voice's own microphone against its loudest, which may have more gain
_OVER_NOISE_DB = 6
_PAUSE_DB = -20  # against speech
_FLOOR_DB = -40
_SWING_DB = 15  # of the balance between two microphones, for them to hear different people


class MediaFinder:
    """Finds the recordings that annotation files link to.

    `known` are the recordings of the corpus's folder, where one with a unique name may lie anywhere.
    """

    def __init__(self, known: Sequence[Path] = ()) -> None:
        self._known = _by_stem(known)
        self._listings: dict[Path, dict[str, list[Path]]] = {}
        self._outputs: dict[Path, dict[str, str]] = {}

    def find(self, document: Document) -> tuple[Path, float]:
        """The recording and its offset in seconds. If none is found, the path is where it should be put."""
        folder = document.path.absolute().parent
        first = document.media[0] if document.media else Media([])
        own = Media([f"{document.name or document.path.stem}.wav"], first.offset)
        # An STM file may cover many recordings, so its own name says nothing.
        named = [*document.media] if document.name else [*document.media, own]
        source = self._transcribed(folder, document.path.name)

        def as_transcribed(_: Path, names: Sequence[str]) -> Iterator[Path]:
            # The linked medium of that name has the right offset. Failing one, the file's own name stands in.
            if source and (names == own.paths or _stem(source.name) in map(_stem, names)):
                yield source

        for search in self._as_written, self._beside, as_transcribed, self._nearby:
            for media in named:
                for path in search(folder, [name.replace("\\", "/") for name in media.paths if name]):
                    return Path(os.path.abspath(path)), media.offset  # noqa: PTH100 (links stay)
        name = next((PurePosixPath(each.replace("\\", "/")).name for each in first.paths if each), own.paths[0])
        return folder / (name if _is_audio(name) else f"{name}.wav"), first.offset

    def sound_files(self, document: Document) -> dict[Path, float]:
        """The offset of each linked sound file that is found. Speakers may have one each."""
        folder, found = document.path.absolute().parent, dict[Path, float]()
        for media in (each for each in document.media if not each.is_video):
            searches = self._as_written, self._beside, self._nearby
            if path := next((path for search in searches for path in search(folder, media.paths)), None):
                found.setdefault(Path(os.path.normpath(path)), media.offset)
        return found

    def _transcribed(self, folder: Path, name: str) -> Path | None:
        """The recording from which xlkaldi wrote this file. A TextGrid has no place for that."""
        if folder not in self._outputs:
            self._outputs[folder] = {output: recording for output, recording, _ in listed_outputs(folder)}
        path = folder / self._outputs[folder].get(name, "")
        return path if os.path.isfile(path) else None  # noqa: PTH113 (never raises)

    def _as_written(self, folder: Path, names: Sequence[str]) -> Iterator[Path]:
        """A copy beside the annotation is preferred to the original that an absolute path still leads to."""
        for name in filter(_is_audio, names):
            beside = [folder / PurePosixPath(name).name] if Path(name).is_absolute() else []
            yield from filter(os.path.isfile, [*beside, Path(os.path.normpath(folder / name))])

    def _beside(self, folder: Path, names: Sequence[str]) -> Iterator[Path]:
        for name in names:
            yield from self._listing(folder).get(_stem(name), ())

    def _nearby(self, folder: Path, names: Sequence[str]) -> Iterator[Path]:
        for name in names:
            for near in (base / usual for base in (folder, folder.parent) for usual in _USUAL_FOLDERS):
                yield from self._listing(near).get(_stem(name), ())
            # Recorders reuse names, so one that is in several folders can't be told.
            if len({path.parent for path in self._known.get(_stem(name), ())}) == 1:
                yield self._known[_stem(name)][0]

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            try:
                self._listings[folder] = _by_stem([path for path in folder.iterdir() if _is_audio(path.name)])
            except OSError:
                self._listings[folder] = {}
        return self._listings[folder]


def _by_stem(paths: Sequence[Path]) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in sorted(
        paths, key=lambda path: (path.suffix.lower() in NEED_FFMPEG, path.suffix.lower() != ".wav", path)
    ):
        found.setdefault(_stem(path.name), []).append(path)
    return found


def _stem(name: str) -> str:
    path = PurePosixPath(name)
    return clean_id(path.stem if _is_audio(name) else path.name).lower()


def _is_audio(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in AUDIO_SUFFIXES


def microphones(recordings: Sequence[tuple[Path, float]]) -> list[Audio]:
    """Each channel of these files, starting at the second given for its file. Empty if a file can't be read."""
    try:
        counts = [header(Recording.current(path, None)).channels for path, _ in recordings]
    except InputError:
        return []  # whoever needs the audio reports it
    return [
        Audio(path, start, channel=channel if count > 1 else None)
        for (path, start), count in zip(recordings, counts, strict=True)
        for channel in range(count)
    ]


def stretch_of(microphone: Audio, start: float, end: float) -> Audio:
    return replace(microphone, start=round(microphone.start + start, 6), end=round(microphone.start + end, 6))


def own_microphones(
    choices: Sequence[Audio], voices: Mapping[str, Sequence[Span]], others: Sequence[Span] = ()
) -> dict[str, int]:
    """The index in `choices` for each voice that has one. A lone voice is set against `others`, which may be speech."""
    if len(choices) < 2:
        return {}
    lone = len(voices) == 1
    stretches = _alone({**voices, _OTHERS: others} if lone else voices)
    solo = {voice: _powers(choices, spans) for voice, spans in stretches.items()}
    whole = {voice: _powers(choices, spans) for voice, spans in voices.items()}
    speech = np.concatenate(list(whole.values()))
    # Somebody who only ever talks over another is heard as well as may be.
    heard = {
        voice: each if _is_speech(each, whole.get(voice, speech)) else whole.get(voice) for voice, each in solo.items()
    }
    found = _by_speech({voice: each for voice, each in heard.items() if each is not None and each.any()})
    if not found and len(solo) == 2 and _hear_different_people(speech):
        # Where two talk at once throughout, the faint ends of their turns are all that is left.
        first, second = (np.diff(_decibels((each if each.any() else speech).mean(axis=0)))[0] for each in solo.values())
        if abs(first - second) >= _LEAD_DB:
            found = dict(zip(solo, (0, 1) if first < second else (1, 0), strict=True))
    found = {voice: index for voice, index in found.items() if voice in voices}
    if lone and any(
        _changes_microphone(choices, voices[voice], index, solo[_OTHERS]) for voice, index in found.items()
    ):
        return {}
    return found


def _changes_microphone(choices: Sequence[Audio], spans: Sequence[Span], own: int, others: NDArray[np.float64]) -> bool:
    """Whether some of `spans` favour `own` no more than `others` do, as when one tier holds both speakers."""

    def lead(powers: NDArray[np.float64]) -> float:
        levels = _decibels(powers.mean(axis=0))
        return float(levels[own] - np.delete(levels, own).max())

    samples = (_powers(choices, [span]) for span in spans[:: 1 + len(spans) // (2 * _MOST_STRETCHES)])
    return not others.any() or any(each.any() and lead(each) < lead(others) + _LEAD_DB for each in samples)


def hear_different_people(choices: Sequence[Audio], spans: Sequence[Span]) -> bool:
    """Whether there are two microphones, each with speech of its own."""
    return len(choices) == 2 and _hear_different_people(_powers(choices, spans))


def _hear_different_people(powers: NDArray[np.float64]) -> bool:
    if powers.shape[1] != 2 or not powers.any():
        return False
    levels = _decibels(powers)
    quiet, loud = np.percentile(levels, (5, 95), axis=0)
    balance = np.diff(levels[(levels - loud).max(axis=1) > _PAUSE_DB])
    return bool((loud - quiet).min() >= _SWING_DB and np.ptp(np.percentile(balance, (10, 90))) >= _SWING_DB)


def _by_speech(heard: Mapping[str, NDArray[np.float64]]) -> dict[str, int]:
    samples = list(heard.values())
    if len(samples) < 2:
        return {}
    levels = _decibels(np.array([each.mean(axis=0) for each in samples]))
    noise = _decibels(np.percentile(np.concatenate(samples), 5, axis=0))
    shares = np.maximum(levels - levels.max(axis=1, keepdims=True), _FLOOR_DB)
    leads = shares - (shares.max(axis=0) + shares.min(axis=0)) / 2
    if (unused := levels.max(axis=0) - noise < _OVER_NOISE_DB).sum() > len(noise) - 2:
        return {}
    leads[:, unused] = -np.inf
    found = {}
    for voice, level, share, lead in zip(heard, levels, shares, leads, strict=True):
        second, best = np.argsort(lead)[-2:]
        carries_it = share[best] >= _WEAKEST_DB and level[best] - noise[best] >= _OVER_NOISE_DB
        if carries_it and lead[best] - lead[second] >= _LEAD_DB:
            found[voice] = int(best)
    return found


def _alone(voices: Mapping[str, Sequence[Span]]) -> dict[str, list[Span]]:
    edges = sorted(
        (time, step, voice)
        for voice, spans in voices.items()
        for span in spans
        for time, step in zip(span, (1, -1), strict=True)
    )
    alone, speaking = {voice: list[Span]() for voice in voices}, Counter[str]()
    for (start, step, voice), (end, _, _) in pairwise(edges):
        speaking[voice] += step
        if start < end and len(now := +speaking) == 1:
            alone[next(iter(now))].append((start, end))
    return alone


def _is_speech(powers: NDArray[np.float64], speech: NDArray[np.float64]) -> bool:
    return bool(powers.any() and speech.any() and _decibels(powers.mean() / speech.mean()) > _PAUSE_DB)


def _powers(choices: Sequence[Audio], spans: Sequence[Span]) -> NDArray[np.float64]:
    """The power of each frame, of shape (frames, microphones), from the middles of the longest spans."""
    powers = [np.zeros((0, len(choices)))]
    for start, end in sorted(spans, key=lambda span: span[0] - span[1])[:_MOST_STRETCHES]:
        spare = max(0.0, end - start - _LONGEST_SECONDS) / 2
        try:
            sounds = [stretch_of(each, start + spare, end - spare).read(_RATE) for each in choices]
        except InputError:
            continue  # whoever needs the audio reports it
        if frames := min(map(len, sounds)) // _FRAME:
            framed = [each[: frames * _FRAME].reshape(frames, _FRAME) for each in sounds]
            powers.append(np.var(framed, axis=2, dtype=np.float64).T)
    return np.concatenate(powers)


def _decibels(power: NDArray[np.float64]) -> NDArray[np.float64]:
    return 10 * np.log10(power + 1e-12)
