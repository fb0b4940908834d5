"""Finding the training utterances whose transcript doesn't fit their audio.

A shortfall is how far the aligned state's log likelihood lies below the best state's, in the mean. A large one raises
a doubt. It may only mean an unusual voice, so each doubtful utterance then goes on trial against its own audio out of
order. A model learns even a wrong transcript by heart, so the judges are monophones made from the other utterances.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np

from xlkaldi.acoustic.aligner import BEAMS, leaving_out, unaligned_ids
from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.estimation import single_gaussians
from xlkaldi.acoustic.mixtures import Mixtures
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.statistics import Moments
from xlkaldi.acoustic.training import Trained
from xlkaldi.acoustic.tree import Tree
from xlkaldi.acoustic.tree_builder import monophone_tree
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.kaldi.graphs import compile_transcripts
from xlkaldi.kaldi.hmm import Hmms
from xlkaldi.kaldi.search import force_align
from xlkaldi.lang.lang import Lang
from xlkaldi.runtime.errors import InputError
from xlkaldi.text.garbage import is_garbage

T = TypeVar("T")

FOLDS, VARIANCE_SMOOTHING = 5, 50
STRIDE = 3  # of the frames that raise doubts
DOUBTFUL = 4  # standard deviations, as the better half of the utterances shows them
SAMPLE = 24  # utterances whose trials show the usual ratio of the two shortfalls
WRONG = 0.42  # of the way from the usual ratio to 1
LEAST_SECONDS = 60  # of speech; less makes judges that can't tell right from wrong
HOPELESS = (LEAST_SECONDS, 150), (0.9, 0.8)  # by seconds of speech, the usual ratio of transcripts that say nothing


def without_misfits(trained: Trained, lang: Lang) -> Trained:
    """With those utterances unaligned, and left out of its speech for good. Raises if most don't fit."""
    speech = trained.speech
    found = frozenset(unaligned_ids(speech, trained.alignments))
    if speech.active_seconds >= LEAST_SECONDS:
        found |= _misfits(trained, lang)
    return Trained(trained.model, *leaving_out(found, speech, trained.alignments))


def _misfits(trained: Trained, lang: Lang) -> set[str]:
    speech, judges = trained.speech, _Judges.train(trained.speech, trained.alignments, lang)
    shortfalls = _merged(speech.map(_shortfalls, trained.alignments, model=trained.model))
    if len(shortfalls) < FOLDS:
        return set()
    sample = judges.trials(speech, list(shortfalls)[:: max(len(shortfalls) // SAMPLE, 1)])
    usual_ratio = np.median([own / control for own, control in sample.values()])
    if usual_ratio > np.interp(speech.active_seconds, *HOPELESS):
        worst = max(sample, key=lambda key: sample[key][0])
        fix = "Check that each is of its own recording, and not a translation; --tier chooses another tier"
        raise InputError(f"utterance {worst}", "most transcripts, this one among them, don't fit their audio", fix)
    low, usual = np.quantile(list(shortfalls.values()), [0.16, 0.5])
    doubtful = [key for key, shortfall in shortfalls.items() if shortfall > usual + DOUBTFUL * (usual - low)]
    limit = usual_ratio + WRONG * (1 - usual_ratio)
    return {key for key, (own, control) in judges.trials(speech, doubtful).items() if own > limit * control}


@dataclass(frozen=True, eq=False)
class _Judges:
    lang: Lang
    tree: Tree
    hmms: Hmms
    by_fold: Sequence[Mixtures]

    @classmethod
    def train(cls, speech: Speech, alignments: Sequence[Alignment], lang: Lang) -> "_Judges":
        tree = monophone_tree(lang.inventory, {})
        rows = reduce(add, speech.map(_moments_by_fold, alignments, tree=tree)).rows.reshape(FOLDS, tree.leaf_count, -1)
        by_fold = [single_gaussians(Moments(np.delete(rows, n, 0).sum(0)), VARIANCE_SMOOTHING) for n in range(FOLDS)]
        return cls(lang, tree, Hmms.untrained(tree.to_kaldi(), lang.inventory.topology), by_fold)

    def trials(self, speech: Speech, ids: Collection[str]) -> dict[str, tuple[float, float]]:
        """Each one's shortfall when aligned afresh, and that of its speech with the second half put first."""
        return _merged(speech.map(self._trials, wanted=frozenset(ids)))

    def _trials(self, shard: Shard, wanted: frozenset[str]) -> dict[str, tuple[float, float]]:
        chosen = [n for n, key in enumerate(shard.ids) if key in wanted]
        if not chosen:
            return {}
        transcripts = [self.lang.encode(shard.transcripts[n]) for n in chosen]
        graphs = compile_transcripts(self.hmms, self.lang.fst, self.lang.disambiguators, transcripts)
        utterances, spans, results = shard.utterances(), shard.spans, {}
        for n, graph in zip(chosen, graphs, strict=True):
            judge, frames, active = self.by_fold[n % FOLDS], utterances[n], shard.active[spans[n]]
            swapped = frames.copy()
            swapped[active] = np.roll(frames[active], active.sum() // 2, 0)
            paths = (force_align(judge.native, self.hmms, graph, each, (BEAMS[1], 1e4)) for each in (frames, swapped))
            own, control = (
                _shortfall(judge, each, self.hmms.table.leaf[path], active)
                for each, path in zip((frames, swapped), paths, strict=True)
            )
            results[shard.ids[n]] = own, control
        return results


def _merged(parts: Iterable[dict[str, T]]) -> dict[str, T]:
    return {key: value for part in parts for key, value in part.items()}


def _shortfalls(shard: Shard, alignment: Alignment, model: AcousticModel) -> dict[str, float]:
    """Of the utterances that are aligned and have words to judge."""
    frames, leaves, results = shard.frames(), alignment.leaves(model.tree), {}
    for key, words, span in zip(shard.ids, shard.transcripts, shard.spans, strict=True):
        if alignment.aligned[span.start] and not all(map(is_garbage, words)):
            some = slice(span.start, span.stop, STRIDE)
            results[key] = _shortfall(model.mixtures, frames[some], leaves[some], shard.active[some])
    return results


def _moments_by_fold(shard: Shard, alignment: Alignment, tree: Tree) -> Moments:
    folds, kept = np.repeat(np.arange(len(shard.ids)) % FOLDS, np.diff(shard.offsets)), alignment.aligned
    groups = (folds * tree.leaf_count + alignment.leaves(tree))[kept]
    return Moments.of_frames(shard.frames()[kept]).grouped(groups, FOLDS * tree.leaf_count)


def _shortfall(judge: Mixtures, frames: np.ndarray, leaves: np.ndarray, active: np.ndarray) -> float:
    """Pauses fit any transcript, so their length must not dilute it."""
    scores = judge.log_likelihoods(frames)
    return float((scores.max(1) - scores[np.arange(len(scores)), leaves]).sum() + 1e-6) / max(active.sum(), 1)
