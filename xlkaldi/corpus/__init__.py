"""Speech corpora and their audio, and reading and writing transcripts in the formats of other tools.

Names are imported on first use, so that `xlkaldi --help` can list the formats without loading numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xlkaldi.corpus.audio import Audio
    from xlkaldi.corpus.corpus import Corpus
    from xlkaldi.corpus.utterance import Utterance

__all__ = ["Audio", "Corpus", "Utterance"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'xlkaldi.corpus' has no attribute {name!r}")
    return getattr(import_module(f"xlkaldi.corpus.{name.lower()}"), name)
