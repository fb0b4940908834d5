"""Words and how they are said."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from xlkaldi.lexicon.alphabets import Alphabet
from xlkaldi.lexicon.entries import GUESSED
from xlkaldi.lexicon.omissions import reported
from xlkaldi.lexicon.pronunciation import Pronunciation
from xlkaldi.lexicon.reading import no_words, pronunciations_of, read_lexicon
from xlkaldi.phonology import Phone
from xlkaldi.runtime.ledger import output_file
from xlkaldi.text import read_lines


class Lexicon(Mapping[str, tuple[Pronunciation, ...]]):
    """A read-only mapping from words, in sorted order, to their distinct pronunciations, in the order given."""

    def __init__(self, entries: Mapping[str, Sequence[Pronunciation]]) -> None:
        self._entries = {word: _distinct(entries[word]) for word in sorted(entries)}

    @classmethod
    def read(cls, path: str | os.PathLike[str], encoding: str = "utf-8", alphabet: str = "ipa") -> "Lexicon":
        """Read one pronunciation a line. Kaldi's special words and words that are only silence are left out.

        `alphabet` is ipa; arpabet or xsampa, which become IPA; or opaque, for names that tell nothing of the sounds.
        A few faulty lines are left out too, with a warning.
        """
        with reported() as omissions:
            readings = read_lexicon(Path(path), encoding, Alphabet.named(alphabet), omissions)
            if not (entries := pronunciations_of(readings, omissions)):
                raise no_words(Path(path))
        return cls(entries)

    @classmethod
    def load(cls, path: Path) -> "Lexicon":
        """Exactly what `write` wrote in a stored folder, whose model has these very phones. Damage is a ValueError."""
        entries: dict[str, list[Pronunciation]] = {}
        for line in filter(None, read_lines(path)):
            word, *weight, names = line.removesuffix(f"\t{GUESSED}").split("\t")
            phones, probability = tuple(map(Phone.parse, names.split())), float(weight[0]) if weight else 1.0
            if not word or not phones or not 0 < probability <= 1:
                raise ValueError(f"{path.name} has a faulty entry for {word!r}")
            entries.setdefault(word, []).append(Pronunciation(phones, probability, line.endswith(f"\t{GUESSED}")))
        if not entries:
            raise no_words(path)
        return cls(entries)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write "word<TAB>phones" lines, with a column of probabilities between them if there is need of one.

        A guessed entry ends with a tab and "# guessed".
        """
        entries = [(word, pronunciation) for word in self for pronunciation in self[word]]
        # A first phone named 1 would read back as a probability.
        weighted = any(entry.probability != 1 or entry.phones[:1] == (Phone("1"),) for _, entry in entries)
        with output_file(Path(path)) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
            for word, entry in entries:
                probability = f"{float(entry.probability)}\t" if weighted else ""
                mark = f"\t{GUESSED}" if entry.guessed else ""
                file.write(f"{word}\t{probability}{' '.join(map(str, entry.phones))}{mark}\n")

    @cached_property
    def phones(self) -> tuple[Phone, ...]:
        """Every phone that some word has, sorted."""
        return tuple(sorted({phone for variants in self.values() for entry in variants for phone in entry.phones}))

    def restricted_to(self, words: Iterable[str]) -> "Lexicon":
        """The entries of those `words` that the lexicon has."""
        return Lexicon({word: self[word] for word in words if word in self})

    def without_guesses(self) -> "Lexicon":
        """The entries that people gave."""
        given = {word: [entry for entry in variants if not entry.guessed] for word, variants in self.items()}
        return Lexicon({word: variants for word, variants in given.items() if variants})

    def __getitem__(self, word: str) -> tuple[Pronunciation, ...]:
        return self._entries[word]

    def __contains__(self, word: object) -> bool:
        return word in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"<Lexicon of {len(self)} words and {len(self.phones)} phones>"


def _distinct(pronunciations: Sequence[Pronunciation]) -> tuple[Pronunciation, ...]:
    best: dict[tuple[Phone, ...], Pronunciation] = {}
    for entry in pronunciations:
        rival = best.get(entry.phones)
        if rival is None or (not entry.guessed, entry.probability) > (not rival.guessed, rival.probability):
            best[entry.phones] = entry
    return tuple(best.values())
