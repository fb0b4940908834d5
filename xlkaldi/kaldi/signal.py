"""Kaldi's MFCC, PLP and pitch. Samples are in the 16-bit range."""

import numpy as np

from xlkaldi.kaldi.native import kalpy
from xlkaldi.kaldi.objects import vector
from xlkaldi.kaldi.signal_options import FRAMING, MEL_BANKS, PITCH_EXTRACTION, Options

# The options whose fields in Kaldi's structures have other names.
_FIELDS = {
    "sample-frequency": "samp_freq",
    "frame-length": "frame_length_ms",
    "frame-shift": "frame_shift_ms",
    "preemphasis-coefficient": "preemph_coeff",
    "num-mel-bins": "num_bins",
    "resample-frequency": "resample_freq",
}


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


def configured_cepstra(kind: str, samples: np.ndarray, options: Options) -> np.ndarray:
    """As `compute-mfcc-feats` or `compute-plp-feats` with no dither. Unsound `options` can crash Kaldi."""
    native = kalpy.feat.MfccOptions() if kind == "mfcc" else kalpy.feat.PlpOptions()
    for name, value in {**options, "dither": 0}.items():
        part = native.frame_opts if name in FRAMING else native.mel_opts if name in MEL_BANKS else native
        setattr(part, _field(name), value)
    computer = (kalpy.feat.Mfcc if kind == "mfcc" else kalpy.feat.Plp)(native)
    features = computer.compute(vector(samples))
    return np.array(features.numpy())


def configured_pitch(samples: np.ndarray, options: Options) -> np.ndarray:
    """As `compute-and-process-kaldi-pitch-feats` with no noise. Unsound `options` can crash Kaldi."""
    extraction, processing = kalpy.feat.PitchExtractionOptions(), kalpy.feat.ProcessPitchOptions()
    for name, value in {**options, "delta-pitch-noise-stddev": 0}.items():
        setattr(extraction if name in PITCH_EXTRACTION else processing, _field(name), value)
    features = kalpy.feat.compute_pitch(samples, extraction, processing)
    return np.array(features.numpy())


def _field(option: str) -> str:
    return _FIELDS.get(option, option.replace("-", "_"))
