import numpy as np

from xlkaldi.acoustic.hmm.alignment import Alignment


def alignment_of(*utterances):
    """Each unit lasts three frames, one a state."""
    units = np.repeat(np.concatenate(utterances), 3)
    states = np.arange(len(units)) % 3
    return Alignment(units, states, states == 0, 3 * np.cumsum([0, *map(len, utterances)]))


def test_contexts_count_repeated_units_and_stop_at_utterance_edges():
    events, rows = alignment_of([5, 5, 8000], [7]).events
    assert events[rows][1::3].tolist() == [[0, 5, 5, 1], [5, 5, 8000, 1], [5, 8000, 0, 1], [0, 7, 0, 1]]


def test_stretching_keeps_each_utterances_units():
    stretched = alignment_of([5, 5, 6], [7, 8]).stretched(np.array([0, 19, 23]))
    assert [part.units[part.starts].tolist() for part in stretched.by_utterance] == [[5, 5, 6], [7, 8]]
    assert stretched.states[:6].tolist() == [0, 0, 1, 1, 2, 2]
