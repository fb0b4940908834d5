"""From a lexicon file's entries to each word's pronunciations."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from xlkaldi.lexicon.alphabets import Alphabet, is_opaque, opaque
from xlkaldi.lexicon.entries import Entry, read_entries
from xlkaldi.lexicon.pronunciation import Pronunciation
from xlkaldi.phonology.spelling import SILENCE_NAMES
from xlkaldi.phonology.transcription import parse_tokens, spans_phones, split_unspaced
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log

_SPECIAL_WORD = re.compile(r"<eps>|</?s>|#[0-9]+|<unk>|!sil", re.IGNORECASE)
VARIANT_NUMBER = re.compile(r"(?<=\S) ?\([0-9]+\)$")
_ENCLOSED = re.compile(r"/([^/]*)/|\[([^\[\]]*)\]")
_LONGEST_PHONE_NAME = 3
LONGEST_TRANSCRIPTION = 1000


def read_pronunciations(path: Path, encoding: str, alphabet: Alphabet) -> dict[str, list[Pronunciation]]:
    return pronunciations_of(read_entries(path, encoding), path, alphabet)


def is_special(word: str) -> bool:
    return bool(_SPECIAL_WORD.fullmatch(word))


def pronunciations_of(entries: Sequence[Entry], path: Path, alphabet: Alphabet) -> dict[str, list[Pronunciation]]:
    entries = [entry for entry in entries if not is_special(entry.word)]
    variants = {entry: respelt_variants(entry, alphabet) for entry in entries}
    spoken = [entry for entry in entries if not is_silent(entry, alphabet)]
    votes = sum(looks_unspaced(variants[entry][0]) for entry in spoken)
    unspaced = not alphabet.needs_spaces and 2 * votes > len(spoken)
    if unspaced:
        # Without spaces, sil is also how a real word may sound.
        spoken += [entry for entry in entries if entry.transcription == "sil" and entry.word.isalpha()]
    pronunciations = defaultdict(list)
    phrases = []
    for entry in spoken:
        word = VARIANT_NUMBER.sub("", entry.word)
        if not word:
            raise InputError(entry.place, "the entry has no word", "Add the word, or delete the line")
        if len(word.split()) > 1:
            phrases.append(entry)
            continue
        for tokens in variants[entry]:
            if unspaced or (len(tokens) == 1 and spans_phones(tokens[0])):
                tokens = [piece for token in tokens for piece in split_unspaced(token)]
            phones = parse_tokens(tokens)
            if not phones:
                raise InputError(
                    entry.place, f"{word!r} has no phones", "Write them after the word, or delete the line"
                )
            for phone in phones if alphabet.only_ipa else ():
                if not phone.is_ipa and phone.symbol not in SILENCE_NAMES:
                    raise alphabet.unknown(phone.symbol, entry.place)
            pronunciations[word].append(Pronunciation(phones, entry.probability, entry.guessed))
    backwards = [entry for entry in phrases if len(entry.transcription.split()) == 1]
    if 2 * len(backwards) > len(spoken):
        raise InputError(
            backwards[0].place,
            f"most lines seem to start with phones, such as {backwards[0].word!r}",
            "Put the word first, or add a header row that names the 'word' and 'phones' columns",
        )
    if not pronunciations:
        raise InputError(path, "the lexicon has no words", "Give one word a line, then a tab, then its phones")
    if phrases:
        log.warning(
            "%s: left out %r and every other entry of several words (%d in all), as transcripts are split at spaces",
            phrases[0].place,
            phrases[0].word,
            len(phrases),
        )
    return pronunciations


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
    return bool(tokens) and 2 * sum(map(spans_phones, tokens)) > len(tokens)
