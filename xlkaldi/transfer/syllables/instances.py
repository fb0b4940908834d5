"""Step A: where each syllable is spoken."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlkaldi.acoustic.gmm.training import Trained
from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory
from xlkaldi.transfer.syllables.syllabary import Form, Syllabary, positions_in_word, toneless

MARGIN_SECONDS = 0.06  # the most that an instance takes of each neighbour, so that its edges are free to move
LONGEST_SECONDS = 1.0
DURATION_DEVIATIONS = 2


@dataclass(frozen=True, eq=False)
class Instances:
    """Instances of one syllable, each from its left neighbour's last state to its right neighbour's first."""

    frames: np.ndarray  # end to end
    lengths: np.ndarray
    margins: np.ndarray  # (instances, 2): how many of the frames were aligned to the neighbours
    neighbours: np.ndarray  # (instances, 4): the two units before, then the two after
    positions: np.ndarray  # of the syllable in its word

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, chosen: np.ndarray) -> "Instances":
        starts, lengths = np.cumsum(self.lengths) - self.lengths, self.lengths[chosen]
        frames = self.frames[ranges(starts[chosen], lengths)]
        return Instances(frames, lengths, self.margins[chosen], self.neighbours[chosen], self.positions[chosen])

    def are_in(self, positions: str) -> np.ndarray:
        return np.isin(self.positions, list(positions))

    def at_most(self, count: int) -> "Instances":
        """Evenly spaced, and so from all the speakers."""
        return self if len(self) <= count else self[np.arange(count) * len(self) // count]

    def padded(self, by_frame: np.ndarray) -> np.ndarray:
        """From a row for each frame to (time, instances, columns). Each instance's last row fills its end."""
        starts = np.cumsum(self.lengths) - self.lengths
        return by_frame[starts + np.minimum(np.arange(self.lengths.max())[:, None], self.lengths - 1)]


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The integers of several ranges, end to end."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


@dataclass(frozen=True, eq=False)
class SpokenSyllables:
    """Aligned speech in one piece. A segment is the frames of one unit; `spans` count in segments."""

    inventory: Inventory
    frame_rate: int
    frames: np.ndarray
    alignment: Alignment
    spans: dict[Form, np.ndarray]  # by syllable, (instances, 2): the first segment, and the one after the last
    positions: dict[Form, np.ndarray]

    @classmethod
    def find(cls, aligned: Trained, syllabary: Syllabary) -> "SpokenSyllables":
        """The speech must have been aligned with `syllabary.mapped`."""
        inventory, shards = aligned.model.inventory, aligned.speech.shards
        parts = [part for alignment in aligned.alignments for part in alignment.by_utterance]
        spans, positions, before = defaultdict(list), defaultdict(list), 0
        for part, words in zip(parts, (words for shard in shards for words in shard.transcripts), strict=True):
            units = part.units[part.starts].tolist()
            for syllable, position, first, end in _syllables_in(units, words, inventory, syllabary):
                spans[syllable].append((before + first, before + end))
                positions[syllable].append(position)
            before += len(units)
        return cls(
            inventory,
            aligned.speech.front_end.frame_rate,
            np.concatenate([shard.frames() for shard in shards]),
            Alignment.join(parts),
            {syllable: np.array(spans[syllable]) for syllable in sorted(spans)},
            {syllable: np.array(positions[syllable]) for syllable in sorted(spans)},
        )

    def count(self, syllable: Form) -> int:
        return len(self.spans.get(syllable, ()))

    def instances(self, syllable: Form, culled: bool = False) -> Instances:
        """`culled` drops those whose duration is odd for a syllable of so many phones: they are likely misaligned."""
        first, end = self.spans[syllable].T
        durations = self.edges[end] - self.edges[first]
        kept = durations <= LONGEST_SECONDS * self.frame_rate
        if culled:
            mean, deviation = self._durations[end[0] - first[0]]
            kept &= np.abs(durations - mean) <= DURATION_DEVIATIONS * deviation
        first, end = first[kept], end[kept]
        around = np.column_stack([first - 2, first - 1, end, end + 1])
        inside = around.clip(0, len(self._utterances) - 1)
        present = (around == inside) & (self._utterances[inside] == self._utterances[first][:, None])
        neighbours = np.where(present, self.alignment.units[self.edges[inside]], 0)
        margin, runs = round(MARGIN_SECONDS * self.frame_rate), self.runs
        before = runs[np.maximum(np.searchsorted(runs, self.edges[first]) - 1, 0)]
        after = runs[np.minimum(np.searchsorted(runs, self.edges[end]) + 1, len(runs) - 1)]
        margins = present[:, 1:3] * np.minimum([self.edges[first] - before, after - self.edges[end]], margin).T
        lengths = durations[kept] + margins.sum(1)
        frames = self.frames[ranges(self.edges[first] - margins[:, 0], lengths)]
        return Instances(frames, lengths, margins, neighbours, self.positions[syllable][kept])

    @cached_property
    def edges(self) -> np.ndarray:
        """The first frame of each segment, and then the number of frames."""
        return np.append(np.flatnonzero(self.alignment.starts), len(self.frames))

    @cached_property
    def runs(self) -> np.ndarray:
        """As `edges`, for each stay in one state."""
        changes = self.alignment.starts | (np.diff(self.alignment.states, prepend=-1) != 0)
        return np.append(np.flatnonzero(changes), len(self.frames))

    @cached_property
    def _utterances(self) -> np.ndarray:
        return np.searchsorted(self.alignment.offsets, self.edges[:-1], "right")

    @cached_property
    def _durations(self) -> dict[int, tuple[float, float]]:
        """The mean and standard deviation, by the number of phones."""
        first, end = np.concatenate(list(self.spans.values())).T
        durations, sizes = self.edges[end] - self.edges[first], end - first
        return {size: (durations[sizes == size].mean(), durations[sizes == size].std()) for size in np.unique(sizes)}


def _syllables_in(
    units: Sequence[int], words: Sequence[str], inventory: Inventory, syllabary: Syllabary
) -> Iterator[tuple[Form, str, int, int]]:
    """Each syllable of an utterance, with its position and its span in `units`."""
    places = [inventory.unit(unit).position if unit else "" for unit in units]
    firsts = [n for n, place in enumerate(places) if place in ("B", "S")]
    ends = [n + 1 for n, place in enumerate(places) if place in ("E", "S")]
    known = [word for word in words if word in syllabary.lexicon]
    if len(known) != len(firsts):
        return
    for word, first, end in zip(known, firsts, ends, strict=True):
        aligned = tuple(inventory.unit(unit).phone for unit in units[first:end])
        for variant in syllabary.lexicon[word]:
            syllables = [toneless(each) for each in syllabary.splits[variant.phones]]
            if sum((syllabary.forms[each] for each in syllables), ()) == aligned:
                for syllable, position in zip(syllables, positions_in_word(len(syllables)), strict=True):
                    yield syllable, position, first, (first := first + len(syllabary.forms[syllable]))
                break
