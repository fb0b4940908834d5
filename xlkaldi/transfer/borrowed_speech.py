"""A source's frames labelled with the target's units, and the triphones that the target can have."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlkaldi.acoustic.hmm.alignment import Alignment
from xlkaldi.acoustic.hmm.inventory import Inventory, Unit, units_of
from xlkaldi.acoustic.hmm.tree import Tree
from xlkaldi.features.speech import Shard, Speech
from xlkaldi.kaldi.hmm import Hmms
from xlkaldi.lexicon import Lexicon
from xlkaldi.phonology import nearest
from xlkaldi.runtime.arrays import save_array
from xlkaldi.runtime.workspace import Workspace
from xlkaldi.transfer.phone_map import PhoneMap
from xlkaldi.transfer.source import AlignedFrames, Source

MOST_SECONDS_A_STATE = 100  # of one phone; more would only slow training
PAUSE_SHARE = 0.15  # of word boundaries
Spellings = Sequence[Sequence[int]]  # words as unit ids


@dataclass(frozen=True, eq=False)
class PossibleTriphones:
    """Those inside a word or across any two words, whatever their tones and word positions."""

    inventory: Inventory
    spellings: Spellings

    def contain(self, left: np.ndarray, centre: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The arguments are unit ids, with 0 for an utterance's edge."""
        numbers = self.inventory.phone_numbers.astype(np.int64)
        words = {tuple(numbers[list(spelling)].tolist()) for spelling in self.spellings}
        pauses = {(number,) for number in numbers[~self.inventory.is_speech].tolist()}

        def among(runs: Iterable[tuple[int, ...]], *columns: np.ndarray) -> np.ndarray:
            known = np.array([run for run in set(runs) if len(run) == len(columns)], int).reshape(-1, len(columns))
            shape = (len(numbers),) * len(columns)
            asked = np.ravel_multi_index([numbers[column] for column in columns], shape)
            return np.isin(asked, np.ravel_multi_index(tuple(known.T), shape))

        after_word = among((word[-1:] for word in words | pauses), left)
        before_word = among((word[:1] for word in words | pauses), right)
        return (
            among((word[n : n + 3] for word in words for n in range(len(word))), left, centre, right)
            | after_word & among((word[:2] for word in words), centre, right)
            | before_word & among((word[-2:] for word in words), left, centre)
            | after_word & before_word & among(words | pauses, centre)
        )


@dataclass(frozen=True, eq=False)
class LooseFrames(Alignment):
    """Frames that lie in no order, so each carries its neighbours."""

    left: np.ndarray
    right: np.ndarray

    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        return self.left, self.right

    def to_transitions(self, tree: Tree, hmms: Hmms) -> np.ndarray:
        return np.zeros(len(self.units), int)


@dataclass(frozen=True, eq=False)
class BorrowedSpeech:
    speech: Speech
    labels: Sequence[Alignment]

    @classmethod
    def gather(
        cls,
        source: Source,
        target: Inventory,
        phone_map: PhoneMap,
        workspace: Workspace,
        possible: PossibleTriphones | None = None,
    ) -> "BorrowedSpeech":
        """A source frame counts for every target state that it stands in for.

        With `possible`, frames of triphones that the target lacks are left out: the thesis's triphone removal.
        """
        relabelling, parts, space = (
            _Relabelling(source.model.inventory, target, phone_map),
            source.aligned_frames(),
            source.model.space,
        )
        chosen = [relabelling.of(part, np.random.default_rng(n), possible) for n, part in enumerate(parts)]
        states = [
            target.phone_numbers[events[:, 1]].astype(int) * target.state_counts.max() + events[:, 3]
            for _, events in chosen
        ]
        share = MOST_SECONDS_A_STATE * space.front_end.frame_rate / np.maximum(np.bincount(np.concatenate(states)), 1)
        shards, labels, random = [], [], np.random.default_rng(0)
        for part, (rows, events), state in zip(parts, chosen, states, strict=True):
            if count := len(kept := np.flatnonzero(random.random(len(rows)) < share[state])):
                save_array(path := workspace.new_path(".npy"), part.frames[rows[kept]])
                offsets, everywhere, (left, centre, right, own) = (
                    np.array([0, count]),
                    np.ones(count, bool),
                    events[kept].T,
                )
                shards.append(Shard(path, ("",), ("",), ((),), offsets, everywhere))
                labels.append(LooseFrames(centre, own, everywhere, offsets, left, right))
        return cls(Speech(workspace, space.front_end, (), tuple(shards), parts[0].frames.shape[1], space), labels)

    def changed(self, change: Callable[[np.ndarray, Alignment], np.ndarray]) -> "BorrowedSpeech":
        """With each shard's frames replaced by `change` of them and their labels."""
        shards = tuple(replace(shard, path=self.speech.workspace.new_path(".npy")) for shard in self.speech.shards)
        for old, new, labels in zip(self.speech.shards, shards, self.labels, strict=True):
            save_array(new.path, change(old.frames(), labels))
        return replace(self, speech=replace(self.speech, shards=shards))


