"""Pronunciation lexicons."""

from xlkaldi.lexicon.lexicon import Lexicon
from xlkaldi.lexicon.pronunciation import Pronunciation

__all__ = ["Lexicon", "Pronunciation"]
