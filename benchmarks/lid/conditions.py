"""Test clips alone, and joined as audio."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile

from xlkaldi.corpus import Audio, Utterance
from xlkaldi.runtime.files import atomic_file

SINGLE = "single"
CONDITIONS = {SINGLE: 0, "10 s": 10, "30 s": 30}
RATE = 16000
SHORTEST = 0.75  # of the wanted length


def runs(seconds: Sequence[float], wanted: float) -> Iterator[range]:
    """Each ends at the clip that brings it nearest to `wanted`. A last one that is far too short is dropped."""
    start, total = 0, 0.0
    for n, length in enumerate(seconds):
        if total >= SHORTEST * wanted and total + length / 2 > wanted:
            yield range(start, n)
            start, total = n, 0.0
        total += length
    if total >= SHORTEST * wanted:
        yield range(start, len(seconds))


def in_condition(clips: Sequence[Utterance], condition: str, folder: Path) -> list[Utterance]:
    """Clips of one language, each used at most once. They are joined in a seeded order, which mixes speakers."""
    if condition == SINGLE:
        return list(clips)
    mixed = random.Random(0).sample(list(clips), len(clips))
    found = runs([each.audio.seconds for each in mixed], CONDITIONS[condition])
    return [_joined([mixed[n] for n in run], folder) for run in found]


def _joined(clips: Sequence[Utterance], folder: Path) -> Utterance:
    name = hashlib.sha256(" ".join(each.audio.fingerprint() for each in clips).encode()).hexdigest()[:16]
    if not (path := folder / f"{name}.flac").exists():
        with atomic_file(path) as partial:
            soundfile.write(partial, np.concatenate([each.audio.read(RATE) for each in clips]), RATE, format="FLAC")
    return Utterance(name, name, Audio(path), None, str(path))
