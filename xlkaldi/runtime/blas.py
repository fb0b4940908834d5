"""One BLAS thread: the workers fill the cores, and it rounds the same way on every machine size."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")


class _SharedLimit:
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


ONE_BLAS_THREAD = _SharedLimit()


def on_one_blas_thread(function: Callable[..., T], *arguments: Any) -> T:
    """For another process, which doesn't share our limit."""
    with ONE_BLAS_THREAD:
        return function(*arguments)
