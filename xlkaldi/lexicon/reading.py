"""From a lexicon file's entries to each word's pronunciations."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from xlkaldi.lexicon.alphabets import Alphabet, is_opaque, opaque
from xlkaldi.lexicon.columns import most
from xlkaldi.lexicon.entries import Entry, read_entries
from xlkaldi.lexicon.omissions import Omissions
from xlkaldi.lexicon.pronunciation import Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.phonology.spelling import SILENCE_NAMES
from xlkaldi.phonology.tones import tones_follow_syllables, with_tones_apart
from xlkaldi.phonology.transcription import parse_tokens, spans_phones, split_unspaced
from xlkaldi.runtime.errors import InputError

_SPECIAL_WORD = re.compile(r"<eps>|</?s>|#[0-9]+|<unk>|!sil", re.IGNORECASE)
_VARIANT_NUMBER = re.compile(r"(?<=\S) ?\([0-9]+\)$")
_ENCLOSED = re.compile(r"/([^/]*)/|\[([^\[\]]*)\]")
_NO_PHONE = regex.compile(r"(?!\s)[\p{Cc}\p{Emoji_Presentation}]")
_LONGEST_PHONE_NAME = 3
LONGEST_TRANSCRIPTION = 1000


class Reading(NamedTuple):
    """An entry that can be used. `variants` has the phones of each pronunciation on its line."""

    entry: Entry
    variants: list[tuple[Phone, ...]]

    @property
    def word(self) -> str:
        return _VARIANT_NUMBER.sub("", self.entry.word)


def read_lexicon(path: Path, encoding: str, alphabet: Alphabet, omissions: Omissions) -> list[Reading]:
    """For a reader that needs phones, and so leaves out the words that have none."""
    entries = [entry for entry in read_entries(path, encoding, alphabet, omissions) if not is_special(entry.word)]
    bare = [entry for entry in entries if entry.word and not entry.transcription]
    if not (readings := readings_of(entries, alphabet, omissions)):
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


def readings_of(entries: Sequence[Entry], alphabet: Alphabet, omissions: Omissions) -> list[Reading]:
    """Of the entries that are spoken and have a transcription. A few faulty ones are left out, and many refused."""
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
            readings.append(Reading(entry, [_phones(entry, each, alphabet) for each in tokens[entry]]))
    omissions.refuse_if_many(len(readings))
    return readings


def pronunciations_of(readings: Sequence[Reading], omissions: Omissions) -> dict[str, list[Pronunciation]]:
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
