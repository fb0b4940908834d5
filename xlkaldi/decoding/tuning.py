"""Choosing the LM weight and the word insertion penalty on dev speech."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from xlkaldi.decoding.decoder import Decoder
from xlkaldi.features.speech import Speech
from xlkaldi.scoring import word_errors
from xlkaldi.scoring.edits import count_errors

WEIGHT_FACTORS = 1.15 ** np.arange(-3, 4)
PENALTIES = np.arange(-1.5, 1.6, 0.75)


@dataclass(frozen=True)
class Tuning:
    lm_weight: float
    word_penalty: float
    hypotheses: dict[str, list[str]]
    errors: float  # averaged with the neighbouring settings'


def tune(decoder: Decoder, dev: Speech, spelling_counts: bool = False) -> Tuning:
    """Try a grid around the decoder's LM weight on lattices of `dev`, which holds front-end frames.

    With `spelling_counts`, the errors are those of words plus those of characters, scaled to the number of words.
    """
    weights = (decoder.settings.lm_weight * WEIGHT_FACTORS).round(1)
    grid = list(product(weights.tolist(), PENALTIES.tolist()))
    hypotheses = decoder.words_by_weight(decoder.prepare(dev), grid)
    errors = np.zeros(len(grid))
    spoken = [word for shard in dev.shards for words in shard.transcripts for word in words]
    per_character = len(spoken) / sum(map(len, spoken)) if spelling_counts else 0

    @cache
    def cost(reference: tuple[str, ...], words: tuple[str, ...]) -> float:
        if not spelling_counts:
            return word_errors(reference, words)
        counts = count_errors(reference, words)
        return counts.errors + per_character * counts.character_errors

    for shard in dev.shards:
        for utterance, reference in zip(shard.ids, shard.transcripts, strict=True):
            errors += [cost(reference, tuple(words)) for words in hypotheses[utterance]]
    # A few minutes of dev make a rough surface, whose lowest point is mostly luck.
    padded = np.pad(errors.reshape(len(weights), -1), 1, "edge")
    smoothed = (np.lib.stride_tricks.sliding_window_view(padded, (3, 3)) * np.outer([1, 2, 1], [1, 2, 1])).sum(
        (2, 3)
    ) / 16
    from_default = [abs(np.log(weight / decoder.settings.lm_weight)) + abs(penalty) / 5 for weight, penalty in grid]
    best = int(np.argmin(smoothed.ravel() + np.array(from_default)))
    chosen = {utterance: options[best] for utterance, options in hypotheses.items()}
    return Tuning(*grid[best], chosen, smoothed.flat[best])
