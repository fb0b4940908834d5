"""The back-off n-gram model, and its perplexity on a text, counted and printed as SRILM does."""

from __future__ import annotations

import gzip
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from xlkaldi.lm.arpa import arpa_chunks, read_arpa
from xlkaldi.lm.ngrams import (
    ABSENT,
    LOG10_NEARLY_ZERO,
    MARKERS,
    SENTENCE_END,
    SENTENCE_START,
    UNKNOWN_WORD,
    Floats,
    NgramTable,
    check_split,
    check_word,
    conditional,
    rescaled,
    select,
    sum_by,
    unpack,
    windows,
)
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.ledger import output_file

# Past this, what is left for the other words is lost in rounding.
_LARGEST_FACTOR = 1e6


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
        """The length of the longest n-grams."""
        return len(self.tables)

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        """The real words: no `<s>`, `</s>` or `<unk>`."""
        return tuple(symbol for symbol in self.symbols if symbol not in MARKERS)

    @cached_property
    def ids(self) -> Mapping[str, int]:
        """Each symbol's place in `symbols`."""
        return {symbol: index for index, symbol in enumerate(self.symbols)}

    @classmethod
    def read(cls, path: str | Path, encoding: str = "utf-8") -> LanguageModel:
        """Read an ARPA file, plain or gzipped. Raises `InputError` at the first line that is wrong."""
        return cls(*read_arpa(Path(path), encoding))

    def to_arpa(self) -> str:
        """The model as ARPA text that Kaldi's `arpa2fst` compiles."""
        return b"".join(arpa_chunks(self.symbols, self.tables)).decode()

    def write(self, path: str | Path) -> None:
        """Save as ARPA in UTF-8, gzipped if the name ends in `.gz`. It replaces only an unedited file of ours."""
        path = Path(path)
        chunks = arpa_chunks(self.symbols, self.tables)
        with output_file(path) as partial, partial.open("wb") as file:
            if path.suffix.lower() == ".gz":
                # With no name or time in the header, the same model gives the same bytes.
                with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as compressed:
                    compressed.writelines(chunks)
            else:
                file.writelines(chunks)

    def restricted_to(self, words: Iterable[str]) -> LanguageModel:
        """Drop every n-gram that has `<unk>` or a word outside `words`. Weights stay until `normalized`."""
        allowed = {*words, SENTENCE_START, SENTENCE_END} - {UNKNOWN_WORD}
        wanted = [np.array([symbol in allowed for symbol in self.symbols])]
        wanted += [np.ones(len(table), bool) for table in self.tables[1:]]
        return LanguageModel([symbol for symbol in self.symbols if symbol in allowed], select(self.tables, wanted))

    def normalized(self) -> LanguageModel:
        """Scale the probabilities after each history to sum to one. Their ratios stay."""
        return LanguageModel(self.symbols, rescaled(self.tables, self.ids[SENTENCE_START]))

    def with_words(self, words: Iterable[str]) -> LanguageModel:
        """A normalised model that also has `words`. A new one is as likely as the median word, which is a rare one."""
        check_split(words)
        new = [word for word in dict.fromkeys(words) if word not in self.ids and word not in MARKERS]
        for word in new:
            check_word(word, "language model")
        old = self.tables[0]
        known = old.log10_probabilities[[self.ids[word] for word in self.vocabulary]]
        known = known[known > LOG10_NEARLY_ZERO]
        rare = np.median(known) if len(known) else old.log10_probabilities[self.ids[SENTENCE_END]]
        unigrams = NgramTable(
            np.arange(len(old) + len(new), dtype=np.int64),
            np.append(old.log10_probabilities, np.full(len(new), rare)),
            np.append(old.log10_backoffs, np.zeros(len(new))),
        )
        return LanguageModel([*self.symbols, *new], [unigrams, *self.tables[1:]]).normalized()

    def boosted(self, factors: Mapping[str, float]) -> LanguageModel:
        """A normalised model in which each word's odds against the unlisted words are `factor` times what they were."""
        gains = np.zeros(len(self.symbols))
        for word, factor in factors.items():
            if word not in self.ids or word == SENTENCE_START:
                raise InputError("language model", f"{word!r} is not one of its words", "Add the word, or respell it")
            if not 1 / _LARGEST_FACTOR <= factor <= _LARGEST_FACTOR:
                fix = f"Give a number from {1 / _LARGEST_FACTOR:g} to {_LARGEST_FACTOR:g}, such as 10"
                raise InputError("language model", f"the factor for {word!r} is {factor}", fix)
            gains[self.ids[word]] = math.log10(factor)
        tables = [
            replace(table, log10_probabilities=table.log10_probabilities + gains[unpack(table.keys)[1]])
            for table in self.tables
        ]
        return LanguageModel(self.symbols, tables).normalized()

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
        return float(self.log10_probabilities([sentence])[0])

    def log10_probabilities(self, sentences: Iterable[Sequence[str]]) -> Floats:
        """`log10_probability` of each sentence, far faster than one by one."""
        ngrams, lengths = windows(sentences, self.ids, self.order)
        return sum_by(np.repeat(np.arange(len(lengths)), lengths), conditional(self.tables, ngrams), len(lengths))

    def ngram_log10_probabilities(self, ngrams: Iterable[Sequence[str]]) -> Floats:
        """The log probability of each n-gram's last symbol after the others. Lengths may differ; no marker is added.

        Unknown words count as in `log10_probability`.
        """
        unknown = self.ids.get(UNKNOWN_WORD, ABSENT)
        rows = []
        for ngram in ngrams:
            check_split(ngram)
            ids = [self.ids.get(word, unknown) for word in ngram[-self.order :]]
            rows.append([ABSENT] * (self.order - len(ids)) + ids)
        return conditional(self.tables, np.array(rows, np.int64).reshape(-1, self.order))


