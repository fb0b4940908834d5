"""Step B: the forms that a syllable might have."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from xlkaldi.phonology.features import describe
from xlkaldi.phonology.syllables import nuclei
from xlkaldi.transfer.syllables.instances import Instances
from xlkaldi.transfer.syllables.judges import Judge
from xlkaldi.transfer.syllables.syllabary import Form


def heard_forms(judge: Judge, instances: Instances, count: int, longest: int, phone_cost: float) -> set[Form]:
    """The `count` best strings of each instance, from a loop over the judge's phones."""
    ends, phones = np.cumsum(instances.lengths), judge.phones
    scores = judge.monophones(instances.frames).reshape(ends[-1], len(phones), -1)
    spans = zip(ends - instances.lengths + instances.margins[:, 0], ends - instances.margins[:, 1], strict=True)
    found = (best_strings(scores[start:end], count, longest, phone_cost) for start, end in spans)
    return {tuple(phones[n] for n in string) for strings in found for string in strings}


def best_strings(scores: np.ndarray, count: int, longest: int, phone_cost: float) -> list[tuple[int, ...]]:
    """The best distinct strings of up to `longest` phones, best first. `scores` is (frames, phones, states).

    Prefixes are ranked with the best completion that they can have, so keeping `count` of them loses nothing.
    """
    frames, phones, _ = scores.shape
    spans = _span_scores(scores) - phone_cost
    best_spans, completions = spans.max(1), [np.append(np.full(frames, -np.inf), 0)]
    for _ in range(longest - 1):
        completions.append(np.maximum(completions[0], (best_spans + completions[-1]).max(1)))
    prefixes, reached = list[tuple[int, ...]]([()]), np.append(0, np.full(frames, -np.inf))[None].astype(np.float32)
    whole: list[tuple[float, tuple[int, ...]]] = []
    for completion in reversed(completions):
        extended = (reached.T[:, :, None, None] + spans[:, None]).max(0).reshape(-1, frames + 1)
        kept = np.argsort(-(extended + completion).max(1), kind="stable")[:count]
        prefixes, reached = [(*prefixes[n // phones], int(n % phones)) for n in kept], extended[kept]
        whole += [(-score, prefix) for score, prefix in zip(reached[:, -1], prefixes, strict=True) if score > -np.inf]
    return [string for _, string in sorted(whole)[:count]]


def one_edit_from(form: Form, phones: Sequence[str]) -> Iterator[Form]:
    for n in range(len(form) + 1):
        yield form[:n] + form[n + 1 :]
        for phone in phones:
            yield (*form[:n], phone, *form[n + 1 :])
            yield (*form[:n], phone, *form[n:])


def may_replace(present: Form, form: Form, keep_plosives: bool) -> bool:
    """It must be a syllable of about the same length. With `keep_plosives`, a first plosive stays one, at its place.

    The closure of that plosive is often lost to a pause, and its place can't be told without it.
    """
    if not form or abs(len(form) - len(present)) > 1 or any(a == b for a, b in pairwise(form)):
        return False
    if len(nuclei(form)) < min(len(nuclei(present)), 1):
        return False
    return not keep_plosives or _plosive_place(present[0]) in (None, _plosive_place(form[0]))


def voicing_partners(phones: Iterable[str], others: Iterable[str]) -> list[str]:
    """Those of `others` that differ from a plosive or affricate of `phones` in voicing alone."""
    wanted = {
        (replace(segments[0], voiced=not segments[0].voiced),)
        for segments in map(describe, phones)
        if len(segments) == 1 and segments[0].manner in ("stop", "affricate")
    }
    return [symbol for symbol in others if describe(symbol) in wanted]


def _plosive_place(symbol: str) -> str | None:
    segments = describe(symbol)
    return segments[0].place if len(segments) == 1 and segments[0].manner == "stop" else None


def _span_scores(scores: np.ndarray) -> np.ndarray:
    """(first frame, phones, frame after the last): the best path through each phone's states."""
    frames, phones, states = scores.shape
    spans = np.full((frames + 1, phones, frames + 1), -np.inf, np.float32)
    paths = np.full((states + 1, frames + 1, phones), -np.inf, np.float32)  # row 0 is the entry
    for time in range(frames):
        paths[0, time] = 0
        paths[1:] = np.maximum(paths[1:], paths[:-1]) + scores[time].T[:, None]
        paths[0, time] = -np.inf
        spans[:, :, time + 1] = paths[-1]
    return spans
