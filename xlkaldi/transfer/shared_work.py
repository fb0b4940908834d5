"""A target and a source, with the work that the methods share."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from xlkaldi.acoustic.fmllr import align_adapting
from xlkaldi.acoustic.growth import grown
from xlkaldi.acoustic.misfits import without_misfits
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.stages import Stages
from xlkaldi.acoustic.statistics import EventStatistics
from xlkaldi.acoustic.training import Trained
from xlkaldi.acoustic.tree import Tree
from xlkaldi.acoustic.tree_builder import monophone_tree
from xlkaldi.adapt.methods import map_adaptation
from xlkaldi.features.speech import Speech
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.borrowed_speech import BorrowedSpeech
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.request import MapRequest
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source
from xlkaldi.transfer.triphones import PossibleTriphones, Spellings


@dataclass(frozen=True, eq=False)
class Transfer:
    """`heard` is the target speech in the source's front end, which need not be that of `stages`.

    `spellings` has the whole lexicon, where `stages` know only the words of the transcripts.
    """

    stages: Stages
    source: Source
    heard: Speech
    mapping: MapRequest = field(default_factory=MapRequest)
    spellings: Spellings = ()

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.stages, self.source, self.heard)

    @cached_property
    def phone_map(self) -> PhoneMap:
        return self.mapping.from_speech(self.evidence)

    @cached_property
    def mapped(self) -> Trained:
        """The source's model through the phone map, and the target speech aligned by it."""
        lang = self.evidence.lang
        model = self.source.model_of(lang.inventory, self.phone_map)
        try:
            aligned = Trained(model, *align_adapting(model, lang, self.evidence.projected))
        except InputError as error:
            fix = f"{error.fix}, and that the source is of real speech recorded in a like way"
            raise InputError(error.place, error.problem, fix) from None
        return without_misfits(aligned, lang)

    @cached_property
    def adapted(self) -> Trained:
        return map_adaptation(self.mapped, self.stages.lang)

    @cached_property
    def realigned(self) -> Trained:
        """`mapped`, with the better alignments of `adapted`, whose speaker transforms have left the source's space."""
        return replace(self.mapped, alignments=self.adapted.alignments)

    @cached_property
    def statistics(self) -> EventStatistics:
        return EventStatistics.collect(self.realigned.speech, self.realigned.alignments)

    @cached_property
    def target_tree(self) -> Tree:
        return self._tree(1)

    @cached_property
    def fine_target_tree(self) -> Tree:
        """For leaves that source frames will train: target speech need only be enough to choose the questions."""
        return self._tree(2)

    def _tree(self, fineness: int) -> Tree:
        """Even a phone that was never heard has leaves of its own, since the source can fill them."""
        inventory, usual = self.stages.lang.inventory, self.stages.settings
        settings = replace(usual, leaves=usual.leaves * fineness, min_occupancy=usual.min_occupancy / fineness)
        return grown(monophone_tree(inventory, {}), self.statistics, inventory, settings)

    @cached_property
    def borrowed(self) -> BorrowedSpeech:
        return BorrowedSpeech.gather(self.source, self.stages.lang.inventory, self.phone_map, self.heard.workspace)

    @cached_property
    def borrowed_after_removal(self) -> BorrowedSpeech:
        lang = self.stages.lang
        possible = PossibleTriphones(lang.inventory, self.spellings or list(lang.pronunciations.values()))
        return BorrowedSpeech.gather(self.source, lang.inventory, self.phone_map, self.heard.workspace, possible)

    def starting_from(self, model: AcousticModel) -> Trained:
        """`model`, which is in the source's space, with the aligned target speech."""
        unadapted = self.mapped.model.unadapted and (model.unadapted or model.mixtures)
        return replace(self.realigned, model=replace(model, unadapted=unadapted))