@dataclass(frozen=True)
class Perplexity:
    """SRILM's counts for a text. `logprob` is to base 10, and leaves out `oovs` and `zeroprobs`."""

    sentences: int
    words: int  # with the OOVs, without `</s>`
    oovs: int
    zeroprobs: int
    logprob: float  # to base 10, of the other words and each `</s>`

    @property
    def ppl(self) -> float:
        """The perplexity for each scored word and `</s>`; NaN if there is none."""
        return self._for_each_of(self.words - self.oovs - self.zeroprobs + self.sentences)

    @property
    def ppl1(self) -> float:
        """The same `logprob` spread over the scored words alone."""
        return self._for_each_of(self.words - self.oovs - self.zeroprobs)

    def _for_each_of(self, count: int) -> float:
        try:
            return 10 ** (-self.logprob / count) if count > 0 else math.nan
        except OverflowError:
            return math.inf

    def __str__(self) -> str:
        ppl, ppl1 = ("undefined" if math.isnan(value) else f"{value:.7g}" for value in (self.ppl, self.ppl1))
        return (
            f"{self.sentences} sentences, {self.words} words, {self.oovs} OOVs\n"
            f"{self.zeroprobs} zeroprobs, logprob= {self.logprob:.7g} ppl= {ppl} ppl1= {ppl1}"
        )


def perplexity(model: LanguageModel, sentences: Iterable[Sequence[str]], *, score_unknown: bool = False) -> Perplexity:
    """Words outside the vocabulary and words of probability zero are counted, not scored.

    With `score_unknown`, the former are scored as `<unk>`, and none is an OOV.
    """
    if score_unknown and UNKNOWN_WORD not in model.ids:
        raise InputError("language model", f"it has no {UNKNOWN_WORD}", "Leave unknown words unscored")
    ngrams, lengths = windows(sentences, model.ids, model.order)
    if not score_unknown:
        ngrams = ngrams[ngrams[:, -1] != model.ids.get(UNKNOWN_WORD, ABSENT)]
    scores, tokens = conditional(model.tables, ngrams), int(lengths.sum())
    possible = scores[scores > LOG10_NEARLY_ZERO]
    return Perplexity(
        len(lengths), tokens - len(lengths), tokens - len(scores), len(scores) - len(possible), float(possible.sum())
    )
