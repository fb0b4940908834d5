"""Grapheme-to-phoneme conversion: pronunciations guessed from spelling, learned from a lexicon."""

from xlkaldi.g2p.converter import G2P, Guess

__all__ = ["G2P", "Guess"]
