"""The options of Kaldi's feature programs, by their names on the command line, with their defaults."""

from collections.abc import Mapping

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


def as_arguments(options: Options) -> list[str]:
    return [f"--{name}={value}".lower() for name, value in options.items()]
