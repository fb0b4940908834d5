"""Minimum classification error (MCE) training, with a cost for each confusion (Nieuwoudt and Botha).

A token is an aligned phone. Its rivals are the other phones, put between the same neighbours and on the same states.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
from scipy.special import expit, logsumexp, softmax

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.gmm.statistics import VARIANCE_FLOOR, Moments
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.tree import CENTRE, STATE
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.phonology import distance
from xlkaldi.runtime.errors import InputError

SHARPNESS = 2  # the higher, the more the best rival alone counts
SMALLEST_PULL = 1e-3  # of the largest possible
BLOCK_FRAMES = 4096
LONGEST_MOVE = 0.25  # in one step, in standard deviations or in log variance


@dataclass(frozen=True, eq=False)
class ClassificationLoss:
    """The mean, over frames of speech, of a sigmoid of `slope` times how far their token's rivals outscore it."""

    costs: np.ndarray  # (spoken, heard), in the order of the inventory's `spoken_phones`
    slope: float = 1.0

    @classmethod
    def suited_to(
        cls, model: AcousticModel, speech: Speech, alignments: Sequence[Alignment], costs: np.ndarray | None = None
    ) -> "ClassificationLoss":
        """With a sigmoid as wide as the tokens' margins, so that those already right still pull a little."""
        loss = cls(checked_costs(model.inventory.spoken_phones, costs))
        margins = loss._margins(model, speech, alignments)
        return replace(loss, slope=2 / max(float(np.sqrt((margins**2).mean())), 0.1)) if len(margins) else loss

    def value(self, model: AcousticModel, speech: Speech, alignments: Sequence[Alignment]) -> float:
        return float(expit(self.slope * self._margins(model, speech, alignments)).mean())

    def pulls(self, model: AcousticModel, speech: Speech, alignments: Sequence[Alignment]) -> Moments:
        """Frames weighted for their own Gaussians and against their rivals', by at most 1.

        The gradient of their log likelihood is that of `value`, times -4 · frames of speech / `slope`.
        """
        return reduce(add, speech.map(self._pulls, alignments, model=model))

    def _margins(self, model: AcousticModel, speech: Speech, alignments: Sequence[Alignment]) -> np.ndarray:
        return np.concatenate(list(speech.map(self._frame_margins, alignments, model=model)))

    def _frame_margins(self, shard: Shard, alignment: Alignment, model: AcousticModel) -> np.ndarray:
        return self._contest(shard, alignment, model)[2]

    def _pulls(self, shard: Shard, alignment: Alignment, model: AcousticModel) -> Moments:
        frames, leaves, margins, shares = self._contest(shard, alignment, model)
        losses = expit(self.slope * margins)
        weights = (4 * losses * (1 - losses))[:, None] * shares
        rows, phones = np.nonzero(abs(weights) >= SMALLEST_PULL)
        totals = np.zeros((len(model.mixtures.weights), 1 + 2 * frames.shape[1]))
        for start in range(0, len(rows), 8 * BLOCK_FRAMES):
            pairs = rows[start : start + 8 * BLOCK_FRAMES], phones[start : start + 8 * BLOCK_FRAMES]
            posteriors = model.mixtures.posteriors(frames[pairs[0]], leaves[pairs])
            totals += posteriors.T @ (weights[pairs][:, None] * Moments.of_frames(frames[pairs[0]]).rows)
        return Moments(totals)

    def _contest(self, shard: Shard, alignment: Alignment, model: AcousticModel) -> tuple[np.ndarray, ...]:
        """For frames of speech: themselves, their leaf in each phone, their token's margin, and minus its derivative
        by each phone's score, which is its log likelihood for a frame of the token."""
        spoken = np.flatnonzero(model.inventory.is_speech[alignment.units])
        frames, leaves = shard.frames()[spoken], _leaves_by_phone(alignment, model)[spoken]
        scores = np.zeros(leaves.shape)
        for start in range(0, len(frames), BLOCK_FRAMES):
            block = slice(start, start + BLOCK_FRAMES)
            scores[block] = np.take_along_axis(model.mixtures.log_likelihoods(frames[block]), leaves[block], 1)
        begins = np.flatnonzero(alignment.starts[spoken])
        lengths = np.diff(begins, append=len(spoken))
        scores = np.add.reduceat(scores, begins) / lengths[:, None]
        own = np.arange(len(begins)), _phone_places(model.inventory)[alignment.units[spoken[begins]]]
        rivals = SHARPNESS * (scores + np.log(np.maximum(self.costs, 1e-300))[own[1]])
        margins = (logsumexp(rivals, 1) - np.log(max(len(self.costs) - 1, 1))) / SHARPNESS - scores[own]
        shares = -softmax(rivals, 1)
        shares[own] += 1
        return frames, leaves, margins.repeat(lengths), shares.repeat(lengths, 0)


def descended(mixtures: Mixtures, pulls: Moments, inertia: np.ndarray) -> Mixtures:
    """A step down the gradient for means and log variances, as if `inertia` frames held each Gaussian in place."""
    occupancy, means, variances = pulls.occupancy[:, None], mixtures.means, mixtures.variances
    first = (pulls.sums - occupancy * means) / np.sqrt(variances)
    second = (pulls.rows[:, 1 + means.shape[1] :] - 2 * means * pulls.sums + occupancy * means**2) / variances
    moves, growths = (np.stack([first, (second - occupancy) / 2]) / inertia[:, None]).clip(-LONGEST_MOVE, LONGEST_MOVE)
    return replace(
        mixtures,
        means=means + moves * np.sqrt(variances),
        variances=np.maximum(variances * np.exp(growths), VARIANCE_FLOOR),
    )


def _phone_places(inventory: Inventory) -> np.ndarray:
    """Indexed by unit id: the place of its phone in `spoken_phones`."""
    places = np.zeros(len(inventory.units) + 1, int)
    for place, phone in enumerate(inventory.spoken_phones):
        places[list(inventory.by_phone[phone])] = place
    return places


def _leaves_by_phone(alignment: Alignment, model: AcousticModel) -> np.ndarray:
    """(frames, spoken phones): the leaf that each frame would have if its token were that phone."""
    inventory, (events, rows) = model.inventory, alignment.events
    columns = []
    for phone in inventory.spoken_phones:
        ids = sorted(inventory.by_phone[phone])
        by_position = {inventory.unit(n).position: n for n in ids}
        stand_ins = [
            inventory.ids.get(unit._replace(phone=phone)) or by_position.get(unit.position, ids[0])
            for unit in inventory.units
        ]
        swapped = events.copy()
        swapped[:, CENTRE] = np.array([ids[0], *stand_ins])[events[:, CENTRE]]
        swapped[:, STATE] = np.minimum(events[:, STATE], inventory.state_counts[swapped[:, CENTRE]] - 1)
        columns.append(model.tree.pdfs_of(swapped))
    return np.column_stack(columns)[rows]


def checked_costs(phones: Sequence[str], given: np.ndarray | None = None) -> np.ndarray:
    """(spoken, heard), with a zero diagonal and a mean of 1 elsewhere. By default, by phonetic distance."""
    costs = np.array([[distance(a, b) for b in phones] for a in phones] if given is None else given, float)
    if costs.shape != (len(phones), len(phones)) or not (np.isfinite(costs) & (costs >= 0)).all():
        fix = f"Give a row and a column for each of the model's {len(phones)} spoken phones, with no negative cost"
        raise InputError("the costs of confusions", "this matrix doesn't fit the model", fix)
    np.fill_diagonal(costs, 0)
    return costs * (costs.size - len(costs)) / (costs.sum() or 1)
