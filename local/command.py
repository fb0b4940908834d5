"""Runs a preparer as a command."""

import sys
from collections.abc import Callable

import typer

from xlkaldi.runtime.errors import XlkaldiError


def run(main: Callable[..., None]) -> None:
    """Parse the arguments of `main` and call it. A failure that the user can fix prints no traceback."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(main)
    try:
        app()
    except (XlkaldiError, OSError) as error:
        sys.exit(f"error: {error}")
