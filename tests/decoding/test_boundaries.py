from itertools import pairwise

import numpy as np
import pytest
import soundfile

from xlkaldi.corpus import Audio
from xlkaldi.decoding.forced_alignment import sharpened
from xlkaldi.decoding.transcript import AlignedTranscript, Word

RATE = 16000


def one_word(edges):
    phones = tuple(Word("a", start, end) for start, end in pairwise(edges))
    return AlignedTranscript("u", (Word("word", edges[0], edges[-1]),), phones)


def edges_of(transcript):
    return np.array([transcript.phones[0].start, *(phone.end for phone in transcript.phones)])


def test_boundaries_move_to_where_the_tone_changes(tmp_path):
    random = np.random.default_rng(0)
    lengths = random.integers(1300, 2500, 400)  # more than a block
    hertz = np.repeat(np.resize([300, 1200, 600, 2500], len(lengths)), lengths)
    soundfile.write(tmp_path / "u.wav", np.pad(0.3 * np.sin(np.cumsum(2 * np.pi * hertz / RATE)), (RATE, 0)), RATE)
    truth = np.cumsum(lengths[:-1]) / RATE
    given = one_word((truth + random.uniform(-0.025, 0.025, len(truth))).round(2).tolist())
    found = sharpened(given, Audio(tmp_path / "u.wav", start=1.0))
    assert np.abs(edges_of(found) - truth).max() < 0.0105  # half a window and half a step
    assert (found.words[0].start, found.words[0].end) == (found.phones[0].start, found.phones[-1].end)


@pytest.mark.parametrize("level", [0, 0.1])
def test_short_phones_keep_their_order_and_the_recordings_edges(tmp_path, level):
    random = np.random.default_rng(1)
    edges = np.cumsum([0, *random.integers(1, 8, 100)]) / 100
    soundfile.write(tmp_path / "u.wav", random.normal(0, level, round(edges[-1] * RATE) - 30), RATE)
    found = edges_of(sharpened(one_word(edges.tolist()), Audio(tmp_path / "u.wav")))
    assert (np.diff(found) > 0).all() and (found[0], found[-1]) == (0, edges[-1])
    assert np.abs(found - edges).max() <= (0.041 if level else 0)
