"""A real Dask scheduler and workers, as processes that listen on 127.0.0.1 alone."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

PRIVATE = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def _dask(*arguments: object) -> Iterator[subprocess.Popen]:
    command = [sys.executable, "-m", "dask", *map(str, arguments), *PRIVATE]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@dataclass(frozen=True)
class Scheduler:
    address: str
    process: subprocess.Popen
    folder: Path

    def worker(self) -> AbstractContextManager[subprocess.Popen]:
        options = ("--no-nanny", "--nthreads", 1, "--memory-limit", 0, "--local-directory", self.folder)
        return _dask("worker", self.address, *options)


@contextmanager
def scheduler(folder: Path, workers: int = 0) -> Iterator[Scheduler]:
    note = folder / "scheduler.json"
    with _dask("scheduler", "--port", 0, "--scheduler-file", note) as process, ExitStack() as stack:
        while not note.exists() or not note.read_text().rstrip().endswith("}"):
            assert process.poll() is None
            time.sleep(0.05)
        started = Scheduler(json.loads(note.read_text())["address"], process, folder)
        for _ in range(workers):
            stack.enter_context(started.worker())
        yield started
