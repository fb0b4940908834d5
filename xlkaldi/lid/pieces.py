"""Audio of any length as short pieces of speech."""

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
