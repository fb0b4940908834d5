"""Means for speakers heard only briefly, such as each clip of a folder that has no speaker labels."""

from collections import Counter
from dataclasses import replace

import numpy as np

from xlkaldi.features.speech import Speech

ENOUGH_SECONDS = 15


def with_cmvn_prior(speech: Speech, prior: np.ndarray | None = None) -> Speech:
    """The mean of a few words is mostly of those words, so it is made up to `ENOUGH_SECONDS` with `prior`.

    By default that is the mean of all of `speech`.
    """
    frames, means = Counter[str](), dict[str, np.ndarray]()
    for shard in speech.shards:
        frames.update({speaker: int(shard.active[span].sum()) for speaker, span in shard.speaker_spans.items()})
        means |= shard.means
    if prior is None:
        weights = np.array([frames[speaker] for speaker in means]) / max(frames.total(), 1)
        prior = (weights @ np.array(list(means.values()))).astype(np.float32)
    enough = ENOUGH_SECONDS * speech.front_end.frame_rate

    def smoothed(speaker: str) -> np.ndarray:
        return means[speaker] + max(1 - frames[speaker] / enough, 0) * (prior - means[speaker])

    shards = tuple(
        replace(shard, means={speaker: smoothed(speaker) for speaker in shard.means}) for shard in speech.shards
    )
    return replace(speech, shards=shards, cmvn_prior=prior)
