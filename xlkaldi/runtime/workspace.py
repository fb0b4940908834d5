"""Where a job runs: its workers and its scratch folder."""

import os
import shutil
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from xlkaldi.runtime.cache import trim_features
from xlkaldi.runtime.files import cache_folder
from xlkaldi.runtime.progress import track

T = TypeVar("T")
TASKS_A_WORKER = 4


@dataclass(frozen=True)
class Workspace:
    """Workers, and a folder that lasts as long as the job."""

    folder: Path
    executor: Executor

    def map(self, function: Callable[..., T], items: Sequence, *others: Iterable[Any], title: str = "") -> Iterator[T]:
        """Results come in the order of `items`, so their sum is the same on any workers.

        Tasks start as results are read, a few a worker ahead, so memory doesn't grow with `items`.
        """
        if not isinstance(self.executor, ThreadPoolExecutor):
            function = partial(_on_one_blas_thread, function)
        futures = (self.executor.submit(function, *each) for each in zip(items, *others, strict=False))
        results = _in_order(futures, TASKS_A_WORKER * getattr(self.executor, "_max_workers", available_cores()))
        return track(results, title, len(items)) if title else results

    def new_path(self, suffix: str) -> Path:
        return self.folder / f"{uuid.uuid4().hex}{suffix}"

    @contextmanager
    def part(self) -> Iterator["Workspace"]:
        """The same workers, with a folder that goes at the end of the block."""
        (folder := self.new_path("")).mkdir()
        try:
            yield replace(self, folder=folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _in_order(futures: Iterator[Future[T]], limit: int) -> Iterator[T]:
    pending = deque(islice(futures, limit))
    try:
        while pending:
            yield pending.popleft().result()
            pending.extend(islice(futures, 1))
    finally:
        for future in pending:
            future.cancel()


class _SharedBlasLimit:
    """The limit is the whole process's, so of jobs that overlap the first sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock, self._jobs, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._jobs:
                self._limit.enter_context(threadpool_limits(1, "blas"))
            self._jobs += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._jobs -= 1
            if not self._jobs:
                self._limit.close()


_ONE_BLAS_THREAD = _SharedBlasLimit()


def _on_one_blas_thread(function: Callable[..., T], *arguments: Any) -> T:
    """Another process doesn't share our limit, and would round differently."""
    with threadpool_limits(1, "blas"):
        return function(*arguments)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_workspace(workers: int | Executor | None = None) -> Iterator[Workspace]:
    """`workers` is a number of threads (by default, one a core) or any executor that shares the cache folder."""
    root = cache_folder() / "scratch"
    root.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(root)
    folder = root / uuid.uuid4().hex
    with ExitStack() as stack:
        stack.callback(trim_features)
        stack.callback(_remove, folder)
        stack.enter_context(FileLock(folder.with_suffix(".lock")))
        folder.mkdir()
        # The workers fill the cores, and one BLAS thread rounds the same way on every machine size.
        stack.enter_context(_ONE_BLAS_THREAD)
        if not isinstance(workers, Executor):
            workers = ThreadPoolExecutor(workers or available_cores())
            stack.callback(workers.shutdown, cancel_futures=True)
        yield Workspace(folder, workers)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.with_suffix(".lock").unlink(missing_ok=True)


def _remove_abandoned(root: Path) -> None:
    """A killed job leaves its folder behind, unlocked."""
    for folder in root.iterdir():
        if folder.is_dir():
            with suppress(Timeout), FileLock(folder.with_suffix(".lock"), timeout=0):
                _remove(folder)
