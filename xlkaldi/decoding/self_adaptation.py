"""A model that has heard no speech of its language learns from the speech that it transcribes."""

from dataclasses import replace

import numpy as np

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.estimation import accumulate
from xlkaldi.adapt.map import shifted_by_groups
from xlkaldi.decoding.decoder import Decoder
from xlkaldi.features.speech import Shard, Speech

ROUNDS = 2
PRIOR_FRAMES = 30
MOST_SECONDS = 600


def self_adapted(decoder: Decoder, prepared: Speech) -> Decoder:
    """Each phone state's Gaussians move towards the frames recognised as that state, over all speakers.

    This parts phones that borrow one source phone, since the lexicon and the language model tell them apart.
    """
    prior, sample = decoder.model, prepared.sampled(MOST_SECONDS)
    for _ in range(ROUNDS):
        paths = list(map(_without_silent_utterances, sample.shards, decoder.best_paths(sample)))
        moments = accumulate(decoder.model, sample, paths)
        mixtures = shifted_by_groups(prior.mixtures, moments, [prior.phone_states], PRIOR_FRAMES)
        decoder = replace(decoder, model=replace(prior, mixtures=mixtures))
    return decoder


def _without_silent_utterances(shard: Shard, paths: Alignment) -> Alignment:
    """A recording with no sound has no level to normalise by, so it may pass for any phone."""
    has_sound = [shard.active[span].any() for span in shard.spans]
    return replace(paths, units=paths.units * np.repeat(has_sound, np.diff(shard.offsets)))
