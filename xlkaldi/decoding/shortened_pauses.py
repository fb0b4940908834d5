"""Searching an utterance without the middles of its pauses, which cost as much as speech and decide nothing."""

import numpy as np

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.kaldi.hmm import Hmms

KEPT_SECONDS = 0.05  # at each edge of a pause
MARGIN = 10  # of log likelihood; in a pause, some phone's quiet state often scores a little above silence


def frames_to_search(scores: np.ndarray, active: np.ndarray, model: AcousticModel) -> np.ndarray:
    """A pause is quiet, and also sounds like silence to the model. The first frame always stays."""
    sounding, quiet = active.copy(), scores[~active]
    sounding[~active] = quiet.max(axis=1) > quiet[:, ~model.spoken_leaves].max(axis=1) + MARGIN
    sounding[[0, -1]] = True
    reach = round(KEPT_SECONDS * model.space.front_end.frame_rate)
    return np.convolve(np.pad(sounding, reach), np.ones(2 * reach + 1, int), "valid") > 0


def with_pauses_restored(transitions: np.ndarray, searched: np.ndarray, hmms: Hmms) -> np.ndarray:
    """A path through the `searched` frames, which stays in its state through the others."""
    latest = transitions[np.cumsum(searched) - 1]
    return np.where(searched, latest, hmms.self_loops[latest])
