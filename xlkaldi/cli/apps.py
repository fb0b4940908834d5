"""Groups of commands, with plain help and plain tracebacks."""

from typer import Typer


def command_group(summary: str) -> Typer:
    return Typer(
        help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
