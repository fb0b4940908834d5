"""From a corpus to speech in shards."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from xlkaldi.corpus import Audio, Utterance
from xlkaldi.features.brief_speakers import with_steady_means
from xlkaldi.features.cache import CACHE_VERSION, cached_features, fresh_features
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import FEWEST_SHARDS, Item, Speech
from xlkaldi.runtime.workspace import Workspace

PASSING_SHARDS = 16  # such speech comes a few minutes at a time, and must still fill the cores


def items_of(utterances: Iterable[Utterance], cached: bool = True) -> list[Item]:
    features = cached_features if cached else fresh_features
    return [
        Item(
            each.id,
            each.speaker,
            each.words or (),
            each.audio.seconds,
            partial(features, each.audio),
            partial(_fingerprint, each.audio),
        )
        for each in utterances
    ]


def _fingerprint(audio: Audio) -> str:
    return f"{CACHE_VERSION} {audio.fingerprint()}"


def extract(
    utterances: Iterable[Utterance],
    front_end: FrontEnd,
    workspace: Workspace,
    typical_mean: np.ndarray | None = None,
    passing: bool = False,
) -> Speech:
    """Cepstral means are mostly the channel's, so only an encoder's brief speakers lean on `typical_mean`.

    `passing` speech is heard once, so it stays out of the cache, where it would displace the training speech.
    """
    shards = PASSING_SHARDS if passing else FEWEST_SHARDS
    speech = Speech.gather(items_of(utterances, cached=not passing), front_end, workspace, fewest_shards=shards)
    return with_steady_means(speech, typical_mean) if front_end.profile.cmvn_prior else speech
