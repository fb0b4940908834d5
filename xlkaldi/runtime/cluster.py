"""Workers on a `dask.distributed` cluster."""

import asyncio
import re
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xlkaldi.runtime.errors import InputError, SetupError
from xlkaldi.runtime.progress import log

try:
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    from xlkaldi.runtime.remote import Surroundings, pack, run_packed
except ImportError as error:
    raise SetupError(f"A cluster needs Dask ({error}). Run `pip install distributed`.") from None

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 5  # before asking whether any worker is left
_ADDRESS = re.compile(r"((tcp|tls)://)?[^\s/]+:[0-9]{1,5}/?")


@contextmanager
def connect(address: str) -> Iterator[Client]:
    example = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
    if not _ADDRESS.fullmatch(address):
        raise InputError("--cluster", f"{address!r} is not an address", example)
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
