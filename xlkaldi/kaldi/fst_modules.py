"""`from xlkaldi import pynini, pywrapfst` gives the builds that match Kaldi's."""

from importlib import import_module

from xlkaldi.kaldi.native import pywrapfst

pynini = import_module("pynini")

__all__ = ["pynini", "pywrapfst"]
