"""Workers on a `dask.distributed` cluster, and what each checks before it starts a task.

Tasks travel as bytes, so that Dask neither takes their arguments apart nor loads Kaldi in its scheduler.
"""

import asyncio
import io
import os
import pickle
import re
import socket
import sys
import threading
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from xlkaldi.runtime.errors import InputError, SetupError, parameter
from xlkaldi.runtime.files import cache_folder
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.workspace import on_one_blas_thread

try:
    import cloudpickle
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError
except ImportError as error:
    raise SetupError(f"A cluster needs Dask ({error}). Run `pip install distributed`.") from None

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 5  # before asking whether any worker is left
_ADDRESS = re.compile(r"((tcp|tls)://)?[^\s/]+:[0-9]{1,5}/?")

_LOADING = threading.Lock()


@contextmanager
def connect(address: str) -> Iterator[Client]:
    example = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
    if not _ADDRESS.fullmatch(address):
        raise InputError(parameter("workers", "--cluster"), f"{address!r} is not an address", example)
    try:
        client = Client(address.rstrip("/"), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, OverflowError, RuntimeError) as error:
        raise InputError(address, f"no Dask scheduler answers here ({error.__cause__ or error})", example) from None
    try:
        yield client
    finally:
        client.close()


@dataclass(frozen=True)
class Cluster:
    client: Client

    def check(self, scratch: Path) -> None:
        """Wait for a worker, and refuse any that differs from us. Those that join later check at each task."""
        with self._explained():
            self.client.run_on_scheduler(Surroundings.here)
            self._wait_for_a_worker()
            outcomes = self.client.run(Surroundings.here().check, [str(scratch)], on_error="return")
            for outcome in outcomes.values():
                # A worker that has just died is no fault.
                if isinstance(outcome, Exception) and not isinstance(outcome, OSError):
                    raise outcome

    def threads(self) -> int:
        with self._explained():
            return max(1, sum(self.client.nthreads().values()))

    @contextmanager
    def submitting(self, function: Callable) -> Iterator[Callable[..., "_Task"]]:
        """Gives what starts `function` on some arguments."""
        (content, needs), here = pack(function), Surroundings.here()
        # As a task's result it reaches each worker once, and unlike scattered data it outlives any of them.
        shared = self._submit(bytes, content)

        def submit(*arguments: Any) -> _Task:
            packed, also = pack(arguments)
            return _Task(self, self._submit(run_packed, here, shared, packed, [*needs, *also]))

        try:
            yield submit
        finally:
            shared.release()

    def _submit(self, function: Callable, *arguments: Any) -> Any:
        with self._explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(function, *arguments, key=f"xlkaldi-{uuid.uuid4().hex}", pure=False)

    def _wait_for_a_worker(self) -> None:
        if not self.client.nthreads():
            log.warning("Waiting for a worker to join the cluster at %s", self.client.scheduler.address)
            self.client.wait_for_workers(1)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker:
            fix = "See their logs, and give them more memory or time"
            raise SetupError(f"Several workers died on the same task. {fix}.") from None
        except ModuleNotFoundError as error:
            fix = "Start the scheduler and the workers in this job's Python environment"
            raise SetupError(f"The cluster lacks the package {error.name}. {fix}.") from None
        except Exception as error:
            if isinstance(error, CancelledError | CommClosedError) or self.client.status != "running":
                raise SetupError("The cluster's scheduler has gone, or dropped the job. Start it again.") from None
            raise


@dataclass(frozen=True)
class _Task:
    cluster: Cluster
    future: Any

    def result(self) -> Any:
        with self.cluster._explained():
            while not self.future.done():
                with suppress(TimeoutError, asyncio.TimeoutError):
                    self.future.exception(PATIENCE_SECONDS)
                    break
                self.cluster._wait_for_a_worker()
            return self.future.result()

    def cancel(self) -> None:
        self.future.release()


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
