"""Checking feature options before they reach Kaldi in this process, where unsound ones crash it."""

import math
from io import BytesIO

import numpy as np
import soundfile

from xlkaldi.features.extraction import SHORTEST_SECONDS
from xlkaldi.kaldi.signal import Options, as_arguments
from xlkaldi.recipe.tables import output_of
from xlkaldi.runtime.errors import InputError

_FIX = "Give the options that the model was trained with"
_RANGES = {
    "sample-frequency": (4000, 192000),
    "frame-length": (5, 600 * SHORTEST_SECONDS),
    "frame-shift": (1, 50),
    "dither": (0, 1000),
    "preemphasis-coefficient": (0, 1),
    "num-mel-bins": (3, 256),
    "num-ceps": (1, 256),
    "lpc-order": (1, 255),
    "min-f0": (20, 1000),
    "max-f0": (50, 2000),
    "delta-pitch": (1e-3, 1),
    "lowpass-cutoff": (100, 8000),
    "resample-frequency": (1000, 48000),
    "lowpass-filter-width": (1, 100),
    "upsample-filter-width": (1, 100),
    "normalization-left-context": (0, 10000),
    "normalization-right-context": (0, 10000),
    "delta-window": (1, 100),
}


def check_cepstra(kind: str, options: Options, place: object) -> None:
    numbers = _within_ranges(options, place)
    if not numbers["sample-frequency"].is_integer() or not (1000 / numbers["frame-shift"]).is_integer():
        raise InputError(place, "a second does not hold a whole number of samples and frames", "Give another model")
    if numbers["num-ceps"] > (numbers["lpc-order"] + 1 if kind == "plp" else numbers["num-mel-bins"]):
        raise InputError(place, "--num-ceps is more than the analysis gives", _FIX)
    if not _mel_bins_are_filled(numbers):
        raise InputError(place, "--low-freq, --high-freq and --num-mel-bins leave a mel bin empty", _FIX)
    _try_out(f"compute-{kind}-feats", options, place)


def check_pitch(options: Options, cepstra: Options, place: object) -> None:
    numbers = _within_ranges(options, place)
    for name in ("sample-frequency", "frame-shift"):
        if options[name] != cepstra[name]:
            raise InputError(place, f"--{name} is {options[name]:g}, and {cepstra[name]:g} for the cepstra", _FIX)
    lowest_rate = min(numbers["resample-frequency"], numbers["sample-frequency"])
    if numbers["min-f0"] >= numbers["max-f0"] or 2 * numbers["lowpass-cutoff"] > lowest_rate:
        raise InputError(place, "the range of pitch is empty, or --lowpass-cutoff is too high", _FIX)
    _try_out("compute-and-process-kaldi-pitch-feats", options, place)


def _within_ranges(options: Options, place: object) -> dict[str, float]:
    numbers = {name: float(value) for name, value in options.items() if not isinstance(value, str)}
    for name, (low, high) in _RANGES.items():
        if not low <= numbers.get(name, low) <= high:
            raise InputError(place, f"--{name} is {numbers[name]:g}, outside {low:g} to {high:g}", _FIX)
    return numbers


def _mel_bins_are_filled(options: dict[str, float]) -> bool:
    rate, low, high = options["sample-frequency"], options["low-freq"], options["high-freq"]
    high += rate / 2 if high <= 0 else 0
    if not 0 <= low < high <= rate / 2:
        return False
    size = int(rate * options["frame-length"] / 1000)
    size = 2 ** math.ceil(math.log2(size)) if options["round-to-power-of-two"] else size
    edges = 700 * np.expm1(np.linspace(math.log1p(low / 700), math.log1p(high / 700), int(options["num-mel-bins"]) + 2))
    lines = np.arange(size // 2) * rate / size
    return bool((np.searchsorted(lines, edges[2:]) > np.searchsorted(lines, edges[:-2], "right")).all())


def _try_out(program: str, options: Options, place: object) -> None:
    """Kaldi's own program must give finite frames for the shortest audio that we ever pass."""
    rate, wave = int(options["sample-frequency"]), BytesIO()
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, round(SHORTEST_SECONDS * rate))
    soundfile.write(wave, noise, rate, "PCM_16", format="WAV")
    text = output_of(program, [*as_arguments(options), "ark:-", "ark,t:-"], b"noise " + wave.getvalue()) or ""
    frames = np.array(text.partition("[")[2].partition("]")[0].split(), float)
    if not frames.size or not np.isfinite(frames).all():
        raise InputError(place, f"Kaldi's {program} fails with these options", _FIX)
