"""Kaldi's MFCC, PLP and pitch. Samples are in the 16-bit range."""

import numpy as np

from xlkaldi.kaldi.native import kalpy
from xlkaldi.kaldi.objects import vector


def cepstra(kind: str, samples: np.ndarray, rate: int, low_hertz: float, high_hertz: float) -> np.ndarray:
    """(frames, 13) of `kind` "mfcc" or "plp", with C0 in place of energy and no dither."""
    options = kalpy.feat.MfccOptions() if kind == "mfcc" else kalpy.feat.PlpOptions()
    options.use_energy = False
    options.frame_opts.samp_freq = rate
    options.frame_opts.dither = 0
    options.frame_opts.snip_edges = False
    options.mel_opts.low_freq = low_hertz
    options.mel_opts.high_freq = high_hertz
    computer = (kalpy.feat.Mfcc if kind == "mfcc" else kalpy.feat.Plp)(options)
    features = computer.compute(vector(samples))
    return np.array(features.numpy())


def pitch(samples: np.ndarray, rate: int) -> np.ndarray:
    """(frames, 3): probability of voicing, normalised log pitch and its slope."""
    extraction, processing = kalpy.feat.PitchExtractionOptions(), kalpy.feat.ProcessPitchOptions()
    extraction.samp_freq = rate
    extraction.snip_edges = False
    processing.delta_pitch_noise_stddev = 0
    features = kalpy.feat.compute_pitch(samples, extraction, processing)
    return np.array(features.numpy())
