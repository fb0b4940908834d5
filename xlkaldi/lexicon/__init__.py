"""Pronunciation lexicons."""

from xlkaldi.lexicon.lexicon import Lexicon, Pronunciation

__all__ = ["Lexicon", "Pronunciation"]
