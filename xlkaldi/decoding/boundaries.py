"""Moving aligned boundaries to where the spectrum changes.

Training lets a phone's states drift into its neighbour's time, and an encoder's frames are 20 ms apart.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import scipy.fft

from xlkaldi.corpus import Audio
from xlkaldi.decoding.transcript import AlignedTranscript, Word
from xlkaldi.features.pauses import excerpt

SAMPLE_RATE, WINDOW, STEP_RATE = 16000, 256, 200
BAND_EDGES = (np.geomspace(760, 8300, 17) - 700) * WINDOW / SAMPLE_RATE  # even in mels, from 60 to 7,600 Hz
COMPRESSION = 0.1  # the power of a band's energy; a logarithm makes too much of faint noise
# In steps: the furthest move, the move at which a change counts 0.6 times, and the most of a phone that is averaged.
REACH, RELUCTANCE, CONTEXT = 8, 12, 20
BLOCK_SECONDS = 30


def sharpened(transcript: AlignedTranscript, audio: Audio) -> AlignedTranscript:
    """No boundary moves as far as the middle of a phone or a pause, so their order stays."""
    total = int(audio.seconds * STEP_RATE)
    edges = np.unique([0, *(_step(time) for each in transcript.phones for time in (each.start, each.end)), total])
    edges = edges[edges <= total]
    triples = np.column_stack([edges[:-2], edges[1:-1], edges[2:]])
    blocks, moved = triples[:, 1] // (BLOCK_SECONDS * STEP_RATE), dict[int, int]()
    for block in np.unique(blocks):
        own = triples[blocks == block]
        first, last = max(own[0, 1] - CONTEXT, 0), min(own[-1, 1] + CONTEXT, total)
        spectra = _spectra(excerpt(audio, (first / STEP_RATE, last / STEP_RATE)), last - first)
        moved.update(zip(own[:, 1].tolist(), (first + _changes(spectra, own - first)).tolist(), strict=True))

    def at(time: float) -> float:
        return moved.get(_step(time), _step(time)) / STEP_RATE

    def placed(parts: Iterable[Word]) -> tuple[Word, ...]:
        return tuple(replace(each, start=at(each.start), end=at(each.end)) for each in parts)

    return replace(transcript, words=placed(transcript.words), phones=placed(transcript.phones))


def _step(seconds: float) -> int:
    return round(seconds * STEP_RATE)


def _spectra(audio: Audio, steps: int) -> np.ndarray:
    hop = SAMPLE_RATE // STEP_RATE
    samples = np.pad(audio.read(SAMPLE_RATE), ((WINDOW - hop) // 2, WINDOW + steps * hop))
    frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[::hop][:steps]
    powers = np.abs(scipy.fft.rfft(frames * np.hanning(WINDOW).astype(np.float32))) ** 2
    return np.add.reduceat(powers, BAND_EDGES.round().astype(int), axis=1)[:, :-1] ** COMPRESSION


def _changes(spectra: np.ndarray, triples: np.ndarray) -> np.ndarray:
    """For each (previous, own, next) boundary, the step near it that best parts the spectra into two steady runs."""
    previous, own, following = triples.T[:, :, None]
    before, after = own - previous, following - own
    moves = np.array(sorted(range(-REACH, REACH + 1), key=abs))  # where nothing changes, the first wins
    cuts = own + moves.clip(-((before - 1) // 2), (after - 1) // 2)
    first, last = own - (before - before // 4).clip(max=CONTEXT), own + (after - after // 4).clip(max=CONTEXT)
    sums = np.pad(np.cumsum(spectra, axis=0, dtype=float), ((1, 0), (0, 0)))
    left, right = cuts - first, last - cuts
    differences = (sums[cuts] - sums[first]) / left[..., None] - (sums[last] - sums[cuts]) / right[..., None]
    gains = np.square(differences).sum(axis=2) * left * right * np.exp(-0.5 * ((cuts - own) / RELUCTANCE) ** 2)
    return cuts[np.arange(len(cuts)), gains.argmax(axis=1)]
