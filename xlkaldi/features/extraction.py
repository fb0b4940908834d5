"""From a corpus to speech in shards."""

from collections.abc import Iterable
from functools import partial

from xlkaldi.corpus import Utterance
from xlkaldi.features.cache import cached_features
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Item, Speech
from xlkaldi.runtime.workspace import Workspace


def items_of(utterances: Iterable[Utterance]) -> list[Item]:
    return [
        Item(each.id, each.speaker, each.words or (), each.audio.seconds, partial(cached_features, each.audio))
        for each in utterances
    ]


def extract(utterances: Iterable[Utterance], front_end: FrontEnd, workspace: Workspace) -> Speech:
    return Speech.gather(items_of(utterances), front_end, workspace)
