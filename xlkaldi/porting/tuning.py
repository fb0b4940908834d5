"""Tuning the search on dev: the LM weight, the word insertion penalty, words against pieces, and confidences."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.decoding.confidence import Calibration
from xlkaldi.decoding.decoder import Decoder, calibrate, default_search
from xlkaldi.decoding.graph import Graph
from xlkaldi.features.speech import Speech
from xlkaldi.kaldi.search import SearchSettings
from xlkaldi.porting.data import TrainingData, unknown_share
from xlkaldi.runtime.progress import log
from xlkaldi.scoring import word_errors
from xlkaldi.scoring.edits import count_errors

WEIGHT_FACTORS = 1.15 ** np.arange(-3, 4)
PENALTIES = np.arange(-1.5, 1.6, 0.75)
CALIBRATION_SECONDS = 120  # of dev: enough words for five weights with a prior
FEW_NEW_WORDS = 0.05  # a share of dev so small that pieces are not tried


@dataclass(frozen=True, eq=False)
class Tuning:
    """The best weights for one model and graph, and the words that they give for dev."""

    decoder: Decoder
    lm_weight: float
    word_penalty: float
    hypotheses: dict[str, list[str]]
    errors: float  # averaged with the neighbouring settings'


@dataclass(frozen=True, eq=False)
class TunedSearch:
    """How the recogniser will search. `graph` is the one that gave dev's `hypotheses`, with its word penalty."""

    settings: SearchSettings
    graph: Graph
    pieces: bool
    calibration: Calibration
    hypotheses: dict[str, list[str]]


def tune_search(
    model: AcousticModel, of_words: Graph, dev: Speech, data: TrainingData, pieces: bool, earlier: Tuning | None
) -> TunedSearch:
    """`of_words` is the graph of `data.dev_lm`. An `earlier` tuning on it is used if it is of this very model."""
    tuning = in_pieces = _tuned_pieces(model, of_words, dev, data) if pieces and not data.lm_is_given else None
    if tuning is None:
        is_current = earlier and earlier.decoder.model is model
        tuning = earlier if earlier and is_current else tune(Decoder(model, of_words, default_search(model)), dev)
    settings = replace(tuning.decoder.settings, lm_weight=tuning.lm_weight)
    graph = tuning.decoder.graph.with_word_penalty(tuning.word_penalty)
    calibration = calibrate(Decoder(model, graph, settings), dev.openings(CALIBRATION_SECONDS))
    return TunedSearch(settings, graph, in_pieces is not None, calibration, tuning.hypotheses)


def final_graph(model: AcousticModel, data: TrainingData, search: TunedSearch) -> Graph:
    """The graph to save, which has learnt all the text."""
    if not (search.pieces or data.dev_is_held_out or data.lm is not data.dev_lm):
        return search.graph
    graph = Graph.compile(model, data.lexicon, data.pieces(for_dev=False) if search.pieces else data.lm)
    return graph.with_word_penalty(search.graph.word_penalty)


def _tuned_pieces(model: AcousticModel, of_words: Graph, dev: Speech, data: TrainingData) -> Tuning | None:
    """None unless pieces beat whole words on dev, in word plus character errors."""
    word_lm = data.lm_with_dictionary()
    if unknown_share(data.dev, data.known_words(word_lm)) <= FEW_NEW_WORDS:
        return None
    log.info("Trying pieces of words against whole words")
    if word_lm is not data.dev_lm:
        of_words = Graph.compile(model, data.lexicon, word_lm)
    of_pieces = Graph.compile(model, data.lexicon, data.pieces(for_dev=True))
    words, pieces = (
        tune(Decoder(model, graph, default_search(model)), dev, spelling_counts=True) for graph in (of_words, of_pieces)
    )
    return pieces if pieces.errors < words.errors else None


def tune(decoder: Decoder, dev: Speech, spelling_counts: bool = False) -> Tuning:
    """Try a grid around the decoder's LM weight on lattices of `dev`, which holds front-end frames.

    With `spelling_counts`, the errors are those of words plus those of characters, scaled to the number of words.
    """
    weights = (decoder.settings.lm_weight * WEIGHT_FACTORS).round(1)
    grid = list(product(weights.tolist(), PENALTIES.tolist()))
    hypotheses = decoder.words_by_weight(decoder.prepare(dev), grid)
    errors = np.zeros(len(grid))
    spoken = [word for words in dev.transcripts.values() for word in words]
    per_character = len(spoken) / sum(map(len, spoken)) if spelling_counts else 0

    @cache
    def cost(reference: tuple[str, ...], words: tuple[str, ...]) -> float:
        if not spelling_counts:
            return word_errors(reference, words)
        counts = count_errors(reference, words)
        return counts.errors + per_character * counts.character_errors

    for utterance, reference in dev.transcripts.items():
        errors += [cost(reference, tuple(words)) for words in hypotheses[utterance]]
    # A few minutes of dev make a rough surface, whose lowest point is mostly luck.
    padded = np.pad(errors.reshape(len(weights), -1), 1, "edge")
    smoothed = (np.lib.stride_tricks.sliding_window_view(padded, (3, 3)) * np.outer([1, 2, 1], [1, 2, 1])).sum(
        (2, 3)
    ) / 16
    from_default = [abs(np.log(weight / decoder.settings.lm_weight)) + abs(penalty) / 5 for weight, penalty in grid]
    best = int(np.argmin(smoothed.ravel() + np.array(from_default)))
    chosen = {utterance: options[best] for utterance, options in hypotheses.items()}
    return Tuning(decoder, *grid[best], chosen, smoothed.flat[best])
