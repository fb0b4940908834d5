"""Ways to make a target model with a source's help: which tree, which evidence for its leaves, which adaptation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial

import numpy as np

from xlkaldi.acoustic.gmm.estimation import accumulate
from xlkaldi.acoustic.gmm.training import Trained, grown
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.tree_builder import monophone_tree
from xlkaldi.adapt.methods import ADAPTATIONS, Adaptation, map_adaptation, mce
from xlkaldi.adapt.mllr import towards_target
from xlkaldi.runtime.errors import InputError, parameter
from xlkaldi.transfer import target_structure as structure
from xlkaldi.transfer.borrowed_speech import BorrowedSpeech
from xlkaldi.transfer.shared_work import Transfer
from xlkaldi.transfer.source import Source
from xlkaldi.transfer.target_structure import pooled

LDA_PRIOR_SECONDS = 200  # how much target speech the source's LDA statistics are worth
PDTS_GROWTH = 0.5  # new leaves, as a share of those in a tree of the target speech alone


def bootstrap(transfer: Transfer) -> Trained:
    """A new tree and Gaussians from target speech, starting from the source's alignments, with LDA from both."""
    stages, mapped = transfer.stages, transfer.mapped
    if mapped.speech.front_end != stages.speech.front_end:
        return stages.following(mapped)
    scatter = transfer.source.scatter
    prior = scatter and replace(scatter, count=LDA_PRIOR_SECONDS * stages.speech.front_end.frame_rate)
    return replace(stages, lda_prior=prior).finish(mapped)


def monophone(transfer: Transfer) -> Trained:
    """The source's phones without their contexts, then MAP."""
    mapped = transfer.mapped.model
    model = structure.merged_onto(monophone_tree(mapped.inventory, {}), mapped, most_gaussians=32)
    start = replace(transfer.mapped, model=replace(model, unadapted=mapped.unadapted and model.mixtures))
    return map_adaptation(start, transfer.stages.lang)


def sce(transfer: Transfer) -> Trained:
    """The source's tree and Gaussians through the phone map, then MAP: the thesis's baseline."""
    return transfer.adapt()


def source_tree(adaptation: Adaptation, transfer: Transfer) -> Trained:
    """As `sce`, with another adaptation."""
    return adaptation(transfer.mapped, transfer.stages.lang)


def pdts(transfer: Transfer) -> Trained:
    """Polyphone decision tree specialisation: the source's tree grown further on target speech, then MAP."""
    mapped, settings = transfer.mapped.model, transfer.stages.settings
    leaves = mapped.tree.pdf_count + round(PDTS_GROWTH * settings.leaves)
    tree = grown(mapped.tree, transfer.tree_statistics(), mapped.inventory, replace(settings, leaves=leaves))
    return map_adaptation(transfer.starting_from(structure.copied_onto(tree, mapped)), transfer.stages.lang)


def ts_ctm(transfer: Transfer, removal: bool = False, augmented: bool = False) -> Trained:
    """The thesis's Algorithm 1: the target's tree, leaves trained on source frames, then MAP.

    A leaf with too few takes the source tree's models or, if `augmented` and target speech has enough, one of its own.
    """
    if not transfer.source.has_frames:
        return ts_ctm_merged(transfer)
    lang, settings = transfer.stages.lang, transfer.stages.settings
    tree, borrowed = transfer.grow_target_tree(transfer.tree_statistics(), fineness=2), transfer.borrow_speech(removal)
    model = structure.trained_on(tree, borrowed.speech, borrowed.labels, lang, settings)
    poor = structure.poor_pdfs(model)
    if augmented:
        target = transfer.realign()
        own = structure.trained_on(tree, target.speech, target.alignments, lang, settings)
        filled = poor & (own.occupancy >= settings.min_occupancy)
        model, poor = structure.with_pdfs_of(model, own, filled), poor & ~filled
    return map_adaptation(transfer.starting_from(structure.with_pdfs_of(model, transfer.mapped.model, poor)), lang)


