"""A lexicon in Kaldi's terms: word ids and the transducer L from units to words."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lang.inventory import GARBAGE, Inventory, units_of
from xlkaldi.lexicon import Lexicon
from xlkaldi.runtime.errors import InputError

UNKNOWN, BACK_OFF = "<unk>", "#0"
PAUSE_PROBABILITY = 0.5

Entry = tuple[int, tuple[int, ...], float]  # word id, unit ids, cost


@dataclass(frozen=True, eq=False)
class Lang:
    """What Kaldi keeps in a `lang` folder. `fst` is L with its disambiguation symbols."""

    inventory: Inventory
    words: tuple[str, ...]  # by id
    fst: bytes
    disambiguators: tuple[int, ...]
    pronunciations: Mapping[str, tuple[int, ...]]  # the first of each word, as unit ids
    unknown: str = UNKNOWN

    @classmethod
    def build(cls, inventory: Inventory, lexicon: Lexicon, pause_probability: float = PAUSE_PROBABILITY) -> "Lang":
        words = ("<eps>", UNKNOWN, *lexicon, BACK_OFF, "<s>", "</s>")
        entries: list[Entry] = [(1, (inventory.ids[GARBAGE],), 0.0)]
        for word_id, (word, variants) in enumerate(lexicon.items(), 2):
            for variant in variants:
                units = units_of(variant.phones)
                if strangers := [unit for unit in units if unit not in inventory.ids]:
                    problem = f"the model has no phone {strangers[0].phone!r} with this tone"
                    raise InputError(f"the lexicon's {word!r}", problem, "Respell the word, or train with this lexicon")
                entries.append((word_id, tuple(inventory.ids[unit] for unit in units), -math.log(variant.probability)))
        fst, disambiguators = _lexicon_fst(entries, inventory, words.index(BACK_OFF), pause_probability)
        return cls(inventory, words, fst, disambiguators, {words[word]: units for word, units, _ in reversed(entries)})

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return {word: n for n, word in enumerate(self.words) if word in self.pronunciations}

    def encode(self, transcript: Sequence[str]) -> list[int]:
        """Word ids. A word with no pronunciation is the unknown word, which is modelled as garbage."""
        unknown = self._word_ids[self.unknown]
        return [self._word_ids.get(word, unknown) for word in transcript]

    def spell_out(self, transcript: Sequence[str]) -> list[int]:
        return [unit for word in self.encode(transcript) for unit in self.pronunciations[self.words[word]]]


def _lexicon_fst(
    entries: Sequence[Entry], inventory: Inventory, back_off_word: int, pause_probability: float
) -> tuple[bytes, tuple[int, ...]]:
    """Word positions keep one word from being a prefix of another, so only homophones need disambiguating."""
    fst = pywrapfst.VectorFst()
    start, between_words, pause = (fst.add_state() for _ in range(3))
    fst.set_start(start)
    fst.set_final(between_words)
    back_off_unit = len(inventory.units) + 1
    pause_cost, no_pause_cost = -math.log(pause_probability), -math.log1p(-pause_probability)

    def arc(source: int, unit: int, word: int, cost: float, target: int) -> None:
        fst.add_arc(source, pywrapfst.Arc(unit, word, cost, target))

    def end_word(source: int, unit: int, word: int, cost: float) -> None:
        arc(source, unit, word, cost + no_pause_cost, between_words)
        arc(source, unit, word, cost + pause_cost, pause)

    end_word(start, 0, 0, 0.0)
    arc(pause, inventory.silence, 0, 0.0, between_words)
    arc(between_words, back_off_unit, back_off_word, 0.0, between_words)
    homophones, seen = Counter(units for _, units, _ in entries), Counter[tuple[int, ...]]()
    for word, units, cost in entries:
        seen[units] += 1
        *inner, last = (*units, back_off_unit + seen[units]) if homophones[units] > 1 else units
        state = between_words
        for unit in inner:
            following = fst.add_state()
            arc(state, unit, word, cost, following)
            state, word, cost = following, 0, 0.0
        end_word(state, last, word, cost)
    disambiguators = range(back_off_unit, back_off_unit + max(homophones.values()) + 1)
    return fst.arcsort("olabel").write_to_string(), tuple(disambiguators)
