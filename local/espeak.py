"""Pronunciations from eSpeak NG."""

from xlkaldi.spelling.espeak import espeak_lexicon

__all__ = ["espeak_lexicon"]
