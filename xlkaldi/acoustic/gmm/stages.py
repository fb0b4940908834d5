"""Kaldi's classic stages, each a short use of the tree builder and the training loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlkaldi.acoustic.gmm.statistics import EventStatistics
from xlkaldi.acoustic.gmm.training import (
    Asking,
    Schedule,
    Trained,
    TrainingSettings,
    growing,
    grown,
    iterate,
    single_gaussian_model,
    with_first_pass,
)
from xlkaldi.acoustic.gmm.transforms import Scatter, class_scatter, refit_fmllr, refit_mllt
from xlkaldi.acoustic.hmm.aligner import align, carried_over, in_topology, leaving_out, require_most_aligned
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.lang import Lang
from xlkaldi.acoustic.hmm.tree import CENTRE, Tree
from xlkaldi.acoustic.hmm.tree_builder import (
    all_questions,
    hosts_of_rare_phones,
    monophone_tree,
    tree_of_roots,
    without_rare_roots,
)
from xlkaldi.acoustic.misfits import without_misfits
from xlkaldi.features.cepstra import Cepstra
from xlkaldi.features.space import FeatureSpace
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.lexicon import Lexicon

MONOPHONE_SECONDS = 1800
MONOPHONES = Schedule(16, realign_after=(0, 1, 2, 3, 4, 5, 7, 9, 11, 13, 15))
TRIPHONES = Schedule(7, realign_after=(4, 7))
LDA_MLLT = Schedule(8, realign_after=(4, 8), transform_after=(1, 3, 5))
SAT = Schedule(10, realign_after=(4, 7), transform_after=(2, 5, 8))
FLAT_START_SECONDS = 4  # of speech for each phone: enough for the many realignments that first place them
# Where there is far more speech, monophones start on that much and then take the rest.
FLAT_START = Schedule(10, realign_after=(0, 1, 2, 3, 4, 5, 7, 9))
AFTER_FLAT_START = Schedule(4, realign_after=(0, 2, 4))
ENLARGING_ON_SAMPLE, ENLARGING_ON_ALL = Schedule(5), Schedule(4, realign_after=(2,), transform_after=(2,))


@dataclass(frozen=True, eq=False)
class Stages:
    """Training on `speech`, which holds front-end frames."""

    speech: Speech
    lang: Lang
    settings: TrainingSettings
    lda_prior: Scatter | None = None  # from other speech in the same front end
    roots: Sequence[frozenset[int]] | None = None  # the sets of units that may share leaves; by default, each phone's
    questions: Asking = all_questions

    @classmethod
    def plan(cls, speech: Speech, lexicon: Lexicon, seed: int = 0, compact: bool = False) -> "Stages":
        """With a unit for every phone of `lexicon`, and sizes that suit the amount of speech."""
        lang = Lang.build(
            Inventory.for_phones(lexicon.phones, speech.front_end.frame_rate), lexicon.restricted_to(speech.vocabulary)
        )
        by_tone = speech.front_end.profile.tone_roots and not compact and any(phone.tone for phone in lexicon.phones)
        roots = lang.inventory.grouped_by(lambda unit: (unit.phone, unit.tone)) if by_tone else None
        return cls(speech, lang, TrainingSettings.for_speech(speech, seed, compact), roots=roots)

    def from_scratch(self) -> Trained:
        return self.finish(self.checked_triphones())

    def checked_triphones(self) -> Trained:
        """Triphones on this front end, without the utterances whose transcripts don't fit."""
        flat_start = self.flat_start()
        flat_start = without_misfits(flat_start, self.lang_for(flat_start.speech))
        return flat_start if self.speech.front_end.profile.flat_start else self._triphones_after(flat_start)

    def flat_start(self) -> Trained:
        """Triphones from a flat start, good enough to place the phones."""
        if self.speech.front_end.profile.flat_start:
            return self.triphones(self.monophones())
        cepstra = self.speech.through(Cepstra())
        settings = TrainingSettings.for_speech(cepstra, self.settings.seed, compact=True)
        return Stages(cepstra, self.lang_for(cepstra), settings).flat_start()

    def following(self, flat_start: Trained) -> Trained:
        """Starting from the alignments that `flat_start` made of the same utterances, in any features."""
        return self.finish(self._triphones_after(flat_start))

    def _triphones_after(self, flat_start: Trained) -> Trained:
        alignments = carried_over(flat_start.alignments, flat_start.speech, self.speech)
        speech = self.discriminant_speech(flat_start, alignments)
        start = Trained(
            flat_start.model, speech, in_topology(alignments, flat_start.model.inventory, self.lang.inventory)
        )
        return self.triphones(start)

    def lang_for(self, speech: Speech) -> Lang:
        """The same units and words, with a topology that suits the frame rate of `speech`."""
        rate = speech.front_end.frame_rate
        if rate == self.speech.front_end.frame_rate:
            return self.lang
        return replace(self.lang, inventory=self.lang.inventory.at_frame_rate(rate))

    @property
    def finishing_stages(self) -> list[Callable[["Stages", Trained], Trained]]:
        """LDA+MLLT and, unless the front end has already removed most of the speaker, speaker-adaptive training."""
        return [Stages.lda_mllt, Stages.sat] if self.speech.front_end.profile.fmllr else [Stages.lda_mllt]

    def finish(self, trained: Trained) -> Trained:
        for stage in self.finishing_stages:
            trained = stage(self, trained)
        return trained

    def spread(self, finished: Trained) -> Trained:
        """All the speech, aligned by a model that was `finished` on a sample of it."""
        model, speech = finished.model, replace(self.speech, left_out=finished.speech.left_out)
        speech = speech.in_space(model.space)
        alignments = align(model.first_pass(), self.lang, speech)
        if model.unadapted:
            _, speech = refit_fmllr(model, speech, alignments)
        # Doubts cost a score for each frame and Gaussian, so on this much speech monophones raise them.
        return replace(without_misfits(self.new_tree(speech, alignments, leaves=0), self.lang), model=model)

    def enlarged(self, previous: Trained, sample_seconds: float) -> Trained:
        """A model of full size in the space of `previous`. Its mixtures start to grow on a sample."""
        start, adaptive = self.new_tree(previous.speech, previous.alignments), previous.model.unadapted is not None
        sample, by_shard = (
            start.speech.sampled(sample_seconds),
            dict(zip(start.speech.shards, start.alignments, strict=True)),
        )
        early = Trained(start.model, sample, [by_shard[shard] for shard in sample.shards])
        early = iterate(
            early, self.lang, ENLARGING_ON_SAMPLE, growing(self.settings.gaussians // 2, self.settings), "Mixtures"
        )
        start = replace(start, model=replace(start.model, mixtures=early.model.mixtures))
        update = growing(self.settings.gaussians, self.settings)
        trained = iterate(start, self.lang, ENLARGING_ON_ALL, update, "All speech", refit_fmllr if adaptive else None)
        return with_first_pass(trained, self.settings) if adaptive else trained

    def monophones(self) -> Trained:
        speech = self.speech.in_space(FeatureSpace(self.speech.front_end))
        # More speech makes monophones slower, not better.
        sample = speech.sampled(MONOPHONE_SECONDS)
        seeds, gaussians = seed_alignments(sample, self.lang), self.settings.monophone_gaussians
        share = FLAT_START_SECONDS * len(self.lang.inventory.spoken_phones) / max(sample.active_seconds, 1)
        if share > 0.5:
            start, schedule = self.new_tree(sample, seeds, leaves=0), MONOPHONES
        else:
            ids = [key for shard in sample.shards for key in shard.ids]
            later = frozenset(key for n, key in enumerate(ids) if int((n + 1) * share) == int(n * share))
            start = self.new_tree(*leaving_out(later, sample, seeds), leaves=0)
            update = growing(round(gaussians * share**0.75), self.settings)
            start = replace(iterate(start, self.lang, FLAT_START, update, "Flat start"), speech=sample)
            schedule = AFTER_FLAT_START
        trained = iterate(start, self.lang, schedule, growing(gaussians, self.settings), "Monophones")
        return trained if sample is speech else Trained(trained.model, speech, align(trained.model, self.lang, speech))

    def triphones(self, previous: Trained) -> Trained:
        start = self.new_tree(previous.speech, previous.alignments)
        return iterate(start, self.lang, TRIPHONES, growing(self.settings.gaussians, self.settings), "Triphones")

    def lda_mllt(self, previous: Trained) -> Trained:
        start = self.new_tree(self.discriminant_speech(previous, previous.alignments), previous.alignments)
        return iterate(
            start, self.lang, LDA_MLLT, growing(self.settings.gaussians, self.settings), "LDA+MLLT", refit_mllt
        )

    def sat(self, previous: Trained) -> Trained:
        """Speaker-adaptive training."""
        _, speech = refit_fmllr(previous.model, previous.speech, previous.alignments)
        start = self.new_tree(speech, previous.alignments)
        update = growing(self.settings.gaussians, self.settings)
        trained = iterate(start, self.lang, SAT, update, "Speaker adaptation", refit_fmllr)
        return with_first_pass(trained, self.settings)

    def scatter(self, classes: Tree, alignments: Sequence[Alignment]) -> Scatter:
        """LDA's statistics. Silence is left out: it would spend dimensions on kinds of silence."""
        return class_scatter(
            self.speech, alignments, classes, self.lang.inventory.is_speech, self.speech.front_end.context
        )

    def discriminant_speech(self, previous: Trained, alignments: Sequence[Alignment]) -> Speech:
        """The speech after LDA on the leaves of `previous`, whose `alignments` have been laid on it."""
        front_end, scatter = self.speech.front_end, self.scatter(previous.model.tree, alignments)
        if self.lda_prior:
            scatter += self.lda_prior
        projection = scatter.projection(self.settings.dimension, self.settings.shrinkage)
        speech = replace(self.speech, left_out=previous.speech.left_out)
        return speech.in_space(FeatureSpace(front_end, projection, front_end.context))

    def new_tree(self, speech: Speech, alignments: Sequence[Alignment], leaves: int | None = None) -> Trained:
        """A tree grown on aligned speech, with one Gaussian a leaf. With no `leaves` to spare, monophones."""
        inventory, settings = self.lang.inventory, self.settings
        statistics = EventStatistics.collect(speech, alignments)
        frames = np.bincount(statistics.events[:, CENTRE], statistics.moments.occupancy, len(inventory.units) + 1)
        if self.roots is None:
            tree = monophone_tree(inventory, hosts_of_rare_phones(inventory, frames, settings.rare_phone_frames))
        else:
            roots = without_rare_roots(inventory, self.roots, frames, settings.rare_phone_frames)
            tree = tree_of_roots(inventory, roots)
        tree = grown(
            tree,
            statistics,
            inventory,
            settings if leaves is None else replace(settings, leaves=leaves),
            self.questions,
        )
        return Trained(single_gaussian_model(tree, statistics, inventory, speech, settings), speech, alignments)


def seed_alignments(speech: Speech, lang: Lang) -> list[Alignment]:
    """Each transcript's states spread evenly over the loud frames, and silence over every quiet stretch.

    Spacing phones evenly over a whole recording would let them absorb its silence, and training never recovers.
    """
    alignments = [_seed(shard, lang) for shard in speech.shards]
    require_most_aligned(speech, alignments)
    return alignments


def _seed(shard: Shard, lang: Lang) -> Alignment:
    inventory, total = lang.inventory, shard.offsets[-1]
    units, states, starts = np.zeros(total, np.int16), np.zeros(total, np.int8), np.zeros(total, bool)

    def spread(sequence: list[int], frames: np.ndarray) -> None:
        counts = inventory.state_counts[sequence]
        position = np.arange(len(frames)) * counts.sum() // len(frames)
        index = np.repeat(np.arange(len(sequence)), counts)[position]
        units[frames], states[frames] = np.array(sequence)[index], position - (np.cumsum(counts) - counts)[index]
        starts[frames] = (np.diff(index, prepend=-1) > 0) | (np.diff(frames, prepend=-2) > 1)

    for span, words in zip(shard.spans, shard.transcripts, strict=True):
        sequence, frames, loud = lang.spell_out(words), np.arange(span.start, span.stop), shard.active[span]
        needed = inventory.state_counts[sequence].sum()
        starts[span.start] = True
        if needed > len(frames):
            continue
        if not sequence or loud.sum() < needed:
            loud = np.full(len(frames), bool(sequence))
        if sequence:
            spread(sequence, frames[loud])
        quiet = frames[~loud]
        for stretch in np.split(quiet, np.flatnonzero(np.diff(quiet) > 1) + 1) if len(quiet) else ():
            spread([inventory.silence], stretch)
    return Alignment(units, states, starts, shard.offsets)
