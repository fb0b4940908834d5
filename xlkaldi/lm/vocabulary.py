"""Choosing words from several corpora: Venkataraman and Wang's maximum-likelihood method."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from xlkaldi.lm.ngrams import Floats
from xlkaldi.lm.symbols import MARKERS, check_word, words_of
from xlkaldi.lm.weights import likeliest_weights
from xlkaldi.runtime.errors import InputError

_PLACE = "vocabulary"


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

    `dev` only sets the weights: a word that no corpus has is never chosen.
    """
    if size is not None and size < 1:
        raise InputError(_PLACE, f"the size is {size}", "Choose a size of 1 or more")
    counters, dev_counter = [_counted(corpus) for corpus in corpora], _counted(dev)
    words = sorted(set().union(*counters) - set(MARKERS))
    for word in words:
        check_word(word, _PLACE)
    dev_counts = np.array([dev_counter[word] for word in words], np.int64)
    if not dev_counts.any():
        raise InputError(_PLACE, "the dev text has no word of any corpus", "Give texts in one language")
    counts = np.array([[counter[word] for word in words] for counter in counters]).T
    frequencies = counts / [max(counter.total(), 1) for counter in counters]
    weights = likeliest_weights(np.repeat(frequencies, dev_counts, axis=0))
    ranking = np.lexsort((-counts.sum(axis=1), -(frequencies * weights).sum(axis=1)))
    curve = 1 - np.cumsum(np.append(0, dev_counts[ranking])) / dev_counter.total()
    return SelectedVocabulary(tuple(words[index] for index in ranking[:size]), tuple(weights.tolist()), curve)


def _counted(sentences: Iterable[Sequence[str]]) -> Counter[str]:
    return Counter(word for sentence in sentences for word in words_of(sentence))