def ts_ctm_merged(transfer: Transfer) -> Trained:
    """TS-CTM with no source frames: each target leaf merges the source's Gaussians for its contexts."""
    statistics = transfer.tree_statistics()
    counts = statistics.events, statistics.moments.occupancy
    model = structure.merged_onto(transfer.grow_target_tree(statistics), transfer.mapped.model, counts)
    return map_adaptation(transfer.starting_from(model), transfer.stages.lang)


def pool(transfer: Transfer, borrowed: BorrowedSpeech | None = None) -> Trained:
    """The target's tree, trained on target frames and on source frames of less weight."""
    stages, tree, mapped = transfer.stages, transfer.grow_target_tree(transfer.tree_statistics()), transfer.mapped.model
    start = transfer.starting_from(structure.merged_onto(tree, mapped, most_gaussians=1))
    return pooled(start, borrowed or transfer.borrow_speech(), stages.lang, stages.settings)


def augment(transfer: Transfer) -> Trained:
    """Source frames are moved towards the target by phonetic class, and pooled with it; then MAP."""
    mapped, target = transfer.mapped.model, transfer.realign()
    transforms = towards_target(mapped, accumulate(mapped, target.speech, target.alignments))

    def move(frames: np.ndarray, labels: Alignment) -> np.ndarray:
        return transforms.apply(frames, labels.pdfs(mapped.tree))

    return map_adaptation(pool(transfer, transfer.borrow_speech().changed(move)), transfer.stages.lang)


def _then(adaptation: Adaptation, first: Callable[[Transfer], Trained]) -> Callable[[Transfer], Trained]:
    return lambda transfer: adaptation(first(transfer), transfer.stages.lang)


class SourceParts(IntEnum):
    """What a source can lend. Each includes those before it."""

    ALIGNMENTS = 0
    GAUSSIANS = 1  # it is on the target's features
    FRAMES = 2

    @classmethod
    def of(cls, source: Source, same_features: bool) -> "SourceParts":
        return cls.ALIGNMENTS if not same_features else cls.FRAMES if source.has_frames else cls.GAUSSIANS


@dataclass(frozen=True)
class Method:
    run: Callable[[Transfer], Trained]
    needs: SourceParts = SourceParts.GAUSSIANS


METHODS = {
    "bootstrap": Method(bootstrap, SourceParts.ALIGNMENTS),
    "monophone": Method(monophone),
    "sce": Method(sce),
    **{name: Method(partial(source_tree, each)) for name, each in ADAPTATIONS.items() if name not in ("map", "mce")},
    "mce": Method(_then(mce, sce)),
    "pdts": Method(pdts),
    "pool": Method(pool, SourceParts.FRAMES),
    "pool-map": Method(_then(map_adaptation, pool), SourceParts.FRAMES),
    "pool-mce": Method(_then(mce, pool), SourceParts.FRAMES),
    "augment": Method(augment, SourceParts.FRAMES),
    "ts-ctm": Method(ts_ctm),
    "ts-ctm-removal": Method(partial(ts_ctm, removal=True), SourceParts.FRAMES),
    "ts-ctm-augmented": Method(partial(ts_ctm, removal=True, augmented=True), SourceParts.FRAMES),
    "ts-ctm-merged": Method(ts_ctm_merged),
}


def method_called(name: str, parts: SourceParts = SourceParts.FRAMES) -> Callable[[Transfer], Trained]:
    """Raises unless the method can work with these `parts` of a source."""
    if name not in METHODS:
        raise InputError(parameter("method"), f"there is no method called {name!r}", f"Use one of {', '.join(METHODS)}")
    if parts >= METHODS[name].needs:
        return METHODS[name].run
    if parts == SourceParts.ALIGNMENTS:
        fix = "Use bootstrap, or a source built on these features"
        raise InputError(
            f"{parameter('method')} {name}", "this adapts the source's Gaussians, which are of other features", fix
        )
    fix = f"Give a {parameter('source')} made by `xlkaldi source build`, or use ts-ctm"
    raise InputError(
        f"{parameter('method')} {name}", "this trains on the source's frames, and this source keeps none", fix
    )
