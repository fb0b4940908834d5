"""Errors, files, progress and workers: what every other layer runs on."""
