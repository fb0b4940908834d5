"""Progress bars and notices, all on standard error."""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("xlkaldi")


def some_of(names: Sequence[str], most: int = 20) -> str:
    """A list for a notice, cut short where it would fill the screen."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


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
