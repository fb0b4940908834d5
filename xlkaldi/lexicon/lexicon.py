"""Words and their pronunciations, and how the entries of a lexicon file become them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import regex

from xlkaldi.lexicon.alphabets import Alphabet, is_opaque, opaque
from xlkaldi.lexicon.columns import most
from xlkaldi.lexicon.entries import GUESSED, Entry, Omissions, read_entries, reported
from xlkaldi.phonology import Phone
from xlkaldi.phonology.ipa import SILENCE_NAMES
from xlkaldi.phonology.phone import parse_tokens, spans_phones, split_unspaced, tones_follow_syllables, with_tones_apart
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.ledger import output_file
from xlkaldi.text import read_lines

_SPECIAL_WORD = re.compile(r"<eps>|</?s>|#[0-9]+|<unk>|!sil", re.IGNORECASE)
_VARIANT_NUMBER = re.compile(r"(?<=\S) ?\([0-9]+\)$")
_ENCLOSED = re.compile(r"/([^/]*)/|\[([^\[\]]*)\]")
_NO_PHONE = regex.compile(r"(?!\s)[\p{Cc}\p{Emoji_Presentation}]")
_LONGEST_PHONE_NAME = 3
LONGEST_TRANSCRIPTION = 1000


@dataclass(frozen=True)
class Pronunciation:
    """One way to say a word. `guessed` means that a program made it, and nobody has checked it."""

    phones: tuple[Phone, ...]
    probability: float = 1.0
    guessed: bool = False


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


class ParsedEntry(NamedTuple):
    """An entry that can be used. `variants` has the phones of each pronunciation on its line."""

    entry: Entry
    variants: list[tuple[Phone, ...]]

    @property
    def word(self) -> str:
        return _VARIANT_NUMBER.sub("", self.entry.word)


def read_lexicon(path: Path, encoding: str, alphabet: Alphabet, omissions: Omissions) -> list[ParsedEntry]:
    """The parsed entries of a lexicon file. Words with no phones are left out."""
    entries = [entry for entry in read_entries(path, encoding, alphabet, omissions) if not is_special(entry.word)]
    bare = [entry for entry in entries if entry.word and not entry.transcription]
    if not (readings := parse_entries(entries, alphabet, omissions)):
        if bare:
            fix = "Write them after each word; if they are there, add a header row that names 'word' and 'phones'"
            problem = f"{bare[0].word!r} has no phones, and no column is named 'phones' or reads as phones"
            raise InputError(bare[0].place, problem, fix)
        raise no_words(path)
    if bare:
        words = [entry.word for entry in bare]
        omissions.note_each(bare[0].place, "there are no phones", words, "Write them after the word")
    return readings


def no_words(path: Path) -> InputError:
    return InputError(path, "the lexicon has no words", "Give one word a line, then a tab, then its phones")


def is_special(word: str) -> bool:
    return bool(_SPECIAL_WORD.fullmatch(word))


def parse_entries(entries: Sequence[Entry], alphabet: Alphabet, omissions: Omissions) -> list[ParsedEntry]:
    """Parse the entries that are spoken and have a transcription. A few faulty ones are left out, and many refused."""
    entries = [entry for entry in entries if entry.transcription and not is_special(entry.word)]
    if never := [entry for entry in entries if not entry.probability]:
        fix = "Give a number above 0 to keep a pronunciation"
        omissions.note_each(never[0].place, "the probability is 0", [f"{e.word} {e.transcription}" for e in never], fix)
    variants = {}
    for entry in entries:
        with omissions.skipping_fault():
            if entry.probability:
                variants[entry] = respelt_variants(entry, alphabet)
    spoken = [entry for entry in variants if not is_silent(entry, alphabet)]
    backwards = [entry for entry in spoken if " " in entry.word and " " not in entry.transcription]
    if 2 * len(backwards) > len(spoken):
        raise InputError(
            backwards[0].place,
            f"most lines seem to start with phones, such as {backwards[0].word!r}",
            "Put the word first, or add a header row that names the 'word' and 'phones' columns",
        )
    if unspaced := not alphabet.needs_spaces and most(looks_unspaced(variants[entry][0]) for entry in spoken):
        # Without spaces, sil is also how a real word may sound.
        spoken += [entry for entry in variants if entry.transcription == "sil" and entry.word.isalpha()]
    tokens = {entry: [_segmented(each, unspaced) for each in variants[entry]] for entry in spoken}
    given = [entry for entry in spoken if not entry.guessed]
    if tones_follow_syllables([each for entry in given for each in tokens[entry]]):
        tokens |= {entry: list(map(with_tones_apart, tokens[entry])) for entry in given}
    readings = []
    for entry in spoken:
        with omissions.skipping_fault():
            readings.append(ParsedEntry(entry, [_phones(entry, each, alphabet) for each in tokens[entry]]))
    omissions.refuse_if_many(len(readings))
    return readings


def pronunciations_of(readings: Sequence[ParsedEntry], omissions: Omissions) -> dict[str, list[Pronunciation]]:
    pronunciations = defaultdict[str, list[Pronunciation]](list)
    phrases = []
    for reading in readings:
        if len(reading.word.split()) > 1:
            phrases.append(reading.entry)
        else:
            probability, guessed = reading.entry.probability, reading.entry.guessed
            pronunciations[reading.word] += [Pronunciation(each, probability, guessed) for each in reading.variants]
    if phrases:
        what, fix = "transcripts are split at spaces", "Give each word an entry of its own"
        omissions.note_each(phrases[0].place, what, [entry.word for entry in phrases], fix)
    return pronunciations


def _segmented(tokens: list[str], unspaced: bool) -> list[str]:
    if unspaced or (len(tokens) == 1 and spans_phones(tokens[0])):
        return [piece for token in tokens for piece in split_unspaced(token)]
    return tokens


def _phones(entry: Entry, tokens: Sequence[str], alphabet: Alphabet) -> tuple[Phone, ...]:
    if not entry.word:
        raise InputError(entry.place, "the entry has no word", "Add the word, or delete the line")
    if stray := _NO_PHONE.search(entry.transcription):
        raise InputError(entry.place, f"{stray[0]!r} is no part of a phone", "Delete it")
    if not (phones := parse_tokens(tokens)):
        raise InputError(entry.place, f"{entry.word!r} has no phones", "Write them after the word, or delete the line")
    for phone in phones if alphabet.only_ipa else ():
        if not phone.is_ipa and phone.symbol not in SILENCE_NAMES:
            raise alphabet.unknown(phone.symbol, entry.place)
    return phones


def is_silent(entry: Entry, alphabet: Alphabet) -> bool:
    # Case matters in X-SAMPA, where sIl is a word.
    phones = {name.lower() if name.isupper() or not alphabet.only_ipa else name for name in entry.transcription.split()}
    return bool(phones) and phones <= SILENCE_NAMES


def respelt_variants(entry: Entry, alphabet: Alphabet) -> list[list[str]]:
    if len(entry.transcription) > LONGEST_TRANSCRIPTION:
        problem = f"the pronunciation is longer than the limit of {LONGEST_TRANSCRIPTION:,} characters"
        raise InputError(entry.place, problem, "Give one word and one pronunciation a line")
    # Slashes and commas may be opaque names.
    variants = [entry.transcription.split()] if alphabet.convert is opaque else variants_on_line(entry.transcription)
    return [[alphabet.respell(token, entry.place) for token in tokens] for tokens in variants]


def variants_on_line(transcription: str) -> list[list[str]]:
    """The tokens of each pronunciation on a line: "/a/, /b/" has two."""
    enclosed = _ENCLOSED.findall(transcription)
    if enclosed and not _ENCLOSED.sub("", transcription).strip(" ,;~"):
        return [(slashed or bracketed).split() for slashed, bracketed in enclosed]
    return [variant.split() for variant in re.split(r"[,;] ", transcription)]


def looks_unspaced(tokens: Sequence[str]) -> bool:
    if len(tokens) == 1 and not is_opaque(tokens[0]) and sum(map(str.isalpha, tokens[0])) > _LONGEST_PHONE_NAME:
        return True
    return most(map(spans_phones, tokens))
