"""Reading text, and matching the words of transcripts to a vocabulary."""

from xlkaldi.text.files import read_lines

__all__ = ["read_lines"]
