"""The lines of a lexicon or a word list as words, probabilities and transcriptions, and the lines left out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from xlkaldi.lexicon.alphabets import Alphabet
from xlkaldi.lexicon.columns import HEADINGS, NUMBER, is_header, most, reads_as_phones, role_of
from xlkaldi.phonology.phone import spans_phones
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log, some_of
from xlkaldi.text import clean, read_lines
from xlkaldi.text.files import ANY_TEXT, ENTRIES
from xlkaldi.text.tables import Header, find_header, likeliest_delimiter, split_rows

# A file with more faults than both of these is of another kind, or in another alphabet.
_MOST_FAULTS, _MOST_FAULTY_SHARE = 10, 0.2
_MOST_NAMED = 5

GUESSED = "# guessed"
_NAME_THE_COLUMNS = "If that is wrong, add a header row that names the 'word' and 'phones' columns"

_COMMENT = re.compile(r";;;|#+ |#+$|sep=.$|```")
# CMUdict's remarks. After IPA, # is a word boundary.
_REMARK = re.compile(r"(?<=[A-Z012]) +# [a-z].*")
_GUESSED = re.compile(rf'[\t ,;]"?{GUESSED}"?[\t ,;]*$')
_DELIMITER_AFTER_WORD = re.compile(r'(?:"[^"]*"|\S[^\s,;]*) ?([,;])(?! \w{1,5}\. )')
_SILENCE_COLUMNS = 3
_MOST_TITLE_LINES = 5
_MOST_PHRASES = 0.2  # of a word list's lines; a file with more may be a lexicon
_MOST_BROKEN_ROWS = 100
_MOST_COLUMNS = 50


@dataclass
class Omissions:
    """What was left out in reading a lexicon or a word list.

    `faults` are lines that can't be read. `notices` tell of all else, such as a header or a column of glosses.
    """

    faults: list[InputError] = field(default_factory=list)
    notices: list[InputError] = field(default_factory=list)

    def note(self, place: object, problem: str, fix: str) -> None:
        self.notices.append(InputError(place, problem, fix))

    def note_each(self, place: object, what: str, names: list[str], fix: str) -> None:
        if names := list(dict.fromkeys(names)):
            self.note(place, f"left out {some_of(list(map(repr, names)), _MOST_NAMED)}, as {what}", fix)

    @contextmanager
    def skipping_fault(self) -> Iterator[None]:
        try:
            yield
        except InputError as fault:
            self.faults.append(fault)

    def refuse_if_many(self, sound_lines: int) -> None:
        self.faults.sort(key=lambda fault: (len(fault.place), fault.place))
        count, total = len(self.faults), len(self.faults) + sound_lines
        if count > sound_lines or count > max(_MOST_FAULTS, _MOST_FAULTY_SHARE * total):
            first = self.faults[0]
            more = f"; {count} of the {total} entries have faults" if count > 1 else ""
            raise InputError(first.place, first.problem + more, first.fix)

    def report(self) -> None:
        for notice in self.notices:
            log.warning("%s", notice)
        if self.faults:
            first, *others = self.faults
            lines = some_of([fault.place.rpartition(":")[2] for fault in others])
            more = f" Other faulty lines are left out too: {lines}." if others else ""
            log.warning("%s: left out this line, as %s. %s.%s", first.place, first.problem, first.fix, more)


@contextmanager
def reported(omissions: Omissions | None = None) -> Iterator[Omissions]:
    """A record for one file. It is added to `omissions`, whose owner tells of it, or else logged at the end."""
    own = Omissions()
    yield own
    if omissions is None:
        own.report()
    else:
        omissions.faults += own.faults
        omissions.notices += own.notices


class Entry(NamedTuple):
    """One line of a lexicon. A word list's entries have no transcription, and their `word` is a whole cell."""

    place: str
    word: str
    probability: float = 1.0
    transcription: str = ""
    guessed: bool = False


