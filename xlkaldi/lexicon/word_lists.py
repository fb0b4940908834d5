"""Files that give words, with or without their pronunciations."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from xlkaldi.lexicon.alphabets import Alphabet
from xlkaldi.lexicon.columns import most
from xlkaldi.lexicon.entries import Entry, read_entries
from xlkaldi.lexicon.lexicon import Lexicon
from xlkaldi.lexicon.lift import is_lift, read_lift
from xlkaldi.lexicon.omissions import Omissions, reported
from xlkaldi.lexicon.reading import is_special, pronunciations_of, readings_of
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean
from xlkaldi.text.garbage import is_garbage

_PUNCTUATION = '.,;!"()[]«»“”„¿¡…*'
_LABELS = "pl|plur|plural|sg|sing|cf|var|syn|lit|adj|adv|fem|masc|n|v|vt|vi"
_NOTE = re.compile(
    r"(?<!\S)(?:\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\})(?![^\s,;.])"  # in brackets
    r"|(?<=\S) (?:[-–—=] .*|'[^']{2,80}'$|[\"“«].{0,80}[\"”»]$)"  # a gloss, after a dash or in quotes
    rf"|(?<=[\s,;/])(?:(?:{_LABELS})\.|(?:pl|sg)\b:?(?= \S))"  # a grammatical label
    r"|(?<=[,;] )[^\W\d]{1,5}\.(?= \S)"  # any abbreviation that brings in another form
)
_IDENTIFIER = re.compile(r"_[0-9]|0[0-9]{2}|[0-9]{5}|\.(?:wav|flac|mp3)$", re.IGNORECASE)
_AFFIX = re.compile(r"[-=–].*|.*[-=–]")


class Dictionary(NamedTuple):
    """The entries that have phones, and the words to make recognisable."""

    lexicon: Lexicon
    words: list[str]


def read_dictionary(
    path: str | os.PathLike[str], encoding: str = "utf-8", alphabet: str = "ipa", omissions: Omissions | None = None
) -> Dictionary:
    """A lexicon, a LIFT file or a word list, whichever `path` is. What is left out goes to `omissions`, or the log."""
    path, named = Path(path), Alphabet.named(alphabet)
    with reported(omissions) as own:
        if is_lift(path):
            listed = read_lift(path, own)
            said = [entry for entry in listed if split_entry(entry.word) == [entry.word]]
        else:
            said = read_entries(path, encoding, named, own)
            listed = [entry for entry in said if not entry.transcription]
        lexicon = Lexicon({})
        if any(entry.transcription for entry in said):
            lexicon = Lexicon(pronunciations_of(readings_of(said, named, own), own))
        else:
            own.refuse_if_many(len(listed))
        words = _words(listed, path, own)
        if not lexicon and not words:
            raise _no_words(path)
    return Dictionary(lexicon, words)


def read_words(path: str | os.PathLike[str], encoding: str = "utf-8", omissions: Omissions | None = None) -> list[str]:
    """The words of a list, of a table's word column or of a LIFT file, less notes and affixes."""
    with reported(omissions) as own:
        if not (words := _words(_listed(Path(path), encoding, own), Path(path), own)):
            raise _no_words(Path(path))
    return words


def read_headwords(path: Path, encoding: str) -> list[str]:
    """As `read_words`, but in their order, and with each cell whole."""
    with reported() as omissions:
        return [entry.word for entry in _listed(path, encoding, omissions) if entry.word]


def split_entry(entry: str) -> list[str]:
    """The words of a phrase, less punctuation, numbers and marks."""
    tokens = (token for token in re.split(r"[\s,;]+", clean(entry)) if not is_special(token) and not is_garbage(token))
    return [word for token in tokens if any(map(str.isalpha, word := token.strip(_PUNCTUATION)))]


def _listed(path: Path, encoding: str, omissions: Omissions) -> list[Entry]:
    entries = read_lift(path, omissions) if is_lift(path) else read_entries(path, encoding, None, omissions)
    omissions.refuse_if_many(len(entries))
    return entries


def _words(entries: list[Entry], path: Path, omissions: Omissions) -> list[str]:
    if most(_IDENTIFIER.search(entry.word) for entry in entries) and any(map(str.isalpha, entries[0].word)):
        problem = f"most entries are ids or names of files, such as {entries[0].word[:40]!r}"
        raise InputError(
            entries[0].place, problem, "Give one word a line, or add a header that names the 'word' column"
        )
    words, others = set(), []
    for entry in entries:
        others += [note.strip() for note in _NOTE.findall(entry.word)]
        text = re.sub(r"\([0-9]+\)", "", _NOTE.sub(" ", entry.word))
        # A slash parts two forms, and brackets inside a word hold letters that may be dropped.
        text = re.sub(r"(?<=\w\w)/(?=\w\w)", " ", text)
        forms = re.sub(r"\((\w+)\)", r"\1", text), re.sub(r"\(\w+\)", "", text)
        for word in (word for form in dict.fromkeys(forms) for word in split_entry(form)):
            if _AFFIX.fullmatch(word):
                others.append(word)
            else:
                words.add(word)
    omissions.note_each(path, "notes or affixes", others, "Write any that is a word alone, with no mark around it")
    return sorted(words)


def _no_words(path: Path) -> InputError:
    return InputError(path, "there are no words", "Give one word a line, with or without its phones")
