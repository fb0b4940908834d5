"""Reading and writing ARPA files. The reader is strict enough that Kaldi can compile whatever passes.

Like `arpa2fst`, it accepts a file from which n-grams were taken out: counts may be too high, and histories missing.

Formatting line by line would take most of the time of training. So the writer has numpy put the text together, from
cells of eight bytes whose padding, NUL, is taken out at the end.
"""

import gzip
import math
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from xlkaldi.lm.ngrams import (
    ABSENT,
    HIGHEST_ORDER,
    LOG10_ZERO,
    MARKERS,
    SENTENCE_END,
    SENTENCE_START,
    Floats,
    Integers,
    NgramTable,
    check_word,
    find_rows,
    pack,
    symbol_ids,
)
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.progress import log
from xlkaldi.text import clean, read_lines

_COUNT = re.compile(r"ngram\s+(\d{1,4})\s*=\s*(\d{1,18})")
# Writers' rounding can put a probability of one just over it.
_LARGEST_LOG10_PROBABILITY = 1e-3
_LARGEST_LOG10_BACKOFF = 100.0
_REBUILD = "Correct the line, or build the language model again"
_NOT_ARPA = (
    "this is not an ARPA file: it has no \\data\\ line",
    "Give a language model as ARPA text, plain or gzipped; for a binary one or an FST, the file that it was made from",
)
_OPENING_BYTES = 1 << 20

Cells = NDArray[np.uint64]

_ROWS_PER_CHUNK = 8192
_CELL_BYTES = 8


def read_arpa(path: Path, encoding: str) -> tuple[list[str], list[NgramTable]]:
    """The symbols and the tables of the model in `path`."""
    try:
        lines = read_lines(path, encoding)
    except InputError:
        if _is_of_another_kind(path):
            raise InputError(path, *_NOT_ARPA) from None
        raise
    return _Parser(path, lines).parse()


def _is_of_another_kind(path: Path) -> bool:
    """Whether no encoding would help. Wide ones spell `\\data\\` as ASCII does, but for their NULs."""
    with suppress(OSError, EOFError, zlib.error):
        if path.is_file():
            with path.open("rb") as file:
                unpacked = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
                return b"\\data\\" not in unpacked.read(_OPENING_BYTES).replace(b"\0", b"")
    return False


