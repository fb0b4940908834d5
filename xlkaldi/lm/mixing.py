"""Combining corpora: linear interpolation of models, its weights, and the choice of a vocabulary."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from xlkaldi.lm.model import LanguageModel
from xlkaldi.lm.ngrams import (
    ABSENT,
    LOG10_NEARLY_ZERO,
    MARKERS,
    SENTENCE_END,
    UNKNOWN_WORD,
    Floats,
    Integers,
    all_symbol_ids,
    check_word,
    closed_tables,
    conditional,
    log10,
    windows,
    with_backoffs,
    words_of,
)
from xlkaldi.runtime.errors import InputError

_PLACE = "language model"

_MOST_ROUNDS = 2000
_SETTLED = 1e-7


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


def likeliest_weights(probabilities: Floats) -> Floats:
    """Mixture weights by EM. `probabilities` is (events, components), and no row may be all zero."""
    weights = np.full(probabilities.shape[1], 1 / probabilities.shape[1])
    for _ in range(_MOST_ROUNDS):
        previous, weights = weights, weights * ((1 / (probabilities @ weights)) @ probabilities) / len(probabilities)
        if np.abs(weights - previous).max() < _SETTLED:
            break
    return weights


@dataclass(frozen=True, eq=False)
class SelectedVocabulary:
    """The chosen `words`, likeliest first, and a weight for each corpus."""

    words: tuple[str, ...] = field(repr=False)  # the likeliest first
    weights: tuple[float, ...]  # one for each corpus
    oov_curve: Floats = field(repr=False)  # at [n], the share of dev that the first n words miss, up to all the words

    @property
    def oov_rate(self) -> float:
        """The share of the dev text that `words` miss."""
        return float(self.oov_curve[len(self.words)])


def select_vocabulary(
    corpora: Iterable[Iterable[Sequence[str]]], dev: Iterable[Sequence[str]], size: int | None = None
) -> SelectedVocabulary:
    """The `size` likeliest words (by default, all) in the mixture of the corpora's frequencies that fits `dev` best.

    This is Venkataraman and Wang's method. `dev` only sets the weights: a word that no corpus has is never chosen.
    """
    if size is not None and size < 1:
        raise InputError("vocabulary", f"the size is {size}", "Choose a size of 1 or more")
    counters, dev_counter = [_counted(corpus) for corpus in corpora], _counted(dev)
    words = sorted(set().union(*counters) - set(MARKERS))
    for word in words:
        check_word(word, "vocabulary")
    dev_counts = np.array([dev_counter[word] for word in words], np.int64)
    if not dev_counts.any():
        raise InputError("vocabulary", "the dev text has no word of any corpus", "Give texts in one language")
    counts = np.array([[counter[word] for word in words] for counter in counters]).T
    frequencies = counts / [max(counter.total(), 1) for counter in counters]
    weights = likeliest_weights(np.repeat(frequencies, dev_counts, axis=0))
    ranking = np.lexsort((-counts.sum(axis=1), -(frequencies * weights).sum(axis=1)))
    curve = 1 - np.cumsum(np.append(0, dev_counts[ranking])) / dev_counter.total()
    return SelectedVocabulary(tuple(words[index] for index in ranking[:size]), tuple(weights.tolist()), curve)


def _counted(sentences: Iterable[Sequence[str]]) -> Counter[str]:
    return Counter(word for sentence in sentences for word in words_of(sentence))
