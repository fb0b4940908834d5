"""Hearing target speech as a string of source phones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.tree_builder import monophone_tree
from xlkaldi.decoding.decoder import Decoder
from xlkaldi.decoding.phone_loop import phone_loop
from xlkaldi.features.speech import Speech
from xlkaldi.kaldi.search import SearchSettings
from xlkaldi.lang.inventory import Inventory
from xlkaldi.phonology import Phone
from xlkaldi.transfer.maps.phone_models import PhoneModels
from xlkaldi.transfer.source import Source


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