class _Row(NamedTuple):
    place: str
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def read_entries(path: Path, encoding: str, alphabet: Alphabet | None, omissions: Omissions) -> list[Entry]:
    """The entries of a lexicon or a word list. With no `alphabet`, only the words are wanted."""
    lines = [clean(line).strip(" ") for line in read_lines(path, encoding, ENTRIES if alphabet else ANY_TEXT)]
    if marked := next((number for number, line in enumerate(lines, 1) if line.startswith("\\lx ")), None):
        fix = "Export it as LIFT, or as a table with a 'word' column"
        raise InputError(f"{path}:{marked}", "this is a Toolbox dictionary", fix)
    guessed = {f"{path}:{number}" for number, line in enumerate(lines, 1) if _GUESSED.search(line)}
    lines = ["" if _COMMENT.match(line) else _REMARK.sub("", _GUESSED.sub("", line)) for line in lines]
    entries = _Reader(path, alphabet, omissions).entries(lines)
    return [entry._replace(guessed=True) if entry.place in guessed else entry for entry in entries]


class _Reader(NamedTuple):
    path: Path
    alphabet: Alphabet | None
    omissions: Omissions

    def entries(self, lines: list[str]) -> list[Entry]:
        if header := _named_header(self.path, lines):
            names, *rows = self._rows(lines, header.delimiter, header.line)
            return self._under_header(names, rows, dict(header.columns))
        delimiter = _delimiter(self.path, lines)
        rows = self._rows(self._without_title(lines, delimiter), delimiter)
        widths = [sum(map(bool, row.cells)) for row in rows]
        top = next((index for index, width in enumerate(widths[: _MOST_TITLE_LINES + 1]) if width > 1), None)
        if top is not None and is_header(rows[top].cells, [row.cells for row in rows[top + 1 :]]):
            self.omissions.note_each(rows[0].place, "a title", [row.cells[0] for row in rows[:top]], _NAME_THE_COLUMNS)
            return self._under_header(rows[top], rows[top + 1 :], {})
        if rows and _is_line_of_headings(rows[0], rows[1:]):
            self.omissions.note_each(rows[0].place, "headings", rows[0].cells[:1], _NAME_THE_COLUMNS)
            del rows[0], widths[0]
        if not rows:
            return []
        if most(width > 1 for width in widths) or (max(widths) > 1 and not most(" " in row.cells[0] for row in rows)):
            return self._table(rows, delimiter)
        return self._plain_lines(rows)

    def _rows(self, lines: Sequence[str], delimiter: str, first_line: int = 1) -> list[_Row]:
        rows: list[_Row] = []
        while True:
            try:
                for number, cells in split_rows(self.path, lines, delimiter, first_line):
                    rows.append(_Row(f"{self.path}:{number}", cells))
                return rows
            except InputError as fault:
                # A stray quote spoils one row. Between tabs, the fault is a cell that goes on in the next row.
                if delimiter == "\t" or not rows or len(self.omissions.faults) > _MOST_BROKEN_ROWS:
                    raise
                self.omissions.faults.append(fault)
                first_line = int(fault.place.rpartition(":")[2]) + 1

    def _without_title(self, lines: list[str], delimiter: str) -> list[str]:
        """A title is a short first paragraph with one cell a line, above lines that all have more."""
        widths = [sum(bool(cell.strip()) for cell in line.split(delimiter)) for line in lines]
        first = next((index for index, width in enumerate(widths) if width > 1), 0)
        if not 0 < first <= _MOST_TITLE_LINES or widths[first - 1] or 1 not in widths[:first] or 1 in widths[first:]:
            return lines
        problem = "the entries start here; the lines above are taken for a title"
        self.omissions.note(f"{self.path}:{first + 1}", problem, "If they are entries, delete the empty line")
        return [""] * first + lines[first:]

    def _under_header(self, header: _Row, rows: list[_Row], named: dict[str, int]) -> list[Entry]:
        # Tables joined with cat repeat their header.
        rows = [row for row in rows if row.cells != header.cells]
        roles = [role_of(name) for name in header.cells[:_MOST_COLUMNS]]
        is_plain = "word" in named and ("phones" in named or not self.alphabet)
        named = {role: roles.index(role) for role in HEADINGS if role in roles} | named
        if (word := named.get("word")) is None:
            word = self._word_column(header, rows, roles)
        if (phones := named.get("phones")) is None:
            phones = self._phones_column(rows, word, [n for n, role in enumerate(roles) if role is None])
        if not is_plain and len(header.cells) > 1:
            self._note_columns(header, word, phones)
        entries = []
        for row in rows:
            with self.omissions.skipping_fault():
                if any(row.cells[len(header.cells) :]):
                    problem = f"the row has {len(row.cells)} cells and the header has {len(header.cells)}"
                    raise InputError(row.place, problem, "Remove the others, or put a cell in double quotes")
                probability = _probability(row.cell(named.get("probability")), row.place)
                entries.append(Entry(row.place, row.cell(word), probability, row.cell(phones)))
        return entries

    def _word_column(self, header: _Row, rows: list[_Row], roles: Sequence[str | None]) -> int:
        """A language's name heads glosses, unless no other column may be the words."""
        filled = [n for n in range(len(roles)) if header.cell(n) or any(row.cell(n) for row in rows)]
        texts = [n for n in filled if not _is_numeric(rows, n)]
        unnamed = [n for n in texts if roles[n] is None and not self._has_phones(rows, texts[0], n, plainly=True)]
        if not (columns := unnamed or [n for n in texts if roles[n] == "language"]):
            raise InputError(header.place, "no column of this header seems to hold the words", "Name that one 'word'")
        return columns[0]

    def _table(self, rows: list[_Row], delimiter: str) -> list[Entry]:
        """The entries of rows with several cells and no header."""
        width = min(_MOST_COLUMNS, max(len(row.cells) for row in rows))
        filled = [n for n in range(width) if any(row.cell(n) for row in rows)]
        word, second = [*filled, 0, 0][:2]
        # Words may follow a column that numbers them. In a lexicon of numerals, phones follow it.
        if _is_numeric(rows, word) and not _is_numeric(rows, second) and not self._has_phones(rows, word, second, True):
            word = second
        rows = [_Row(row.place, row.cells[word:] or [""]) for row in rows]
        if most(_has_other_columns(row) for row in rows if any(row.cells[1:])):
            if phones := self._phones_column(rows, 0, range(1, width)):
                kept = [n for n in range(width) if n in (0, phones) or _is_probabilities(rows, n)]
                self._note_columns(_Row(rows[0].place, []), word, word + phones)
                return self._lexicon([_Row(row.place, [row.cell(n) for n in kept]) for row in rows])
        elif reads_as_phones([_word_and_phones(row) for row in map(_split_at_space, rows)], self.alphabet):
            return self._lexicon([_split_at_space(row) for row in rows])
        widths = Counter(len(row.cells) for row in rows)
        if delimiter != "\t" and self.path.suffix.lower() != ".csv" and max(widths.values()) <= max(1, len(rows) / 2):
            return [Entry(row.place, cell) for row in rows for cell in row.cells]  # words with commas between
        if self.alphabet or delimiter != "\t":
            self._note_columns(_Row(rows[0].place, []), word, None)
        return [Entry(row.place, row.cells[0]) for row in rows]

    def _plain_lines(self, rows: list[_Row]) -> list[Entry]:
        """The entries of lines that are words, phrases, or a word and its phones with only spaces between."""
        split = [_split_at_space(row) for row in rows]
        pairs = [_word_and_phones(row) for row in split]
        longer = sum(bool(rest) for _, rest in pairs)
        if longer > _MOST_PHRASES * len(rows):
            if reads_as_phones(pairs, self.alphabet, plainly=not self.alphabet):
                return self._lexicon(split)
            if longer > (1 - _MOST_PHRASES) * len(rows) and self.alphabet:
                place, (word, rest) = next((row.place, pair) for row, pair in zip(rows, pairs, strict=True) if pair[1])
                problem = f"what follows the words does not read as phones, such as {rest[:40]!r} after {word[:40]!r}"
                fix = "Put a tab before each gloss, or add a header row that names the 'word' and 'phones' columns"
                raise InputError(place, problem, fix)
            if len(rows) > 1 and longer == len(rows):
                problem = "every line has several words, and is read as a phrase"
                self.omissions.note(self.path, problem, "If some are glosses, put a tab before them")
        return [Entry(row.place, next(filter(None, row.cells))) for row in rows]

    def _lexicon(self, rows: list[_Row]) -> list[Entry]:
        if not self.alphabet:
            return [Entry(row.place, row.cells[0]) for row in rows]
        # A bare 1 may be a probability or a numbered phone, and only the whole file can tell which.
        firsts = [tokens[0] for row in rows if len(tokens := _tokens(row)) > 1]
        weighted = any(map(_is_decimal, firsts)) or (len(firsts) == len(rows) and {"1"} <= set(firsts) <= {"0", "1"})
        entries = []
        for row in rows:
            with self.omissions.skipping_fault():
                entries.append(_entry(row, weighted))
        return entries

    def _has_phones(self, rows: list[_Row], word: int, column: int, plainly: bool) -> bool:
        pairs = [(row.cell(word), row.cell(column)) for row in rows]
        return column != word and not _is_numeric(rows, column) and reads_as_phones(pairs, self.alphabet, plainly)

    def _phones_column(self, rows: list[_Row], word: int, columns: Sequence[int]) -> int | None:
        for plainly in (True, False) if self.alphabet else ():
            if len(found := [n for n in columns if self._has_phones(rows, word, n, plainly)]) > 1:
                problem = f"columns {found[0] + 1} and {found[1] + 1} both read as phones"
                raise InputError(rows[0].place, problem, "Add a header row that names the 'word' and 'phones' columns")
            if found:
                return found[0]
        return None

    def _note_columns(self, header: _Row, word: int, phones: int | None) -> None:
        def name(column: int) -> str:
            return f"column {header.cell(column) or column + 1!r}"

        problem = f"only the words of {name(word)} are read"
        if phones is not None:
            problem += f", with the phones of {name(phones)}"
        elif self.alphabet:
            problem += ", as no other is named 'phones' or reads as phones"
        if header.cells:
            self.omissions.note(header.place, f"this line is a header, and {problem}", _NAME_THE_COLUMNS)
        else:
            self.omissions.note(self.path, problem, _NAME_THE_COLUMNS)


