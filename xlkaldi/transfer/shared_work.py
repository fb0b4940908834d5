"""A target and a source, with the work that the methods share."""

from dataclasses import dataclass, field, replace

from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.acoustic.gmm.statistics import EventStatistics
from xlkaldi.acoustic.gmm.training import Trained, grown
from xlkaldi.acoustic.gmm.transforms import align_adapting
from xlkaldi.acoustic.hmm.tree import Tree
from xlkaldi.acoustic.hmm.tree_builder import monophone_tree
from xlkaldi.acoustic.misfits import without_misfits
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.adapt.methods import map_adaptation
from xlkaldi.features.speech import Speech
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.borrowed_speech import BorrowedSpeech, PossibleTriphones, Spellings
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.methods import MapRequest
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source


@dataclass(frozen=True, eq=False)
class Transfer:
    """A target and a source, with the phone map and the first alignments that every method starts from.

    `mapped` is the source's model through the map, with the target speech aligned by it. That speech is in the source's
    front end, which need not be that of `stages`. `spellings` has the whole lexicon, where `stages` know only the
    words of the transcripts.
    """

    stages: Stages
    source: Source
    phone_map: PhoneMap
    mapped: Trained
    spellings: Spellings = ()
    _adapted: list[Trained] = field(default_factory=list)

    @classmethod
    def align(
        cls, stages: Stages, source: Source, in_source_features: Speech, request: MapRequest, spellings: Spellings = ()
    ) -> "Transfer":
        """Map the phones, align the speech with the mapped model, and leave out the transcripts that don't fit."""
        evidence = Evidence(stages, source, in_source_features)
        phone_map, lang = request.from_speech(evidence), evidence.lang
        model = source.model_of(lang.inventory, phone_map)
        try:
            aligned = Trained(model, *align_adapting(model, lang, evidence.projected))
        except InputError as error:
            fix = f"{error.fix}, and that the source is of real speech recorded in a like way"
            raise InputError(error.place, error.problem, fix) from None
        return cls(stages, source, phone_map, without_misfits(aligned, lang), spellings)

    def adapt(self) -> Trained:
        """`mapped` after MAP. Most methods need it, so the result is kept."""
        if not self._adapted:
            self._adapted.append(map_adaptation(self.mapped, self.stages.lang))
        return self._adapted[0]

    def realign(self) -> Trained:
        """`mapped` with the better alignments of the adapted model, whose fMLLR has left the source's space."""
        return replace(self.mapped, alignments=self.adapt().alignments)

    def tree_statistics(self) -> EventStatistics:
        realigned = self.realign()
        return EventStatistics.collect(realigned.speech, realigned.alignments)

    def grow_target_tree(self, statistics: EventStatistics, fineness: int = 1) -> Tree:
        """Even a phone that was never spoken has leaves of its own, since the source can fill them.

        Leaves that source frames will train can be finer, as target speech need only be enough to choose the questions.
        """
        inventory, usual = self.stages.lang.inventory, self.stages.settings
        settings = replace(usual, leaves=usual.leaves * fineness, min_occupancy=usual.min_occupancy / fineness)
        return grown(monophone_tree(inventory, {}), statistics, inventory, settings)

    def borrow_speech(self, removal: bool = False) -> BorrowedSpeech:
        """The source's frames with the target's labels. `removal` drops the triphones that the target can't have."""
        lang, workspace = self.stages.lang, self.stages.speech.workspace
        spellings = self.spellings or list(lang.pronunciations.values())
        possible = PossibleTriphones(lang.inventory, spellings) if removal else None
        return BorrowedSpeech.gather(self.source, lang.inventory, self.phone_map, workspace, possible)

    def starting_from(self, model: AcousticModel) -> Trained:
        """`model`, which is in the source's space, with the aligned target speech."""
        unadapted = self.mapped.model.unadapted and (model.unadapted or model.mixtures)
        return replace(self.realign(), model=replace(model, unadapted=unadapted))
