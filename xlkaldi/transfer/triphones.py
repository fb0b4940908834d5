"""Which triphones a language has, and how often, from its lexicon and text alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.lang.inventory import Inventory, units_of
from xlkaldi.lexicon import Lexicon

PAUSE_SHARE = 0.15  # of word boundaries

Spellings = Sequence[Sequence[int]]  # words as unit ids


def spellings_of(inventory: Inventory, lexicon: Lexicon) -> Spellings:
    return [
        [inventory.ids[unit] for unit in units_of(each.phones)] for variants in lexicon.values() for each in variants
    ]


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
