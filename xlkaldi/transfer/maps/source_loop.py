"""Recognising target speech as source phones, and checking by that whether phones sound as their names say."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.tree_builder import monophone_tree
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.decoding.decoder import Decoder
from xlkaldi.decoding.phone_loop import phone_loop
from xlkaldi.features.speech import Speech
from xlkaldi.kaldi.search import SearchSettings
from xlkaldi.phonology import Phone, distance
from xlkaldi.transfer.maps.phone_models import PhoneModels, kullback_leibler, state_distances
from xlkaldi.transfer.source import Source

# On five minutes of training speech, true IPA scored 0.33 to 0.53 and shuffled IPA 0.69 to 0.85.
DOUBTFUL_MISMATCH = 0.58
LEAST_AGREEMENT = 0.75  # halfway from chance to perfect
CHECKED_SECONDS = 200


@dataclass(frozen=True, eq=False)
class SourceLoop:
    """A free loop over some of a source's phones, each state one Gaussian."""

    source: Source
    phones: Sequence[str]

    @cached_property
    def model(self) -> AcousticModel:
        space, theirs = self.source.model.space, self.source.model.inventory
        inventory = Inventory.for_phones(map(Phone, self.phones), space.front_end.frame_rate)
        spoken, silence = inventory.spoken_phones, theirs.unit(theirs.silence).phone
        names = [phone if phone in spoken else silence for phone in inventory.by_phone]
        models = PhoneModels.of_source(self.source, names, inventory.states_of(spoken[0]))
        ones = np.ones(models.frames.size)
        mixtures = Mixtures(ones.astype(int), ones, np.vstack([*models.means]), np.vstack([*models.variances]))
        return AcousticModel.assemble(space, inventory, monophone_tree(inventory, {}), mixtures, models.frames.ravel())

    def decode(self, speech: Speech) -> list[Alignment]:
        """`speech` is in the source's space."""
        settings = SearchSettings(lm_weight=speech.front_end.profile.phone_loop_lm_weight, beam=10, max_active=60)
        return Decoder(self.model, phone_loop(self.model), settings).best_paths(speech)


@dataclass(frozen=True, eq=False)
class Labels:
    """Frame by frame over all the speech: an index into `names`, or -1 for none; its state; and where it starts."""

    names: Sequence[str]
    phones: np.ndarray
    states: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, alignments: Sequence[Alignment], inventory: Inventory, phones: Sequence[str]) -> "Labels":
        index = np.full(len(inventory.units) + 1, -1)
        for number, phone in enumerate(phones):
            index[list(inventory.by_phone[phone])] = number
        whole = Alignment.join(alignments)
        return cls(phones, index[whole.units], whole.states.astype(int), whole.starts)

    def string(self, span: slice) -> np.ndarray:
        return self.phones[span][self.starts[span] & (self.phones[span] >= 0)]

    def frames_shared_with(self, other: "Labels") -> np.ndarray:
        """(our phones, their states, the other's phones, their states)."""
        both = (self.phones >= 0) & (other.phones >= 0)
        counts = np.zeros((len(self.names), self.states.max() + 1, len(other.names), other.states.max() + 1))
        np.add.at(counts, (self.phones[both], self.states[both], other.phones[both], other.states[both]), 1)
        return counts


def mismatch(loop: SourceLoop, inventory: Inventory, speech: Speech, alignments: Sequence[Alignment]) -> float:
    """The articulatory distance from each frame's named phone to the one that `loop` hears, as a share of chance."""
    sample, by_shard = speech.sampled(CHECKED_SECONDS), dict(zip(speech.shards, alignments, strict=True))
    named = Labels.of([by_shard[shard] for shard in sample.shards], inventory, inventory.spoken_phones)
    recognised = Labels.of(loop.decode(sample), loop.model.inventory, loop.phones)
    frames, distances = named.frames_shared_with(recognised).sum((1, 3)), _distances(named.names, recognised.names)
    return (frames * distances).sum() * frames.sum() / max(frames.sum(1) @ distances @ frames.sum(0), 1e-9)


def agreement(target: PhoneModels, source: PhoneModels) -> float:
    """The share of source phones that sound no nearer to a target phone than the one that its name points to."""
    acoustic = state_distances(target, source, kullback_leibler).sum(2)
    named = np.take_along_axis(acoustic, _distances(target.phones, source.phones).argmin(1)[:, None], 1)
    return float(np.average((acoustic >= named).mean(1), weights=np.sqrt(target.frames.min(1)) + 1e-9))


def _distances(ours: Sequence[str], theirs: Sequence[str]) -> np.ndarray:
    return np.array([[distance(phone, other) for other in theirs] for phone in ours])
