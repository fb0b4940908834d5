"""Training a model: n-gram counts of words, characters or phones, and their smoothing."""

import unicodedata
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress, pairwise

import numpy as np

from xlkaldi.lexicon import Lexicon
from xlkaldi.lm.model import LanguageModel
from xlkaldi.lm.ngrams import (
    ABSENT,
    HIGHEST_ORDER,
    LOG10_ZERO,
    MARKERS,
    SENTENCE_END,
    SENTENCE_START,
    UNKNOWN_WORD,
    Flags,
    Floats,
    Integers,
    NgramTable,
    check_split,
    check_word,
    log10,
    pack,
    select,
    sum_by,
    unpack,
    with_backoffs,
    words_of,
)
from xlkaldi.runtime.errors import InputError

_PLACE = "language model"

START_ID, END_ID, UNKNOWN_ID = map(MARKERS.index, (SENTENCE_START, SENTENCE_END, UNKNOWN_WORD))

# For counts of 0, 1, 2, and 3 or more.
_SAFE_KNESER_NEY_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)

_LARGEST_DISCOUNTED_COUNT = 7
_SAFE_GOOD_TURING_DISCOUNT = 0.5

WORD_GAP = "<space>"


@dataclass(frozen=True, eq=False)
class NgramCounts:
    """The counts of one order, in rows as in `NgramTable`."""

    keys: Integers
    occurrences: Integers
    suffixes: Integers  # the row, in the order below, of each n-gram less its first symbol

    def history_sums(self, values: Floats | Integers) -> Floats:
        """For each n-gram, the sum of `values` over the n-grams with its history."""
        histories, _ = unpack(self.keys)
        return sum_by(histories, values, 0)[histories]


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


class _Ids(dict[str, int]):
    """Numbers words as they first appear, or takes them for `<unk>` once `is_full`."""

    is_full = False
    place = "vocabulary"

    def __missing__(self, word: str) -> int:
        if self.is_full:
            return UNKNOWN_ID
        check_word(word, self.place)
        self[word] = len(self)
        return self[word]


def encode(
    sentences: Iterable[Sequence[str]], vocabulary: Collection[str] | None, least_count: int = 1
) -> tuple[list[str], Integers]:
    """The symbols (markers, then sorted words) and the ids of all the text, each sentence between its markers.

    A word outside `vocabulary`, or seen less than `least_count` times, is `<unk>`.
    """
    # Text prepared for other tools may bring its own markers, which are dropped.
    ids = _Ids({SENTENCE_START: ABSENT, SENTENCE_END: ABSENT, UNKNOWN_WORD: UNKNOWN_ID})
    id_of = ids.__getitem__
    check_split(vocabulary)
    for word in vocabulary or ():
        id_of(word)
    ids.is_full = vocabulary is not None
    stream = array("i")
    for number, sentence in enumerate(sentences, 1):
        check_split(sentence)
        ids.place = f"sentence {number}"
        stream.fromlist([START_ID, *map(id_of, sentence), END_ID])
    if not stream:
        raise InputError(_PLACE, "there is no text to train on", "Give at least one sentence")
    tokens = np.asarray(stream)
    tokens = tokens[tokens != ABSENT]
    words = list(ids)[len(MARKERS) :]
    if least_count > 1:
        words = list(compress(words, np.bincount(tokens, minlength=len(ids))[len(MARKERS) :] >= least_count))
    words.sort()
    new_ids = np.full(len(ids), UNKNOWN_ID, np.int64)
    new_ids[[*range(len(MARKERS)), *map(id_of, words)]] = np.arange(len(MARKERS) + len(words))
    return [*MARKERS, *words], new_ids[tokens]


def count_ngrams(tokens: Integers, symbol_count: int, highest_order: int) -> list[NgramCounts]:
    """Counts for each order from 1. Every symbol has a unigram, and no n-gram spans two sentences."""
    unigram_keys = np.arange(symbol_count, dtype=np.int64)
    counts = [NgramCounts(unigram_keys, np.bincount(tokens, minlength=symbol_count), np.zeros_like(unigram_keys))]
    counts[0].occurrences[START_ID] = 0  # <s> is never predicted
    rows = tokens  # of the n-gram that ends at each token, in the last order counted
    for _ in range(1, highest_order):
        ends = np.flatnonzero((rows[:-1] != ABSENT) & (tokens[1:] != START_ID)) + 1
        keys, found, occurrences = np.unique(
            pack(rows[ends - 1], tokens[ends]), return_inverse=True, return_counts=True
        )
        suffixes = np.empty_like(keys)
        suffixes[found] = rows[ends]
        counts.append(NgramCounts(keys, occurrences, suffixes))
        rows = np.full_like(tokens, ABSENT)
        rows[ends] = found
    return counts


