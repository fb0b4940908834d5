"""Reading Kaldi's archives."""

import numpy as np

from xlkaldi.kaldi.native import kalpy
from xlkaldi.kaldi.objects import as_file, first_matrix, guarded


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
