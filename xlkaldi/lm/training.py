"""From sentences to a smoothed model."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from xlkaldi.lm.counting import START_ID, NgramCounts, count_ngrams, encode
from xlkaldi.lm.good_turing import good_turing
from xlkaldi.lm.kneser_ney import kneser_ney
from xlkaldi.lm.model import LanguageModel
from xlkaldi.lm.ngrams import HIGHEST_ORDER, LOG10_ZERO, Flags, Floats, NgramTable, log10, select, sum_by, unpack
from xlkaldi.lm.normalizing import with_backoffs
from xlkaldi.runtime.errors import InputError

_PLACE = "language model"


def train(
    sentences: Iterable[Sequence[str]],
    order: int = 3,
    vocabulary: Collection[str] | None = None,
    *,
    smoothing: str = "kneser-ney",
    cutoffs: Sequence[int] = (1,),
    open_vocabulary: bool = True,
) -> LanguageModel:
    """A normalised back-off model, valid even from one sentence.

    `smoothing` is `kneser-ney` (modified) or `witten-bell`, both interpolated, or `good-turing` with Katz's back-off.
    `cutoffs` has the least count that keeps an n-gram, for each order from 1; the last holds for higher orders too.

    Words outside `vocabulary`, or under the first cut-off, count as `<unk>`, and a word of `vocabulary` that the text
    lacks still has a probability. Without `open_vocabulary` there is no `<unk>`, and the rest share its probability.
    """
    _check(order, smoothing, cutoffs, vocabulary)
    symbols, tokens = encode(sentences, vocabulary, cutoffs[0])
    counts = count_ngrams(tokens, len(symbols), order)
    del tokens
    kept = [np.ones(len(symbols), bool)]
    kept += [counts[index].occurrences >= cutoffs[min(index, len(cutoffs) - 1)] for index in range(1, order)]
    discount, combine = _SMOOTHINGS[smoothing]
    model = LanguageModel(symbols, combine(counts, discount(counts), kept))
    return model if open_vocabulary else model.restricted_to(symbols).normalized()


def _check(order: int, smoothing: str, cutoffs: Sequence[int], vocabulary: Collection[str] | None) -> None:
    if not 1 <= order <= HIGHEST_ORDER:
        raise InputError(_PLACE, f"the order is {order}", f"Choose an order from 1 to {HIGHEST_ORDER}")
    if smoothing not in _SMOOTHINGS:
        raise InputError(_PLACE, f"there is no smoothing {smoothing!r}", f"Choose from {', '.join(_SMOOTHINGS)}")
    if not len(cutoffs) or any(lower > higher for lower, higher in pairwise([1, *cutoffs])):
        fix = "Give the least count for each order, from 1 up and never falling, such as 1,1,2"
        raise InputError(_PLACE, f"the cut-offs are {list(cutoffs)}", fix)
    if cutoffs[0] > 1 and vocabulary is not None:
        raise InputError(_PLACE, "both the vocabulary and the first cut-off choose the words", "Make that cut-off 1")


def _witten_bell(counts: Sequence[NgramCounts]) -> Iterator[Floats]:
    """Each new word after a history counts as one more event, which the lower order explains."""
    for ngrams in counts:
        yield ngrams.occurrences / ngrams.history_sums(ngrams.occurrences + (ngrams.occurrences > 0))


def _interpolated(counts: Sequence[NgramCounts], shares: Iterable[Floats], kept: Sequence[Flags]) -> list[NgramTable]:
    """What discounts and cut-offs take from a history goes to all words, by the lower order."""
    probabilities = np.array([1 / (len(counts[0].keys) - 1)])  # order 0 is uniform over everything but <s>
    tables: list[NgramTable] = []
    for ngrams, share, flags in zip(counts, shares, kept, strict=True):
        histories, _ = unpack(ngrams.keys)
        share *= flags
        backoffs = 1 - sum_by(histories, share, len(probabilities))
        probabilities = share + backoffs[histories] * probabilities[ngrams.suffixes]
        if tables:
            tables[-1] = replace(tables[-1], log10_backoffs=log10(backoffs))
        tables.append(NgramTable(ngrams.keys, log10(probabilities), np.zeros(len(probabilities))))
    tables[0].log10_probabilities[START_ID] = LOG10_ZERO
    return tables if all(flags.all() for flags in kept) else select(tables, kept)


def _backed_off(counts: Sequence[NgramCounts], shares: Iterable[Floats], kept: Sequence[Flags]) -> list[NgramTable]:
    """What discounts and cut-offs take from a history goes only to the words that it does not list."""
    unigrams, *longer = shares
    unseen = unigrams == 0
    unseen[START_ID] = False
    unigrams[unseen] = (1 - unigrams.sum()) / max(unseen.sum(), 1)
    columns = zip(counts, [unigrams / unigrams.sum(), *longer], strict=True)
    tables = [NgramTable(ngrams.keys, log10(share), np.zeros(len(share))) for ngrams, share in columns]
    return with_backoffs(select(tables, kept))


_SMOOTHINGS = {
    "kneser-ney": (kneser_ney, _interpolated),
    "witten-bell": (_witten_bell, _interpolated),
    "good-turing": (good_turing, _backed_off),
}
