"""Moving Kaldi's objects to and from bytes, arrays and archives."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from xlkaldi.kaldi.native import kalpy
from xlkaldi.runtime.errors import KaldiError

_HAS_MEMORY_FILES = hasattr(os, "memfd_create") and Path("/proc/self/fd").is_dir()


class Portable:
    """A dataclass that goes to another process as its fields alone; cached Kaldi objects are rebuilt there."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # type: ignore[attr-defined]


@contextmanager
def guarded(job: str) -> Iterator[None]:
    """Turn the errors that Kaldi throws into ours."""
    try:
        yield
    except (RuntimeError, kalpy.util.KaldiFatalError) as error:
        raise KaldiError(f"Kaldi could not {job}: {str(error).strip()}") from None


def from_bytes(kind: Any, content: bytes) -> Any:
    """Kaldi's binary `Read`. Unlike the bindings' `from_string`, it frees the object afterwards."""
    instance = kind.__new__(kind)
    instance.__setstate__((content,))
    return instance


def to_bytes(instance: Any) -> bytes:
    return instance.__getstate__()[0]


@contextmanager
def as_file(content: bytes) -> Iterator[str]:
    """Kaldi takes some paths for commands or offsets, so it is given only temporary files of ours.

    On Linux they are in memory, where a full disk can't cut them short and a kill leaves nothing.
    """
    if _HAS_MEMORY_FILES:
        with os.fdopen(os.memfd_create("xlkaldi"), "wb") as file:
            file.write(content)
            file.flush()
            yield f"/proc/self/fd/{file.fileno()}"
    else:
        with tempfile.TemporaryDirectory(prefix="xlkaldi-") as folder:
            (path := Path(folder, "object")).write_bytes(content)
            yield str(path)


def read_objects(content: bytes, *instances: Any) -> None:
    """Fill `instances` in turn from the content of a Kaldi file, text or binary."""
    with as_file(content) as path:
        source = kalpy.util.Input()
        source.Open(path, True)
        for instance in instances:
            instance.Read(source.Stream(), content.startswith(b"\0B"))
        source.Close()


def matrix(array: np.ndarray) -> Any:
    if not np.isfinite(array).all():
        raise KaldiError("features or scores are not finite, which would crash Kaldi")
    result = kalpy.matrix.FloatMatrix()
    result.from_numpy(array)
    return result


def vector(array: np.ndarray, kind: Any = kalpy.matrix.FloatVector) -> Any:
    result = kind()
    result.from_numpy(array)
    return result


def matrix_text(array: np.ndarray) -> str:
    """A matrix or vector in Kaldi's text form, exact in single precision."""
    rows = (" ".join(f"{value:.9g}" for value in row) for row in np.atleast_2d(array.astype(np.float32)))
    return " [\n  " + "\n  ".join(rows) + " ]\n" if array.ndim == 2 else f" [ {next(rows)} ]\n"


def read_matrix(path: Path) -> np.ndarray:
    # The bindings read a matrix of unknown size only from an archive.
    with guarded(f"read {path}"), as_file(b"key " + path.read_bytes()) as archive:
        return first_matrix(f"ark:{archive}")


def first_matrix(specifier: str) -> np.ndarray:
    # Named, because the array is a view of the value until it is copied.
    reader = kalpy.util.SequentialBaseFloatMatrixReader(specifier)
    value = reader.Value()
    return np.array(value.numpy())


def read_listed_matrix(location: str) -> np.ndarray:
    """The matrix at a location such as `raw_mfcc.1.ark:42`. Kaldi runs a location that ends in `|`."""
    with guarded(f"read {location}"), as_file(f"key {location}\n".encode()) as script:
        return first_matrix(f"scp:{script}")


def read_integer_vectors(archive: bytes) -> dict[str, np.ndarray]:
    vectors = {}
    with guarded("read an archive of alignments"), as_file(archive) as path:
        reader = kalpy.util.SequentialInt32VectorReader(f"ark:{path}")
        while not reader.Done():
            vectors[reader.Key()] = np.array(reader.Value(), np.int32)
            reader.Next()
        if not reader.Close():
            raise RuntimeError("it is cut short or damaged")
    return vectors