def _named_header(path: Path, lines: list[str]) -> Header | None:
    """In a list or a lexicon, "word" may be one of the words, so it is a heading only above a table of its shape."""
    if header := find_header(path, lines, HEADINGS, ("word", "phones")):
        return header
    if not (header := find_header(path, lines, HEADINGS, ("word",))):
        return None
    below = [line for line in lines[header.line :] if line.strip("\t ,;")]
    cells = [cell.strip(' "') for cell in lines[header.line - 1].split(header.delimiter)]
    above = [line for line in lines[: header.line - 1] if line.strip("\t ,;")]
    if sum(map(bool, cells)) == 1:
        return None if above else header
    if any(header.delimiter in line.strip("\t ,;") for line in above) and not all(map(role_of, filter(None, cells))):
        return None
    beside = next(cell for n, cell in enumerate(cells) if cell and n != header.columns["word"])
    is_entry = not role_of(beside) and reads_as_phones([(cells[header.columns["word"]], beside)])
    return header if most(header.delimiter in line for line in below) and not is_entry else None


def _delimiter(path: Path, lines: Sequence[str]) -> str:
    filled = [line for line in lines if line.strip()]
    if most("\t" in line for line in filled):
        return "\t"
    # Read as plain text, "ba,b a" would give the word "ba,b".
    after_words = Counter(found[1] for line in filled if (found := _DELIMITER_AFTER_WORD.match(line)))
    for delimiter, count in after_words.most_common(1):
        if 2 * count > len(filled):
            return delimiter
    likeliest = likeliest_delimiter(lines)
    is_spaced = reads_as_phones([line.partition(" ")[::2] for line in filled], plainly=True)
    return likeliest if path.suffix.lower() == ".csv" and not is_spaced else "\t"


