"""An n-gram model of one stream of tokens for each language, leaning on that of all languages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi import lm
from xlkaldi.acoustic.gmm.statistics import sum_by
from xlkaldi.lid.system import Arrays
from xlkaldi.lm.ngrams import NgramTable, conditional
from xlkaldi.lm.windows import windows

_COLUMNS = ("keys", "log10_probabilities", "log10_backoffs")


@dataclass(frozen=True, eq=False)
class LanguageNgrams:
    """`models` have the same symbols, and the background comes first. `shares` are the languages' own weights."""

    models: Sequence[lm.LanguageModel]
    shares: np.ndarray

    @classmethod
    def train(
        cls, strings: Sequence[np.ndarray], languages: np.ndarray, order: int, prior_tokens: float
    ) -> "LanguageNgrams":
        """The background counts as `prior_tokens` tokens of each language. For unigrams that is MAP."""
        sentences = _sentences(strings)
        background = lm.train(sentences, order, smoothing="witten-bell")
        members = (np.flatnonzero(languages == language) for language in range(languages.max() + 1))
        own = [
            lm.train([sentences[n] for n in each], order, background.vocabulary, smoothing="witten-bell")
            for each in members
        ]
        tokens = np.bincount(languages, [len(string) for string in strings])
        return cls([background, *own], tokens / (tokens + prior_tokens))

    def scores(self, strings: Sequence[np.ndarray]) -> np.ndarray:
        """(strings, languages): the mean log ratio to the background, over the tokens that training had.

        Every order counts alike, since minutes of speech leave the highest one too noisy to stand alone.
        """
        background = self.models[0]
        ngrams, lengths = windows(_sentences(strings), background.ids, background.order)
        # Where a clip ends says nothing of its language.
        known = ~np.isin(ngrams[:, -1], [background.ids[lm.SENTENCE_END], background.ids[lm.UNKNOWN_WORD]])
        ngrams, owners = ngrams[known], np.repeat(np.arange(len(strings)), lengths)[known]
        codes = np.ravel_multi_index(tuple(ngrams.T + 1), [len(background.symbols) + 1] * background.order)
        _, first, rows = np.unique(codes, return_index=True, return_inverse=True)
        orders = range(1, background.order + 1)
        ratios = np.array([self._log_ratios(ngrams[first, -order:]) for order in orders], np.float32).mean(0)
        counts = np.bincount(owners, minlength=len(strings))
        return sum_by(owners, ratios[rows], len(strings)) / np.maximum(counts, 1)[:, None]

    def _log_ratios(self, ngrams: np.ndarray) -> np.ndarray:
        logs = np.column_stack([conditional(model.tables, ngrams) for model in self.models])
        return np.log(self.shares * 10 ** (logs[:, 1:] - logs[:, :1]) + 1 - self.shares)

    def arrays(self) -> Arrays:
        tables = [table for model in self.models for table in model.tables]
        return {
            "symbols": np.array(self.models[0].symbols),
            "shares": self.shares,
            "ends": np.cumsum([len(table) for table in tables]),
            **{name: np.concatenate([getattr(table, name) for table in tables]) for name in _COLUMNS},
        }

    @classmethod
    def restore(cls, arrays: Arrays) -> "LanguageNgrams":
        columns = (np.split(arrays[name], arrays["ends"][:-1]) for name in _COLUMNS)
        tables, symbols = [NgramTable(*each) for each in zip(*columns, strict=True)], arrays["symbols"].tolist()
        order = len(tables) // (len(arrays["shares"]) + 1)
        models = [lm.LanguageModel(symbols, tables[first : first + order]) for first in range(0, len(tables), order)]
        return cls(models, arrays["shares"])


def _sentences(strings: Sequence[np.ndarray]) -> list[list[str]]:
    return [list(map(str, string.tolist())) for string in strings]
