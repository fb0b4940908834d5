"""Timed transcripts in the formats of other tools."""
