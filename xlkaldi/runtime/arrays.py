"""Loading arrays from worker threads."""

import threading
from pathlib import Path
from typing import IO

import numpy as np

# numpy parses a file's header with `ast`, which fails at random in CPython 3.11 when two threads use it at once.
_parsing = threading.Lock()


def map_array(path: Path) -> np.ndarray:
    with _parsing:
        return np.load(path, mmap_mode="r")


def read_array(file: IO[bytes]) -> np.ndarray:
    """The next array in `file`."""
    with _parsing:
        return np.load(file)
