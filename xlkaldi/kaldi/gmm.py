"""Kaldi's GMMs: building them from arrays, accumulating statistics, and model files."""

import struct
from typing import Any

import numpy as np

from xlkaldi.kaldi.hmm import Hmms
from xlkaldi.kaldi.native import kalpy
from xlkaldi.kaldi.objects import guarded, matrix, read_objects, to_bytes, vector
from xlkaldi.runtime.errors import KaldiError

Gmms = Any  # kalpy.gmm.AmDiagGmm
GmmArrays = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # sizes, weights, means, variances


def build_gmms(sizes: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Gmms:
    gmms = kalpy.gmm.AmDiagGmm()
    all_means, precisions = matrix(means), matrix(1 / variances)
    dimension, rows = means.shape[1], kalpy.matrix.FloatSubMatrix
    for start, size in zip((np.cumsum(sizes) - sizes).tolist(), sizes.tolist(), strict=True):
        gmm = kalpy.gmm.DiagGmm(size, dimension)
        gmm.SetWeights(vector(weights[start : start + size]))
        gmm.SetInvVarsAndMeans(rows(precisions, start, size, 0, dimension), rows(all_means, start, size, 0, dimension))
        gmms.AddPdf(gmm)
    gmms.ComputeGconsts()
    return gmms


def check_dimension(gmms: Gmms, frames: np.ndarray) -> None:
    if frames.shape[1] != gmms.Dim():
        raise KaldiError(f"the features have {frames.shape[1]} dimensions and the model has {gmms.Dim()}")


def accumulate(
    gmms: Gmms, hmms: Hmms, frames: np.ndarray, leaves: np.ndarray, observed: np.ndarray | None = None
) -> np.ndarray:
    """A row for each Gaussian: its occupancy, sums and sums of squares.

    With `observed`, `frames` give the posteriors and `observed` gives the sums.
    """
    check_dimension(gmms, frames)
    accumulator = kalpy.gmm.AccumAmDiagGmm()
    accumulator.init(gmms)
    if len(frames) and observed is None:
        accumulator.acc_stats(gmms, hmms.native, hmms.transition_of_pdf[leaves].tolist(), matrix(frames))
    elif len(frames) and observed is not None:
        certain = [[(leaf, 1.0)] for leaf in range(gmms.NumPdfs())]
        accumulator.acc_twofeats(gmms, [certain[leaf] for leaf in leaves.tolist()], matrix(frames), matrix(observed))
    # The bindings' getters of these statistics fail, so they are read from Kaldi's binary form.
    parts = _fields(to_bytes(accumulator), gmms.NumPdfs(), [b"<OCCUPANCY> ", b"<MEANACCS> ", b"<DIAGVARACCS> "])
    return np.hstack([part.reshape(gmms.NumGauss(), -1) for part in parts], dtype=float)


def _fields(content: bytes, repeats: int, tokens: list[bytes]) -> list[np.ndarray]:
    """The float vector or matrix after each token, joined over the `repeats` of the whole sequence."""
    found: list[list[bytes]] = [[] for _ in tokens]
    end = 0
    for _ in range(repeats):
        for token, parts in zip(tokens, found, strict=True):
            at = content.index(token, end) + len(token)
            kind, rows, columns = struct.unpack_from("<3sxixi", content, at)
            start, count = (at + 13, rows * columns) if kind == b"FM " else (at + 8, rows)
            parts.append(content[start : (end := start + 4 * count)])
    return [np.frombuffer(b"".join(parts), "<f4") for parts in found]


def model_file(hmms: Hmms, gmms: Gmms) -> bytes:
    """The content of a `final.mdl`."""
    return b"\0B" + hmms.transitions + to_bytes(gmms)


def parse_model_file(content: bytes) -> tuple[bytes, GmmArrays]:
    """The binary transition model and the Gaussians of a `final.mdl`."""
    transitions, gmms = kalpy.hmm.TransitionModel(), kalpy.gmm.AmDiagGmm()
    with guarded("read the model"):
        read_objects(content, transitions, gmms)
    sizes = np.array([gmms.NumGaussInPdf(leaf) for leaf in range(gmms.NumPdfs())])
    weights, *matrices = _fields(to_bytes(gmms), len(sizes), [b"<WEIGHTS> ", b"<MEANS_INVVARS> ", b"<INV_VARS> "])
    scaled_means, precisions = (part.reshape(len(weights), -1).astype(float) for part in matrices)
    return to_bytes(transitions), (sizes, weights.astype(float), scaled_means / precisions, 1 / precisions)