def _is_line_of_headings(row: _Row, below: Sequence[_Row]) -> bool:
    """Such as "word phones" with only spaces between, or "Mot" above words that have no capitals."""
    first, *others = " ".join(row.cells).split()
    if role_of(first) != "word":
        return False
    if others:
        return all(map(role_of, others))
    return first[0].isupper() and most(each.cells[0][:1].islower() for each in below)


def _split_at_space(row: _Row) -> _Row:
    """The word, then the filled cells. With no delimiter, or with a number after it, the word ends at a space."""
    first, *rest = [cell for cell in row.cells if cell] or [""]
    if not rest and not row.cells[0]:  # phones beside an empty cell
        return _Row(row.place, ["", first])
    word, *others = first.split()
    if others and (not rest or NUMBER.fullmatch(others[0])):
        return _Row(row.place, [word, " ".join(others), *rest])
    return _Row(row.place, [first, *rest])


def _tokens(row: _Row) -> list[str]:
    return " ".join(row.cells[1:]).split()


def _word_and_phones(row: _Row) -> tuple[str, str]:
    tokens = _tokens(row)
    return row.cells[0], " ".join([token for token in tokens if not _is_decimal(token)] or tokens[:1])


def _is_numeric(rows: Sequence[_Row], column: int) -> bool:
    return most(NUMBER.fullmatch(cell) for row in rows if (cell := row.cell(column)))


