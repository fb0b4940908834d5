"""Back-off n-gram language models: training, mixing, pruning, scoring and the ARPA format."""

from xlkaldi.lm.evaluation import Perplexity, perplexity
from xlkaldi.lm.mixing import mix, mixture_weights
from xlkaldi.lm.model import LanguageModel
from xlkaldi.lm.pruning import prune
from xlkaldi.lm.symbols import SENTENCE_END, SENTENCE_START, UNKNOWN_WORD
from xlkaldi.lm.training import train
from xlkaldi.lm.vocabulary import SelectedVocabulary, select_vocabulary

__all__ = [
    "SENTENCE_END",
    "SENTENCE_START",
    "UNKNOWN_WORD",
    "LanguageModel",
    "Perplexity",
    "SelectedVocabulary",
    "mix",
    "mixture_weights",
    "perplexity",
    "prune",
    "select_vocabulary",
    "train",
]
