"""Training utterances whose transcript doesn't fit the audio."""

from dataclasses import dataclass

from xlkaldi.corpus import Utterance


@dataclass(frozen=True)
class Suspect:
    utterance: Utterance
    reason: str
