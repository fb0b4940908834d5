"""Kaldi's MFCC, PLP and pitch, and their options by their command-line names. Samples are in the 16-bit range."""

from collections.abc import Mapping

import numpy as np

from xlkaldi.kaldi.native import kalpy
from xlkaldi.kaldi.objects import vector

Value = bool | int | float | str
Options = Mapping[str, Value]

_TIMING: Options = {"sample-frequency": 16000.0, "frame-length": 25.0, "frame-shift": 10.0, "snip-edges": True}
FRAMING: Options = {
    **_TIMING,
    "dither": 1.0,
    "preemphasis-coefficient": 0.97,
    "remove-dc-offset": True,
    "window-type": "povey",
    "blackman-coeff": 0.42,
    "round-to-power-of-two": True,
}
MEL_BANKS: Options = {"num-mel-bins": 23, "low-freq": 20.0, "high-freq": 0.0}
_MFCC: Options = {
    **FRAMING,
    **MEL_BANKS,
    "num-ceps": 13,
    "use-energy": True,
    "energy-floor": 0.0,
    "raw-energy": True,
    "cepstral-lifter": 22.0,
    "htk-compat": False,
}
CEPSTRA: Mapping[str, Options] = {
    "mfcc": _MFCC,
    "plp": {**_MFCC, "cepstral-lifter": 22, "lpc-order": 12, "compress-factor": 0.33333, "cepstral-scale": 1.0},
}
PITCH_EXTRACTION: Options = {
    **_TIMING,
    "preemphasis-coefficient": 0.0,
    "min-f0": 50.0,
    "max-f0": 400.0,
    "soft-min-f0": 10.0,
    "penalty-factor": 0.1,
    "lowpass-cutoff": 1000.0,
    "resample-frequency": 4000.0,
    "delta-pitch": 0.005,
    "nccf-ballast": 7000.0,
    "lowpass-filter-width": 1,
    "upsample-filter-width": 5,
}
PITCH_COLUMNS: Options = {
    "add-pov-feature": True,
    "add-normalized-log-pitch": True,
    "add-delta-pitch": True,
    "add-raw-log-pitch": False,
}
PITCH: Options = {
    **PITCH_EXTRACTION,
    **PITCH_COLUMNS,
    "pitch-scale": 2.0,
    "pov-scale": 2.0,
    "pov-offset": 0.0,
    "delta-pitch-scale": 10.0,
    "delta-pitch-noise-stddev": 0.005,
    "normalization-left-context": 75,
    "normalization-right-context": 75,
    "delta-window": 2,
}
# The options whose fields in Kaldi's structures have other names.
_FIELDS = {
    "sample-frequency": "samp_freq",
    "frame-length": "frame_length_ms",
    "frame-shift": "frame_shift_ms",
    "preemphasis-coefficient": "preemph_coeff",
    "num-mel-bins": "num_bins",
    "resample-frequency": "resample_freq",
}


def as_arguments(options: Options) -> list[str]:
    return [f"--{name}={value}".lower() for name, value in options.items()]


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
