"""The parts of a scorer as named arrays."""

import hashlib

from xlkaldi.acoustic.gmm.mixtures import Mixtures
from xlkaldi.lid.system import Arrays

_MIXTURE_FIELDS = ("sizes", "weights", "means", "variances")


def nested(**parts: Arrays) -> Arrays:
    return {f"{prefix}-{name}": array for prefix, arrays in parts.items() for name, array in arrays.items()}


def part(arrays: Arrays, prefix: str) -> Arrays:
    """The inverse of `nested`."""
    return {name.removeprefix(f"{prefix}-"): arrays[name] for name in arrays if name.startswith(f"{prefix}-")}


def mixture_arrays(mixtures: Mixtures) -> Arrays:
    return {name: getattr(mixtures, name) for name in _MIXTURE_FIELDS}


def restore_mixtures(arrays: Arrays) -> Mixtures:
    return Mixtures(*(arrays[name] for name in _MIXTURE_FIELDS))


def digest_of(arrays: Arrays) -> str:
    """Equal models have equal digests, so they share their analyses even after being restored."""
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()
