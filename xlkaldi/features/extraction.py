"""From a corpus to speech in shards."""

from collections.abc import Iterable
from functools import partial

from xlkaldi.corpus import Utterance
from xlkaldi.features.cache import cached_features
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.features.speech import Item, Speech
from xlkaldi.runtime.workspace import Workspace

NARROWBAND_SHARE = 1 / 3


def items_of(utterances: Iterable[Utterance], front_end: FrontEnd) -> list[Item]:
    return [
        Item(
            each.id, each.speaker, each.words or (), each.audio.seconds, partial(cached_features, each.audio, front_end)
        )
        for each in utterances
    ]


def extract(utterances: Iterable[Utterance], front_end: FrontEnd, workspace: Workspace) -> Speech:
    return Speech.gather(items_of(utterances, front_end), front_end, workspace)


def is_narrowband(utterances: Iterable[Utterance]) -> bool:
    """Whether enough of the audio lacks the frequencies above 4 kHz that a model should do without them."""
    recordings = [each.audio for each in utterances]
    narrow = sum(audio.seconds for audio in recordings if audio.sample_rate < 11025)
    return narrow > NARROWBAND_SHARE * sum(audio.seconds for audio in recordings)
