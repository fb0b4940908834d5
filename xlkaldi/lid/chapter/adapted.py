"""Each language's mixtures, adapted from a background model and scored by its top five Gaussians (section 9.6.1)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import add
from typing import TypeVar

import numpy as np
from scipy import sparse

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import Moments
from xlkaldi.adapt.map import PriorWeights, maximum_a_posteriori
from xlkaldi.kaldi.objects import Portable
from xlkaldi.lid.chapter.background import moments_under
from xlkaldi.lid.chapter.batches import batches
from xlkaldi.lid.chapter.nuisance import Nuisance
from xlkaldi.lid.chapter.storage import mixture_arrays, restore_mixtures
from xlkaldi.lid.chapter.triplets import places_within
from xlkaldi.lid.system import Arrays
from xlkaldi.runtime.workspace import Workspace

T = TypeVar("T")

TOP = 5
WIDEST_LOG_RATIO = 30  # keeps the exponentials finite


def top_posteriors(background: Mixtures, frames: np.ndarray, leaves: np.ndarray) -> sparse.csr_array:
    """As `Mixtures.posteriors`, shared among each frame's `TOP` likeliest Gaussians at most."""
    shares = background.posteriors(frames, leaves)
    counts = np.diff(shares.indptr)
    rows = np.repeat(np.arange(len(frames)), counts)
    shares.data[np.argsort(2 * rows - shares.data.astype(float))[places_within(counts) >= TOP]] = 0
    shares.data /= np.bincount(rows, shares.data)[rows]
    shares.eliminate_zeros()
    return shares


@dataclass(frozen=True, eq=False)
class AdaptedMixtures(Portable):
    """A Gaussian's log ratio of a language to the background is (1, x) times `slopes` (Gaussians, 1 + D, languages).

    That holds because only weights and means are adapted.
    """

    background: Mixtures
    slopes: np.ndarray

    @cached_property
    def _slopes(self) -> np.ndarray:
        return self.slopes.astype(np.float32)

    def log_ratios(self, frames: np.ndarray, leaves: np.ndarray) -> np.ndarray:
        """(frames, languages)."""
        shares = top_posteriors(self.background, frames, leaves).tocsc()
        extended = np.hstack([np.ones((len(frames), 1)), frames], dtype=np.float32)[shares.indices]
        ratios = np.empty((shares.nnz, self.slopes.shape[2]), np.float32)
        for slopes, (start, end) in zip(self._slopes, pairwise(shares.indptr.tolist()), strict=True):
            if end > start:
                np.dot(extended[start:end], slopes, out=ratios[start:end])
        np.exp(ratios.clip(-WIDEST_LOG_RATIO, WIDEST_LOG_RATIO, out=ratios), out=ratios)
        columns = (shares.data.astype(np.float32), shares.indices, np.arange(shares.nnz + 1))
        return np.log(sparse.csc_array(columns, (len(frames), shares.nnz)) @ ratios)

    def arrays(self) -> Arrays:
        return {"slopes": self.slopes, **mixture_arrays(self.background)}

    @classmethod
    def restore(cls, arrays: Arrays) -> "AdaptedMixtures":
        return cls(restore_mixtures(arrays), arrays["slopes"])


def adapt(
    background: Mixtures,
    items: Sequence[T],
    sizes: Sequence[int],
    languages: np.ndarray,
    observe: Callable[[Sequence[T]], Sequence[np.ndarray]],
    strength: PriorWeights,
    workspace: Workspace,
    nuisance: Nuisance | None = None,
) -> AdaptedMixtures:
    """By MAP. `observe` starts with the frames of some `items`, and then their leaves. `sizes` are in frames."""
    members = (np.flatnonzero(languages == language).tolist() for language in range(languages.max() + 1))
    speech = [batches([items[n] for n in own], (sizes[n] for n in own)) for own in members]
    slopes = partial(_slopes, background=background, observe=observe, strength=strength, nuisance=nuisance)
    return AdaptedMixtures(background, np.stack(list(workspace.map(slopes, speech)), axis=2))


def _slopes(
    speech: Sequence[Sequence[T]],
    background: Mixtures,
    observe: Callable[[Sequence[T]], Sequence[np.ndarray]],
    strength: PriorWeights,
    nuisance: Nuisance | None,
) -> np.ndarray:
    def moments(batch: Sequence[T]) -> Moments:
        frames, leaves, *_ = observe(batch)
        return moments_under(top_posteriors(background, frames, leaves), frames)

    adapted = maximum_a_posteriori(background, reduce(add, map(moments, speech)), strength)
    means = background.means + nuisance.removed_from(adapted.means - background.means) if nuisance else adapted.means
    change = replace(adapted, means=means, variances=background.variances).coefficients - background.coefficients
    largest = np.finfo(np.float16).max
    return change[:, : 1 + background.means.shape[1]].clip(-largest, largest).astype(np.float16)
