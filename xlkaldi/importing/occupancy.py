"""How many training frames each (unit, state, leaf) of a foreign model had, as far as its files tell."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from xlkaldi.importing.model_files import MODEL, ModelFiles
from xlkaldi.importing.parameters import Parameters, read_vector
from xlkaldi.importing.phones import without_position
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log

KALDI_COUNTS, MFA_COUNTS = "final.occs", "phone_pdf.counts"
ASSUMED_FRAMES_A_GAUSSIAN = 50


def read_frames(files: ModelFiles, parameters: Parameters, names: Sequence[str]) -> np.ndarray:
    """A count for each row of `parameters.states`. Rows share evenly a count that covers several."""
    leaves = parameters.states[:, 2]
    if MFA_COUNTS in files and (frames := _from_mfa_counts(files, parameters, names)).any():
        return frames
    if KALDI_COUNTS in files:
        by_leaf = read_vector(files, KALDI_COUNTS)
        if len(by_leaf) != parameters.tree.leaf_count or by_leaf.min() < 0 or not by_leaf.any():
            raise _misfit(files, KALDI_COUNTS)
    else:
        log.warning("%s has no counts of its training frames, so they are guessed from its size.", files.path)
        by_leaf = ASSUMED_FRAMES_A_GAUSSIAN * parameters.mixtures.sizes
    return (by_leaf / np.bincount(leaves))[leaves]


def _from_mfa_counts(files: ModelFiles, parameters: Parameters, names: Sequence[str]) -> np.ndarray:
    stored = files.json(MFA_COUNTS)
    try:
        counts = {(name, int(leaf)): float(n) for name, by_leaf in stored.items() for leaf, n in by_leaf.items()}
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise _misfit(files, MFA_COUNTS) from None
    listed = ["", *(name if name in stored else without_position(name)[0] for name in names)]
    rows = [(listed[unit], leaf) for unit, _, leaf in parameters.states.tolist()]
    sharers, table = Counter(rows), parameters.hmms.table
    if not all(key in sharers and 0 <= count < math.inf for key, count in counts.items()):
        raise _misfit(files, MFA_COUNTS)
    # MFA adds a frame for every transition, which would make unheard phones look heard.
    added = Counter(zip(map(listed.__getitem__, table.unit.tolist()), table.leaf.tolist(), strict=True))
    return np.array([max(counts.get(row, 0) - added[row], 0) / sharers[row] for row in rows])


def _misfit(files: ModelFiles, name: str) -> InputError:
    problem = f"these are not the counts of the states of {MODEL}"
    return InputError(files.place(name), problem, "Take both from one stage, or remove this one")