class _Parser:
    """Walks the lines once. `line` is the one in hand, cleaned, and `number` is its line number."""

    def __init__(self, path: Path, lines: list[str]) -> None:
        self.path = path
        self.lines = lines
        self.number = 0
        self.line = ""
        self.ids: dict[str, int] = {}
        self.symbols: list[str] = []
        self.tables: list[NgramTable] = []
        self.shortfalls: list[str] = []
        self.orphans: list[int] = []  # line numbers

    def parse(self) -> tuple[list[str], list[NgramTable]]:
        counts = self._read_header()
        for order, count in enumerate(counts, 1):
            self._expect(f"\\{order}-grams:")
            self.tables.append(self._read_section(order, count, is_highest=order == len(counts)))
        self._expect("\\end\\")
        for number, line in enumerate(self.lines[self.number :], self.number + 1):
            if clean(line).strip():
                raise self._error("there is text after \\end\\", "Keep one model in a file", number)
        if self.shortfalls:
            log.warning(
                "%s: has %s that its header counts. It is read as it is.", self.path, " and ".join(self.shortfalls)
            )
        if self.orphans:
            notice = "%s:%d: this n-gram is left out, as its history or a word of it is not listed (%d such in all)"
            log.warning(notice, self.path, min(self.orphans), len(self.orphans))
        return self.symbols, self.tables

    def _error(self, problem: str, fix: str = _REBUILD, number: int | None = None) -> InputError:
        return InputError(f"{self.path}:{number or self.number}", problem, fix)

    def _advance(self) -> None:
        self.line = ""
        while not self.line:
            if self.number == len(self.lines):
                raise self._error("the file stops before \\end\\", "It may be cut short: copy or build it again")
            line = self.lines[self.number]
            self.line = (line if line.isascii() else clean(line)).strip()
            self.number += 1

    def _expect(self, heading: str) -> None:
        if self.line != heading:
            raise self._error(f"expected {heading} but found '{self.line[:60]}'")

    def _read_header(self) -> list[int]:
        # The format allows any remarks before \data\.
        starts = (number for number, line in enumerate(self.lines, 1) if clean(line).strip() == "\\data\\")
        self.number = next(starts, 0)
        if not self.number:
            raise self._error(*_NOT_ARPA, 1)
        counts: list[int] = []
        self._advance()
        while not (counts and self.line.startswith("\\")):
            match = _COUNT.fullmatch(self.line)
            if not match or int(match[1]) != len(counts) + 1:
                raise self._error(f"expected 'ngram {len(counts) + 1}=COUNT' but found '{self.line[:60]}'")
            if len(counts) == HIGHEST_ORDER:
                raise self._error(f"the order is over the limit of {HIGHEST_ORDER}", "Build a model of a lower order")
            counts.append(int(match[2]))
            self._advance()
        return counts

    def _read_section(self, order: int, count: int, is_highest: bool) -> NgramTable:
        heading = self.number
        ids, numbers, probabilities, backoffs = array("q"), array("q"), array("d"), array("d")
        for probability, words, backoff in self._entries(order, is_highest):
            ids.extend([self._add_symbol(words[0])] if order == 1 else map(self._symbol_id, words))
            numbers.append(self.number)
            probabilities.append(probability)
            backoffs.append(backoff)
        if len(numbers) < count:
            self.shortfalls.append(f"{len(numbers)} of the {count} {order}-grams")
        elif len(numbers) > count:
            problem = f"the header says 'ngram {order}={count}' but this section has {len(numbers)}"
            raise self._error(problem, "Correct the header, or build the language model again", heading)
        if order == 1:
            self._settle_markers(heading)
        ngrams = np.array(ids, np.int64).reshape(-1, order)
        return self._table(ngrams, np.array(numbers, np.int64), np.array(probabilities), np.array(backoffs))

    def _entries(self, order: int, is_highest: bool) -> Iterator[tuple[float, list[str], float]]:
        self._advance()
        while not self.line.startswith("\\"):
            fields = self.line.split()
            has_backoff = len(fields) == order + 2
            if not has_backoff and len(fields) != order + 1:
                raise self._error(f"expected a log probability, a {order}-gram and at most a back-off weight")
            probability = self._weight(fields[0], "log probability", _LARGEST_LOG10_PROBABILITY)
            backoff = self._weight(fields[-1], "back-off weight", _LARGEST_LOG10_BACKOFF) if has_backoff else 0.0
            if backoff and is_highest:
                raise self._error("an n-gram of the highest order has a back-off weight")
            yield min(probability, 0.0), fields[1 : order + 1], backoff
            self._advance()

    def _weight(self, field: str, name: str, largest: float) -> float:
        try:
            value = float(field)
        except ValueError:
            value = math.nan
        if not value <= largest:  # true of NaN too
            raise self._error(f"{field[:60]!r} is not a {name}")
        return max(value, LOG10_ZERO)

    def _add_symbol(self, word: str) -> int:
        check_word(word, f"{self.path}:{self.number}")
        return self.ids.setdefault(word, len(self.ids))

    def _symbol_id(self, word: str) -> int:
        return self.ids.get(word, ABSENT)

    def _settle_markers(self, heading: int) -> None:
        # Models in capitals often have their markers in capitals too.
        capitals = {marker.upper(): marker for marker in MARKERS if marker not in self.ids}
        self.symbols = [capitals.get(word, word) for word in self.ids]
        for marker in (SENTENCE_START, SENTENCE_END):
            if marker not in self.symbols:
                fix = f"Build the language model with {SENTENCE_START} and {SENTENCE_END} around each sentence"
                raise self._error(f"the 1-grams lack {marker}", fix, heading)

    def _table(self, ngrams: Integers, numbers: Integers, probabilities: Floats, backoffs: Floats) -> NgramTable:
        # Some writers list n-grams such as "<s> <s>" and "</s> <s>", which no sentence can reach.
        start, end = self.symbols.index(SENTENCE_START), self.symbols.index(SENTENCE_END)
        rows = np.flatnonzero((ngrams[:, 1:] != start).all(axis=1) & (ngrams[:, :-1] != end).all(axis=1))
        histories = find_rows(self.tables, ngrams[rows, :-1])
        keys = pack(histories, ngrams[rows, -1])
        self.orphans += numbers[rows[keys < 0]].tolist()
        keys, rows = keys[keys >= 0], rows[keys >= 0]
        ranking = np.argsort(keys, kind="stable")
        keys, rows = keys[ranking], rows[ranking]
        repeats = np.flatnonzero(keys[1:] == keys[:-1])
        if len(repeats):
            first, second = numbers[rows[repeats[0] : repeats[0] + 2]]
            fix = "Remove one; if they differ only in Unicode form, normalise the text to NFC and build the model again"
            raise self._error(f"this n-gram is also on line {first}", fix, second)
        return NgramTable(keys, probabilities[rows], backoffs[rows])


