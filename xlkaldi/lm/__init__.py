"""Back-off n-gram language models: training, scoring and the ARPA format."""

from xlkaldi.lm.kneser_ney import train
from xlkaldi.lm.model import LanguageModel
from xlkaldi.lm.symbols import SENTENCE_END, SENTENCE_START, UNKNOWN_WORD

__all__ = ["SENTENCE_END", "SENTENCE_START", "UNKNOWN_WORD", "LanguageModel", "train"]
