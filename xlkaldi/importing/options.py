"""Reading the options of Kaldi's programs, with a refusal for any that can't be honoured."""

import math
import re
from collections.abc import Mapping

from xlkaldi.kaldi.signal import Options, Value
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
