"""Kaldi's and OpenFst's compiled modules. Importing this installs them if they are missing."""

from xlkaldi.kaldi.loader import load_modules

kalpy, pywrapfst = load_modules()
