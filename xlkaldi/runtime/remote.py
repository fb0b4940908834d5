"""A task's way to a cluster's worker, and what the worker checks before it starts.

Tasks travel as bytes, so that Dask neither takes their arguments apart nor loads Kaldi in its scheduler.
"""

import io
import os
import pickle
import socket
import sys
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle

from xlkaldi.runtime.blas import on_one_blas_thread
from xlkaldi.runtime.errors import SetupError
from xlkaldi.runtime.files import cache_folder

_LOADING = threading.Lock()


@cache
def _versions() -> str:
    return f"xlkaldi {version('xlkaldi')} on Python {sys.version_info.major}.{sys.version_info.minor}"


def _complaint(problem: str, fix: str) -> SetupError:
    """Not an InputError, after which a job would go on without the utterance."""
    return SetupError(f"A worker on {socket.gethostname()} {problem}. {fix}.")


@dataclass(frozen=True)
class Surroundings:
    """What a worker must have in common with the job. Paths and the commands of a wav.scp may be relative."""

    versions: str
    cache: Path
    directory: Path

    @classmethod
    def here(cls) -> "Surroundings":
        return cls(_versions(), cache_folder().resolve(), Path.cwd())

    def check(self, paths: Iterable[str] = ()) -> None:
        """On a worker."""
        own = self.here()
        if own.versions != self.versions:
            raise _complaint(f"has {own.versions}, and this job {self.versions}", "Start it in the same environment")
        if own.cache != self.cache:
            raise _complaint(f"has its cache in {own.cache}", f"Start it with XLKALDI_CACHE={self.cache}")
        if own.directory != self.directory:
            raise _complaint(f"runs in {own.directory}, and this job in {self.directory}", "Start both in one folder")
        for path in paths:
            if not os.access(path, os.R_OK):
                raise _complaint(f"can't read {path}", "Put it on a disk that all machines have, at the same path")


class _Packer(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.paths: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path):
            self.paths.add(str(value))
        return super().reducer_override(value)


def pack(value: object) -> tuple[bytes, list[str]]:
    """Also gives the files named in `value` that can be read here."""
    packer = _Packer(content := io.BytesIO())
    packer.dump(value)
    return content.getvalue(), sorted(path for path in packer.paths if os.access(path, os.R_OK))


def run_packed(surroundings: Surroundings, function: bytes, arguments: bytes, needs: list[str]) -> Any:
    """On a worker. `needs` are the files that the task names."""
    surroundings.check(needs)
    with _LOADING:
        call, values = _unpacked(function), pickle.loads(arguments)
    return on_one_blas_thread(call, *values)


@lru_cache(2)
def _unpacked(function: bytes) -> Callable:
    """A function holds its model or graph, which is slow to rebuild."""
    return pickle.loads(function)
