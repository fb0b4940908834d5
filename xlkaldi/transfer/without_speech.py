"""Ways to make a target model from a lexicon and text alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlkaldi.acoustic.gmm.statistics import EventStatistics, Moments
from xlkaldi.acoustic.gmm.training import TrainingSettings, grown
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.hmm.tree_builder import monophone_tree
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.lm import LanguageModel
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.transfer import target_structure as structure
from xlkaldi.transfer.borrowed_speech import BorrowedSpeech, imagined_speech
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import Source

IMAGINED_WORDS = 50_000
TREE_SECONDS = 1800  # the tree is as large as this much speech would make it


@dataclass(frozen=True, eq=False)
class TextTransfer:
    """`lang` has the words of `lm` that can be pronounced."""

    lang: Lang
    lm: LanguageModel
    source: Source
    phone_map: PhoneMap
    workspace: Workspace
    seed: int = 0

    @cached_property
    def mapped(self) -> AcousticModel:
        return self.source.model_of(self.lang.inventory, self.phone_map)

    def expected_statistics(self) -> EventStatistics:
        """The text tells how often each event would be heard, and the source how it would sound."""
        words = [(n, word) for n, word in enumerate(self.lm.symbols) if word in self.lang.pronunciations]
        spellings = [self.lang.pronunciations[word] for _, word in words]
        probabilities = 10 ** self.lm.tables[0].log10_probabilities[[n for n, _ in words]]
        events, rows = imagined_speech(self.lang.inventory, spellings, probabilities, IMAGINED_WORDS, self.seed).events
        mixtures = self.mapped.mixtures
        by_pdf = mixtures.sum_by_pdf(Moments.of_gaussians(mixtures.weights, mixtures.means, mixtures.variances).rows)
        return EventStatistics(events, Moments(np.bincount(rows)[:, None] * by_pdf[self.mapped.tree.pdfs_of(events)]))


def sce(transfer: TextTransfer) -> AcousticModel:
    """The source's tree and Gaussians through the phone map."""
    return transfer.mapped


def ts_ctm(transfer: TextTransfer) -> AcousticModel:
    """A tree for the contexts that the text has, with leaves from the source's frames or else from its Gaussians."""
    mapped, inventory, source = transfer.mapped, transfer.lang.inventory, transfer.source
    settings = TrainingSettings.for_seconds(TREE_SECONDS, mapped.space.front_end, transfer.seed)
    statistics = transfer.expected_statistics()
    tree = grown(monophone_tree(inventory, {}), statistics, inventory, settings)
    if not source.has_frames:
        return structure.merged_onto(tree, mapped, (statistics.events, statistics.moments.occupancy))
    borrowed = BorrowedSpeech.gather(source, inventory, transfer.phone_map, transfer.workspace)
    model = structure.trained_on(tree, borrowed.speech, borrowed.labels, transfer.lang, settings)
    return structure.with_pdfs_of(model, mapped, structure.poor_pdfs(model))


METHODS_WITHOUT_SPEECH: dict[str, Callable[[TextTransfer], AcousticModel]] = {"sce": sce, "ts-ctm": ts_ctm}
