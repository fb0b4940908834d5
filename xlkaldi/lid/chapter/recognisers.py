"""Phone recognisers made of a source's Gaussians, and the phone classes and syllabic events in their output."""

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
from xlkaldi.lid.system import Arrays, mixture_arrays, restore_mixtures
from xlkaldi.phonology import Phone, Segment
from xlkaldi.phonology.features import describe
from xlkaldi.phonology.ipa import PLACES
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.phone_map import corresponding_state
from xlkaldi.transfer.source import Source

_VOWELS = ("i", "u", "o", "e", "a", "diphthong")
_SONORANTS = ("nasal", "r", "l", "j", "w")
_FRICATIVES = ("s", "z")
_SILENCE_AND_STOPS = ("pause", "b", "p", "d", "t", "g", "k")
GROUPS = _VOWELS + _SONORANTS + _FRICATIVES + _SILENCE_AND_STOPS
PAUSE = GROUPS.index("pause")

_CONSONANTS = (_SONORANTS, _FRICATIVES, _SILENCE_AND_STOPS)
_CLASSES = {
    4: (_VOWELS, *_CONSONANTS),
    6: (("i", "u"), ("o", "a"), ("e", "diphthong"), *_CONSONANTS),
    len(GROUPS): tuple((group,) for group in GROUPS),
}

SEARCH = SearchSettings(lm_weight=0.6, beam=25, max_active=40)  # short phones give more tokens to count
PARALLEL_RECOGNISERS = 6
WELL_TRAINED_SECONDS = 0.3  # of a phone in one language
SILENT = 0  # silence's place in `Inventory.by_phone`

PAUSE_EDGE = 5  # the frames kept at each end of a pause, whose middle tells only of the channel


def class_of_groups(classes: int) -> np.ndarray:
    """Each group's class, among 4, 6 or 20."""
    numbers = {group: number for number, members in enumerate(_CLASSES[classes]) for group in members}
    return np.array([numbers[group] for group in GROUPS])


def group_of(phone: str) -> str | None:
    """None for a symbol that is not IPA."""
    segments = describe(phone)
    if vowels := [segment for segment in segments if segment.is_vowel]:
        return "diphthong" if len(vowels) > 1 else _vowel_group(vowels[0])
    obstruents = [segment for segment in segments if not segment.is_sonorant]
    return _consonant_group((obstruents or segments)[0]) if segments else None


def _vowel_group(vowel: Segment) -> str:
    back = vowel.backness >= 0.7
    if vowel.height > 0.75:
        return "u" if back else "i"
    if vowel.height > 0.25:
        return "o" if back else "e"
    return "a"


def _consonant_group(consonant: Segment) -> str:
    if consonant.manner == "nasal":
        return "nasal"
    if consonant.manner in ("fricative", "affricate"):
        return "z" if consonant.voiced else "s"
    labial = PLACES[consonant.place] < PLACES["dental"]
    dorsal = PLACES[consonant.place] >= PLACES["palatal"]
    if not consonant.is_sonorant:
        return ("pb" if labial else "kg" if dorsal else "td")[consonant.voiced]
    if "lateral" in consonant.traits:
        return "l"
    if consonant.manner != "approximant" or not (labial or dorsal):
        return "r"
    return "j" if consonant.place == "palatal" else "w"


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
    """A loop of the phones with most training speech. Each state pools its triphones' speaker-independent Gaussians."""
    seconds, model = source.spoken_seconds, source.model.first_pass()
    phones = tuple(sorted(filter(group_of, seconds), key=lambda phone: -seconds[phone])[:most_phones])
    if not phones:
        raise InputError(source.folder, "none of the source's phones is in IPA", "Use the built-in source")
    ours, theirs, table = Inventory.for_phones(map(Phone, phones)), model.inventory, model.hmms.table
    pools = []
    for name in ours.by_phone:
        source_phone = name if name in phones else theirs.unit(theirs.silence).phone
        own, states = np.isin(table.unit, list(theirs.by_phone[source_phone])), ours.states_of(name)
        for state in range(states):
            leaves = table.pdf[
                own & (table.state == corresponding_state(state, states, theirs.states_of(source_phone)))
            ]
            pools.append(np.isin(np.arange(len(model.occupancy)), leaves))
    return PhoneRecogniser(model.space, phones, pooled(model, pools, gaussians))


def pooled(model: AcousticModel, pools: Sequence[np.ndarray], size: int) -> Mixtures:
    """A mixture for each of `pools`, which mark leaves of `model`."""
    return merged(model.mixtures, sparse.csr_array(np.array(pools) * (model.occupancy + 1.0)), size)


@lru_cache(maxsize=2)
def single_language_recognisers(source: Source) -> tuple[PhoneRecogniser, ...]:
    """A recogniser for each of the source's languages that have most well-trained phones."""
    counts = {
        language: sum(time >= WELL_TRAINED_SECONDS for time in seconds.values())
        for language, seconds in source.seconds_by_language.items()
        if any(map(group_of, seconds))
    }
    chosen = sorted(counts, key=lambda language: -counts[language])[:PARALLEL_RECOGNISERS]
    return tuple(recogniser_of(source.restricted_to([name]), most_phones=36, gaussians=3) for name in chosen)


class Triplets(NamedTuple):
    """Each triplet's frames in turn, so most of a clip's frames come three times."""

    events: np.ndarray  # by triplet
    lengths: np.ndarray
    frames: np.ndarray  # by frame: its number in the clip
    progress: np.ndarray  # from 0 to under 1, with a third for each phone


def event_numbers(classes: np.ndarray, count: int) -> np.ndarray:
    """Of a string of classes, each below `count`."""
    return (classes[:-2] * count + classes[1:-1]) * count + classes[2:]


def places_within(lengths: np.ndarray) -> np.ndarray:
    """For runs laid end to end, each member's place in its run."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def cut_triplets(string: PhoneString, class_of_phones: np.ndarray, count: int) -> Triplets:
    events = event_numbers(class_of_phones[string.phones], count)
    phone, place = np.repeat(np.arange(len(string.lengths)), string.lengths), places_within(string.lengths)
    near_edge = np.minimum(place, string.lengths[phone] - 1 - place) < PAUSE_EDGE
    kept = np.flatnonzero((string.phones[phone] != SILENT) | near_edge)
    sizes = np.bincount(phone[kept], minlength=len(string.lengths))
    clock = phone[kept] + (places_within(sizes) + 0.5) / sizes[phone[kept]]
    lengths = sizes[:-2] + sizes[1:-1] + sizes[2:]
    triplet = np.repeat(np.arange(len(events)), lengths)
    rows = (np.cumsum(sizes) - sizes)[triplet] + places_within(lengths)
    return Triplets(events, lengths, kept[rows], (clock[rows] - triplet) / 3)