class _Options:
    """For each source unit, some target units, of which one is drawn."""

    def __init__(self, by_unit: Sequence[Sequence[int]]) -> None:
        self.counts = np.array(list(map(len, by_unit)))
        self.starts, self.units = np.cumsum(self.counts) - self.counts, np.concatenate(by_unit)

    def draw(self, units: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return self.units[self.starts[units] + random.integers(self.counts[units])]


class _Relabelling:
    """A phone map, run backwards."""

    def __init__(self, source: Inventory, target: Inventory, phone_map: PhoneMap) -> None:
        self.source, self.target = source, target
        self.chains = {phone: phone_map.states(phone, target, source) for phone in target.by_phone}
        self.centres = {phone: self._options(dict.fromkeys(source.by_phone, (phone,))) for phone in target.by_phone}
        # A left neighbour is heard by its last state, and a right one by its first.
        self.left, self.right = self._neighbours(-1), self._neighbours(0)

    def _neighbours(self, state: int) -> _Options:
        """A source phone that stands in for nothing counts as the nearest target phone."""
        spoken, silence = self.target.spoken_phones, self.target.unit(self.target.silence).phone
        phones = defaultdict(list)
        for phone in spoken:
            phones[self.chains[phone][state].phone].append(phone)
        others = {phone: phones.get(phone) or [nearest(phone, spoken)[0][0]] for phone in self.source.spoken_phones}
        return self._options({phone: others.get(phone, [silence]) for phone in self.source.by_phone})

    def _options(self, phones: dict[str, Sequence[str]]) -> _Options:
        """The units of `phones[source phone]` that have the source unit's word position and tone, if any has."""

        def units(phone: str, like: Unit) -> list[int]:
            every = sorted(self.target.by_phone[phone])
            placed = [unit for unit in every if self.target.unit(unit).position == like.position] or every
            return [unit for unit in placed if like.tone and self.target.unit(unit).tone == like.tone] or placed

        by_unit = [sorted(n for own in phones[unit.phone] for n in units(own, unit)) for unit in self.source.units]
        return _Options([[0], *by_unit])

    def of(
        self, part: AlignedFrames, random: np.random.Generator, possible: PossibleTriphones | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows of `part`, and a target event for each."""
        alignment, (left, right) = part.alignment, part.alignment.neighbours()
        phones, found, events = self.source.phone_numbers[alignment.units], [], []
        for phone, chain in self.chains.items():
            for state, theirs in enumerate(chain):
                number = self.source.phone_numbers[min(self.source.by_phone[theirs.phone])]
                rows = np.flatnonzero((phones == number) & (alignment.states == theirs.state))
                units = (
                    self.left.draw(left[rows], random),
                    self.centres[phone].draw(alignment.units[rows], random),
                    self.right.draw(right[rows], random),
                )
                found.append(rows)
                events.append(np.column_stack([*units, np.full(len(rows), state)]).astype(np.int16))
        rows, labels = np.concatenate(found), np.vstack(events)
        kept = possible.contain(*labels[:, :3].T) | ~self.target.is_speech[labels[:, 1]] if possible else slice(None)
        return rows[kept], labels[kept]


def spellings_of(inventory: Inventory, lexicon: Lexicon) -> Spellings:
    return [
        [inventory.ids[unit] for unit in units_of(each.phones)] for variants in lexicon.values() for each in variants
    ]


def imagined_speech(
    inventory: Inventory, spellings: Spellings, probabilities: np.ndarray, words: int, seed: int
) -> Alignment:
    """A stream of so many words, drawn by their probabilities, with some pauses. Each state lasts one frame."""
    random = np.random.default_rng(seed)
    drawn = random.choice(len(spellings), words, p=probabilities / probabilities.sum())
    pauses = random.random(words) < PAUSE_SHARE
    units = np.concatenate(
        [[*spellings[word], *[inventory.silence] * int(pause)] for word, pause in zip(drawn, pauses, strict=True)]
    )
    counts = inventory.state_counts[units]
    states = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return Alignment(
        np.repeat(units, counts).astype(np.int16), states.astype(np.int8), states == 0, np.array([0, len(states)])
    )
