"""N-gram tables as ARPA text."""

from collections.abc import Iterator, Sequence

import numpy as np

from xlkaldi.lm.ngrams import NgramTable, symbol_ids

_ROWS_PER_CHUNK = 50_000


def arpa_chunks(symbols: Sequence[str], tables: Sequence[NgramTable]) -> Iterator[str]:
    """The text in pieces, so that a large model is written in little memory."""
    spellings = np.array(symbols, dtype=object)
    yield "\\data\\\n"
    for order, table in enumerate(tables, 1):
        yield f"ngram {order}={len(table)}\n"
    for order, table in enumerate(tables, 1):
        yield f"\n\\{order}-grams:\n"
        for start in range(0, len(table), _ROWS_PER_CHUNK):
            rows = np.arange(start, min(start + _ROWS_PER_CHUNK, len(table)), dtype=np.int64)
            entries = zip(
                table.log10_probabilities[rows].tolist(),
                map(" ".join, spellings[symbol_ids(tables, order, rows)].tolist()),
                table.log10_backoffs[rows].tolist(),
                strict=True,
            )
            yield "".join(
                f"{probability:.6f}\t{ngram}\t{backoff:.6f}\n" if backoff else f"{probability:.6f}\t{ngram}\n"
                for probability, ngram, backoff in entries
            )
    yield "\n\\end\\\n"
