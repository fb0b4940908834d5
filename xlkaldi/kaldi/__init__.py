"""Installs Kaldi and wraps it. Nothing outside this package imports `_kalpy`."""
