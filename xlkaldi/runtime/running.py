"""Running a command: notices to standard error, and failures as one message."""

import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from xlkaldi.runtime.errors import XlkaldiError, showing_flags
from xlkaldi.runtime.progress import log


@showing_flags()
def run(command: Callable[[], object]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    # Unwinding on a polite kill removes scratch files and half-written outputs.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    _die_on_interrupt()
    try:
        command()
    except XlkaldiError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}. Check the path, its permissions and the free disk space.")
    except MemoryError:
        sys.exit("error: out of memory. Try fewer --jobs, or shorter recordings.")


@contextmanager
def dying_on_termination() -> Iterator[None]:
    """For work that leaves nothing to tidy: SIGTERM ends it even inside a long call to a library."""
    if threading.current_thread() is not threading.main_thread() or os.getpid() == 1:
        yield
        return
    handler = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, handler)


def _die_on_interrupt() -> None:
    """Python's own handler would wait for Kaldi to return. The next run clears what this one leaves.

    The terminal sends Ctrl-C to our child processes too. A container's first process can't die of a signal.
    """
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler and os.getpid() != 1:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
