"""The lines of a lexicon file, split into word, probability and transcription."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from xlkaldi.phonology.transcription import spans_phones
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.text import clean, read_lines
from xlkaldi.text.sizes import ENTRIES
from xlkaldi.text.tables import find_header, named_rows, split_rows

GUESSED = "# guessed"

HEADINGS = {
    "word": ("word", "words", "headword", "orthography", "spelling", "lexeme", "grapheme", "graphemes"),
    "phones": ("phones", "phonemes", "pronunciation", "pronunciations", "ipa", "pron", "phonetic", "transcription"),
    "probability": ("probability", "prob"),
}
COMMENT = re.compile(r";;;|#+ |#+$")
# CMUdict's remarks. After IPA, # is a word boundary.
_REMARK = re.compile(r"(?<=[A-Z012]) +# [a-z].*")
_NUMBER = re.compile(r"[-+]?([0-9]+(?:[.,][0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_GUESSED = re.compile(rf'[\t ,;]"?{GUESSED}"?[\t ,;]*$')
_SILENCE_COLUMNS = 3
_MOST_TITLE_LINES = 5


class Entry(NamedTuple):
    place: str
    word: str
    probability: float
    transcription: str
    guessed: bool = False


class _Row(NamedTuple):
    place: str
    word: str
    cells: list[str]

    @property
    def tokens(self) -> list[str]:
        return " ".join(self.cells).split()


def read_entries(path: Path, encoding: str) -> list[Entry]:
    lines = [clean(line).strip(" ") for line in read_lines(path, encoding, ENTRIES)]
    guessed = {f"{path}:{number}" for number, line in enumerate(lines, 1) if _GUESSED.search(line)}
    lines = ["" if COMMENT.match(line) else _REMARK.sub("", _GUESSED.sub("", line)) for line in lines]
    return [entry._replace(guessed=entry.place in guessed) for entry in _entries(path, lines)]


def _entries(path: Path, lines: list[str]) -> list[Entry]:
    if header := find_header(path, lines, HEADINGS, required=("word", "phones")):
        return [
            Entry(place := f"{path}:{line}", row["word"], _probability(row.get("probability"), place), row["phones"])
            for line, row in named_rows(path, lines, header)
        ]
    rows = list(_rows(path, _without_title(path, lines)))
    if rows and _is_header(rows[0]):
        del rows[0]
    # A bare 1 may be a probability or a numbered phone, and only the whole file can tell which.
    firsts = [row.tokens[0] for row in rows if len(row.tokens) > 1]
    weighted = any(map(_is_decimal, firsts)) or (len(firsts) == len(rows) and set(firsts) == {"1"})
    return [_entry(row, weighted) for row in rows]


def _without_title(path: Path, lines: list[str]) -> list[str]:
    """`lines` with any title blanked: a short first paragraph with one cell a line, above lines that all have more."""
    widths = [sum(bool(cell.strip()) for cell in line.split("\t")) for line in lines]
    first = next((index for index, width in enumerate(widths) if width > 1), 0)
    if not 0 < first <= _MOST_TITLE_LINES or widths[first - 1] or 1 not in widths[:first] or 1 in widths[first:]:
        return lines
    log.warning("%s:%d: the entries start here; the lines above are taken for a title", path, first + 1)
    return [""] * first + lines[first:]


def _rows(path: Path, lines: Sequence[str]) -> Iterator[_Row]:
    first_tokens = [line.split()[0] for line in lines if line.strip()]
    for delimiter in ",;":
        # Read as plain text, "ba,b a" would give the word "ba,b".
        if 2 * sum(delimiter in token[1:] for token in first_tokens) > len(first_tokens):
            for number, cells in split_rows(path, lines, delimiter):
                yield _Row(f"{path}:{number}", cells[0], [cell for cell in cells[1:] if cell])
            return
    for number, cells in split_rows(path, lines, "\t"):
        word, *rest = [cell for cell in cells if cell]
        if not rest and not cells[0]:  # phones beside an empty cell
            yield _Row(f"{path}:{number}", "", [word])
            continue
        first, *others = word.split()
        if not rest or (others and _NUMBER.fullmatch(others[0])):
            word, rest = first, [" ".join(others), *rest]
        yield _Row(f"{path}:{number}", word, rest)


def _is_header(row: _Row) -> bool:
    headings = HEADINGS["phones"] + HEADINGS["probability"]
    return row.word.lower() in HEADINGS["word"] and bool(row.tokens) and all(t.lower() in headings for t in row.tokens)


def _entry(row: _Row, weighted: bool) -> Entry:
    tokens = row.tokens
    probability = None
    if tokens and (_is_decimal(tokens[0]) or (weighted and tokens[0] in ("0", "1"))):
        probability = tokens.pop(0)
        # The Montreal Forced Aligner follows it with three figures about silence.
        extra, rest = tokens[:_SILENCE_COLUMNS], tokens[_SILENCE_COLUMNS:]
        not_phones = any(map(_is_decimal, extra)) or row.cells[1:-1] == extra
        if rest and not_phones and all(map(_NUMBER.fullmatch, extra)):
            tokens = rest
    columns = [cell for cell in row.cells if not all(map(_NUMBER.fullmatch, cell.split()))]
    several_columns = len(columns) > 1 and any(" " in cell or spans_phones(cell) for cell in columns)
    trailing_number = len(row.cells) > 1 and " " in row.cells[-2] and row.cells[-1].isdigit()
    if several_columns or trailing_number or any(map(_is_decimal, tokens)):
        raise InputError(
            row.place,
            f"the entry for {row.word!r} has more columns than a word, a probability and its phones",
            "Remove the others, or add a header row that names the 'word' and 'phones' columns",
        )
    return Entry(row.place, row.word, _probability(probability, row.place), " ".join(tokens))


def _is_decimal(token: str) -> bool:
    return bool(_NUMBER.fullmatch(token)) and not token.isdigit()


def _probability(text: str | None, place: str) -> float:
    if not text:
        return 1.0
    if _NUMBER.fullmatch(text) and 0 < (probability := float(text.replace(",", "."))) <= 1:
        return probability
    raise InputError(place, f"{text} is not a probability", "Give a number above 0 and at most 1, or leave it out")