def _cells(pieces: Iterable[bytes]) -> Cells:
    return np.frombuffer(b"".join(piece + b"\0" * (-len(piece) % _CELL_BYTES) for piece in pieces), np.uint64)


# The pieces of a number have their own bytes in a cell, so that `|` joins them.
_WHOLE_PARTS = _cells(b"\0%s%d." % (sign, whole) for whole in range(100) for sign in (b"", b"-"))
_FIRST_DECIMALS = _cells(b"%03d" % digits for digits in range(1000))
_LAST_DECIMALS = _cells(b"\0\0\0%03d" % digits for digits in range(1000))
_TAB_FIRST, _NEWLINE_LAST = _cells([b"\t", b"\0" * 7 + b"\n"])


def arpa_chunks(symbols: Sequence[str], tables: Sequence[NgramTable]) -> Iterator[bytes]:
    """The text in UTF-8 and in pieces, so that a large model is written in little memory."""
    spellings = _Spellings(symbols)
    yield b"\\data\\\n"
    for order, table in enumerate(tables, 1):
        yield b"ngram %d=%d\n" % (order, len(table))
    for order, table in enumerate(tables, 1):
        yield b"\n\\%d-grams:\n" % order
        for start in range(0, len(table), _ROWS_PER_CHUNK):
            rows = np.arange(start, min(start + _ROWS_PER_CHUNK, len(table)), dtype=np.int64)
            ngrams = symbol_ids(tables, order, rows)
            yield _lines(spellings, table.log10_probabilities[rows], ngrams, table.log10_backoffs[rows])
    yield b"\n\\end\\\n"


class _Spellings:
    """Each symbol after a space, then each after a tab, as runs of cells."""

    def __init__(self, symbols: Sequence[str]) -> None:
        pieces = [f"{gap}{symbol}".encode() for gap in " \t" for symbol in symbols]
        self.cells = _cells(pieces)
        self.widths = -(-np.fromiter(map(len, pieces), np.int64) // _CELL_BYTES)
        self.starts = np.cumsum(self.widths) - self.widths
        self.first_after_tab = len(symbols)


def _lines(spellings: _Spellings, probabilities: Floats, ngrams: Integers, backoffs: Floats) -> bytes:
    ngrams[:, 0] += spellings.first_after_tab
    widths = spellings.widths[ngrams.T]
    weighted = np.flatnonzero(backoffs)
    line_widths = widths.sum(axis=0) + 3
    line_widths[weighted] += 1
    ends = np.cumsum(line_widths)
    cells = np.zeros(ends[-1], np.uint64)

    places = ends - line_widths
    cells[places], cells[places + 1] = _number(probabilities)
    places += 2
    for symbols, width in zip(ngrams.T, widths, strict=True):
        targets, sources, left = places, spellings.starts[symbols], width
        while len(targets):
            cells[targets] = spellings.cells[sources]
            longer = np.flatnonzero(left > 1)
            targets, sources, left = targets[longer] + 1, sources[longer] + 1, left[longer] - 1
        places += width
    whole, decimals = _number(backoffs[weighted])
    cells[places[weighted]], cells[places[weighted] + 1] = whole | _TAB_FIRST, decimals
    cells[ends - 1] |= _NEWLINE_LAST
    return cells.tobytes().translate(None, b"\0")


def _number(values: Floats) -> tuple[Cells, Cells]:
    """Two cells for each value, with six decimals. The first and the last byte are free."""
    millionths = np.rint(np.minimum(np.abs(values), -LOG10_ZERO) * 1e6).astype(np.int64)
    thousandths = millionths // 1000
    whole = thousandths // 1000
    decimals = _FIRST_DECIMALS[thousandths - 1000 * whole] | _LAST_DECIMALS[millionths - 1000 * thousandths]
    return _WHOLE_PARTS[2 * whole + (values < 0)], decimals
