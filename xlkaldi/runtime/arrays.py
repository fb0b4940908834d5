"""Saving arrays, and loading them from worker threads."""

import threading
from pathlib import Path
from types import SimpleNamespace
from typing import IO

import numpy as np

# numpy parses a file's header with `ast`, which fails at random in CPython 3.11 when two threads use it at once.
_parsing = threading.Lock()


def write_array(file: IO[bytes], array: np.ndarray) -> None:
    """Given a real file, `np.save` writes through C, and doesn't notice if the last block finds the disk full."""
    np.lib.format.write_array(SimpleNamespace(write=file.write), array, allow_pickle=False)


def save_array(path: Path, array: np.ndarray) -> None:
    with path.open("wb") as file:
        write_array(file, array)


def map_array(path: Path) -> np.ndarray:
    with _parsing:
        return np.load(path, mmap_mode="r")


def read_array(file: IO[bytes]) -> np.ndarray:
    """The next array in `file`."""
    with _parsing:
        return np.load(file)
