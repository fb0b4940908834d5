"""Reading text, and matching the words of transcripts to a vocabulary."""

from xlkaldi.text.characters import clean
from xlkaldi.text.files import read_lines
from xlkaldi.text.normalizer import Normalizer
from xlkaldi.text.sentences import read_sentences

__all__ = ["Normalizer", "clean", "read_lines", "read_sentences"]
