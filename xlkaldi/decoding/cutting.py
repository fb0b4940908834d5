"""Cutting an aligned recording into utterances to train on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from xlkaldi.corpus import Utterance
from xlkaldi.decoding.transcript import Word
from xlkaldi.features.pauses import LONGEST_SECONDS, excerpt

PAUSE_SECONDS = 0.3  # untranscribed speech counts as one, and so is cut out
MARGIN_SECONDS = 0.15


def cut_at_pauses(recording: Utterance, words: Sequence[Word]) -> Iterator[Utterance]:
    if not words:
        return
    starts, ends = np.array([(word.start, word.end) for word in words]).T
    pauses = np.r_[2 * starts[0], starts[1:] - ends[:-1], 2 * (recording.audio.seconds - ends[-1])]
    margins, waiting = np.minimum(pauses / 2, MARGIN_SECONDS).tolist(), [(0, len(words))]
    while waiting:
        first, last = waiting.pop()
        inner = pauses[first + 1 : last]
        if len(inner) and (inner.max() >= PAUSE_SECONDS or ends[last - 1] - starts[first] > LONGEST_SECONDS):
            # Of equal pauses, the one nearest the middle.
            cut = first + 1 + int(np.argmax(inner - 1e-9 * np.abs(np.arange(len(inner)) - len(inner) // 2)))
            waiting += [(cut, last), (first, cut)]
            continue
        audio = excerpt(recording.audio, (words[first].start - margins[first], words[last - 1].end + margins[last]))
        name, said = f"{recording.id}-{round(1000 * audio.start):08}", tuple(word.text for word in words[first:last])
        yield replace(recording, id=name, audio=audio, words=said)