def kneser_ney(counts: Sequence[NgramCounts]) -> Iterator[Floats]:
    """For each order, the probability that each n-gram keeps after discounting."""
    for order, ngrams in enumerate(counts, 1):
        adjusted = ngrams.occurrences
        if order < len(counts):
            # Below the highest order, an n-gram counts once for each distinct symbol that comes before it.
            predecessors = np.bincount(counts[order].suffixes, minlength=len(ngrams.keys))
            # Nothing precedes an n-gram that opens with <s>, so it keeps its own count.
            adjusted = np.where(predecessors > 0, predecessors, adjusted)
        yield (adjusted - _kneser_ney_discounts(adjusted)[np.minimum(adjusted, 3)]) / ngrams.history_sums(adjusted)


def _kneser_ney_discounts(counts: Integers) -> Floats:
    """Chen and Goodman's discounts for counts of 0, 1, 2, and 3 or more; safe ones if the text is too odd or short."""
    counts_of_counts = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if counts_of_counts.all():
        once, twice = counts_of_counts[:2]
        count = np.arange(1, 4)
        # Whole numbers until the last division, so that rounding cannot pass off zero as a discount.
        denominators = (once + 2 * twice) * counts_of_counts[:3]
        discounts = (count * denominators - (count + 1) * once * counts_of_counts[1:]) / denominators
        if (discounts > 0).all():
            return np.concatenate([[0.0], discounts])
    return np.array(_SAFE_KNESER_NEY_DISCOUNTS)


def good_turing(counts: Sequence[NgramCounts]) -> Iterator[Floats]:
    """For each order, the probability that each n-gram keeps after discounting."""
    for ngrams in counts:
        discounted = _katz_discounted(ngrams.occurrences)
        totals = ngrams.history_sums(ngrams.occurrences)
        # A history with only large counts frees nothing, so it counts one more event, for the unseen words.
        yield discounted / (totals + (ngrams.history_sums(discounted) == totals))


def _katz_discounted(counts: Integers) -> Floats:
    """Katz's discounts, up to the largest count for which all are sound; a fixed one if the text is too short."""
    top = _LARGEST_DISCOUNTED_COUNT + 2
    events = np.arange(top + 1) * np.bincount(np.minimum(counts, top), minlength=top + 1)  # with each count
    for largest in range(_LARGEST_DISCOUNTED_COUNT, 1, -1):
        own, following = events[1 : largest + 1], events[2 : largest + 2]
        # Whole numbers until the last division, so that rounding cannot pass off zero as a ratio.
        above, below = following * events[1] - own * following[-1], own * (events[1] - following[-1])
        if ((above > 0) & (above < below)).all():
            ratios = np.concatenate([[1.0], above / below, [1.0]])
            return counts * ratios[np.minimum(counts, largest + 1)]
    return np.maximum(counts - _SAFE_GOOD_TURING_DISCOUNT, 0)


_SMOOTHINGS = {
    "kneser-ney": (kneser_ney, _interpolated),
    "witten-bell": (_witten_bell, _interpolated),
    "good-turing": (good_turing, _backed_off),
}


def characters(sentence: Sequence[str]) -> list[str]:
    """Each character with its combining marks, and `<space>` between words."""
    return [unit for word in words_of(sentence) for unit in (WORD_GAP, *_characters(word))][1:]


def phones(sentence: Sequence[str], lexicon: Lexicon) -> list[str]:
    """The likeliest pronunciation of each word, or the first of equals. A word that has none is one `<unk>`."""
    units: list[str] = []
    for word in words_of(sentence):
        if word in lexicon:
            units += map(str, max(lexicon[word], key=lambda entry: entry.probability).phones)
        else:
            units.append(UNKNOWN_WORD)
    return units


@lru_cache(100_000)
def _characters(word: str) -> tuple[str, ...]:
    if word == UNKNOWN_WORD:
        return (word,)
    units: list[str] = []
    for character in word:
        if units and unicodedata.combining(character):
            units[-1] += character
        else:
            units.append(character)
    return tuple(units)
