"""The models that score a syllable's forms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np
from scipy import linalg, sparse

from xlkaldi.acoustic.gmm.statistics import VARIANCE_FLOOR
from xlkaldi.acoustic.hmm.inventory import POSITIONS, Inventory
from xlkaldi.acoustic.hmm.tree import CENTRE, LEFT, RIGHT, STATE
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.transfer.syllables.instances import Instances, SpokenSyllables, ranges
from xlkaldi.transfer.syllables.syllabary import Form

FULL_WEIGHT_SHARE = 0.003  # no syllable weighs more than this share of all instances, so a wrong one can't teach much
PHONE_PRIOR_SECONDS, CONTEXT_PRIOR_SECONDS = 0.02, 0.4
LEAST_PHONE_SECONDS = 1.0
BATCH_CELLS = 6000  # forms × instances; keeps a frame's scores in the processor's cache
BATCH_INSTANCES = 64


class Judge(Protocol):
    """A frame's log likelihood in an event is the sum of some columns of `table`, and a constant."""

    @property
    def inventory(self) -> Inventory: ...

    @property
    def phones(self) -> list[str]:
        """Those that it knows well enough to judge."""

    def table(self, frames: np.ndarray) -> np.ndarray:
        """(frames, columns)."""

    def terms(self, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The columns, (terms, events), and the constants."""

    def monophones(self, frames: np.ndarray) -> np.ndarray:
        """(frames, `phones` × their states): log likelihoods with no context."""


@dataclass(frozen=True, eq=False)
class Triphones:
    """A model as it stands. It is a fair judge only if it has not learned the forms that it judges."""

    model: AcousticModel

    @property
    def inventory(self) -> Inventory:
        return self.model.inventory

    @property
    def phones(self) -> list[str]:
        return self.inventory.spoken_phones

    def table(self, frames: np.ndarray) -> np.ndarray:
        return self.model.mixtures.log_likelihoods(frames)

    def terms(self, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        codes = np.ascontiguousarray(events, np.int16).view(np.int64).ravel()
        _, first, rows = np.unique(codes, return_index=True, return_inverse=True)
        return self.model.tree.pdfs_of(events[first])[rows][None], np.zeros(len(events), np.float32)

    def monophones(self, frames: np.ndarray) -> np.ndarray:
        """A state scores as the best of its leaves."""
        table, inventory = self.model.hmms.table, self.inventory
        spoken = inventory.is_speech[table.unit]
        rows = np.column_stack([inventory.phone_numbers[table.unit], table.state, table.pdf])
        rows = np.unique(rows[spoken], axis=0)
        firsts = np.unique(rows[:, :2], axis=0, return_index=True)[1]
        return np.maximum.reduceat(self.table(frames)[:, rows[:, 2]], firsts, axis=1)


@dataclass(frozen=True, eq=False)
class AdditiveTriphones:
    """Gaussians of one variance, whose mean is a phone state's effect plus an effect of each neighbour.

    A tied triphone can belong to one syllable alone and so learn its mistake. These effects are shared by many.
    """

    inventory: Inventory
    phones: list[str]
    effects: np.ndarray  # a row for each of `_columns`, in units of the standard deviation
    means: np.ndarray  # likewise, of each state of `phones`
    centre: np.ndarray
    deviation: np.ndarray

    def table(self, frames: np.ndarray) -> np.ndarray:
        return (frames - self.centre) / self.deviation @ self.effects.T

    def terms(self, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What all events share, the frame's own square, is left out."""
        own, left, right = columns = _columns(events, self.inventory)
        products = self._products
        squares = np.diagonal(products)[columns].sum(0)
        return columns, -0.5 * squares - products[own, left] - products[own, right] - products[left, right]

    def monophones(self, frames: np.ndarray) -> np.ndarray:
        return (frames - self.centre) / self.deviation @ self.means.T - 0.5 * (self.means**2).sum(1)

    @cached_property
    def _products(self) -> np.ndarray:
        return self.effects @ self.effects.T


class LeavingOut:
    """Fits `AdditiveTriphones` to all the speech but one syllable, by ridge regression."""

    def __init__(self, spoken: SpokenSyllables) -> None:
        self._spoken, inventory = spoken, spoken.inventory
        firsts, self._lengths = spoken.runs[:-1], np.diff(spoken.runs)
        events, rows = spoken.alignment.events
        columns = _columns(events[rows[firsts]], inventory)
        self._block = _block_size(inventory)
        entries = np.ones(columns.size), columns.T.ravel(), np.arange(0, columns.size + 1, 3)
        self._design = sparse.csr_array(entries, (len(firsts), 3 * self._block))
        self._centre = spoken.frames.mean(0)
        self._sums = np.add.reduceat(spoken.frames, firsts) - self._lengths[:, None] * self._centre.astype(float)
        self._weights = (spoken.alignment.units[firsts] > 0).astype(float)
        most = FULL_WEIGHT_SHARE * sum(map(len, spoken.spans.values()))
        for syllable, spans in spoken.spans.items():
            self._weights[self._runs(syllable, 0)] = min(max(most, 1) / len(spans), 1)
        priors = [PHONE_PRIOR_SECONDS, CONTEXT_PRIOR_SECONDS, CONTEXT_PRIOR_SECONDS]
        self._ridge = np.diag(np.repeat(priors, self._block) * spoken.frame_rate)
        self._totals = self._statistics(np.arange(len(firsts)))
        self._deviation = self._residual_deviation()

    def __call__(self, syllable: Form) -> AdditiveTriphones:
        inventory = self._spoken.inventory
        # The neighbours go too, since they tell of the syllable's first and last phones.
        own = self._statistics(self._runs(syllable, 1))
        squares, sums, frames = (total - part for total, part in zip(self._totals, own, strict=True))
        states = inventory.state_counts.max()
        seen = frames[: self._block].reshape(-1, states).sum(1) >= LEAST_PHONE_SECONDS * self._spoken.frame_rate
        numbers = {phone: inventory.phone_numbers[min(inventory.by_phone[phone])] for phone in inventory.spoken_phones}
        phones = [phone for phone, number in numbers.items() if seen[number]]
        rows = [numbers[phone] * states + state for phone in phones for state in range(states)]
        means = sums[rows] / np.diagonal(squares + self._ridge)[rows, None]
        effects, means = ((each / self._deviation).astype(np.float32) for each in (self._solve(squares, sums), means))
        return AdditiveTriphones(inventory, phones, effects, means, self._centre, self._deviation)

    def _runs(self, syllable: Form, neighbours: int) -> np.ndarray:
        """Those of the syllable, and of so many phones on each side."""
        spoken = self._spoken
        segments = (spoken.spans[syllable] + [-neighbours, neighbours]).clip(0, len(spoken.edges) - 1)
        first, end = np.searchsorted(spoken.runs, spoken.edges[segments]).T
        return np.unique(ranges(first, end - first))

    def _statistics(self, runs: np.ndarray) -> list[np.ndarray]:
        """Both sides of the normal equations, and each column's frames."""
        transposed, weights, lengths = self._design[runs].T, self._weights[runs], self._lengths[runs]
        squares = (transposed * (weights * lengths)) @ transposed.T
        return [squares.toarray(), transposed @ (weights[:, None] * self._sums[runs]), transposed @ lengths]

    def _solve(self, squares: np.ndarray, sums: np.ndarray) -> np.ndarray:
        return linalg.cho_solve(linalg.cho_factor(squares + self._ridge, check_finite=False), sums, check_finite=False)

    def _residual_deviation(self) -> np.ndarray:
        spoken, effects = self._spoken, self._solve(*self._totals[:2])
        sample = np.flatnonzero(spoken.inventory.is_speech[spoken.alignment.units])
        sample = sample[:: len(sample) // 10_000 + 1]
        means = self._design[np.searchsorted(spoken.runs, sample, "right") - 1] @ effects
        variance = ((spoken.frames[sample] - self._centre - means) ** 2).mean(0)
        return np.sqrt(np.maximum(variance, VARIANCE_FLOOR)).astype(np.float32)


def _block_size(inventory: Inventory) -> int:
    return (len(inventory.by_phone) + 1) * int(inventory.state_counts.max())


def _columns(events: np.ndarray, inventory: Inventory) -> np.ndarray:
    """(3, events): the effects of the centre, left and right phones in each event's state."""
    numbers = inventory.phone_numbers[events[:, [CENTRE, LEFT, RIGHT]].T].astype(np.intp)
    # A pause is much the same whatever surrounds it, and so long that it would drown what its neighbours do to speech.
    numbers[1:] *= inventory.is_speech[events[:, CENTRE]]
    return numbers * inventory.state_counts.max() + events[:, STATE] + _block_size(inventory) * np.arange(3)[:, None]


def log_likelihoods(judge: Judge, forms: Sequence[Form], instances: Instances) -> np.ndarray:
    """(forms, instances), in each instance's own triphone contexts; -inf where a form has too many states to fit.

    A path may start in the left neighbour's last state and end in the right one's first. Transitions are free.
    """
    result = np.empty((len(forms), len(instances)), np.float32)
    order, size = np.argsort(instances.lengths, kind="stable"), min(max(BATCH_CELLS // len(forms), 1), BATCH_INSTANCES)
    for start in range(0, len(order), size):
        result[:, order[start : start + size]] = _batch(judge, forms, instances[order[start : start + size]])
    return result


def _batch(judge: Judge, forms: Sequence[Form], instances: Instances) -> np.ndarray:
    """The forms' states lie end to end, so that no row is padding."""
    events, sizes = chains(judge.inventory, forms, instances)
    ends = np.cumsum(sizes)
    firsts, shape = ends - sizes, events.shape[:2]
    table = instances.padded(judge.table(instances.frames))
    columns, constants = judge.terms(events.reshape(-1, 4))
    cells = columns.reshape(-1, *shape) + np.arange(len(instances)) * table.shape[2]
    constants = constants.reshape(shape)
    scores, entering = np.full(shape, -np.inf, np.float32), np.full(shape, -np.inf, np.float32)
    result = np.empty((len(forms), len(instances)), np.float32)
    scores[firsts] = 0
    for time, row in enumerate(table):
        entering[1:] = scores[:-1]
        entering[firsts] = -np.inf
        np.maximum(scores, entering, out=scores)
        scores += constants
        for term in cells:
            scores += row.take(term)
        if (over := instances.lengths == time + 1).any():
            result[:, over] = np.maximum(scores[ends - 1], scores[ends - 2])[:, over]
    return result


def chains(inventory: Inventory, forms: Sequence[Form], instances: Instances) -> tuple[np.ndarray, np.ndarray]:
    """The events, (states, instances, 4), of each form between its neighbours' states; and how many each has."""
    states, numbers = int(inventory.state_counts.max()), _phone_numbers(inventory)
    sizes = np.array([len(form) for form in forms])
    # Each form is a run of slots: two neighbours, its phones, two neighbours.
    phones = np.array([numbers.get(symbol, 0) for form in forms for symbol in ("", "", *form, "", "")])
    size = np.repeat(sizes, sizes + 4)
    place = np.arange(len(phones)) - np.repeat(np.cumsum(sizes + 4) - sizes - 2, sizes + 4)
    begins = (place == 0)[:, None] & instances.are_in("BS")
    ends = (place == size - 1)[:, None] & instances.are_in("ES")
    units = _units(inventory)[phones[:, None], begins.astype(int), ends.astype(int)]
    outside = (place < 0) | (place >= size)
    units[outside] = instances.neighbours.T[np.where(place < 0, place + 2, place - size + 2)[outside]]
    counts = np.where(outside, (place == -1) | (place == size), states)
    slots = np.repeat(np.arange(len(phones)), counts)
    state = np.arange(len(slots)) - np.repeat(np.cumsum(counts) - counts, counts) + (place[slots] == -1) * (states - 1)
    centres = np.where(units[slots] == 0, inventory.silence, units[slots])
    events = np.stack(
        np.broadcast_arrays(units[slots - 1], centres, units[slots + 1], state[:, None]), 2, dtype=np.int16
    )
    return events, sizes * states + 2


def _phone_numbers(inventory: Inventory) -> dict[str, int]:
    return {phone: number for number, phone in enumerate(inventory.by_phone, 1)}


@lru_cache(maxsize=4)
def _units(inventory: Inventory) -> np.ndarray:
    """A unit of any one tone, by phone number, whether it begins a word, and whether it ends one."""
    units = np.zeros((len(inventory.by_phone) + 1, len(POSITIONS)), np.int16)
    for unit, number in reversed(inventory.ids.items()):
        units[inventory.phone_numbers[number], "IEBS".index(unit.position)] = number
    return units.reshape(-1, 2, 2)
