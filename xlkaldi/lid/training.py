"""Training an identifier from audio and a language for each file."""

from xlkaldi.lid.held_out import HeldOut, held_out_scores, shared_scores

__all__ = ["HeldOut", "held_out_scores", "shared_scores"]
