"""A first alignment with no model, from loudness.

Spacing phones evenly over a whole recording lets them absorb its silence, and training never recovers.
"""

import numpy as np

from xlkaldi.acoustic.aligner import require_most_aligned
from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.lang.lang import Lang


def seed_alignments(speech: Speech, lang: Lang) -> list[Alignment]:
    """Each transcript's states spread evenly over the loud frames, and silence over every quiet stretch."""
    alignments = [_seed(shard, lang) for shard in speech.shards]
    require_most_aligned(speech, alignments)
    return alignments


def _seed(shard: Shard, lang: Lang) -> Alignment:
    inventory, total = lang.inventory, shard.offsets[-1]
    units, states, starts = np.zeros(total, np.int16), np.zeros(total, np.int8), np.zeros(total, bool)

    def spread(sequence: list[int], frames: np.ndarray) -> None:
        counts = inventory.state_counts[sequence]
        position = np.arange(len(frames)) * counts.sum() // len(frames)
        index = np.repeat(np.arange(len(sequence)), counts)[position]
        units[frames], states[frames] = np.array(sequence)[index], position - (np.cumsum(counts) - counts)[index]
        starts[frames] = (np.diff(index, prepend=-1) > 0) | (np.diff(frames, prepend=-2) > 1)

    for span, words in zip(shard.spans, shard.transcripts, strict=True):
        sequence, frames, loud = lang.spell_out(words), np.arange(span.start, span.stop), shard.active[span]
        needed = inventory.state_counts[sequence].sum()
        starts[span.start] = True
        if needed > len(frames):
            continue
        if not sequence or loud.sum() < needed:
            loud = np.full(len(frames), bool(sequence))
        if sequence:
            spread(sequence, frames[loud])
        quiet = frames[~loud]
        for stretch in np.split(quiet, np.flatnonzero(np.diff(quiet) > 1) + 1) if len(quiet) else ():
            spread([inventory.silence], stretch)
    return Alignment(units, states, starts, shard.offsets)
