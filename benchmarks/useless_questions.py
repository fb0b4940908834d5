"""A source whose tree tells little about contexts, and a measure of what a tree does tell."""

from dataclasses import replace

import numpy as np

from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.acoustic.gmm.statistics import EventStatistics, Moments
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.acoustic.hmm.tree import CENTRE, LEFT, RIGHT
from xlkaldi.acoustic.hmm.tree_builder import Questions, monophone_tree
from xlkaldi.transfer.pooling import Pooling
from xlkaldi.transfer.source import Source

CANDIDATES = 300


def useless_questions(inventory: Inventory, statistics: EventStatistics) -> Questions:
    """For each neighbour, one question: the random half of the units that explains least of the speech.

    With more questions, even random ones, the builder would choose the lucky ones and combine them to single out
    contexts. Shuffling the labels would not do either, since any phonetic class is of some use on the true ones.
    """
    random, units = np.random.default_rng(0), len(inventory.units) + 1
    states = monophone_tree(inventory, {}).pdfs_of(statistics.events)

    def least_useful(key: int) -> frozenset[int]:
        pairs, rows = np.unique(np.column_stack([states, statistics.events[:, key]]), axis=0, return_inverse=True)
        moments = statistics.moments.grouped(rows.ravel(), len(pairs))
        halves = [random.permutation(units) < units // 2 for _ in range(CANDIDATES)]
        worst = max(halves, key=lambda half: _spread(moments, 2 * pairs[:, 0] + half[pairs[:, 1]]))
        return frozenset(np.flatnonzero(worst).tolist())

    return {key: [least_useful(key)] for key in (LEFT, RIGHT)}


class UselessPooling(Pooling):
    def applied_to(self, stages: Stages) -> Stages:
        return replace(stages, questions=useless_questions)


def context_gain(source: Source) -> float:
    """The log likelihood a frame that the source's tree gains over monophones, with one variance for all leaves."""
    parts = []
    for part in source.aligned_frames():
        events, rows = part.alignment.events
        moments = Moments.of_frames(np.asarray(part.frames, float)).grouped(rows, len(events))
        spoken = source.model.inventory.is_speech[events[:, CENTRE]]
        parts.append(EventStatistics(events[spoken], Moments(moments.rows[spoken])))
    statistics, trees = EventStatistics.merge(parts), (monophone_tree(source.model.inventory, {}), source.model.tree)
    without, with_contexts = (_spread(statistics.moments, tree.pdfs_of(statistics.events)) for tree in trees)
    return without - with_contexts


def _spread(moments: Moments, classes: np.ndarray) -> float:
    """Half the log determinant of the variance within classes."""
    return float(np.log(moments.grouped(classes, classes.max() + 1).pooled_variance).sum() / 2)
