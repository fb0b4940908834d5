"""A lexicon in Kaldi's terms: word ids and the transducer L from units to words."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from xlkaldi.acoustic.hmm.inventory import GARBAGE, Inventory, units_of
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError

UNKNOWN, BACK_OFF = "<unk>", "#0"
PAUSE_PROBABILITY = 0.5
WORD_END_BONUS = 0.7  # repays the cost of choosing a pause or none, which would make pieces run words together


_MARK = re.compile("#[0-9]+")
CONTINUES = "⧺"


def is_mark(symbol: str) -> bool:
    """Whether it is one of G's disambiguation symbols, which L passes on between words."""
    return bool(_MARK.fullmatch(symbol))


class Entry(NamedTuple):
    word: int
    units: tuple[int, ...]
    cost: float
    begins: bool = True  # a piece of a word may not begin it, or not end it
    ends: bool = True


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
        piece_ends: Mapping[str, Sequence[bool]] | None = None,
    ) -> "Lang":
        """The words of `spare` come last, so the others' ids are the same without them.

        If some entries continue a word, each may end a word or be continued. `piece_ends` narrows that: it has the
        choices of each piece, and any other entry is a whole word.
        """
        marks = [f"#{n}" for n in range(mark_count)]
        words = ("<eps>", UNKNOWN, *lexicon, BACK_OFF, "<s>", "</s>", *marks[1:], *(spare or ()))
        ids = {word: n for n, word in enumerate(words)}
        entries, in_pieces = [Entry(1, (inventory.ids[GARBAGE],), 0.0)], any(map(continues, lexicon))
        for word, variants in (*lexicon.items(), *(spare or {}).items()):
            _check_entry(word, variants)
            usual = (True, False) if in_pieces and piece_ends is None else (True,)
            for each, ends in product(variants, (piece_ends or {}).get(word, usual)):
                units = spelt(word, each, inventory, ends)
                cost = -math.log(each.probability) - WORD_END_BONUS * (in_pieces and ends)
                entries.append(Entry(ids[word], units, cost, not continues(word), ends))
        fst, disambiguators = _lexicon_fst(entries, inventory, [ids[mark] for mark in marks], pause_probability)
        return cls(inventory, words, fst, disambiguators, {words[each.word]: each.units for each in reversed(entries)})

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

    def says_all(self, transcript: Sequence[str]) -> bool:
        """Whether each word has a pronunciation of its own."""
        return self._word_ids[self.unknown] not in self.encode(transcript)

    def spell_out(self, transcript: Sequence[str]) -> list[int]:
        return [unit for word in self.encode(transcript) for unit in self.pronunciations[self.words[word]]]


def spelt(word: str, variant: Pronunciation, inventory: Inventory, ends: bool = True) -> tuple[int, ...]:
    """Its unit ids. A piece that doesn't begin its word, or doesn't end it, has inner units at that edge."""
    before, after = variant.phones[:1] * continues(word), variant.phones[:1] * (not ends)
    units = units_of(before + variant.phones + after)[len(before) :][: len(variant.phones)]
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
    """Word positions keep one word from being a prefix of another, so only homophones need disambiguating,
    and pieces that don't end a word.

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
    inside_word: Any = None if all(entry.ends for entry in entries) else fst.add_state()
    for hub, (unit, mark) in product(filter(None, (between_words, inside_word)), enumerate(marks, back_off_unit)):
        arc(hub, unit, mark, 0.0, hub)
    homophones, seen = Counter(entry.units for entry in entries), Counter[tuple[int, ...]]()
    for word, units, cost, begins, ends in entries:
        seen[units] += 1
        *inner, last = (*units, back_off_unit + seen[units]) if homophones[units] > 1 or not ends else units
        state = between_words if begins else inside_word
        for unit in inner:
            following = fst.add_state()
            arc(state, unit, word, cost, following)
            state, word, cost = following, 0, 0.0
        if ends:
            end_word(state, last, word, cost)
        else:
            arc(state, last, word, cost, inside_word)
    disambiguators = range(back_off_unit, back_off_unit + max(max(homophones.values()) + 1, len(marks)))
    return fst.arcsort("olabel").write_to_string(), tuple(disambiguators)


def continues(token: str) -> bool:
    return token.startswith(CONTINUES)


def joined(tokens: Iterable[str]) -> list[str]:
    """The words that `tokens` spell."""
    return " ".join(tokens).replace(f" {CONTINUES}", "").lstrip(CONTINUES).split()
