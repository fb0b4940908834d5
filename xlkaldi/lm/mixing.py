"""Linear interpolation of models, as one back-off model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from xlkaldi.lm.model import LanguageModel
from xlkaldi.lm.ngrams import (
    ABSENT,
    LOG10_NEARLY_ZERO,
    Floats,
    Integers,
    all_symbol_ids,
    closed_tables,
    conditional,
    log10,
)
from xlkaldi.lm.normalizing import with_backoffs
from xlkaldi.lm.symbols import MARKERS, SENTENCE_END, UNKNOWN_WORD
from xlkaldi.lm.weights import likeliest_weights
from xlkaldi.lm.windows import windows
from xlkaldi.runtime.errors import InputError

_PLACE = "language model"


def mix(
    models: Sequence[LanguageModel],
    *,
    weights: Sequence[float] | None = None,
    tune_on: Iterable[Sequence[str]] | None = None,
) -> LanguageModel:
    """One normalised model with all the words and n-grams of `models`.

    Give `weights`, which are scaled to sum to one, or sentences to `tune_on` that no model was trained on. With
    neither, the weights are equal. Each listed n-gram has the weighted sum of the models' probabilities, and the others
    back off. A model shares its probability for `<unk>` with the words that it lacks, in proportion to their mean
    unigram probability; if it has no `<unk>`, it gives them nothing.
    """
    if weights is not None and tune_on is not None:
        raise InputError(_PLACE, "there are both weights and text to tune them on", "Give one or the other")
    given = checked_weights([1] * len(models) if weights is None else weights, len(models))
    components = _Components(models)
    return components.merged(given if tune_on is None else components.tuned_weights(tune_on))


def mixture_weights(models: Sequence[LanguageModel], sentences: Iterable[Sequence[str]]) -> tuple[float, ...]:
    """The weights under which the interpolated models make `sentences` likeliest. Words that none has don't count."""
    return tuple(_Components(models).tuned_weights(sentences).tolist())


def checked_weights(weights: Sequence[float], count: int) -> Floats:
    """`weights` scaled to sum to one."""
    values = np.array(weights, np.float64)
    if values.shape != (count,) or (count and not ((values >= 0).all() and 0 < values.sum() < np.inf)):
        problem = f"the weights of {count} models are {values.tolist()}"
        raise InputError(_PLACE, problem, "Give one for each model, none negative and not all zero")
    return values / values.sum()


class _Components:
    """Models as distributions over all their symbols together."""

    def __init__(self, models: Sequence[LanguageModel]) -> None:
        if not models:
            raise InputError(_PLACE, "there are no models to mix", "Give at least one")
        self.models = [model.normalized() for model in models]
        self.order = max(model.order for model in models)
        symbols = {symbol for model in models for symbol in model.symbols}
        self.symbols = [*(marker for marker in MARKERS if marker in symbols), *sorted(symbols - set(MARKERS))]
        self.ids = {symbol: index for index, symbol in enumerate(self.symbols)}
        self.shared_ids = [np.array([self.ids[symbol] for symbol in model.symbols]) for model in models]
        self.unigram_sums = np.zeros(len(self.symbols))
        for model, shared_ids in zip(self.models, self.shared_ids, strict=True):
            self.unigram_sums[shared_ids] += 10 ** model.tables[0].log10_probabilities

    def probabilities(self, index: int, ngrams: Integers) -> Floats:
        """One model's probabilities for `ngrams`, which are in shared ids."""
        model = self.models[index]
        unknown = model.ids.get(UNKNOWN_WORD, ABSENT)
        own_ids = np.full(len(self.symbols), unknown, np.int64)
        own_ids[self.shared_ids[index]] = np.arange(len(model.symbols))
        shares, sharing = np.ones(len(self.symbols)), own_ids == unknown
        shares[sharing] = self.unigram_sums[sharing] / self.unigram_sums[sharing].sum()
        own_ngrams = np.where(ngrams == ABSENT, ABSENT, own_ids[ngrams])
        return 10 ** conditional(model.tables, own_ngrams) * shares[ngrams[:, -1]]

    def tuned_weights(self, sentences: Iterable[Sequence[str]]) -> Floats:
        ngrams, _ = windows(sentences, self.ids, self.order)
        ngrams = ngrams[~np.isin(ngrams[:, -1], [ABSENT, self.ids.get(UNKNOWN_WORD, ABSENT)])]
        probabilities = np.column_stack([self.probabilities(index, ngrams) for index in range(len(self.models))])
        possible = probabilities.max(axis=1) > 10**LOG10_NEARLY_ZERO
        if (ngrams[possible, -1] == self.ids[SENTENCE_END]).all():
            raise InputError(_PLACE, "the text to tune on has none of the models' words", "Give text in their language")
        return likeliest_weights(probabilities[possible])

    def merged(self, weights: Floats) -> LanguageModel:
        tables = closed_tables(len(self.symbols), [self._listed(order) for order in range(2, self.order + 1)])
        for order, table in enumerate(tables, 1):
            ngrams, total = all_symbol_ids(tables, order), np.zeros(len(table))
            for index, weight in enumerate(weights):
                total += weight * self.probabilities(index, ngrams)
            tables[order - 1] = replace(table, log10_probabilities=log10(total))
        return LanguageModel(self.symbols, with_backoffs(tables))

    def _listed(self, order: int) -> Integers:
        pairs = zip(self.models, self.shared_ids, strict=True)
        return np.concatenate(
            [ids[all_symbol_ids(model.tables, order)] for model, ids in pairs if model.order >= order]
        )
