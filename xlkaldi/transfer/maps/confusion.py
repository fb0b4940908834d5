"""Maps from what a loop of source phones hears where each target phone is spoken."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xlkaldi.phonology import distance
from xlkaldi.transfer.maps.evidence import Evidence
from xlkaldi.transfer.maps.source_loop import Labels, SourceLoop
from xlkaldi.transfer.phone_map import PhoneMatrix

FAMILY_DISTANCE = 0.35  # length, aspiration or a neighbouring vowel
LEAST_SHARE_OF_A_PHONE = 0.3  # for a source phone to be part of a vote
ROUNDS = 4
GAP_COST = 0.5


@dataclass(frozen=True, eq=False)
class Confusions:
    """The target's phones beside the source phones heard in the same speech."""

    evidence: Evidence
    sources: tuple[str, ...]
    spoken: Labels
    recognised: Labels

    @classmethod
    def decode(cls, evidence: Evidence, sources: Sequence[str] | None = None) -> "Confusions":
        speech, alignments = evidence.aligned
        loop = SourceLoop(evidence.source, sources) if sources else evidence.loop
        spoken = Labels.of(alignments, evidence.lang.inventory, evidence.phones)
        return cls(
            evidence, tuple(loop.phones), spoken, Labels.of(loop.decode(speech), loop.model.inventory, loop.phones)
        )

    def second_pass(self) -> "Confusions":
        """Near-identical source phones split their counts, so decode again with only the most heard of each family."""
        counts, kept = self.by_frame(), list[str]()
        winners = set(counts.argmax(1))
        for n in np.argsort(-counts.sum(0), kind="stable"):
            if n in winners or all(distance(self.sources[n], other) > FAMILY_DISTANCE for other in kept):
                kept.append(self.sources[n])
        return self.decode(self.evidence, kept)

    def by_state(self) -> np.ndarray:
        """Frames, as (target phones, states, source phones, states)."""
        return self.spoken.frames_shared_with(self.recognised)

    def by_frame(self) -> np.ndarray:
        return self.by_state().sum((1, 3))

    def by_string(self) -> np.ndarray:
        lengths = np.concatenate([np.diff(shard.offsets) for shard in self.evidence.projected.shards])
        spans = [slice(*edges) for edges in pairwise(np.cumsum([0, *lengths]))]
        pairs = [(self.spoken.string(span), self.recognised.string(span)) for span in spans]
        return count_string_confusions(pairs, (len(self.evidence.phones), len(self.sources)))

    def votes(self) -> dict[str, Counter[tuple[str, ...]]]:
        """For each target phone, how often each sequence of source phones was heard in its place."""
        votes: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        recognised = self.recognised.phones.tolist()
        for start, end in pairwise([*np.flatnonzero(self.spoken.starts).tolist(), len(recognised)]):
            least = LEAST_SHARE_OF_A_PHONE * (end - start)
            sequence = tuple(
                self.sources[n] for n, count in Counter(recognised[start:end]).items() if n >= 0 and count > least
            )
            if sequence and self.spoken.phones[start] >= 0:
                votes[self.evidence.phones[self.spoken.phones[start]]][sequence] += 1
        return votes

    def matrix(self, counts: np.ndarray, measure: str) -> PhoneMatrix:
        return PhoneMatrix(tuple(self.evidence.phones), self.sources, counts, measure, higher_is_better=True)


def normalised(counts: np.ndarray) -> np.ndarray:
    """Over how often each column is hypothesised. The mean is added, or one lucky hit of a rare phone would win."""
    totals = counts.sum(0)
    return counts / (totals + max(totals.mean(), 1))


def count_string_confusions(pairs: Sequence[tuple[np.ndarray, np.ndarray]], shape: tuple[int, int]) -> np.ndarray:
    """No symbols are known to match, so alignments and substitution costs are estimated in turn."""
    counts = np.zeros(shape)
    for reference, hypothesis in pairs:
        if len(reference) and len(hypothesis):
            places = [(np.arange(len(string)) + 0.5) / len(string) for string in (reference, hypothesis)]
            nearness = np.exp(-np.abs(places[0][:, None] - places[1]) * len(reference) / 2)
            np.add.at(counts, (reference[:, None], hypothesis), nearness / nearness.sum(1, keepdims=True))
    for _ in range(ROUNDS):
        by_chance = np.outer(counts.sum(1), counts.sum(0)) / max(counts.sum(), 1)
        costs, counts = -np.log((counts + 0.5) / (by_chance + 0.5)), np.zeros(shape)
        for reference, hypothesis in pairs:
            rows, columns = best_matches(costs[np.ix_(reference, hypothesis)], GAP_COST)
            np.add.at(counts, (reference[rows], hypothesis[columns]), 1)
    return counts


def best_matches(costs: np.ndarray, gap_cost: float) -> tuple[list[int], list[int]]:
    """The rows and columns paired by the cheapest monotonic alignment."""
    gains = 2 * gap_cost - costs
    totals = np.zeros((len(costs) + 1, costs.shape[1] + 1))
    for above, row, gain in zip(totals, totals[1:], gains, strict=False):
        np.maximum.accumulate(np.maximum(above[1:], above[:-1] + gain), out=row[1:])
    (i, j), rows, columns = costs.shape, [], []
    while i and j:
        if totals[i, j] == totals[i - 1, j]:
            i -= 1
        elif totals[i, j] == totals[i, j - 1]:
            j -= 1
        else:
            rows.append(i := i - 1)
            columns.append(j := j - 1)
    return rows[::-1], columns[::-1]
