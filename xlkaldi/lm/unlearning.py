"""Telling whether a model was trained on some sentences, and taking them out again, with none of its text at hand."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from xlkaldi.lm.model import LanguageModel
from xlkaldi.lm.ngrams import (
    ABSENT,
    MARKERS,
    UNKNOWN_WORD,
    Flags,
    Floats,
    NgramTable,
    all_symbol_ids,
    conditional,
    find_rows,
    log10,
    select,
    sum_by,
    unpack,
    windows,
)

_MOST_SURPRISES = 0.5  # of those that the model expects
_FEWEST_EXPECTED = 6  # with fewer, half as many is too often chance
_SINGLE_SPREAD = 1.5  # how far the weight of an n-gram seen once may lie above the usual one


def learnt_sentences(model: LanguageModel, sentences: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Those that `model` was trained on; none unless that is most of them.

    A model says how often new text will have a pair of words that it doesn't list. Its own text has far fewer. A model
    that was pruned of the pairs seen once can't be told from one that never saw them.
    """
    if model.order < 2:
        return []
    unigrams, bigrams = model.tables[:2]
    pairs, lengths = windows(sentences, model.ids, 2)
    listed = sum_by(unpack(bigrams.keys)[0], 10**bigrams.log10_probabilities, len(unigrams))
    has_history = np.isin(pairs[:, 0], [model.ids[word] for word in model.ids if word != UNKNOWN_WORD])
    sentence_of = np.repeat(np.arange(len(lengths)), lengths)
    found, expected = (
        sum_by(sentence_of, has_history * values, len(lengths))
        for values in (1.0 * (find_rows(model.tables, pairs) == ABSENT), 1 - listed[pairs[:, 0]])
    )
    if expected.sum() < _FEWEST_EXPECTED or found.sum() > _MOST_SURPRISES * expected.sum():
        return []
    return list(compress(sentences, found <= _MOST_SURPRISES * expected))


def unlearnt(model: LanguageModel, sentences: Sequence[Sequence[str]]) -> LanguageModel:
    """Nearly the model that would have been trained without `sentences`, less the words that only they supplied."""
    tables = model.normalized().tables
    tokens = windows(sentences, model.ids, model.order).ngrams
    kept, weights = [np.ones(len(table), bool) for table in tables], [np.zeros(len(table)) for table in tables]
    needed = np.zeros(len(tables[-1]), bool)  # by a longer n-gram that stays
    uncounted = np.ones(len(tokens), bool)
    for order in range(model.order, 1, -1):
        table, rows = tables[order - 1], find_rows(tables, tokens[:, -order:])
        uses = np.bincount(rows[uncounted & (rows != ABSENT)], minlength=len(table))
        old = _weights(tables, order)
        single = min(float(np.median(old)), 1) if len(old) else 0  # most n-grams of any text occur once
        counts = 1 + np.ceil(np.maximum(old - _SINGLE_SPREAD * single, 0))
        kept[order - 1] = needed | (counts > uses)
        weights[order - 1] = np.clip(old - uses, np.minimum(old, single), None)
        # Under Kneser-Ney smoothing, a shorter n-gram counts the longer ones that end in it, and not their uses.
        uncounted &= ~np.isin(rows, np.flatnonzero(kept[order - 1]))
        needed = _parts_of(tables, order, kept[order - 1])

    kept[0] = needed | ~np.isin(tables[0].keys, tokens[:, -1]) | np.isin(model.symbols, MARKERS)
    unigrams = 10 ** tables[0].log10_probabilities * kept[0]
    if model.order > 1:
        words = unpack(tables[1].keys)[1]
        before, after = (np.bincount(each, minlength=len(unigrams)) for each in (words, words[kept[1]]))
        unigrams *= np.maximum(after, 1) / np.maximum(before, 1)
    rebuilt = _interpolated(tables, kept, unigrams / unigrams.sum(), weights)
    return LanguageModel(list(compress(model.symbols, kept[0])), select(rebuilt, kept)).normalized()


def _weights(tables: Sequence[NgramTable], order: int) -> Floats:
    """What each n-gram has above backing off, in units of what each n-gram of its history gave up for backing off.

    With the usual smoothings, that is much the same for all n-grams seen once, and grows by about 1 with each use.
    """
    table, histories = tables[order - 1], unpack(tables[order - 1].keys)[0]
    backoffs = 10 ** tables[order - 2].log10_backoffs[histories]
    below = 10 ** conditional(tables, all_symbol_ids(tables, order)[:, 1:])
    return np.maximum(10**table.log10_probabilities / backoffs - below, 0) * np.bincount(histories)[histories]


def _parts_of(tables: Sequence[NgramTable], order: int, chosen: Flags) -> Flags:
    """Which n-grams of the order below start or end a `chosen` one."""
    ngrams = all_symbol_ids(tables, order)[chosen]
    rows = [find_rows(tables, part) for part in (ngrams[:, :-1], ngrams[:, 1:])]
    return np.isin(np.arange(len(tables[order - 2])), rows)


def _interpolated(
    tables: Sequence[NgramTable], kept: Sequence[Flags], unigrams: Floats, weights: Sequence[Floats]
) -> list[NgramTable]:
    """The inverse of `_weights`. An n-gram that is not `kept` gets just what backing off gives."""
    result = [NgramTable(tables[0].keys, log10(unigrams), np.zeros(len(unigrams)))]
    for order, table in enumerate(tables[1:], 2):
        histories, own = unpack(table.keys)[0], weights[order - 1] * kept[order - 1]
        given_up = np.maximum(sum_by(histories, kept[order - 1].astype(np.float64), len(result[-1])), 1)
        totals = given_up + sum_by(histories, own, len(given_up))
        below = 10 ** conditional(result, all_symbol_ids(tables, order)[:, 1:])
        result[-1] = NgramTable(result[-1].keys, result[-1].log10_probabilities, log10(given_up / totals))
        probabilities = (own + given_up[histories] * below) / totals[histories]
        result.append(NgramTable(table.keys, log10(probabilities), np.zeros(len(table))))
    return result
