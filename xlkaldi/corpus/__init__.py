"""Speech corpora in the forms that people keep them in, and their audio."""

from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.corpus import Corpus
from xlkaldi.corpus.utterance import Utterance

__all__ = ["Audio", "Corpus", "Utterance"]
