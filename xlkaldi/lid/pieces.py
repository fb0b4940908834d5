"""Cutting audio into short pieces of speech, and joining the pieces into stretches of one language."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from xlkaldi.corpus import Audio, Utterance
from xlkaldi.features.pauses import excerpt, read_levels, spans_between_pauses, voice_of
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import Workspace

PIECE_SECONDS = 5.0  # the usual length; one of up to twice this is left whole
BATCH = 256  # utterances or pieces that are analysed at a time

T = TypeVar("T")

SHORT_PIECE_SECONDS = 2.5
SWITCH_COST = 3.0  # in log probability
MOST_PIECE_COST = 4.5  # under two switches, so that one odd piece never makes a stretch inside another
LONGEST_PAUSE_SECONDS = 10.0  # a longer one ends a stretch


class Piece(NamedTuple):
    """`utterance` has the id and speaker of the whole."""

    utterance: Utterance
    speech_seconds: float


def batches(items: Sequence[T]) -> list[Sequence[T]]:
    return [items[first : first + BATCH] for first in range(0, len(items), BATCH)]


def even_parts(audio: Audio, seconds: float = PIECE_SECONDS) -> list[Audio]:
    if (count := int(audio.seconds / seconds)) < 2:
        return [audio]
    return [excerpt(audio, span) for span in pairwise(np.linspace(0, audio.seconds, count + 1).tolist())]


def speech_pieces(
    utterances: Sequence[Utterance], workspace: Workspace, seconds: float = PIECE_SECONDS
) -> Iterator[list[Piece] | InputError]:
    """For each utterance its pieces, less those of silence or noise; or why it can't be read."""
    cuts = [_cut(each.audio, workspace, seconds) for each in utterances]
    parts = [part for cut in cuts if isinstance(cut, list) for part in cut]
    measured = iter(list(workspace.map(_speech_seconds, parts, title="Finding speech")))
    for utterance, cut in zip(utterances, cuts, strict=True):
        if isinstance(cut, InputError):
            yield cut
            continue
        pieces, fault = [], None
        for part, found in zip(cut, islice(measured, len(cut)), strict=True):
            if isinstance(found, InputError):
                fault = found
            elif found:
                pieces.append(Piece(replace(utterance, audio=part), found))
        yield fault or pieces


def readable_pieces(
    utterances: Sequence[Utterance], workspace: Workspace, seconds: float = PIECE_SECONDS
) -> list[tuple[Utterance, list[Piece]]]:
    """Utterances that can't be read are logged and left out."""
    kept = []
    for utterance, pieces in zip(utterances, speech_pieces(utterances, workspace, seconds), strict=True):
        if isinstance(pieces, InputError):
            log.warning("Left out %r. %s", utterance.id, pieces)
        else:
            kept.append((utterance, pieces))
    return kept


def _cut(audio: Audio, workspace: Workspace, seconds: float) -> list[Audio] | InputError:
    try:
        if audio.seconds < 2 * seconds:
            return [audio]
        spans = spans_between_pauses(read_levels(audio, workspace))
        return [part for span in spans for part in even_parts(excerpt(audio, span), seconds)]
    except InputError as error:
        return error


def _speech_seconds(audio: Audio) -> float | InputError:
    try:
        return float(voice.seconds) if (voice := voice_of(audio)) else 0.0
    except InputError as error:
        return error


def with_neighbours(count: int) -> list[np.ndarray]:
    """The numbers of each piece and of those beside it. One alone is too short to show that its language is new."""
    return [np.arange(max(number - 1, 0), min(number + 2, count)) for number in range(count)]


def smoothed(log_probabilities: np.ndarray) -> np.ndarray:
    """A label for each row of (pieces, labels), by Viterbi's search with a cost for each change."""
    gains = np.maximum(log_probabilities, -MOST_PIECE_COST)
    moves = -SWITCH_COST * (1 - np.eye(gains.shape[1]))
    totals, origins = np.zeros(gains.shape[1]), []
    for row in gains:
        candidates = totals + moves
        origins.append(candidates.argmax(axis=1))
        totals = candidates.max(axis=1) + row
    path = [totals.argmax()]
    for origin in origins[:0:-1]:
        path.append(origin[path[-1]])
    return np.array(path[::-1])


def runs_of(labels: np.ndarray, pieces: Sequence[Audio]) -> list[np.ndarray]:
    """The numbers of the pieces of each stretch."""
    starts, ends = np.array([span_of(each) for each in pieces]).T
    breaks = (np.diff(labels) != 0) | (starts[1:] - ends[:-1] > LONGEST_PAUSE_SECONDS)
    return np.split(np.arange(len(pieces)), np.flatnonzero(breaks) + 1)


def span_of(audio: Audio) -> tuple[float, float]:
    return audio.start, audio.start + audio.seconds
