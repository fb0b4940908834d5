"""Which microphone is whose, where speakers have a channel or a linked file each.

No annotation format but STM says so. It is heard in the stretches where one speaker alone is annotated.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.recordings import Recording, header
from xlkaldi.runtime.errors import InputError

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
    """Of shape (frames, microphones), from the middles of the longest spans."""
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
