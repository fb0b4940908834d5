"""Progress bars and notices, all on standard error."""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from xlkaldi.runtime.errors import shown

T = TypeVar("T")

log = logging.getLogger("xlkaldi")


def _name_parameters(record: logging.LogRecord) -> bool:
    if (message := shown(written := record.getMessage())) != written:
        record.msg, record.args = message, ()
    return True


log.addFilter(_name_parameters)


def some_of(names: Sequence[str], most: int = 20) -> str:
    """A list for a notice, cut short where it would fill the screen."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def report_left_out(faults: Sequence[Exception], anything_done: bool) -> None:
    """Log the faults of a batch. If nothing came of it, the last one is raised instead."""
    for fault in faults if anything_done else faults[:-1]:
        log.warning("Left out %s", fault)
    if faults and not anything_done:
        raise faults[-1]


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, with a bar when a person is watching. The bars of several threads would clash."""
    if not sys.stderr.isatty() or threading.current_thread() is not threading.main_thread():
        yield from items
        return
    from rich.console import Console
    from rich.progress import track as track_with_bar

    console = Console(stderr=True)
    # Ctrl-C ends a command at once, and would leave the cursor hidden.
    console.show_cursor = lambda show=True: False  # type: ignore[method-assign]
    yield from track_with_bar(items, description, total=total, console=console, transient=True)
