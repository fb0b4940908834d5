"""Pronunciations for words that no lexicon has: from their letters, from rules, from eSpeak NG or by G2P."""

from xlkaldi.spelling.espeak import Espeak
from xlkaldi.spelling.guesser import Guesser
from xlkaldi.spelling.orthography import Orthography
from xlkaldi.spelling.rules import Rules
from xlkaldi.spelling.speller import Speller

__all__ = ["Espeak", "Guesser", "Orthography", "Rules", "Speller"]
