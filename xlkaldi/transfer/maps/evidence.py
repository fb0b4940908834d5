"""What target speech shows about its phones, in a source's terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.acoustic.gmm.statistics import EventStatistics
from xlkaldi.acoustic.gmm.transforms import refit_fmllr
from xlkaldi.acoustic.hmm.aligner import align, carried_over, in_topology
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.features.speech import Speech
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.transfer.maps.knowledge import map_by_knowledge
from xlkaldi.transfer.maps.phone_models import PhoneModels
from xlkaldi.transfer.maps.source_loop import DOUBTFUL_MISMATCH, LEAST_AGREEMENT, SourceLoop, agreement, mismatch
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source

CANDIDATE_SECONDS = 3
LEAST_IPA_SHARE = 0.8

Aligned = tuple[Speech, Sequence[Alignment]]


@dataclass(frozen=True, eq=False)
class Evidence:
    """Alignments and statistics of the speech of `stages`, for the ways to map phones.

    Each way needs only some of them, so each is computed when first needed. `adapt` moves cepstra to the source's
    channel by fMLLR.
    """

    stages: Stages
    source: Source
    in_source_features: Speech
    adapt: bool = True
    draft: PhoneMap | None = None  # found without the names' help; it aligns the speech in their place

    @cached_property
    def lang(self) -> Lang:
        return self.stages.lang_for(self.in_source_features)

    @cached_property
    def phones(self) -> list[str]:
        return self.lang.inventory.spoken_phones

    @cached_property
    def candidates(self) -> dict[str, float]:
        """The seconds of each source phone that has been heard enough to judge by ear."""
        seconds = self.source.spoken_seconds
        enough = min(CANDIDATE_SECONDS, sum(seconds.values()) / 3000)
        return {phone: total for phone, total in seconds.items() if total >= enough}

    @cached_property
    def knowledge(self) -> PhoneMap:
        return map_by_knowledge(self.phones, self.source.spoken_seconds)

    @cached_property
    def loop(self) -> SourceLoop:
        return SourceLoop(self.source, list(self.candidates))

    @cached_property
    def projected(self) -> Speech:
        return self.in_source_features.in_space(self.source.model.space)

    @cached_property
    def names_mean_sounds(self) -> bool:
        """Whether both languages' phones are in IPA, and the speech bears that out.

        Forced alignment bends the speech to any names, so in doubt they are judged on alignments that never saw them.
        """
        if self.draft:
            return False
        ipa_shares = (np.mean([Phone(phone).is_ipa for phone in each]) for each in (self.phones, self.candidates))
        if min(ipa_shares) >= LEAST_IPA_SHARE and self._aligned_by_map:
            if mismatch(self.loop, self.lang.inventory, *self._aligned_by_map) < DOUBTFUL_MISMATCH:
                return True
            if agreement(self._models(*self._aligned_without_names), self.source_models) > LEAST_AGREEMENT:
                return True
        log.info("The phones' names don't tell their sounds, so they are mapped from the speech alone.")
        return False

    @cached_property
    def aligned(self) -> Aligned:
        """The speech in the source's space, and where the target's phones lie in it."""
        return ((self.draft or self.names_mean_sounds) and self._aligned_by_map) or self._aligned_without_names

    @cached_property
    def _aligned_by_map(self) -> Aligned | None:
        model, speech = self.source.model_of(self.lang.inventory, self.draft or self.knowledge), self.projected
        try:
            alignments = align(model.first_pass(), self.lang, speech)
        except InputError:
            return None
        return refit_fmllr(model, speech, alignments)[1] if self._adapting else speech, alignments

    @cached_property
    def _aligned_without_names(self) -> Aligned:
        flat_start, speech = self.stages.flat_start(), self.projected
        carried = carried_over(flat_start.alignments, flat_start.speech, speech)
        alignments = in_topology(carried, flat_start.model.inventory, self.lang.inventory)
        if self._adapting:
            _, speech = refit_fmllr(self.loop.model, speech, self.loop.decode(speech))
        return speech, alignments

    @property
    def _adapting(self) -> bool:
        return self.adapt and self.in_source_features.front_end.profile.fmllr

    @cached_property
    def source_models(self) -> PhoneModels:
        return PhoneModels.of_source(self.source, list(self.candidates), self.lang.inventory.states_of(self.phones[0]))

    @cached_property
    def target_models(self) -> PhoneModels:
        return self._models(*self.aligned)

    def _models(self, speech: Speech, alignments: Sequence[Alignment]) -> PhoneModels:
        statistics = EventStatistics.collect(speech, alignments)
        return PhoneModels.of_target(self.lang.inventory, statistics, self.source_models.frames.shape[1])

    @cached_property
    def counts(self) -> dict[str, int]:
        """How often each target phone is spoken."""
        inventory = self.lang.inventory
        units = np.concatenate([alignment.units[alignment.starts] for alignment in self.aligned[1]])
        by_unit = np.bincount(units, minlength=len(inventory.units) + 1)
        return {phone: int(by_unit[list(inventory.by_phone[phone])].sum()) for phone in self.phones}
