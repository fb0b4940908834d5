"""The back-off n-gram model."""

from __future__ import annotations

import gzip
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from xlkaldi.lm.arpa_reader import read_arpa
from xlkaldi.lm.arpa_writer import arpa_chunks
from xlkaldi.lm.ngrams import ABSENT, NgramTable, pack, unpack
from xlkaldi.lm.symbols import MARKERS, SENTENCE_END, SENTENCE_START, UNKNOWN_WORD, check_word
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import atomic_file


class LanguageModel:
    """A back-off n-gram model. Get one from `LanguageModel.read` or `xlkaldi.lm.train`; no method changes it.

    `symbols` lists the words and markers by id, and `tables[n - 1]` holds the n-grams.
    """

    def __init__(self, symbols: Sequence[str], tables: Sequence[NgramTable]) -> None:
        self.symbols = tuple(symbols)
        self.tables = tuple(tables)

    def __repr__(self) -> str:
        return f"<LanguageModel: order {self.order}, {len(self.vocabulary)} words>"

    @property
    def order(self) -> int:
        return len(self.tables)

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        """The real words: no `<s>`, `</s>` or `<unk>`."""
        return tuple(symbol for symbol in self.symbols if symbol not in MARKERS)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {symbol: index for index, symbol in enumerate(self.symbols)}

    @classmethod
    def read(cls, path: str | Path, encoding: str = "utf-8") -> LanguageModel:
        """Read an ARPA file, plain or gzipped. Raises `InputError` at the first line that is wrong."""
        return cls(*read_arpa(Path(path), encoding))

    def to_arpa(self) -> str:
        """The model as ARPA text that Kaldi's `arpa2fst` compiles."""
        return "".join(arpa_chunks(self.symbols, self.tables))

    def write(self, path: str | Path) -> None:
        """Save as ARPA in UTF-8, gzipped if the name ends in `.gz`."""
        path = Path(path)
        chunks = (chunk.encode() for chunk in arpa_chunks(self.symbols, self.tables))
        with atomic_file(path) as partial, partial.open("wb") as file:
            if path.suffix == ".gz":
                # With no name or time in the header, the same model gives the same bytes.
                with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as compressed:
                    compressed.writelines(chunks)
            else:
                file.writelines(chunks)

    def restricted_to(self, words: Iterable[str]) -> LanguageModel:
        """Drop every n-gram that has `<unk>` or a word outside `words`. The rest keep their weights."""
        allowed = {*words, SENTENCE_START, SENTENCE_END} - {UNKNOWN_WORD}
        kept_symbols = np.array([symbol in allowed for symbol in self.symbols])
        new_ids = np.cumsum(kept_symbols) - 1
        kept = np.array([True])  # the empty history
        tables = []
        for table in self.tables:
            histories, symbols = unpack(table.keys)
            new_histories = np.cumsum(kept) - 1
            kept = kept[histories] & kept_symbols[symbols]
            keys = pack(new_histories[histories[kept]], new_ids[symbols[kept]])
            tables.append(NgramTable(keys, table.log10_probabilities[kept], table.log10_backoffs[kept]))
        return LanguageModel([symbol for symbol in self.symbols if symbol in allowed], tables)

    def respelled(self, mapping: Mapping[str, str]) -> LanguageModel:
        """Rename the words that `mapping` lists. Raises `InputError` if two would end up with one spelling."""
        old_spellings: dict[str, str] = {}
        for old in self.symbols:
            new = old if old in MARKERS else mapping.get(old, old)
            check_word(new, "language model")
            if new != old and new in MARKERS:
                raise InputError("language model", f"{old!r} would become the marker {new}", "Choose another spelling")
            if new in old_spellings:
                raise InputError(
                    "language model",
                    f"{old_spellings[new]!r} and {old!r} would both be spelt {new!r}",
                    "Train the model on text that is spelt like the lexicon",
                )
            old_spellings[new] = old
        return LanguageModel(list(old_spellings), self.tables)

    def log10_probability(self, sentence: Sequence[str]) -> float:
        """The log probability of these words and `</s>`, after `<s>`.

        A word outside the vocabulary counts as `<unk>`; in a model without `<unk>` the result is `-inf`.
        """
        if isinstance(sentence, str):
            raise TypeError("a sentence is a sequence of words, not a string: split it first")
        unknown = self._ids.get(UNKNOWN_WORD, ABSENT)
        ids = np.array([self._ids.get(word, unknown) for word in (SENTENCE_START, *sentence, SENTENCE_END)], np.int64)
        if (ids == ABSENT).any():
            return -np.inf
        words = ids[1:]
        scores = self.tables[0].log10_probabilities[words]
        histories = ids[:-1]
        for lower, table in zip(self.tables, self.tables[1:], strict=False):
            known = histories != ABSENT
            scores[known] += lower.log10_backoffs[histories[known]]
            rows = table.find(histories, words)
            listed = rows != ABSENT
            scores[listed] = table.log10_probabilities[rows[listed]]
            histories = np.concatenate([[ABSENT], rows[:-1]])
        return float(scores.sum())