def _is_probabilities(rows: Sequence[_Row], column: int) -> bool:
    return most(_is_decimal(cell) or cell in ("0", "1") for row in rows if (cell := row.cell(column)))


def _has_other_columns(row: _Row) -> bool:
    """Whether the cells after the word are more than probabilities and phones, which may have a cell each."""
    cells = [cell for cell in row.cells[1:] if cell]
    texts = [cell for cell in cells if not all(map(NUMBER.fullmatch, cell.split()))]
    counts = [cell for cell in cells if cell.isdecimal() and cell not in ("0", "1")]
    is_whole = any(" " in cell or spans_phones(cell) for cell in texts)
    return is_whole and (len(texts) > 1 or (bool(counts) and not any(map(_is_decimal, cells))))


def _entry(row: _Row, weighted: bool) -> Entry:
    word, *cells = row.cells[:1] + [cell for cell in row.cells[1:] if cell]
    tokens = _tokens(row)
    probability = None
    if tokens and (_is_decimal(tokens[0]) or (weighted and tokens[0] in ("0", "1"))):
        probability = tokens.pop(0)
        # The Montreal Forced Aligner follows it with three figures about silence.
        extra, rest = tokens[:_SILENCE_COLUMNS], tokens[_SILENCE_COLUMNS:]
        not_phones = any(map(_is_decimal, extra)) or cells[1:-1] == extra
        if rest and not_phones and all(map(NUMBER.fullmatch, extra)):
            tokens, cells = rest, cells[-1:]
    trailing_number = len(cells) > 1 and " " in cells[-2] and cells[-1].isdigit()
    if _has_other_columns(_Row(row.place, [word, *cells])) or trailing_number or any(map(_is_decimal, tokens)):
        raise InputError(
            row.place,
            f"the entry for {word!r} has more columns than a word, a probability and its phones",
            "Remove the others, or add a header row that names the 'word' and 'phones' columns",
        )
    return Entry(row.place, word, _probability(probability, row.place), " ".join(tokens))


def _is_decimal(token: str) -> bool:
    return bool(NUMBER.fullmatch(token)) and not token.isdigit()


def _probability(text: str | None, place: str) -> float:
    if not text:
        return 1.0
    if NUMBER.fullmatch(text) and 0 <= (probability := float(text.replace(",", "."))) <= 1:
        return probability
    raise InputError(place, f"{text} is not a probability", "Give a number above 0 and at most 1, or leave it out")
