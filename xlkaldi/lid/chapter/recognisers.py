"""Free phone loops made of a source's Gaussians."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from xlkaldi.acoustic.gmm.estimation import merged
from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.tree_builder import monophone_tree
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.decoding.phone_loop import phone_loop
from xlkaldi.features.space import FeatureSpace
from xlkaldi.kaldi.objects import Portable
from xlkaldi.kaldi.search import Searcher, SearchSettings
from xlkaldi.lid.chapter.classes import GROUPS, PAUSE, group_of
from xlkaldi.lid.chapter.storage import mixture_arrays, restore_mixtures
from xlkaldi.lid.system import Arrays
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.phone_map import corresponding_state
from xlkaldi.transfer.source import Source

SEARCH = SearchSettings(lm_weight=0.6, beam=25, max_active=40)  # short phones give more tokens to count
PARALLEL_RECOGNISERS = 6
WELL_HEARD_SECONDS = 0.3  # of a phone in one language
SILENT = 0  # silence's place in `Inventory.by_phone`


class PhoneString(NamedTuple):
    phones: np.ndarray  # places in `PhoneRecogniser.names`
    lengths: np.ndarray  # in frames


@dataclass(frozen=True, eq=False)
class PhoneRecogniser(Portable):
    """`mixtures` has a leaf for each state of each of `names`."""

    space: FeatureSpace
    phones: tuple[str, ...]
    mixtures: Mixtures

    @cached_property
    def _inventory(self) -> Inventory:
        return Inventory.for_phones(map(Phone, self.phones))

    @property
    def names(self) -> list[str]:
        """Silence and noise, then `phones` in the inventory's order."""
        return list(self._inventory.by_phone)

    @cached_property
    def groups(self) -> np.ndarray:
        """Each name's place in `GROUPS`."""
        return np.array([GROUPS.index(group_of(name) or "") if name in self.phones else PAUSE for name in self.names])

    @cached_property
    def _searcher(self) -> Searcher:
        tree, occupancy = monophone_tree(self._inventory, {}), np.ones(len(self.mixtures.sizes))
        model = AcousticModel.assemble(self.space, self._inventory, tree, self.mixtures, occupancy)
        return Searcher(model.hmms, phone_loop(model).fst)

    def recognise(self, frames: np.ndarray, active: np.ndarray) -> PhoneString:
        """`frames` are in `space`. With none `active`, there is one long silence."""
        if not active.any():
            return PhoneString(np.array([SILENT], np.int16), np.array([len(frames)], np.int32))
        transitions = self._searcher.best_path(self.mixtures.log_likelihoods(frames), SEARCH).transitions
        path = Alignment.from_transitions(transitions, np.array([0, len(frames)]), self._searcher.hmms)
        phones = (self._inventory.phone_numbers[path.units] - 1).clip(SILENT)
        starts = np.flatnonzero(path.starts & ((phones != SILENT) | (np.diff(phones, prepend=-1) != 0)))
        return PhoneString(phones[starts], np.diff(starts, append=len(frames)).astype(np.int32))

    def arrays(self) -> Arrays:
        return {"phones": np.array(self.phones), **mixture_arrays(self.mixtures)}

    @classmethod
    def restore(cls, arrays: Arrays, space: FeatureSpace) -> "PhoneRecogniser":
        return cls(space, tuple(arrays["phones"].tolist()), restore_mixtures(arrays))


def recogniser_of(source: Source, most_phones: int = 56, gaussians: int = 6) -> PhoneRecogniser:
    """Of the phones heard longest. Each state pools its triphones' Gaussians, as they are before speaker adaptation."""
    seconds, model = source.spoken_seconds, source.model.first_pass()
    phones = tuple(sorted(filter(group_of, seconds), key=lambda phone: -seconds[phone])[:most_phones])
    if not phones:
        raise InputError(source.folder, "none of the source's phones is in IPA", "Use the built-in source")
    ours, theirs, table = Inventory.for_phones(map(Phone, phones)), model.inventory, model.hmms.table
    pools = []
    for name in ours.by_phone:
        lender = name if name in phones else theirs.unit(theirs.silence).phone
        own, states = np.isin(table.unit, list(theirs.by_phone[lender])), ours.states_of(name)
        for state in range(states):
            leaves = table.leaf[own & (table.state == corresponding_state(state, states, theirs.states_of(lender)))]
            pools.append(np.isin(np.arange(len(model.occupancy)), leaves))
    return PhoneRecogniser(model.space, phones, pooled(model, pools, gaussians))


def pooled(model: AcousticModel, pools: Sequence[np.ndarray], size: int) -> Mixtures:
    """A mixture for each of `pools`, which mark leaves of `model`."""
    return merged(model.mixtures, sparse.csr_array(np.array(pools) * (model.occupancy + 1.0)), size)


@lru_cache(maxsize=2)
def single_language_recognisers(source: Source) -> tuple[PhoneRecogniser, ...]:
    """For the source's languages that have most well-heard phones."""
    counts = {
        language: sum(time >= WELL_HEARD_SECONDS for time in seconds.values())
        for language, seconds in source.seconds_by_language.items()
        if any(map(group_of, seconds))
    }
    chosen = sorted(counts, key=lambda language: -counts[language])[:PARALLEL_RECOGNISERS]
    return tuple(recogniser_of(source.restricted_to([name]), most_phones=36, gaussians=3) for name in chosen)
