"""A lexicon cut into syllables, and the form that each syllable has in a model's phones."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.phonology.syllables import Clusters, Syllabifier, nuclei

Form = tuple[str, ...]  # symbols without tones
Syllable = tuple[Phone, ...]


def positions_in_word(count: int) -> str:
    return "S" if count == 1 else "B" + "I" * (count - 2) + "E"


def toneless(phones: Sequence[Phone]) -> Form:
    return tuple(phone.symbol for phone in phones)


def with_tones_of(syllable: Syllable, form: Form) -> Syllable:
    """`form`, with the syllable's tones: phone for phone if their nuclei lie alike, and else on its nucleus."""
    tones, peaks = [phone.tone for phone in syllable], nuclei(form)
    if any(tones) and (len(form) != len(syllable) or peaks != nuclei(toneless(syllable))):
        tone, peak = next(filter(None, tones)), peaks[0] if peaks else 0
        return tuple(Phone(symbol, tone if n == peak else "") for n, symbol in enumerate(form))
    return tuple(map(Phone, form, tones if any(tones) else [""] * len(form)))


@dataclass(frozen=True, eq=False)
class Syllabary:
    """`stand_ins` has the model's phones for each of the lexicon's; a phone that it lacks stands for itself."""

    lexicon: Lexicon
    syllabifier: Syllabifier
    stand_ins: Mapping[str, Form] = field(default_factory=dict)

    @classmethod
    def of(cls, lexicon: Lexicon, onsets: Clusters | None = None, codas: Clusters | None = None) -> "Syllabary":
        pronunciations = (each.phones for variants in lexicon.values() for each in variants)
        return cls(lexicon, Syllabifier.learn(pronunciations, onsets, codas))

    @cached_property
    def splits(self) -> dict[tuple[Phone, ...], list[Syllable]]:
        """By pronunciation."""
        distinct = dict.fromkeys(each.phones for variants in self.lexicon.values() for each in variants)
        return {phones: self.syllabifier.split(phones) for phones in distinct}

    @cached_property
    def forms(self) -> dict[Form, Form]:
        """By syllable."""
        syllables = sorted({toneless(each) for split in self.splits.values() for each in split})
        return {each: tuple(part for symbol in each for part in self._parts(symbol)) for each in syllables}

    @cached_property
    def mapped(self) -> Lexicon:
        """The lexicon in the model's phones, before any search."""
        if not self.stand_ins:
            return self.lexicon
        return Lexicon(
            {
                word: [Pronunciation(self.respelt(each.phones), each.probability) for each in variants]
                for word, variants in self.lexicon.items()
            }
        )

    def respelt(self, phones: tuple[Phone, ...], forms: Sequence[Form] | None = None) -> tuple[Phone, ...]:
        """A pronunciation with a form for each of its syllables: by default, their present ones."""
        split = self.splits[phones]
        forms = forms or [self.forms[toneless(each)] for each in split]
        return tuple(phone for each, form in zip(split, forms, strict=True) for phone in with_tones_of(each, form))

    def counts(self, sentences: Iterable[Sequence[str]]) -> Counter[Form]:
        """How often each syllable is said, going by the words' first pronunciations."""
        said = (self.lexicon[word][0].phones for sentence in sentences for word in sentence if word in self.lexicon)
        return Counter(toneless(each) for phones in said for each in self.splits[phones])

    def _parts(self, symbol: str) -> Form:
        return self.stand_ins.get(symbol, (symbol,))
