"""Files that give words, with or without their pronunciations."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from xlkaldi.lexicon.alphabets import Alphabet
from xlkaldi.lexicon.entries import COMMENT, HEADINGS, Entry
from xlkaldi.lexicon.lexicon import Lexicon
from xlkaldi.lexicon.lift import is_lift, read_lift
from xlkaldi.lexicon.reading import is_special, pronunciations_of
from xlkaldi.runtime.errors import InputError
from xlkaldi.text import clean, read_lines
from xlkaldi.text.garbage import is_garbage
from xlkaldi.text.tables import Header, find_header, likeliest_delimiter, named_rows, split_rows

_PUNCTUATION = '.,;!"()[]«»“”„¿¡…*'
_MOST_PHRASES = 0.2  # of a word list's lines; a file with more is a lexicon


class Dictionary(NamedTuple):
    """The entries that have phones, and the words to make recognisable."""

    lexicon: Lexicon
    words: list[str]


def read_dictionary(path: str | os.PathLike[str], encoding: str = "utf-8", alphabet: str = "ipa") -> Dictionary:
    """A lexicon, a LIFT file or a word list, whichever `path` is."""
    if is_lift(path := Path(path)):
        return _from_lift(path, alphabet)
    lines = _lines(path, encoding)
    filled = [line.strip("\t ,;") for line in lines if line.strip("\t ,;")]
    has_phones = find_header(path, lines, HEADINGS, ("word", "phones")) or any("\t" in line for line in filled)
    if not has_phones and sum(bool(re.search("[ ,;]", line)) for line in filled) <= _MOST_PHRASES * len(filled):
        return Dictionary(Lexicon({}), read_words(path, encoding))
    return Dictionary(Lexicon.read(path, encoding, alphabet), [])


def read_words(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[str]:
    """The words of a list, of a table's word column or else its first, or of a LIFT file."""
    return _words(read_headwords(Path(path), encoding), Path(path))


def read_headwords(path: Path, encoding: str) -> list[str]:
    """As `read_words`, but in their order, and with each phrase whole."""
    if is_lift(path):
        return [entry.word for entry in read_lift(path)]
    cells = (cell.partition("\t")[0].strip() for cell in _word_cells(path, _lines(path, encoding)))
    return [cell for cell in cells if cell]


def _word_cells(path: Path, lines: list[str]) -> list[str]:
    if header := _word_header(path, lines):
        return [row["word"] for _, row in named_rows(path, lines, header)]
    if path.suffix.lower() == ".csv":
        return [cells[0] for _, cells in split_rows(path, lines, likeliest_delimiter(lines))]
    return lines


def _word_header(path: Path, lines: list[str]) -> Header | None:
    """Below the first line, "word" may be a word of the list, so it is a heading only if a table follows."""
    header = find_header(path, lines, HEADINGS, ("word",))
    if header and any(lines[: header.line - 1]):
        delimited = [header.delimiter in line for line in lines[header.line :] if line]
        return header if header.width > 1 and 2 * sum(delimited) > len(delimited) else None
    return header


def split_entry(entry: str) -> list[str]:
    """The words of a phrase, less punctuation, numbers and marks."""
    tokens = (token for token in re.split(r"[\s,;]+", clean(entry)) if not is_special(token) and not is_garbage(token))
    return [word for token in tokens if any(map(str.isalpha, word := token.strip(_PUNCTUATION)))]


def _lines(path: Path, encoding: str) -> list[str]:
    return ["" if COMMENT.match(line) else clean(line).strip(" ") for line in read_lines(path, encoding)]


def _words(entries: list[str], path: Path) -> list[str]:
    if not (words := sorted({word for entry in entries for word in split_entry(entry)})):
        raise InputError(path, "there are no words", "Give one word a line, with or without its phones")
    return words


def _from_lift(path: Path, alphabet: str) -> Dictionary:
    entries: list[Entry] = read_lift(path)
    said = [entry for entry in entries if entry.transcription and split_entry(entry.word) == [entry.word]]
    lexicon = Lexicon(pronunciations_of(said, path, Alphabet.named(alphabet)) if said else {})
    return Dictionary(lexicon, _words([entry.word for entry in entries], path))
