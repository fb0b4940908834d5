"""Back-off n-gram language models: training, mixing, pruning, scoring and the ARPA format."""

from xlkaldi.lm.mixing import SelectedVocabulary, mix, mixture_weights, select_vocabulary
from xlkaldi.lm.model import LanguageModel, Perplexity, perplexity
from xlkaldi.lm.ngrams import SENTENCE_END, SENTENCE_START, UNKNOWN_WORD
from xlkaldi.lm.pruning import prune
from xlkaldi.lm.training import train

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
