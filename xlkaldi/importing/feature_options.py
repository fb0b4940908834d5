"""An imported model's feature options: reading them, checking them, and its deltas or splicing."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO

import numpy as np
import soundfile

from xlkaldi.features.cepstra import ImportedCepstra
from xlkaldi.features.extraction import SHORTEST_SECONDS
from xlkaldi.features.space import FeatureSpace
from xlkaldi.kaldi.signal import Options, Value, as_arguments
from xlkaldi.recipe.tables import output_of
from xlkaldi.runtime.errors import InputError

# These don't change the frames of audio that is already mono and at the right rate.
_WITHOUT_EFFECT = frozenset(
    {"allow-downsample", "allow-upsample", "channel", "debug-mel", "max-feature-vectors", "min-duration"}
    | {"print-args", "verbose", "vtln-high", "vtln-low", "write-utt2dur"}
)
_ONLY_AS_DEFAULT: Options = {
    "vtln-warp": 1.0,
    "subtract-mean": False,
    "output-format": "kaldi",
    "reverse": False,
    "truncate": 0,
    "delay": 0,
    "frames-per-chunk": 0,
    "max-frames-latency": 0,
    "nccf-ballast-online": False,
    "simulate-first-pass-online": False,
}
_TRUTH = {"true": True, "t": True, "1": True, "": True, "false": False, "f": False, "0": False}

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

WIDEST_CONTEXT = 50


def parse_options(text: str, defaults: Options, place: object) -> dict[str, Value]:
    """`defaults`, overridden by a config file or a line of options."""
    given = {}
    for word in re.sub(" ?= ?", "=", re.sub(r"[ \t]+", " ", re.sub(r"#.*", "", text))).split():
        if not word.startswith("--"):
            raise InputError(place, f"{word!r} is not an option", "Write each as --name=value")
        name, _, value = word[2:].partition("=")
        given[name.lower().replace("_", "-")] = value
    return with_defaults(given, defaults, place)


def with_defaults(given: Mapping[str, object], defaults: Options, place: object) -> dict[str, Value]:
    options = dict(defaults)
    for name, value in given.items():
        if name in defaults:
            options[name] = _typed(name, str(value), defaults[name], place)
        elif name in _WITHOUT_EFFECT:
            continue
        elif name not in _ONLY_AS_DEFAULT or _ONLY_AS_DEFAULT[name] != _typed(
            name, str(value), _ONLY_AS_DEFAULT[name], place
        ):
            what = "VTLN" if name.startswith("vtln") else "this"
            problem = f"it sets --{name}, and {what} can't be reproduced"
            raise InputError(place, problem, "Check the spelling, or give a model trained without it")
    return options


def _typed(name: str, text: str, like: Value, place: object) -> Value:
    try:
        value = _TRUTH[text.lower()] if isinstance(like, bool) else type(like)(text)
        if isinstance(value, str) or math.isfinite(value):
            return value
    except (KeyError, ValueError, OverflowError):
        pass
    raise InputError(place, f"{text!r} is not a value of --{name}", f"Give one like {str(like).lower()}")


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


@dataclass(frozen=True)
class Deltas:
    """As `add-deltas`, for a model of `dimension`."""

    dimension: int
    order: int = 2
    window: int = 2

    def takes(self, width: int) -> bool:
        """Whether frames of `width` coefficients lead to the model's dimension."""
        return width * (self.order + 1) == self.dimension

    def space(self, front_end: ImportedCepstra) -> tuple[FeatureSpace, np.ndarray]:
        """Also gives the offset that the model expects on top of that space."""
        offset = np.zeros(self.dimension)
        if self == Deltas(self.dimension):
            return FeatureSpace(front_end), offset
        slope, filters = np.arange(-self.window, self.window + 1), [np.ones(1)]
        for _ in range(self.order):
            filters.append(np.convolve(filters[-1], slope / (slope @ slope)))
        padded = [np.pad(taps, (self.order - n) * self.window) for n, taps in enumerate(filters)]
        return FeatureSpace(front_end, np.kron(padded, np.eye(front_end.dimension)), self.order * self.window), offset


@dataclass(frozen=True, eq=False)
class Splicing:
    """As `splice-feats` and then `transform-feats`, whose matrix may end in a column of offsets."""

    matrix: np.ndarray
    left: int
    right: int

    @classmethod
    def checked(cls, matrix: np.ndarray, left: int, right: int, dimension: int, place: str) -> "Splicing":
        if len(matrix) != dimension:
            problem = f"this gives {len(matrix)} dimensions and the model has {dimension}"
            raise InputError(place, problem, "Take both from one stage")
        if not 0 <= min(left, right) <= max(left, right) <= WIDEST_CONTEXT:
            raise InputError(
                place, f"it can't follow a splice of {left} and {right} frames", "Correct the splice options"
            )
        return cls(matrix, left, right)

    def takes(self, width: int) -> bool:
        return self.matrix.shape[1] - width * (self.left + 1 + self.right) in (0, 1)

    def space(self, front_end: ImportedCepstra) -> tuple[FeatureSpace, np.ndarray]:
        width, context = front_end.dimension, max(self.left, self.right)
        linear, offset = np.hsplit(self.matrix, [width * (self.left + 1 + self.right)])
        # A feature space splices both sides alike, so the shorter side gains columns of zeros.
        padding = (context - self.left) * width, (context - self.right) * width
        return FeatureSpace(front_end, np.pad(linear, ((0, 0), padding)), context), offset.sum(1)
