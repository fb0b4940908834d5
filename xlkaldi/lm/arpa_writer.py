"""N-gram tables as ARPA text.

Formatting line by line would take most of the time of training. So text is put together by numpy, from cells of eight
bytes whose padding, NUL, is taken out at the end.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from xlkaldi.lm.ngrams import LOG10_ZERO, Floats, Integers, NgramTable, symbol_ids

Cells = NDArray[np.uint64]

_ROWS_PER_CHUNK = 8192
_CELL_BYTES = 8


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
