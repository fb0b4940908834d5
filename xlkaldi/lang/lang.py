"""A lexicon in Kaldi's terms: word ids and the transducer L from units to words."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lang.inventory import GARBAGE, Inventory, units_of
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError

UNKNOWN, BACK_OFF = "<unk>", "#0"
PAUSE_PROBABILITY = 0.5

Entry = tuple[int, tuple[int, ...], float]  # word id, unit ids, cost

_MARK = re.compile("#[0-9]+")


def is_mark(symbol: str) -> bool:
    """Whether it is one of G's disambiguation symbols, which L passes on between words."""
    return bool(_MARK.fullmatch(symbol))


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
    def build(
        cls,
        inventory: Inventory,
        lexicon: Lexicon,
        pause_probability: float = PAUSE_PROBABILITY,
        mark_count: int = 1,
        spare: Lexicon | None = None,
    ) -> "Lang":
        """The words of `spare` come last, so the others' ids are the same without them."""
        marks = [f"#{n}" for n in range(mark_count)]
        words = ("<eps>", UNKNOWN, *lexicon, BACK_OFF, "<s>", "</s>", *marks[1:], *(spare or ()))
        ids = {word: n for n, word in enumerate(words)}
        entries: list[Entry] = [(1, (inventory.ids[GARBAGE],), 0.0)]
        for word, variants in (*lexicon.items(), *(spare or {}).items()):
            _check_entry(word, variants)
            entries += [(ids[word], spelt(word, each, inventory), -math.log(each.probability)) for each in variants]
        fst, disambiguators = _lexicon_fst(entries, inventory, [ids[mark] for mark in marks], pause_probability)
        return cls(inventory, words, fst, disambiguators, {words[word]: units for word, units, _ in reversed(entries)})

    @property
    def unit_names(self) -> list[str]:
        """L's input symbols by id, as in `phones.txt`."""
        return ["<eps>", *map(str, self.inventory.units), *(f"#{n}" for n in range(len(self.disambiguators)))]

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return {word: n for n, word in enumerate(self.words) if word in self.pronunciations}

    def encode(self, transcript: Sequence[str]) -> list[int]:
        """Word ids. A word with no pronunciation is the unknown word, which is modelled as garbage."""
        unknown = self._word_ids[self.unknown]
        return [self._word_ids.get(word, unknown) for word in transcript]

    def spell_out(self, transcript: Sequence[str]) -> list[int]:
        return [unit for word in self.encode(transcript) for unit in self.pronunciations[self.words[word]]]


def spelt(word: str, variant: Pronunciation, inventory: Inventory) -> tuple[int, ...]:
    """Its unit ids."""
    units = units_of(variant.phones)
    if strangers := [unit for unit in units if unit not in inventory.ids]:
        phone = Phone(strangers[0].phone, strangers[0].tone)
        detail = " with this tone" if phone.symbol in inventory.by_phone else ""
        fix = f"Respell the word with its phones ({' '.join(inventory.spoken_phones)}), or train with this lexicon"
        raise InputError(f"the lexicon's {word!r}", f"the model has no phone {str(phone)!r}{detail}", fix)
    return tuple(inventory.ids[unit] for unit in units)


def _check_entry(word: str, variants: Sequence[Pronunciation]) -> None:
    """A lexicon made in Python has not been through the reader's checks."""
    if not variants or not all(each.phones and 0 < each.probability <= 1 for each in variants):
        fix = "Give each pronunciation a phone or more, and a probability above 0 and at most 1"
        raise InputError(f"the lexicon's {word!r}", "it can't be said", fix)
    if word in ("<eps>", "<s>", "</s>") or is_mark(word):
        raise InputError(f"the lexicon's {word!r}", "Kaldi reserves this", "Respell it")


def _lexicon_fst(
    entries: Sequence[Entry], inventory: Inventory, marks: Sequence[int], pause_probability: float
) -> tuple[bytes, tuple[int, ...]]:
    """Word positions keep one word from being a prefix of another, so only homophones need disambiguating.

    A homophone always ends in its symbol and no other word does, so G's marks can share those symbols.
    """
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
    for unit, mark in enumerate(marks, back_off_unit):
        arc(between_words, unit, mark, 0.0, between_words)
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
    disambiguators = range(back_off_unit, back_off_unit + max(max(homophones.values()) + 1, len(marks)))
    return fst.arcsort("olabel").write_to_string(), tuple(disambiguators)
