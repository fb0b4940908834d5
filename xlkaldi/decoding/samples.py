"""An array of samples as an utterance."""

from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from xlkaldi.corpus import Audio, Utterance
from xlkaldi.runtime.errors import InputError

NAME, PLACE = "samples", "the samples"
LOWEST_RATE, HIGHEST_RATE = 4000, 768_000
MOST_CHANNELS = 64
_SUBTYPES = {"int16": "PCM_16", "int32": "PCM_32", "float32": "FLOAT", "float64": "FLOAT"}


def utterance_of(array: Any, sample_rate: Any, path: Path) -> Utterance:
    """The samples go to the scratch file `path`, so that they are mixed and resampled exactly as a file's are."""
    import soundfile

    if not isinstance(sample_rate, Real) or not LOWEST_RATE <= float(sample_rate) <= HIGHEST_RATE:
        raise InputError(PLACE, f"their rate is given as {sample_rate!r}", "Give it in hertz, as in sample_rate=16000")
    try:
        samples = np.asarray(array)
    except ValueError:
        raise InputError(PLACE, "they are not an array of numbers", "Give a numpy array") from None
    if samples.dtype.name not in _SUBTYPES:
        raise InputError(PLACE, f"their type is {samples.dtype}", f"Give an array of {', '.join(_SUBTYPES)}")
    if samples.ndim not in (1, 2) or not samples.size or samples.size // len(samples) > MOST_CHANNELS:
        raise InputError(PLACE, f"their shape is {samples.shape}", "Give (samples,) or (samples, channels)")
    if not np.isfinite([samples.min(), samples.max()]).all():
        raise InputError(PLACE, "some are NaN or infinite", "Mend or remove those")
    native = samples.astype(samples.dtype.name, copy=False)  # in this machine's byte order
    soundfile.write(path, native, round(float(sample_rate)), _SUBTYPES[samples.dtype.name], format="W64")
    return Utterance(NAME, NAME, Audio(path), None, PLACE)
