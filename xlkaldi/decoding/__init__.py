"""Decoding graphs, search, and the recogniser."""
