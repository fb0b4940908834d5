"""Recognising phones with no words: in any order, or by a bigram from the lexicon."""

import math
from collections.abc import Iterator
from itertools import pairwise, product

from xlkaldi import lm
from xlkaldi.acoustic.hmm.inventory import units_of
from xlkaldi.acoustic.hmm.lang import CONTINUES
from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.decoding.decoder import Decoder
from xlkaldi.decoding.graph import Graph
from xlkaldi.decoding.transcript import Transcript, Word, timed_units
from xlkaldi.features.speech import Speech
from xlkaldi.kaldi.graphs import symbols_of
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.lm.ngrams import SENTENCE_END, SENTENCE_START
from xlkaldi.phonology import Phone

LM_WEIGHT_SHARE = 0.4  # of the weight tuned for words; chosen on dev
# The graph grows with the cube of the phones. Past this many, only the pairs that some word has are allowed.
MOST_FREE_PHONES = 48


def phone_lexicon(model: AcousticModel) -> Lexicon:
    """Its words are the model's phones, between slashes and without tones."""
    phones = {unit.phone: Phone(unit.phone, unit.tone) for unit in reversed(model.inventory.units) if unit.position}
    return Lexicon({f"/{symbol}/": [Pronunciation((phone,))] for symbol, phone in phones.items()})


def phone_loop(model: AcousticModel) -> Graph:
    """A graph for any sequence of the model's phones, all equally likely."""
    lexicon = phone_lexicon(model)
    return Graph.compile(model, lexicon, lm.train([list(lexicon)], order=1))


def phone_bigram(model: AcousticModel, lexicon: Lexicon) -> Graph:
    """Each phone is a piece of a word, so that it is heard by the units of its place in the word."""
    names = {phone: f"/{phone}/" for phone in lexicon.phones if units_of([phone])[0] in model.inventory.ids}
    said = (entry.phones for variants in lexicon.values() for entry in variants)
    costs = _pair_costs([[names[phone] for phone in phones] for phones in said if names.keys() >= set(phones)])
    pieces = {mark + name: [Pronunciation((phone,))] for phone, name in names.items() for mark in ("", CONTINUES)}
    return Graph.compile(model, Lexicon(pieces), _acceptor(list(names.values()), costs))


def _pair_costs(words: list[list[str]]) -> dict[tuple[str, str], float]:
    """Each word is a sentence and counts once, since a new word is more like a rare word than a common one."""
    bigram = lm.train(words, order=2, smoothing="witten-bell", open_vocabulary=False)
    if len(phones := bigram.vocabulary) <= MOST_FREE_PHONES:
        pairs = list(product([SENTENCE_START, *phones], [*phones, SENTENCE_END]))
    else:
        pairs = sorted({pair for word in words for pair in pairwise([SENTENCE_START, *word, SENTENCE_END])})
    return dict(zip(pairs, (-math.log(10) * bigram.ngram_log10_probabilities(pairs)).tolist(), strict=True))


def _acceptor(phones: list[str], costs: dict[tuple[str, str], float]) -> pywrapfst.VectorFst:
    """Any number of words. A state is the last phone."""
    symbols = symbols_of(["<eps>", *phones, *(CONTINUES + phone for phone in phones)])
    fst = pywrapfst.VectorFst().set_input_symbols(symbols).set_output_symbols(symbols)
    states = {last: fst.add_state() for last in (SENTENCE_START, *phones)}
    fst.set_start(states[SENTENCE_START])
    for last, state in states.items():
        ending = 0.0 if last == SENTENCE_START else costs.get((last, SENTENCE_END), math.inf)
        fst.set_final(state, ending)
        for phone in phones:
            ways = {phone: ending + costs.get((SENTENCE_START, phone), math.inf)}
            if last != SENTENCE_START:
                ways[CONTINUES + phone] = costs.get((last, phone), math.inf)
            for piece, cost in ways.items():
                if cost < math.inf:
                    fst.add_arc(state, pywrapfst.Arc(symbols.find(piece), symbols.find(piece), cost, states[phone]))
    return fst.connect()


def recognised_phones(decoder: Decoder, prepared: Speech) -> Iterator[Transcript]:
    """Transcripts whose words are the phones on the best path."""
    inventory, rate = decoder.model.inventory, decoder.model.space.front_end.frame_rate
    for shard, paths in zip(prepared.shards, decoder.best_paths(prepared), strict=True):
        for utterance, span, path in zip(shard.ids, shard.spans, paths.by_utterance, strict=True):
            units = timed_units(path, inventory, rate) if shard.active[span].any() else []
            phones = (
                Word(str(Phone(unit.phone, unit.tone)), start, end) for unit, start, end in units if unit.position
            )
            yield Transcript(utterance, tuple(phones))
