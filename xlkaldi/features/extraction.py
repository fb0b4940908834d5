"""From a corpus to speech in shards."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from xlkaldi.corpus import Utterance
from xlkaldi.features.brief_speakers import with_steady_means
from xlkaldi.features.cache import cached_features
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Item, Speech
from xlkaldi.runtime.workspace import Workspace


def items_of(utterances: Iterable[Utterance]) -> list[Item]:
    return [
        Item(each.id, each.speaker, each.words or (), each.audio.seconds, partial(cached_features, each.audio))
        for each in utterances
    ]


def extract(
    utterances: Iterable[Utterance], front_end: FrontEnd, workspace: Workspace, typical_mean: np.ndarray | None = None
) -> Speech:
    """Cepstral means are mostly the channel's, so only an encoder's brief speakers lean on `typical_mean`."""
    speech = Speech.gather(items_of(utterances), front_end, workspace)
    return with_steady_means(speech, typical_mean) if front_end.learned else speech
