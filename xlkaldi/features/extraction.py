"""From a corpus to speech in shards."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from xlkaldi.corpus import Audio, Utterance
from xlkaldi.features.brief_speakers import with_cmvn_prior
from xlkaldi.features.cache import CACHE_VERSION, cached_features, fresh_features
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import FEWEST_SHARDS, Item, Speech
from xlkaldi.runtime.workspace import Workspace

UNCACHED_SHARDS = 16  # uncached speech comes a few minutes at a time, and must still fill the cores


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
    cmvn_prior: np.ndarray | None = None,
    cached: bool = True,
) -> Speech:
    """Features with each speaker's mean removed. If the front end's profile says so, brief speakers lean on `cmvn_prior`.

    Speech that is needed only once should not be `cached`, as it would displace the training speech.
    """
    shards = FEWEST_SHARDS if cached else UNCACHED_SHARDS
    speech = Speech.gather(items_of(utterances, cached), front_end, workspace, fewest_shards=shards)
    return with_cmvn_prior(speech, cmvn_prior) if front_end.profile.cmvn_prior else speech
